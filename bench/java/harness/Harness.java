package numagc.bench;

import java.util.Locale;
import java.util.function.IntToLongFunction;

/**
 * Runs a workload and prints the line that {@code numagc compare} reads:
 *
 * <pre>numagc-result {"time_ms":4012.5,"gc_ms":811,"gc_count":42,"checksum":"9f3c"}</pre>
 *
 * A failed check prints {@code numagc-wrong-result} and the reason instead.
 *
 * <p>The arguments are {@code SIZE [threads=N] [iterations=N]}. The size is {@code small}, {@code
 * large} or a live size such as {@code 8192m}. The figures are those of the last iteration.
 */
final class Harness {
  /**
   * A deterministic program, whose checksum depends on its size and not on its threads. It may be
   * run again in the same JVM.
   */
  interface Workload {
    long run(Size size) throws Exception;
  }

  /** The same for a live size. It loads its data, and works between {@link #begin} and {@link #end}. */
  interface Scalable {
    long run(LiveSize size) throws Exception;
  }

  enum Size {
    SMALL,
    LARGE;

    <T> T pick(T small, T large) {
      return this == SMALL ? small : large;
    }
  }

  private static final String COUNT = "[1-9][0-9]{0,8}";

  private static int threads = Runtime.getRuntime().availableProcessors();
  private static boolean isLastIteration;
  private static TimedPart timed;
  private static IntToLongFunction latencies;

  private Harness() {}

  static void run(String[] args, Workload workload) throws Exception {
    run(args, workload, size -> refuse("this workload takes no live size"));
  }

  /** For a workload whose named sizes are just two live sizes. */
  static void run(String[] args, Scalable workload, LiveSize small, LiveSize large)
      throws Exception {
    run(args, size -> workload.run(size.pick(small, large)), workload, true);
  }

  static void run(String[] args, Workload named, Scalable scalable) throws Exception {
    run(args, named, scalable, false);
  }

  private static void run(String[] args, Workload named, Scalable scalable, boolean alwaysLoads)
      throws Exception {
    String line = String.join(" ", args).toLowerCase(Locale.ROOT);
    if (!line.matches("(small|large|" + COUNT + "m)( (threads|iterations)=" + COUNT + ")*")) {
      refuse("expected small, large or a live size such as 200m, and then threads=N or iterations=N");
    }
    String size = line.split(" ")[0];
    boolean isLive = size.endsWith("m");
    boolean marksItself = isLive || alwaysLoads;
    boolean repeats = line.contains("iterations=");
    threads = option(line, "threads=", threads);
    int iterations = option(line, "iterations=", 1);
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> crash(error));

    long checksum = 0;
    for (int iteration = 1; iteration <= iterations; iteration++) {
      isLastIteration = iteration == iterations;
      if (!marksItself) {
        timed = repeats ? TimedPart.afterCollection(isLastIteration) : TimedPart.withStartUp();
      }
      long result =
          isLive
              ? scalable.run(new LiveSize(Long.parseLong(size.replace("m", ""))))
              : named.run(size.equals("small") ? Size.SMALL : Size.LARGE);
      if (!marksItself) {
        end();
      }
      check(iteration == 1 || result == checksum, "two iterations have different checksums");
      checksum = result;
    }
    if (latencies != null) {
      printLatencies();
    }
    System.out.printf("numagc-result {%s,\"checksum\":\"%016x\"}%n", timed.figures(), checksum);
  }

  private static int option(String line, String prefix, int absent) {
    int at = line.lastIndexOf(prefix);
    return at < 0 ? absent : Integer.parseInt(line.substring(at + prefix.length()).split(" ")[0]);
  }

  private static long refuse(String reason) {
    System.err.println(reason);
    System.exit(2);
    return 0;
  }

  /** Ends the process, so that a thread that dies does not leave the others waiting for it. */
  static void crash(Throwable error) {
    try {
      error.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  /** How many threads the workload is to use. */
  static int threads() {
    return threads;
  }

  /** Starts the timed part of a {@link Scalable}, whose data is loaded and whose threads are idle. */
  static void begin() {
    timed = TimedPart.afterCollection(isLastIteration);
  }

  static void end() {
    timed.end();
  }

  /**
   * Reports this iteration's requests. The function takes a share of them in thousandths, and gives
   * the nanoseconds within which that share was answered.
   */
  static void reportLatencies(IntToLongFunction percentiles) {
    latencies = percentiles;
  }

  private static void printLatencies() {
    System.out.printf(
        Locale.ROOT,
        "numagc-latency {\"simple\":{\"50\":%.1f,\"99\":%.1f,\"99.9\":%.1f,\"max\":%.1f}}%n",
        latencies.applyAsLong(500) / 1e3,
        latencies.applyAsLong(990) / 1e3,
        latencies.applyAsLong(999) / 1e3,
        latencies.applyAsLong(1_000) / 1e3);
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
