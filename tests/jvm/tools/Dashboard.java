import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;

/** Micrometer's meters follow a heap of 512 MB that keeps 40 MB more at each full collection. */
final class Dashboard {
  private static final long MB = Gc.MB;

  public static void main(String[] args) throws InterruptedException {
    MeterRegistry meters = new SimpleMeterRegistry();
    new JvmMemoryMetrics().bindTo(meters);
    List<Object> kept = new ArrayList<>();
    try (JvmGcMetrics collections = new JvmGcMetrics()) {
      collections.bindTo(meters);
      for (long live = 40 * MB; live <= 160 * MB; live += 40 * MB) {
        kept.add(new byte[40 * 1024][1008]);
        Gc.full();
        // The notification comes on another thread.
        while (gauge(meters, "jvm.gc.live.data.size") < live) {
          Thread.sleep(10);
        }
        Check.between(gauge(meters, "jvm.gc.live.data.size"), live, live + 12 * MB, "live data");
      }
    }
    Gc.sink = kept;
    long allocated = (long) meters.get("jvm.gc.memory.allocated").counter().count();
    Check.between(allocated, 160 * MB, 200 * MB, "what was allocated");
    Check.between(gauge(meters, "jvm.gc.max.data.size"), 500 * MB, 512 * MB, "the most live data");
    var maxima = meters.get("jvm.memory.max").tag("area", "heap").gauges();
    long sum = (long) maxima.stream().mapToDouble(Gauge::value).sum();
    Check.between(sum, 500 * MB, 512 * MB, "the sum of the pools' maxima");
    Check.passed();
  }

  private static long gauge(MeterRegistry meters, String name) {
    return (long) meters.get(name).gauge().value();
  }
}
