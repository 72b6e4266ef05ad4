package org.dacapo.harness;

import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** Runs one of the benchmarks {@code good}, {@code wrong} and {@code greedy}. */
public final class TestHarness {
  public static void main(String[] words) throws Exception {
    CommandLineArgs args = new CommandLineArgs(words);
    Class<?> type = Class.forName(args.options.get("-c"));
    Callback callback = (Callback) type.getConstructor(CommandLineArgs.class).newInstance(args);
    System.out.println("threads: " + args.options.get("-t"));
    new File("scratch/data").mkdirs();
    // This takes the manifest's Add-Opens.
    String.class.getDeclaredField("value").setAccessible(true);

    boolean valid = !args.benchmark.equals("wrong");
    for (callback.iteration = 1; callback.iteration <= callback.last; callback.iteration++) {
      callback.start(args.benchmark);
      work(args.benchmark, callback.iteration);
      callback.stop(0);
      callback.complete(args.benchmark, valid);
      printLatency(callback.iteration);
      System.gc();
    }
    System.exit(valid ? 0 : -2);
  }

  private static void work(String benchmark, int collections) {
    List<long[]> kept = new ArrayList<>();
    while (benchmark.equals("greedy")) {
      kept.add(new long[1 << 20]);
    }
    for (int i = 0; i < collections; i++) {
      System.gc();
    }
  }

  private static void printLatency(int millis) {
    if (Callback.RELEASE.startsWith("23")) {
      String head = Callback.RELEASE.equals("23.11") ? "simple tail latency" : "tail latency, simple";
      Callback.banner(head + ": 50% 10 usec, 99% " + millis * 1000 + " usec, measured over 9 events");
    }
  }
}
