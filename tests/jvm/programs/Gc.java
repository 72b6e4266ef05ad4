import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Brings collections about, and makes sure that they happened. */
final class Gc {
  static final int MB = 1 << 20;
  /** Enough calls for C1 or C2 to compile a method, under the suite's thresholds. */
  static final int WARM_UP = 3000;
  /** Whether the collector is sure to move a young object. */
  static final boolean MOVES_YOUNG = Boolean.getBoolean("movesYoung");

  static final List<GarbageCollectorMXBean> COLLECTORS =
      ManagementFactory.getGarbageCollectorMXBeans();

  /** The header has four bits for the age. */
  private static final int OLDEST_AGE = 15;

  static volatile Object sink;

  private Gc() {}

  static long count() {
    long count = 0;
    for (GarbageCollectorMXBean collector : COLLECTORS) {
      count += collector.getCollectionCount();
    }
    return count;
  }

  /** Allocates until there is a collection, which is a young one in a roomy generational heap. */
  static void young() {
    long before = count();
    long limit = 4 * Runtime.getRuntime().maxMemory();
    for (long allocated = 0; count() == before; allocated += 32 * 4096) {
      Check.that(allocated < limit, "allocating causes a collection");
      for (int i = 0; i < 32; i++) {
        sink = new byte[4096];
      }
    }
  }

  static void full() {
    long before = count();
    System.gc();
    Check.that(count() > before, "System.gc() collects");
  }

  /** Makes all live objects old. */
  static void tenure() {
    for (int age = 0; age <= OLDEST_AGE; age++) {
      young();
    }
  }

  /**
   * Runs {@code check} after young collections and after a full one. The garbage that causes the
   * second overwrites whatever the first wrongly left behind.
   */
  static void survives(Runnable check) {
    for (int i = 0; i < 3; i++) {
      young();
      check.run();
    }
    full();
    check.run();
    young();
    check.run();
  }

  /** Bits of a reference that change when the object moves. */
  static int place(Object object) {
    return Unsafe.getUnsafe().getInt(new Object[] {object}, Unsafe.ARRAY_OBJECT_BASE_OFFSET);
  }
}
