import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.List;

/** C writes into arrays on the heap while other threads ask for collections. */
final class CriticalDowncalls {
  private static final MethodHandle MEMSET = memset();
  private static volatile boolean done;

  @SuppressWarnings("restricted")
  private static MethodHandle memset() {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow("memset"),
        FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_LONG),
        Linker.Option.critical(true));
  }

  public static void main(String[] args) throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (int bytes : new int[] {100, 20_000, 400_000}) {
      threads.add(Check.start(() -> fill(bytes)));
    }
    for (int i = 0; i < 6; i++) {
      Gc.survives(() -> {});
    }
    done = true;
    Check.join(threads);
    Check.passed();
  }

  private static void fill(int bytes) {
    for (int value = 0; value < 100 || !done; value++) {
      byte[] array = new byte[bytes];
      try {
        MEMSET.invokeExact(MemorySegment.ofArray(array), value, (long) bytes);
      } catch (Throwable failure) {
        throw new AssertionError(failure);
      }
      for (byte element : array) {
        Check.equal(element, (byte) value, "an element");
      }
    }
  }
}
