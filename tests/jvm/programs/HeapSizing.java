import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Between -Xms16m and -Xmx768m, the heap and the resident memory follow the live data. */
final class HeapSizing {
  private static final long MB = Gc.MB;
  private static final int LIVE_MB = 256;
  private static byte[][] live;

  public static void main(String[] args) throws IOException, InterruptedException {
    Check.between(total(), 8 * MB, 32 * MB, "the first heap size");
    long idle = resident();
    Check.between(idle, 0, 128 * MB, "resident memory at the start");
    for (int arrayBytes : new int[] {4000, 2 * Gc.MB}) {
      live = new byte[LIVE_MB * Gc.MB / arrayBytes][arrayBytes];
      for (byte[] array : live) {
        for (int i = 0; i < arrayBytes; i += 2048) {
          array[i] = 1;
        }
      }
      Check.between(total(), LIVE_MB * MB, 768 * MB, "the grown heap");
      Check.between(resident(), LIVE_MB * MB, 1024 * MB, "resident memory when grown");

      live = null;
      long modest = LIVE_MB / 2 * MB;
      for (int i = 0; i < 20 && Math.max(total(), resident() - idle) > modest; i++) {
        Gc.full();
        Thread.sleep(50);
      }
      Check.between(total(), 8 * MB, modest, "the shrunk heap");
      Check.between(resident(), 0, idle + modest, "resident memory when shrunk");
    }
    Check.passed();
  }

  private static long total() {
    return Runtime.getRuntime().totalMemory();
  }

  private static long resident() throws IOException {
    return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4096;
  }
}
