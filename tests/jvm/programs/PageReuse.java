import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.internal.misc.Unsafe;

/**
 * A steady flow of dead buffers, of each length in the first argument, reuses its pages. The second
 * says how many times the heap's size is allocated before the flow counts as steady.
 */
final class PageReuse {
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  public static void main(String[] args) throws IOException {
    for (int length : Buffer.lengths(args[0])) {
      allocate(length, Integer.parseInt(args[1]) * HEAP);
      long before = faultedBytes();
      allocate(length, 5 * HEAP);
      long faulted = faultedBytes() - before;
      Check.between(faulted, 0, HEAP / 4, "the memory faulted in for buffers of " + length);
    }
    Check.passed();
  }

  private static void allocate(int length, long bytes) {
    for (long i = 0; i < bytes / length; i++) {
      Gc.sink = new byte[length];
    }
  }

  /** The kernel counts a page that it populates on request as a minor fault too. */
  private static long faultedBytes() throws IOException {
    String stat = Files.readString(Path.of("/proc/self/stat"));
    String minorFaults = stat.substring(stat.lastIndexOf(") ") + 2).split(" ")[7];
    return Long.parseLong(minorFaults) * Unsafe.getUnsafe().pageSize();
  }
}
