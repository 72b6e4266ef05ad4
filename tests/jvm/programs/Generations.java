import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;

/**
 * A generational heap ages objects before it promotes them, and counts each kind of collection.
 * Prints the counts, young and then full.
 */
final class Generations {
  static {
    Gc.young();
  }

  private static final GarbageCollectorMXBean YOUNG = collectorThatHasRun(1);
  private static final GarbageCollectorMXBean FULL = collectorThatHasRun(0);
  private static final MemoryPoolMXBean SURVIVOR = pool("Survivor");
  private static final MemoryPoolMXBean OLD = pool("Old");

  public static void main(String[] args) {
    Gc.full();
    countsAgreeWithWeakReferences();
    ageing();
    Gc.full();
    Check.equal(FULL.getCollectionCount(), 2, "the count of full collections");
    System.out.println(YOUNG.getCollectionCount());
    System.out.println(FULL.getCollectionCount());
    Check.passed();
  }

  private static GarbageCollectorMXBean collectorThatHasRun(int times) {
    return Gc.COLLECTORS.stream()
        .filter(collector -> collector.getCollectionCount() == times)
        .findAny()
        .orElseThrow();
  }

  private static MemoryPoolMXBean pool(String name) {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getName().contains(name))
        .findAny()
        .orElseThrow();
  }

  private static void countsAgreeWithWeakReferences() {
    long before = YOUNG.getCollectionCount();
    for (int i = 1; i <= 5; i++) {
      WeakReference<Object> canary = new WeakReference<>(new Object());
      while (!canary.refersTo(null)) {
        Gc.sink = new byte[1000];
      }
      Check.equal(YOUNG.getCollectionCount(), before + i, "the count of young collections");
    }
  }

  private static void ageing() {
    long size = 256 * 1024;
    long old = OLD.getUsage().getUsed();
    byte[][] data = new byte[256][1008];
    Gc.young();
    Check.between(SURVIVOR.getUsage().getUsed(), size, 8 * size, "survivor bytes after one");
    Check.between(OLD.getUsage().getUsed() - old, 0, size / 2, "bytes promoted at once");
    Gc.tenure();
    Check.between(OLD.getUsage().getUsed() - old, size, 8 * size, "bytes promoted in the end");
    Gc.sink = data;
  }
}
