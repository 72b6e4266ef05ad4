import java.util.Arrays;

/** Byte arrays whose pages are all resident, and that can tell whether they are intact. */
final class Buffer {
  /** With compressed class pointers. */
  static final int HEADER_BYTES = 16;

  /** Less than any page. */
  private static final int STRIDE = 1000;

  /** Threads race on it, which is harmless: it only makes neighbours differ. */
  private static int created;

  private Buffer() {}

  static byte[] create(int length) {
    byte[] buffer = new byte[length];
    byte mark = (byte) (created++ | 1);
    for (int i = 0; i < length; i += STRIDE) {
      Check.equal(buffer[i], 0, "a byte of a new buffer");
      buffer[i] = mark;
    }
    buffer[length - 1] = mark;
    return buffer;
  }

  static void check(byte[] buffer) {
    byte mark = buffer[buffer.length - 1];
    Check.that(mark != 0, "a buffer keeps its last byte");
    for (int i = 0; i < buffer.length; i += STRIDE) {
      Check.equal(buffer[i], mark, "a byte of a buffer");
    }
  }

  /** The lengths in a list such as {@code 100,114k}. */
  static int[] lengths(String list) {
    return Arrays.stream(list.split(","))
        .mapToInt(size -> Integer.parseInt(size.replace("k", "")) << (size.endsWith("k") ? 10 : 0))
        .toArray();
  }
}
