import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

/**
 * Has far more code compiled than the code cache holds, while virtual threads are parked in some of
 * it. No class dies. Run it with {@link Guests.Guest} compiled at its first call.
 */
final class CodeChurn {
  public static void main(String[] args) throws InterruptedException {
    List<Function<Runnable, String>> guests = new ArrayList<>();
    List<Thread> threads = new ArrayList<>();
    CountDownLatch end = new CountDownLatch(1);
    Runnable park =
        () -> {
          try {
            end.await();
          } catch (InterruptedException impossible) {
            throw new AssertionError(impossible);
          }
        };
    for (int i = Integer.parseInt(args[0]); i > 0; i--) {
      Function<Runnable, String> guest = Guests.create(Guests.define());
      guests.add(guest);
      Guests.check(guest.apply(null));
      if (i % 200 == 0) {
        threads.add(Thread.ofVirtual().start(() -> Guests.check(guest.apply(park))));
      }
    }
    end.countDown();
    Check.join(threads);
    Guests.check(guests.getFirst().apply(null));
    Check.passed();
  }
}
