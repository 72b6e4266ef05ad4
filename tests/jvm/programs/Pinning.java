import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/**
 * Collections go on while other threads stay in JNI critical sections, whose arrays neither move
 * nor come to harm. Under a collector that waits for critical sections, it never ends.
 */
final class Pinning {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final int[] LENGTHS = {10, 20_000, 300_000};
  private static final int LIST_LENGTH = 1000;

  /** A thread that is inside {@link Native#holdCritically} from construction to {@code leave}. */
  private static final class Section {
    private final long gate = UNSAFE.allocateMemory(Integer.BYTES);
    private final Thread thread;

    Section(int[] array) {
      UNSAFE.putIntVolatile(null, gate, 0);
      thread = Check.start(() -> Native.holdCritically(array, gate));
      while (UNSAFE.getIntVolatile(null, gate) == 0) {
        Thread.yield();
      }
    }

    void leave() throws InterruptedException {
      UNSAFE.putIntVolatile(null, gate, 0);
      thread.join();
      UNSAFE.freeMemory(gate);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    for (int length : LENGTHS) {
      pinTwice(length, () -> {});
      pinTwice(length, Gc::full);
    }
    fillTheHeapAroundPinnedArrays();
    Check.passed();
  }

  /** The array has dead neighbours, so that compaction would move it, and live ones. */
  private static void pinTwice(int length, Runnable age) throws InterruptedException {
    Gc.sink = new Object[] {new int[length], Node.list(LIST_LENGTH)};
    int[] array = new int[length];
    Node neighbours = Node.list(LIST_LENGTH);
    age.run();
    Gc.sink = null;
    Section[] sections = {new Section(array), new Section(array)};
    int place = Gc.place(array);
    int increments = sections.length;
    for (Section section : sections) {
      int expected = increments++;
      Gc.survives(
          () -> {
            Check.equal(Gc.place(array), place, "the place of a pinned array");
            checkElements(array, expected);
            Node.checkList(neighbours, LIST_LENGTH, "the neighbours of a pinned array");
          });
      section.leave();
    }
    Gc.survives(() -> checkElements(array, 2 * sections.length));
  }

  /** Large buffers with holes between them make a collection move what it can. */
  private static void fillTheHeapAroundPinnedArrays() throws InterruptedException {
    List<byte[]> buffers = new ArrayList<>();
    List<int[]> arrays = new ArrayList<>();
    List<Section> sections = new ArrayList<>();
    for (int length : LENGTHS) {
      for (int i = 0; i < 20; i++) {
        buffers.add(Buffer.create(600_000));
      }
      int[] array = new int[length];
      arrays.add(array);
      sections.add(new Section(array));
    }
    int[] places = arrays.stream().mapToInt(Gc::place).toArray();
    for (int i = 0; i < buffers.size(); i++) {
      buffers.remove(i);
    }
    int kept = buffers.size();
    try {
      while (true) {
        buffers.add(Buffer.create(3 * Gc.MB));
      }
    } catch (OutOfMemoryError full) {
      buffers.remove(0);
    }
    Check.that(buffers.size() > kept, "pinned arrays leave room for large ones");
    buffers.forEach(Buffer::check);
    buffers.clear();
    for (int i = 0; i < places.length; i++) {
      Check.equal(Gc.place(arrays.get(i)), places[i], "the place of a pinned array");
      sections.get(i).leave();
      checkElements(arrays.get(i), 2);
    }
  }

  private static void checkElements(int[] array, int expected) {
    for (int element : array) {
      Check.equal(element, expected, "an element written in a critical section");
    }
  }
}
