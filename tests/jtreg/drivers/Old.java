package gc.stress.numagc;

import gc.stress.gcold.TestGCOld;

/*
 * @test
 * @summary gcold, under whichever collector the command line selects
 * @key randomness
 * @library / /test/lib
 * @run main/othervm -Xmx384m gc.stress.numagc.Old
 */
public class Old {
  private static final long FULL_STEPS = 10_000;

  public static void main(String[] args) {
    // gcold has no clock, so a millisecond of stress time stands for one step.
    long steps = Math.min(FULL_STEPS, Long.getLong("numagc.stress.millis", FULL_STEPS));
    // Live megabytes, work in a step, short-lived bytes to a long-lived one, and stores in a step.
    TestGCOld.main(new String[] {"50", "1", "20", "10", Long.toString(steps)});
  }
}
