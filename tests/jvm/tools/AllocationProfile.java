import one.profiler.AsyncProfiler;
import one.profiler.Counter;

/** async-profiler finds how much each of three methods allocates, within the error of sampling. */
final class AllocationProfile {
  private static final long BYTES = 600L * Gc.MB;

  public static void main(String[] args) throws Exception {
    AsyncProfiler profiler = AsyncProfiler.getInstance();
    profiler.execute("start,event=alloc");
    for (long allocated = 0; allocated < BYTES; allocated += 20_000) {
      for (int i = 0; i < 500; i++) {
        small();
      }
      for (int i = 0; i < 50; i++) {
        medium();
      }
      large();
    }
    profiler.stop();
    String stacks = profiler.dumpCollapsed(Counter.TOTAL);
    for (String method : new String[] {"small", "medium", "large"}) {
      long seen =
          stacks
              .lines()
              .filter(stack -> stack.contains("AllocationProfile." + method))
              .mapToLong(stack -> Long.parseLong(stack.substring(stack.lastIndexOf(' ') + 1)))
              .sum();
      Check.between(seen, BYTES * 3 / 4, BYTES * 5 / 4, "the bytes of " + method);
    }
    Check.passed();
  }

  private static void small() {
    Gc.sink = new long[3];
  }

  private static void medium() {
    Gc.sink = new long[48];
  }

  private static void large() {
    Gc.sink = new long[2498];
  }
}
