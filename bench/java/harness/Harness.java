package numagc.bench;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Locale;

/**
 * Runs a workload once and prints the line that {@code numagc compare} reads:
 *
 * <pre>numagc-result {"time_ms":4012.5,"gc_ms":811,"gc_count":42,"checksum":"9f3c"}</pre>
 *
 * A failed check prints {@code numagc-wrong-result} and the reason instead.
 */
final class Harness {
  /** A deterministic program, whose checksum depends on its size and not on its threads. */
  interface Workload {
    long run(Size size) throws Exception;
  }

  enum Size {
    SMALL,
    LARGE;

    <T> T pick(T small, T large) {
      return this == SMALL ? small : large;
    }
  }

  private Harness() {}

  static void run(String[] args, Workload workload) throws Exception {
    if (args.length != 1 || !args[0].matches("(?i)small|large")) {
      System.err.println("expected one argument: small or large");
      System.exit(2);
    }
    // A thread that dies must not leave the others waiting for it.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          try {
            error.printStackTrace();
          } finally {
            Runtime.getRuntime().halt(1);
          }
        });

    long start = System.nanoTime();
    long checksum = workload.run(Size.valueOf(args[0].toUpperCase(Locale.ROOT)));
    double millis = (System.nanoTime() - start) / 1e6;

    long gcMillis = 0;
    long gcCount = 0;
    for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
      // A bean that does not know answers -1.
      gcMillis += Math.max(0, bean.getCollectionTime());
      gcCount += Math.max(0, bean.getCollectionCount());
    }
    System.out.printf(
        Locale.ROOT,
        "numagc-result {\"time_ms\":%.3f,\"gc_ms\":%d,\"gc_count\":%d,\"checksum\":\"%016x\"}%n",
        millis,
        gcMillis,
        gcCount,
        checksum);
  }

  /** Ends the process as a wrong result unless {@code holds}. */
  static void check(boolean holds, String failure) {
    if (!holds) {
      System.out.println("numagc-wrong-result " + failure);
      System.exit(1);
    }
  }

  /** Returns the checksum, having checked it against the known one. */
  static long pinned(long checksum, long expected) {
    check(checksum == expected, String.format("checksum %016x, not %016x", checksum, expected));
    return checksum;
  }

  /** Adds a value to a hash. The order of the values matters. */
  static long mix(long hash, long value) {
    long product = (Long.rotateLeft(hash, 23) + value + 1) * 0x9e3779b97f4a7c15L;
    return product ^ (product >>> 29);
  }
}
