import java.util.zip.CRC32;

/** Large objects arrive zeroed, keep their content and their referents, and are reclaimed. */
final class LargeObjects {
  /** Either side of the sizes at which a plan or a compiler changes its path. */
  private static final int[] LIMITS = {8 << 10, 16 << 10, 64 << 10, 128 << 10, Gc.MB};

  private static final byte[] ZEROS = new byte[4 * Gc.MB];

  public static void main(String[] args) {
    contentAroundTheLimits();
    freshArraysOfReferences();
    reuse();
    Check.passed();
  }

  /** Unlike a comparison, this is quick in the interpreter too. */
  private static long checksum(byte[] array, int length) {
    CRC32 checksum = new CRC32();
    checksum.update(array, 0, length);
    return checksum.getValue();
  }

  private static byte[] filled(int length, int value) {
    byte[] array = new byte[length];
    Check.that(checksum(array, length) == checksum(ZEROS, length), "a new array is zeroed");
    array[0] = (byte) value;
    for (int done = 1; done < length; done *= 2) {
      System.arraycopy(array, 0, array, done, Math.min(done, length - done));
    }
    return array;
  }

  private static void checkFilled(byte[] array, int value) {
    for (int i = array.length - 1; i >= 0; i -= 509) {
      Check.equal(array[i], (byte) value, "a byte of a large array");
    }
  }

  private static void contentAroundTheLimits() {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      Gc.sink = filled(i % 100 + 1, i);
    }
    byte[][] arrays = new byte[LIMITS.length * 4][];
    for (int i = 0; i < arrays.length; i++) {
      arrays[i] = filled(LIMITS[i / 4] - i % 4 * 8, i + 1);
    }
    Gc.survives(
        () -> {
          for (int i = 0; i < arrays.length; i++) {
            checkFilled(arrays[i], i + 1);
          }
        });
  }

  /** A compiler drops the barrier on the first store, since the array is new. */
  private static Node[] holding(int length, Node node) {
    Node[] array = new Node[length];
    array[1] = node;
    return array;
  }

  private static void freshArraysOfReferences() {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      Gc.sink = holding(2 + i % 10, new Node(i));
    }
    Node[][] arrays = new Node[LIMITS.length][];
    for (int i = 0; i < arrays.length; i++) {
      arrays[i] = holding(LIMITS[i] / 4, new Node(i));
    }
    long[][] matrix = new long[50_000][1];
    matrix[49_999][0] = 5;
    Gc.survives(
        () -> {
          for (int i = 0; i < arrays.length; i++) {
            Node.check(arrays[i][1], i, "a fresh large array");
          }
          Check.equal(matrix[49_999][0], 5, "the last cell of a large matrix");
        });
  }

  private static void reuse() {
    byte[][] recent = new byte[3][];
    long allocated = 0;
    for (int i = 0; allocated < 3 * Runtime.getRuntime().maxMemory(); i++) {
      int slot = i % recent.length;
      if (recent[slot] != null) {
        checkFilled(recent[slot], (i - recent.length) | 1);
      }
      recent[slot] = filled(150_000 + i * 700_001 % (3 * Gc.MB), i | 1);
      allocated += recent[slot].length;
    }
  }
}
