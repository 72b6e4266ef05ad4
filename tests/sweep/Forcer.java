/** A Java agent that forces full collections at moments that the program does not choose. */
public final class Forcer {
  private static final long LEAST_PERIOD_MILLIS = 150;

  private Forcer() {}

  public static void premain(String unused) {
    Thread thread = new Thread("Forcer") {
      @Override
      public void run() {
        force();
      }
    };
    thread.setDaemon(true);
    thread.start();
  }

  /** Takes at most a tenth of the time, however slow verification makes a collection. */
  private static void force() {
    try {
      for (long took = 0; ; ) {
        Thread.sleep(Math.max(LEAST_PERIOD_MILLIS, 9 * took));
        long start = System.nanoTime();
        System.gc();
        took = (System.nanoTime() - start) / 1_000_000;
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }
}
