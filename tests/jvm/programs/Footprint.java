import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Uses the heap in the way that the first argument names, with buffers of the lengths in the
 * second. Prints the peak of the process's resident memory, in KB.
 */
final class Footprint {
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final List<byte[]> KEPT = new ArrayList<>();

  private static Object[] leaked;

  public static void main(String[] args) throws IOException {
    int[] lengths = Buffer.lengths(args[1]);
    switch (args[0]) {
      case "leak" -> leak(lengths);
      case "holes" -> holes(lengths);
      case "refill" -> refill(lengths);
      default -> throw new IllegalArgumentException(args[0]);
    }
    KEPT.forEach(Buffer::check);
    System.out.println(Shape.kilobytes("status", "VmHWM"));
    Check.passed();
  }

  /** Keeps everything until the heap is full. */
  private static void leak(int[] lengths) {
    try {
      while (true) {
        for (int length : lengths) {
          leaked = new Object[] {leaked, Buffer.create(length)};
        }
      }
    } catch (OutOfMemoryError full) {
      leaked = null;
    }
  }

  /** Each length in turn fills the heap to 65%, and one buffer in ten stays. */
  private static void holes(int[] lengths) {
    for (int length : lengths) {
      fillAndKeep(65, length, 10);
      Gc.full();
    }
  }

  /** Small objects, first live ones and then garbage, follow buffers of which one in five stays. */
  private static void refill(int[] lengths) {
    for (int length : lengths) {
      fillAndKeep(60, length, 5);
      Gc.full();
    }
    fillAndKeep(60, 1000, 1);
    for (long allocated = 0; allocated < 3 * HEAP; allocated += 1000) {
      Gc.sink = new byte[1000];
    }
  }

  private static void fillAndKeep(int percent, int length, int period) {
    long live = 0;
    for (byte[] buffer : KEPT) {
      live += buffer.length;
    }
    byte[][] batch = new byte[(int) ((HEAP * percent / 100 - live) / length)][];
    for (int i = 0; i < batch.length; i++) {
      batch[i] = Buffer.create(length);
    }
    for (int i = period - 1; i < batch.length; i += period) {
      KEPT.add(batch[i]);
    }
  }
}
