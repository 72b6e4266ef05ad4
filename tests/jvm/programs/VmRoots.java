import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.function.Supplier;

/** The JVM's own tables follow objects that move, and the weak ones keep nothing alive. */
final class VmRoots {
  private static final int COUNT = 2000;

  /** Loaded afresh by each {@link Loader}. */
  public static final class Guest implements Supplier<Object> {
    private static final StringBuilder STATE = new StringBuilder("kept in a static field");

    public Guest() {}

    @Override
    public Object get() {
      return STATE + " and in the constant pool";
    }
  }

  private static final class Loader extends ClassLoader {
    Class<?> defineGuest() throws IOException {
      try (InputStream file = getSystemResourceAsStream("VmRoots$Guest.class")) {
        byte[] code = file.readAllBytes();
        return defineClass(null, code, 0, code.length);
      }
    }
  }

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

  private static void classes() throws Exception {
    Object instance = new Loader().defineGuest().getConstructor().newInstance();
    Gc.survives(() -> checkGuest(instance));
  }

  private static void elementClass() throws Exception {
    Object emptyArray = Array.newInstance(new Loader().defineGuest(), 0);
    Gc.survives(() -> {});
    checkGuest(emptyArray.getClass().getComponentType().getConstructor().newInstance());
  }

  private static void checkGuest(Object guest) {
    Object state = ((Supplier<?>) guest).get();
    Check.that(state.equals(new Guest().get()), "a class outlives all references to its loader");
  }
}
