import java.util.ArrayList;
import java.util.List;

/**
 * Short JNI critical sections race with collections and lose no write, whether the collector pins
 * their arrays or waits for them.
 */
final class CriticalSections {
  private static volatile boolean allocating = true;

  public static void main(String[] args) throws InterruptedException {
    List<Thread> natives = new ArrayList<>();
    List<Thread> allocators = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      natives.add(Check.start(CriticalSections::enterRepeatedly));
      allocators.add(Check.start(CriticalSections::allocate));
    }
    Check.join(allocators);
    allocating = false;
    Check.join(natives);
    Gc.full();
    Check.passed();
  }

  private static void enterRepeatedly() {
    do {
      int[] array = new int[1000];
      Native.incrementCritically(array);
      for (int element : array) {
        Check.equal(element, 1, "an element written in a critical section");
      }
      // Not Latin-1, or the JVM would hand out a copy.
      String text = "\u0100".repeat(100);
      Check.equal(Native.sumCritically(text), 0x100 * 100, "a sum read in a critical section");
    } while (allocating);
  }

  private static void allocate() {
    Node list = Node.list(1000);
    for (int round = 1; round <= 12; round++) {
      Gc.young();
      Gc.sink = new byte[Gc.MB];
      if (round % 4 == 0) {
        System.gc();
      }
      Node.checkList(list, 1000, "a list");
    }
  }
}
