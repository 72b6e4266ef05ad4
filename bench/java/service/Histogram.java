package numagc.bench;

/** Counts durations in a fixed room, however many there are, with an error of under 1%. */
final class Histogram {
  /** A bucket holds the values that agree in their highest bit and so many after it. */
  private static final int BITS = 7;

  private final long[] counts = new long[(Long.SIZE - BITS) << BITS];
  private long total;
  private long max;

  void add(long value) {
    int shift = Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(value) - BITS);
    counts[(shift << BITS) + (int) (value >>> shift)]++;
    total++;
    max = Math.max(max, value);
  }

  synchronized void addAll(Histogram other) {
    for (int bucket = 0; bucket < counts.length; bucket++) {
      counts[bucket] += other.counts[bucket];
    }
    total += other.total;
    max = Math.max(max, other.max);
  }

  /** By nearest rank, rounded up to the end of its bucket. The highest is exact. */
  long percentile(int perMille) {
    long rank = (total * perMille + 999) / 1_000;
    int bucket = 0;
    for (long seen = counts[0]; seen < rank; seen += counts[bucket]) {
      bucket++;
    }
    int shift = Math.max(0, (bucket >> BITS) - 1);
    long next = (long) (bucket - (shift << BITS) + 1) << shift;
    return Math.min(max, next - 1);
  }
}
