import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;

/**
 * Many threads, which are mostly idle, each serve 40 requests of about 4.5 KB in objects of many
 * sizes, and keep the last request. Prints the number of collections.
 */
final class IdleThreads {
  private static final int REQUESTS = 40;
  private static final int OBJECTS = 30;
  private static final Semaphore SERVED = new Semaphore(0);

  public static void main(String[] args) throws InterruptedException {
    Semaphore[] inboxes = new Semaphore[Integer.parseInt(args[0])];
    for (int i = 0; i < inboxes.length; i++) {
      Semaphore inbox = inboxes[i] = new Semaphore(0);
      SplittableRandom random = new SplittableRandom(i);
      Check.start(() -> serve(inbox, random));
    }
    for (int request = 0; request < REQUESTS; request++) {
      for (Semaphore inbox : inboxes) {
        inbox.release();
      }
      SERVED.acquire(inboxes.length);
    }
    System.out.println(Gc.count());
    Check.passed();
  }

  private static void serve(Semaphore inbox, SplittableRandom random) throws InterruptedException {
    byte[][] last = {};
    while (true) {
      inbox.acquire();
      for (byte[] buffer : last) {
        Buffer.check(buffer);
      }
      last = new byte[OBJECTS][];
      for (int i = 0; i < OBJECTS; i++) {
        last[i] = Buffer.create(1 + random.nextInt(8 << random.nextInt(8)));
      }
      SERVED.release();
    }
  }
}
