import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Threads fill the heap until it refuses one of them, and then drop most of it, in several phases.
 * Prints the least MB, over all phases, of the live buffers and the refused one together.
 *
 * <p>The arguments are the number of threads, and the phases. In the phase {@code 114k,600k/10},
 * each thread allocates buffers of those two lengths in turn, and one in ten is kept afterwards.
 */
final class Filling {
  /** Enough for buffers that take 400 bytes on average. */
  private static final byte[][] KEPT = new byte[(int) (Runtime.getRuntime().maxMemory() / 400)][];

  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final AtomicLong LIVE = new AtomicLong(4L * KEPT.length);
  /** The length that was refused first in this phase, or 0 before that. */
  private static final AtomicLong REFUSED = new AtomicLong();

  public static void main(String[] args) throws InterruptedException {
    long least = Long.MAX_VALUE;
    for (int phase = 1; phase < args.length; phase++) {
      String[] parts = args[phase].split("/");
      int period = Integer.parseInt(parts[1]);
      int first = COUNT.get();
      fillWithThreads(Integer.parseInt(args[0]), Buffer.lengths(parts[0]));
      // Only now does LIVE have the buffers that other threads were still filling at the refusal.
      least = Math.min(least, LIVE.get() + REFUSED.getAndSet(0));
      keepOneIn(period, first);
      System.err.println("after " + args[phase] + " the least is " + least / Gc.MB + " MB");
    }
    System.out.println(least / Gc.MB);
    Check.passed();
  }

  /** Once the threads are under way, only their buffers are allocated. */
  private static void fillWithThreads(int count, int[] lengths) throws InterruptedException {
    Thread[] threads = new Thread[count];
    CountDownLatch ready = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      threads[i] =
          Check.start(
              () -> {
                Buffer.check(Buffer.create(1));
                ready.countDown();
                while (ready.getCount() > 0) {
                  Thread.yield();
                }
                fill(lengths);
              });
    }
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private static void fill(int[] lengths) {
    for (int i = 0; REFUSED.get() == 0; i++) {
      int length = lengths[i % lengths.length];
      try {
        byte[] buffer = Buffer.create(length);
        KEPT[COUNT.getAndIncrement()] = buffer;
        LIVE.addAndGet(Buffer.HEADER_BYTES + length);
      } catch (OutOfMemoryError full) {
        REFUSED.compareAndSet(0, length);
      }
    }
  }

  /** Checks every buffer, and thins out those from index {@code first} on. */
  private static void keepOneIn(int period, int first) {
    int count = COUNT.getAndSet(first);
    for (int i = 0; i < count; i++) {
      byte[] buffer = KEPT[i];
      Buffer.check(buffer);
      if (i >= first) {
        KEPT[i] = null;
        if ((i - first) % period == 0) {
          KEPT[COUNT.getAndIncrement()] = buffer;
        } else {
          LIVE.addAndGet(-Buffer.HEADER_BYTES - buffer.length);
        }
      }
    }
  }
}
