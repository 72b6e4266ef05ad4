import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;

/** A full heap throws an error that the program can catch, after which the heap is as good as new. */
final class OutOfMemory {
  private static final long MAX = Runtime.getRuntime().maxMemory();

  public static void main(String[] args) throws InterruptedException {
    if (args.length > 0) {
      Gc.sink = Node.list(Integer.MAX_VALUE);
    }
    Node kept = Node.list(1000);
    for (int size : new int[] {100, 5000, Gc.MB}) {
      Check.between(fill(size), MAX / 4, MAX, "the bytes held in arrays of " + size);
      Gc.young();
    }
    refuses(() -> Gc.sink = new byte[(int) (2 * MAX)]);
    refuses(() -> Gc.sink = new long[Integer.MAX_VALUE - 8]);
    refuses(() -> Gc.sink = new Object[Integer.MAX_VALUE]);
    fillTogether();
    Gc.survives(() -> Node.checkList(kept, 1000, "a list that saw the heap full"));
    Check.passed();
  }

  private static long fill(int size) {
    long held = 0;
    try {
      for (Object[] chain = null; ; held += size) {
        chain = new Object[] {chain, new byte[size]};
        Gc.sink = chain;
      }
    } catch (OutOfMemoryError expected) {
      Gc.sink = null;
      return held;
    }
  }

  private static void refuses(Runnable allocation) {
    try {
      allocation.run();
    } catch (OutOfMemoryError expected) {
      return;
    }
    throw new AssertionError("an array larger than the heap was allocated");
  }

  private static void fillTogether() throws InterruptedException {
    Phaser started = new Phaser(4);
    List<Thread> threads = new ArrayList<>(3);
    for (int i = 0; i < 3; i++) {
      threads.add(
          Check.start(
              () -> {
                started.arriveAndAwaitAdvance();
                fill(1000);
              }));
    }
    started.arrive();
    for (int i = 0; i < threads.size(); i++) {
      threads.get(i).join();
    }
  }
}
