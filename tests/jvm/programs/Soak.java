import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Random;

/** Turns over objects, threads, loaders and references for so many seconds, in steady memory. */
final class Soak {
  private static final int SAMPLES = 30;
  private static final Object[] LIVE = new Object[2000];
  private static final Random RANDOM = new Random(1);

  public static void main(String[] args) throws Exception {
    long period = Long.parseLong(args[0]) * 1_000_000_000 / SAMPLES;
    long[] resident = new long[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
      for (long start = System.nanoTime(); System.nanoTime() - start < period; ) {
        Check.start(Soak::work).join();
        Thread.sleep(100);
      }
      resident[sample] = Shape.kilobytes("status", "VmRSS");
    }
    System.out.println(Gc.count() + " collections; resident KB " + Arrays.toString(resident));
    // The first third is the compilers' warm-up.
    long middle = Arrays.stream(resident, SAMPLES / 3, 2 * SAMPLES / 3).sum();
    long last = Arrays.stream(resident, 2 * SAMPLES / 3, SAMPLES).sum();
    Check.between(100 * last / middle, 0, 102, "the last third's memory, in % of the middle's");
    Check.passed();
  }

  private static void work() {
    for (int i = 0; i < 200; i++) {
      LIVE[RANDOM.nextInt(LIVE.length)] =
          switch (RANDOM.nextInt(100)) {
            case 0 -> new byte[RANDOM.nextInt(400_000)];
            case 1 -> Guests.create(Guests.define());
            case 2 -> new SoftReference<>(Node.list(100));
            case 3 -> new WeakReference<>(LIVE[i]);
            case 4 -> Long.toString(RANDOM.nextLong()).intern();
            default -> Node.list(RANDOM.nextInt(200));
          };
      Gc.sink = Node.list(500);
    }
  }
}
