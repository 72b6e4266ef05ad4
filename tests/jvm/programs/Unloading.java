import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** A class stays for as long as anything can use it, and no longer. */
final class Unloading {
  private static Object holder;

  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      many(Integer.parseInt(args[0]));
    } else {
      holders();
      running();
      inlined();
      finalized();
      withoutAsking();
    }
    Check.passed();
  }

  private static long unloaded() {
    return ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
  }

  private static void holders() throws IllegalAccessException {
    for (boolean hidden : new boolean[] {false, true}) {
      kept(hidden, Guests::create, Object::getClass);
      kept(hidden, guest -> guest, guest -> (Class<?>) guest);
      for (int length : new int[] {0, 3000, 100_000}) {
        kept(hidden, guest -> Array.newInstance(guest, length), Unloading::elementClass);
      }
    }
    kept(false, Class::getClassLoader, loader -> ((Guests.Loader) loader).guest());
  }

  private static Class<?> elementClass(Object array) {
    return array.getClass().getComponentType();
  }

  private static WeakReference<Class<?>> hold(boolean hidden, Function<Class<?>, Object> by)
      throws IllegalAccessException {
    Class<?> guest = hidden ? Guests.defineHidden() : Guests.define();
    Guests.check(Guests.create(guest).apply(null));
    holder = by.apply(guest);
    return new WeakReference<>(guest);
  }

  private static void kept(
      boolean hidden, Function<Class<?>, Object> by, Function<Object, Class<?>> back)
      throws IllegalAccessException {
    WeakReference<Class<?>> guest = hold(hidden, by);
    Gc.full();
    Gc.young();
    Check.that(!guest.refersTo(null), "a class outlives all but one way to reach it");
    Guests.check(Guests.create(back.apply(holder)).apply(null));
    dies(guest);
  }

  private static void dies(WeakReference<Class<?>> guest) {
    long before = unloaded();
    holder = null;
    // A compiler that is at work on the class holds it meanwhile.
    for (int attempt = 0; attempt < 40 && !guest.refersTo(null); attempt++) {
      LockSupport.parkNanos(attempt * 10_000_000L);
      Gc.full();
    }
    Check.that(guest.refersTo(null), "a class that nothing reaches dies");
    Check.that(unloaded() > before, "and is unloaded");
  }

  private static void running() throws IllegalAccessException {
    WeakReference<Class<?>> guest = hold(false, Guests::create);
    warmUp(() -> {});
    Guests.check(
        call(
            () -> {
              holder = null;
              Gc.survives(() -> {});
            }));
    dies(guest);
  }

  @SuppressWarnings("unchecked")
  private static String call(Runnable task) {
    return ((Function<Runnable, String>) holder).apply(task);
  }

  /** Apart, since code that is running keeps the classes that it has inlined. */
  private static void warmUp(Runnable task) {
    for (int i = 0; i < 10 * Gc.WARM_UP; i++) {
      Guests.check(call(task));
    }
  }

  /** The code of {@code call} comes to depend on one class after another, and keeps none. */
  private static void inlined() throws IllegalAccessException {
    for (int round = 0; round < 4; round++) {
      WeakReference<Class<?>> guest = hold(round % 2 == 1, Guests::create);
      warmUp(null);
      Gc.full();
      Guests.check(call(null));
      dies(guest);
    }
  }

  private static final class Finalizable {
    static final SynchronousQueue<Function<Runnable, String>> REVIVED = new SynchronousQueue<>();
    final Function<Runnable, String> guest = Guests.create(Guests.define());

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() throws InterruptedException {
      REVIVED.put(guest);
    }
  }

  private static void finalized() throws InterruptedException {
    holder = new Finalizable();
    holder = null;
    Gc.survives(() -> {});
    Guests.check(Finalizable.REVIVED.take().apply(null));
  }

  private static void withoutAsking() throws IllegalAccessException {
    WeakReference<Class<?>> guest = hold(false, Guests::create);
    holder = null;
    Node[] recent = new Node[16];
    for (int i = 0; !guest.refersTo(null); i++) {
      Check.that(Gc.count() < 2000, "collections for room unload classes too");
      recent[i % recent.length] = Node.list(30_000);
    }
  }

  private static void many(int loaders) {
    for (int i = 0; i < loaders; i++) {
      Guests.check(Guests.create(Guests.define()).apply(null));
    }
    Check.between(unloaded(), loaders / 2, loaders + 100, "the number of unloaded classes");
  }
}
