import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** Prints the median milliseconds of a thread dump with locks, beside a map of about 400 MB. */
public final class ThreadDump {
  private static final Map<Long, String> LIVE = new HashMap<>();

  private ThreadDump() {}

  public static void main(String[] args) {
    Random random = new Random(1);
    while (LIVE.size() < 3_300_000) {
      LIVE.put(random.nextLong(), Long.toString(random.nextLong()));
    }
    System.gc();
    long[] nanos = new long[5];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      ManagementFactory.getThreadMXBean().dumpAllThreads(true, true);
      nanos[i] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    System.out.println(nanos[nanos.length / 2] / 1e6);
  }
}
