import java.util.ArrayList;
import java.util.List;

/** Identity hashes and locks, which live in the header, stay with objects that move. */
final class Headers {
  public static void main(String[] args) throws InterruptedException {
    hashes();
    thinLocks();
    contendedAndAwaitedLocks();
    mutualExclusion();
    Check.passed();
  }

  private static void hashes() {
    Gc.young();
    Object[] objects = new Object[Gc.WARM_UP];
    int[] hashes = new int[objects.length];
    for (int i = 0; i < objects.length; i++) {
      objects[i] = i % 2 == 0 ? new Node(i) : new byte[i == 1 ? Gc.MB : i % 50];
      hashes[i] = System.identityHashCode(objects[i]);
    }
    int place = Gc.place(objects[0]);
    Gc.survives(
        () -> {
          for (int i = 0; i < objects.length; i++) {
            Check.equal(System.identityHashCode(objects[i]), hashes[i], "a hash");
          }
        });
    Check.that(!Gc.MOVES_YOUNG || Gc.place(objects[0]) != place, "a hashed object moved");
  }

  private static void whileLocked(Node first, Node second, Runnable task) {
    synchronized (first) {
      synchronized (second) {
        synchronized (first) {
          task.run();
        }
      }
    }
  }

  private static void thinLocks() {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      whileLocked(new Node(1), new Node(2), i % 2 == 0 ? Thread::onSpinWait : () -> {});
    }
    Node plain = new Node(1);
    Node hashed = new Node(2, plain);
    int hash = hashed.hashCode();
    whileLocked(
        plain,
        hashed,
        () -> {
          Gc.tenure();
          Gc.full();
          Check.that(Thread.holdsLock(plain) && Thread.holdsLock(hashed), "the locks are held");
        });
    Check.that(!Thread.holdsLock(plain) && !Thread.holdsLock(hashed), "the locks are released");
    Check.equal(hashed.hashCode(), hash, "the hash of an object that was locked");
    Node.check(hashed.next, 1, "a field of an object that was locked");
  }

  private static void contendedAndAwaitedLocks() throws InterruptedException {
    Gc.young();
    Node awaited = new Node(1);
    Node contended = new Node(2);
    Thread waiter =
        Check.start(
            () -> {
              synchronized (awaited) {
                while (awaited.next == null) {
                  awaited.wait();
                }
                Node.check(awaited.next, 3, "what the waiter was given");
              }
            });
    Thread contender;
    synchronized (contended) {
      int hash = contended.hashCode();
      contender =
          Check.start(
              () -> {
                synchronized (contended) {
                  Node.check(contended.next, 4, "what the lock's owner left");
                }
              });
      while (waiter.getState() != Thread.State.WAITING
          || contender.getState() != Thread.State.BLOCKED) {
        Thread.sleep(1);
      }
      Gc.survives(() -> Check.equal(contended.hashCode(), hash, "the hash in a monitor"));
      contended.next = new Node(4);
    }
    synchronized (awaited) {
      awaited.next = new Node(3);
      awaited.notifyAll();
    }
    Check.join(List.of(waiter, contender));
  }

  private static void mutualExclusion() throws InterruptedException {
    int turns = 5000;
    int[][] counters = new int[8][1];
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      threads.add(Check.start(() -> count(counters, turns)));
    }
    Check.join(threads);
    for (int[] counter : counters) {
      Check.equal(counter[0], threads.size() * turns / counters.length, "a guarded counter");
    }
  }

  private static void count(int[][] counters, int turns) {
    for (int i = 0; i < turns; i++) {
      int[] counter = counters[i % counters.length];
      synchronized (counter) {
        int seen = counter[0];
        Gc.sink = new byte[4096];
        counter[0] = seen + 1;
      }
    }
  }
}
