import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * So many virtual threads wait, again and again, while their frames are moved, promoted and
 * compacted. Only the frames hold their objects and monitors.
 */
final class VirtualThreads {
  private static final int ROUNDS = 3;
  /** Its frames make a large object. */
  private static final int DEEPEST = 2500;

  private static final Semaphore WAITING = new Semaphore(0);
  private static volatile int released;

  public static void main(String[] args) throws InterruptedException {
    Thread[] threads = new Thread[Integer.parseInt(args[0])];
    for (int id = 0; id < threads.length; id++) {
      int own = id;
      threads[id] = Thread.ofVirtual().start(() -> live(own));
    }
    for (int round = 0; round < ROUNDS; round++) {
      WAITING.acquire(threads.length);
      switch (round) {
        case 0 -> Gc.young();
        case 1 -> Gc.full();
        default -> Gc.survives(() -> {});
      }
      Check.that(threads[0].getStackTrace().length > DEEPEST / 3, "a parked stack can be walked");
      released = round + 1;
      for (int id = 0; id < threads.length; id++) {
        if (waitsOnMonitor(id)) {
          threads[id].interrupt();
        } else {
          LockSupport.unpark(threads[id]);
        }
      }
    }
    for (Thread thread : threads) {
      thread.join();
    }
    Check.passed();
  }

  private static boolean waitsOnMonitor(int id) {
    return id % 16 == 1;
  }

  /** The outer frames stay in their chunk while the inner ones come and go. */
  private static void live(int id) {
    Node outer = new Node(id);
    int hash = System.identityHashCode(outer);
    synchronized (outer) {
      for (int round = 0; round < ROUNDS; round++) {
        int depth = id == 0 ? DEEPEST : (id + round) % 3;
        Check.equal(descend(id, round, depth), id, "the sum over an array");
        Check.that(Thread.holdsLock(outer), "a thread keeps its monitor");
      }
    }
    Check.equal(System.identityHashCode(Node.check(outer, id, "an outer frame")), hash, "a hash");
  }

  private static long descend(int id, int round, int depth) {
    Node own = new Node(depth);
    long sum = depth > 0 ? descend(id, round, depth - 1) : sumAround(id, round);
    Node.check(own, depth, "an inner frame");
    return sum;
  }

  /** Compiled code may keep a pointer into the array across the wait. */
  private static long sumAround(int id, int round) {
    long[] terms = {id, round, -round, 0};
    long sum = 0;
    for (int i = 0; i < terms.length; i++) {
      terms[i]++;
      if (i == 1) {
        await(id, round, terms);
      }
      sum += --terms[i];
    }
    return sum;
  }

  private static void await(int id, int round, Object monitor) {
    WAITING.release();
    if (waitsOnMonitor(id)) {
      synchronized (monitor) {
        try {
          while (true) {
            monitor.wait();
          }
        } catch (InterruptedException woken) {
          Check.that(Thread.holdsLock(monitor), "a thread wakes with its monitor");
        }
      }
    }
    while (released <= round) {
      LockSupport.park();
    }
  }
}
