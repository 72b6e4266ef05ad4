import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** The frames of a parked virtual thread keep a class and its code, and nothing else does. */
final class ParkedClasses {
  private static final Semaphore PARKED = new Semaphore(0);
  private static final Semaphore RELEASED = new Semaphore(0);
  private static Function<Runnable, String> holder;

  public static void main(String[] args) throws Exception {
    for (int calls : new int[] {0, 10 * Gc.WARM_UP}) {
      for (boolean hidden : new boolean[] {false, true}) {
        WeakReference<Class<?>> guest = hold(hidden, calls);
        Thread thread = Thread.ofVirtual().start(() -> Guests.check(call(true)));
        PARKED.acquire();
        holder = null;
        // More than it takes for unused code to go.
        for (int i = 0; i < 3; i++) {
          Gc.survives(() -> Check.that(!guest.refersTo(null), "a parked frame keeps its class"));
        }
        RELEASED.release();
        thread.join();
        for (int attempt = 0; attempt < 40 && !guest.refersTo(null); attempt++) {
          // A compiler that is at work on the class holds it meanwhile.
          LockSupport.parkNanos(attempt * 10_000_000L);
          Gc.full();
        }
        Check.that(guest.refersTo(null), "the class dies after the frame");
      }
    }
    Check.passed();
  }

  private static WeakReference<Class<?>> hold(boolean hidden, int calls)
      throws IllegalAccessException {
    Class<?> guest = hidden ? Guests.defineHidden() : Guests.define();
    holder = Guests.create(guest);
    for (int i = 0; i < calls; i++) {
      Guests.check(call(false));
    }
    return new WeakReference<>(guest);
  }

  /** One task serves both cases, so that compiled code stays valid when it parks. */
  private static String call(boolean parks) {
    return holder.apply(() -> park(parks));
  }

  private static void park(boolean parks) {
    if (parks) {
      PARKED.release();
      RELEASED.acquireUninterruptibly();
    }
  }
}
