/** The functions of {@code native.c}. */
@SuppressWarnings("restricted")
final class Native {
  static {
    System.loadLibrary("native");
  }

  private Native() {}

  static native long newGlobal(Object object);

  static native long newWeakGlobal(Object object);

  /** The object behind a global or weak global handle, or null if that has been cleared. */
  static native Object resolve(long handle);

  static native void deleteGlobal(long handle);

  static native void setNext(Node holder, Node next);

  static native void setElement(Object[] array, int index, Object element);

  /** Runs {@code task} while only a local handle holds a new node. */
  static native Node holdLocally(int id, Runnable task);

  /** Calls a function of the process that takes nothing, and returns false if there is none. */
  static native boolean call(String symbol);

  /** Counts by a JVMTI iteration through the heap. */
  static native int countInstances(Class<?> type);

  /** Redefines a class through JVMTI, and says whether that worked. */
  static native boolean redefine(Class<?> type, byte[] code);

  /** Adds 1 to each element, pausing midway, inside one critical section. */
  static native void incrementCritically(int[] array);

  /**
   * Inside one critical section: adds 1 to each element, sets the int at the address {@code gate},
   * waits until that is 0 again, and adds 1 once more.
   */
  static native void holdCritically(int[] array, long gate);

  /** Sums the characters, pausing first, inside one critical section. */
  static native int sumCritically(String text);
}
