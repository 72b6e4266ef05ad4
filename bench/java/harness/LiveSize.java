package numagc.bench;

/** About how much data a workload is to keep reachable. */
final class LiveSize {
  /**
   * From here on, a heap of two to three times the size is likely to be too large for compressed
   * pointers. The JVM is not asked, because every collector must get the same work.
   */
  private static final long WIDE_FROM_MEBIBYTES = 12 << 10;

  private final long mebibytes;
  private final boolean hasWidePointers;

  LiveSize(long mebibytes) {
    this(mebibytes, mebibytes >= WIDE_FROM_MEBIBYTES);
  }

  private LiveSize(long mebibytes, boolean hasWidePointers) {
    this.mebibytes = mebibytes;
    this.hasWidePointers = hasWidePointers;
  }

  /** What is left for data beside a library's own needs. It is at least a quarter. */
  LiveSize less(int libraryMebibytes) {
    return new LiveSize(Math.max(mebibytes - libraryMebibytes, mebibytes / 4), hasWidePointers);
  }

  /** How many parts make this size, given the bytes of one with compressed and with wide pointers. */
  int count(long compressedBytes, long wideBytes) {
    double bytes = hasWidePointers ? wideBytes : compressedBytes;
    return Math.toIntExact(Math.max(1, Math.round((mebibytes << 20) / bytes)));
  }
}
