package gc.stress.numagc;

import gc.stress.gcbasher.TestGCBasher;

/*
 * @test
 * @summary gcbasher, under whichever collector the command line selects
 * @key stress
 * @library /
 * @run main/othervm/timeout=200 -Xmx256m gc.stress.numagc.Basher
 */
public class Basher {
  private static final long FULL_MILLIS = 120_000;

  public static void main(String[] args) throws Exception {
    long millis = Math.min(FULL_MILLIS, Long.getLong("numagc.stress.millis", FULL_MILLIS));
    TestGCBasher.main(new String[] {Long.toString(millis)});
  }
}
