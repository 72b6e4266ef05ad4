import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * Replaces the entries of a store at random, so that old regions become sparse. Among the entries
 * lie classes, interned strings and referents, which the JVM's own tables and code refer to.
 */
final class Evacuation {
  private static final int ENTRIES = 30_000;
  private static final int LIST_NODES = 12;
  private static final int GUESTS = 50;

  private static final Node[] STORE = new Node[ENTRIES];
  private static final Entry[] ODDITIES = new Entry[GUESTS];

  private static final class Entry {
    final Function<Runnable, String> guest;
    final String name;
    final Node referent;
    final WeakReference<Node> weak;
    final int hash;

    Entry(int id) throws IllegalAccessException {
      guest = Guests.create(id % 2 == 0 ? Guests.define() : Guests.defineHidden());
      name = ("entry " + id).intern();
      referent = new Node(id);
      weak = new WeakReference<>(referent);
      hash = System.identityHashCode(guest.getClass());
      for (int i = 0; i < Gc.WARM_UP / 10; i++) {
        check();
      }
    }

    void check() {
      Guests.check(guest.apply(null));
      Check.that(name == ("entry " + referent.id).intern(), "an interned string stays the one");
      Check.that(weak.get() == referent, "a reference follows its live referent");
      Check.equal(System.identityHashCode(guest.getClass()), hash, "the hash of a class");
    }
  }

  /** With an argument, it also redefines classes, and walks and dumps the heap. */
  public static void main(String[] args) throws IllegalAccessException, IOException {
    SplittableRandom random = new SplittableRandom(1);
    for (int step = 0; step < 20 * ENTRIES; step++) {
      int index = step < ENTRIES ? step : random.nextInt(ENTRIES);
      if (step >= ENTRIES) {
        Node.checkList(STORE[index], LIST_NODES, "an entry");
      }
      STORE[index] = Node.list(LIST_NODES);
      if (step % 1000 == 0) {
        ODDITIES[step / 1000 < GUESTS ? step / 1000 : random.nextInt(GUESTS)] = new Entry(step);
        for (Entry entry : ODDITIES) {
          if (entry != null) {
            entry.check();
          }
        }
      }
      if (args.length > 0 && step % (2 * ENTRIES) == 2 * ENTRIES - 1) {
        inspect();
      }
    }
    long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
    System.out.println(unloaded);
    Check.passed();
  }

  private static void inspect() throws IOException {
    for (Entry entry : ODDITIES) {
      Class<?> guest = entry.guest.getClass();
      Check.that(guest.isHidden() || Native.redefine(guest, Guests.CODE), "a class is redefined");
    }
    Check.that(Native.countInstances(Entry.class) >= GUESTS, "a walk finds every entry");
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
        .dumpHeap("heap.hprof", /* live= */ false);
    Check.that(Files.size(Path.of("heap.hprof")) > ENTRIES * LIST_NODES * 16, "the dump is whole");
    Files.delete(Path.of("heap.hprof"));
  }
}
