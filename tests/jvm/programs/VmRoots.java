import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.function.Function;

/** The JVM's own tables follow objects that move, and the weak ones keep nothing alive. */
final class VmRoots {
  private static final int COUNT = 2000;

  public static void main(String[] args) throws Exception {
    stringTable();
    jniHandles();
    classes();
    if (Boolean.getBoolean("arraysKeepClasses")) {
      elementClass();
    }
    Check.passed();
  }

  private static String interned(int number) {
    return Integer.toString(number).concat(" interned").intern();
  }

  private static void stringTable() {
    String[] kept = new String[COUNT];
    for (int i = 0; i < COUNT; i++) {
      kept[i] = interned(i);
    }
    WeakReference<String> dropped = new WeakReference<>(interned(-1));
    Gc.survives(
        () -> {
          for (int i = 0; i < COUNT; i++) {
            Check.that(interned(i) == kept[i], "an interned string stays the only one");
          }
        });
    Check.that(dropped.refersTo(null), "the string table lets a string die");

    String padding = "x".repeat(4000);
    for (int i = 0; i < 1.2 * Runtime.getRuntime().maxMemory() / padding.length(); i++) {
      Integer.toString(i).concat(padding).intern();
    }
  }

  private static void jniHandles() {
    long[] strong = new long[COUNT];
    long[] weak = new long[COUNT];
    for (int i = 0; i < COUNT; i++) {
      strong[i] = Native.newGlobal(new Node(i));
      weak[i] = Native.newWeakGlobal(Native.resolve(strong[i]));
    }
    // The odd objects die young, and the even ones old.
    for (int parity = 1; parity >= 0; parity--) {
      for (int i = parity; i < COUNT; i += 2) {
        Native.deleteGlobal(strong[i]);
        strong[i] = 0;
      }
      Gc.survives(
          () -> {
            for (int i = 0; i < COUNT; i++) {
              if (strong[i] != 0) {
                Node node = Node.check(Native.resolve(strong[i]), i, "a global handle");
                Check.that(Native.resolve(weak[i]) == node, "a weak handle follows its object");
              }
            }
          });
      for (int i = parity; i < COUNT; i += 2) {
        Check.that(Native.resolve(weak[i]) == null, "a weak handle to a dead object is cleared");
      }
    }
    Node.check(Native.holdLocally(5, () -> Gc.survives(() -> {})), 5, "a local handle");
  }

  private static void classes() {
    Function<Runnable, String> instance = Guests.create(Guests.define());
    Gc.survives(() -> Guests.check(instance.apply(null)));
  }

  private static void elementClass() {
    Object emptyArray = Array.newInstance(Guests.define(), 0);
    Gc.survives(() -> {});
    Guests.check(Guests.create(emptyArray.getClass().getComponentType()).apply(null));
  }
}
