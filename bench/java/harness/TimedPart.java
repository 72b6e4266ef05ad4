package numagc.bench;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.function.ToLongFunction;

/** The part of a run that is measured, which two lines of output may mark for the caller. */
final class TimedPart {
  private final boolean isMarked;
  // Each is a reading at the start, and after the end the difference from it.
  private long gcMillis;
  private long gcCount;
  private long nanos;

  private TimedPart(boolean isMarked, long gcMillis, long gcCount) {
    this.isMarked = isMarked;
    this.gcMillis = gcMillis;
    this.gcCount = gcCount;
    if (isMarked) {
      mark("numagc-begin");
    }
    nanos = System.nanoTime();
  }

  /** Counts every collection since the JVM started. */
  static TimedPart withStartUp() {
    return new TimedPart(false, 0, 0);
  }

  /** Collects first, so that the part does not pay for the garbage of what came before it. */
  static TimedPart afterCollection(boolean isMarked) {
    System.gc();
    return new TimedPart(
        isMarked,
        sum(GarbageCollectorMXBean::getCollectionTime),
        sum(GarbageCollectorMXBean::getCollectionCount));
  }

  void end() {
    nanos = System.nanoTime() - nanos;
    if (isMarked) {
      mark("numagc-end");
    }
    gcMillis = sum(GarbageCollectorMXBean::getCollectionTime) - gcMillis;
    gcCount = sum(GarbageCollectorMXBean::getCollectionCount) - gcCount;
  }

  /** As members of a JSON object. */
  String figures() {
    String format = "\"time_ms\":%.3f,\"gc_ms\":%d,\"gc_count\":%d";
    return String.format(Locale.ROOT, format, nanos / 1e6, gcMillis, gcCount);
  }

  private static void mark(String line) {
    System.out.println(line);
    System.out.flush();
  }

  private static long sum(ToLongFunction<GarbageCollectorMXBean> figure) {
    long sum = 0;
    for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
      // Concurrent cycles are no pauses. A bean that does not know answers -1.
      if (!bean.getName().endsWith("Cycles")) {
        sum += Math.max(0, figure.applyAsLong(bean));
      }
    }
    return sum;
  }
}
