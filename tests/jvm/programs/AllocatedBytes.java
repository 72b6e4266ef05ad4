import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread's count of allocated bytes is right within 1%, although another thread's collections
 * keep taking its buffers away.
 */
final class AllocatedBytes {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static volatile boolean workersTurn = true;
  private static volatile boolean finished;

  public static void main(String[] args) {
    // This also loads the class, which the worker would otherwise allocate for.
    long collections = Gc.count();
    Thread main = Thread.currentThread();
    Thread worker =
        Check.start(
            () -> {
              serve(main, 2000, 30, 1);
              serve(main, 50, 8, 4001);
              finished = true;
              LockSupport.unpark(main);
            });
    // Unlike a semaphore, parking allocates nothing.
    while (!finished) {
      if (workersTurn) {
        LockSupport.park();
        continue;
      }
      for (int i = 0; i < 500; i++) {
        Gc.sink = new byte[1000];
      }
      workersTurn = true;
      LockSupport.unpark(worker);
    }
    Check.that(Gc.count() > collections + 10, "there were collections between the requests");
    Check.passed();
  }

  /** Each request allocates arrays whose lengths rise from 0 by {@code step}. */
  private static void serve(Thread main, int requests, int arrays, int step) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    long allocated = 0;
    for (int request = 0; request < requests; request++) {
      for (int length = 0; length < arrays * step; length += step) {
        Gc.sink = new long[length];
        allocated += Buffer.HEADER_BYTES + Long.BYTES * length;
      }
      workersTurn = false;
      LockSupport.unpark(main);
      while (!workersTurn) {
        LockSupport.park();
      }
    }
    long counted = THREADS.getCurrentThreadAllocatedBytes() - before;
    Check.between(counted, allocated * 99 / 100, allocated * 101 / 100, "the thread's count");
  }
}
