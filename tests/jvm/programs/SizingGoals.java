import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;

/** Keeps 100 MB, and prints the figure in MB that the argument names. */
final class SizingGoals {
  private static final byte[][] LIVE = new byte[100 * 1024][1008];

  public static void main(String[] args) throws Exception {
    long bytes =
        switch (args[0]) {
          case "collected" -> collected();
          case "busy" -> busy();
          case "lowered" -> lowered();
          case "idle" -> idle();
          default -> throw new IllegalArgumentException(args[0]);
        };
    System.out.println(bytes / Gc.MB);
    Check.passed();
  }

  /** The heap's size after a full collection. */
  private static long collected() {
    Gc.full();
    return Runtime.getRuntime().totalMemory();
  }

  /** Its greatest size while the data is replaced. */
  private static long busy() {
    long greatest = collected();
    for (int i = 0; i < 20 * LIVE.length; i++) {
      Gc.sink = new byte[1008];
      if (i % 5 == 0) {
        LIVE[i / 5 % LIVE.length] = (byte[]) Gc.sink;
        greatest = Math.max(greatest, Runtime.getRuntime().totalMemory());
      }
    }
    return greatest;
  }

  private static long lowered() {
    Check.that(collected() > 200 * Gc.MB, "the heap is larger at first");
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
        .setVMOption("SoftMaxHeapSize", Long.toString(160 * Gc.MB));
    return busy();
  }

  /** Resident memory, once it has fallen to near the live data. */
  private static long idle() throws Exception {
    Object dropped = new byte[200 * 1024][1008];
    Check.that(Shape.kilobytes("status", "RssAnon") > 300 * 1024, "the heap has grown");
    Reference.reachabilityFence(dropped);
    dropped = null;
    while (Shape.kilobytes("status", "RssAnon") > 170 * 1024) {
      Thread.sleep(100);
    }
    long idle = Shape.kilobytes("status", "RssAnon") * 1024;
    busy();
    return idle;
  }
}
