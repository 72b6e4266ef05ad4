package numagc.bench;

import static numagc.bench.Harness.check;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;

/**
 * Commons Math passes signals through a bank of filters, by way of their spectra. It makes large,
 * short-lived arrays of doubles and of boxed numbers. Samples of each output are also summed
 * directly, and the two must be equal.
 */
public final class Fourier {
  private static final int FILTERS = 8;
  private static final int TAPS = 257;
  private static final int CHECKED_SAMPLES = 64;
  private static final FastFourierTransformer FFT =
      new FastFourierTransformer(DftNormalization.STANDARD);

  private Fourier() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(16, 96), size.pick(1 << 14, 1 << 17)));
  }

  private static long run(int signals, int samples) throws Exception {
    Filter[] bank = new Filter[FILTERS];
    Arrays.setAll(bank, index -> new Filter(noise(-1 - index, TAPS), samples));
    try (Team team = new Team()) {
      return team.run(signals, seed -> filter(noise(seed, samples), bank));
    }
  }

  /** Whole numbers, so that every output sample is one too, and rounding makes it exact. */
  private static double[] noise(int seed, int length) {
    return new SplittableRandom(seed).ints(length, -100, 101).asDoubleStream().toArray();
  }

  private static long filter(double[] signal, Filter[] bank) {
    Complex[] spectrum = FFT.transform(signal, TransformType.FORWARD);
    long hash = 0;
    for (Filter filter : bank) {
      long[] output = filter.apply(spectrum);
      for (int at = 0; at < signal.length; at += signal.length / CHECKED_SAMPLES + 1) {
        check(output[at] == filter.sample(signal, at), "sample " + at + " differs from its sum");
      }
      hash = Harness.mix(hash, Arrays.hashCode(output));
    }
    return hash;
  }

  private static final class Filter {
    private final double[] taps;
    private final Complex[] response;

    Filter(double[] taps, int samples) {
      this.taps = taps;
      response = FFT.transform(Arrays.copyOf(taps, samples), TransformType.FORWARD);
    }

    long[] apply(Complex[] spectrum) {
      Complex[] product = new Complex[spectrum.length];
      Arrays.setAll(product, bin -> spectrum[bin].multiply(response[bin]));
      Complex[] output = FFT.transform(product, TransformType.INVERSE);
      return Arrays.stream(output).mapToLong(value -> Math.round(value.getReal())).toArray();
    }

    /** One sample of the circular convolution. */
    long sample(double[] signal, int at) {
      double sum = 0;
      for (int tap = 0; tap < taps.length; tap++) {
        sum += taps[tap] * signal[Math.floorMod(at - tap, signal.length)];
      }
      return Math.round(sum);
    }
  }
}
