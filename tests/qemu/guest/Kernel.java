/** The system calls that Java lacks. */
final class Kernel {
  static {
    System.loadLibrary("placement");
  }

  private Kernel() {}

  /** Confines the calling thread to a CPU, and says whether that is allowed. */
  static native boolean pin(int cpu);

  /** The node of the page that holds an element, or a negative error number. */
  static native int nodeOf(byte[] array, int index);
}
