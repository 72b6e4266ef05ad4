package numagc.dacapo;

import java.io.File;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;

/**
 * Measures one stretch of a program, and gives the line that {@code numagc compare} reads:
 *
 * <pre>numagc-iteration {"cpu_ms":1530,"gc_ms":81,"log_bytes":[912,4410]}</pre>
 */
final class Bracket {
  static {
    System.load(System.getProperty("numagc.probe"));
  }

  private final File log = new File(System.getProperty("numagc.gclog")).getAbsoluteFile();
  private final List<GarbageCollectorMXBean> beans = ManagementFactory.getGarbageCollectorMXBeans();
  private final ProcessHandle process = ProcessHandle.current();
  private long logBytes;
  private long gcMillis;
  private Duration cpuTime;

  private static native boolean harnessBegin();

  private static native boolean harnessEnd();

  void open() {
    // MMTk's hook starts with a full collection, so HotSpot's collectors get one too.
    if (!harnessBegin()) {
      System.gc();
    }
    logBytes = log.length();
    gcMillis = gcMillis();
    cpuTime = cpuTime();
  }

  String close() {
    Duration cpuNow = cpuTime();
    long gcNow = gcMillis();
    long logNow = log.length();
    harnessEnd();
    Long cpuMillis = cpuNow == null || cpuTime == null ? null : cpuNow.minus(cpuTime).toMillis();
    return String.format(
        "numagc-iteration {\"cpu_ms\":%s,\"gc_ms\":%s,\"log_bytes\":[%s,%s]}",
        cpuMillis, gcNow - gcMillis, logBytes, logNow);
  }

  private Duration cpuTime() {
    return process.info().totalCpuDuration().orElse(null);
  }

  private long gcMillis() {
    long sum = 0;
    for (GarbageCollectorMXBean bean : beans) {
      // Concurrent cycles are no pauses.
      if (!bean.getName().endsWith("Cycles")) {
        sum += Math.max(0, bean.getCollectionTime());
      }
    }
    return sum;
  }
}
