package org.dacapo.harness;

/** The methods that a callback can count on. It claims 100 ms times the iteration's number. */
public class Callback {
  static final String RELEASE = "RELEASE_NAME";

  final int last;
  int iteration;

  public Callback(CommandLineArgs args) {
    last = Integer.parseInt(args.options.get("-n"));
  }

  public boolean isWarmup() {
    return iteration < last;
  }

  public void start(String benchmark) {
    banner(RELEASE + " " + benchmark + " starting");
  }

  public void stop(long millis) {}

  public void complete(String benchmark, boolean valid) {
    String verdict = isWarmup() ? "completed warmup " + iteration : "PASSED";
    verdict = valid ? verdict + " in " + iteration * 100 + " msec" : "FAILED";
    banner(RELEASE + " " + benchmark + " " + verdict);
  }

  static void banner(String text) {
    (RELEASE.equals("23.11-MR1") ? System.out : System.err).println("===== DaCapo " + text + " =====");
  }
}
