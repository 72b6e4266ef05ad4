package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Keeps queues of messages whose size changes from phase to phase, while the live bytes stay the
 * same. A collector that sorts objects by size must hand each phase's memory on to the next.
 */
public final class Shifting {
  private static final int QUEUES = 16;
  /** The usual length of a message in each phase, in longs. */
  private static final int[] PHASES = {2, 40, 9, 300, 1, 120, 900, 20, 3000, 5};
  /** How often a phase replaces a whole queue. */
  private static final int TURNOVERS = 5;
  /** About what a message takes besides its longs. */
  private static final int OVERHEAD_BYTES = 40;

  private static final class Message {
    final long[] body;
    Message next;

    Message(int length, long stamp) {
      body = new long[length];
      Arrays.fill(body, stamp);
    }

    int bytes() {
      return OVERHEAD_BYTES + Long.BYTES * body.length;
    }
  }

  private final SplittableRandom random;
  private final int capacity;
  private Message oldest = new Message(1, 0);
  private Message newest = oldest;
  private long bytes = oldest.bytes();
  private long sent = 1;
  private long received;

  private Shifting(int seed, int capacity) {
    this.random = new SplittableRandom(seed);
    this.capacity = capacity;
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, Shifting::run);
  }

  private static long run(Harness.Size size) throws Exception {
    Shifting[] queues = new Shifting[QUEUES];
    Arrays.setAll(queues, seed -> new Shifting(seed, size.pick(1 << 19, 4 << 20)));
    long hash = 0;
    try (Team team = new Team()) {
      for (int length : PHASES) {
        for (int turnover = 0; turnover < TURNOVERS; turnover++) {
          hash = mix(hash, team.run(QUEUES, queue -> queues[queue].turnOver(length)));
        }
      }
    }
    return Harness.pinned(hash, size.pick(0x7b7ec3123681ab7dL, 0x4d9c59919ca466a0L));
  }

  private long turnOver(int length) {
    long hash = 0;
    for (long added = 0; added < capacity; added += newest.bytes()) {
      newest.next = new Message(length + random.nextInt(length / 4 + 1), sent++);
      newest = newest.next;
      bytes += newest.bytes();
      while (bytes > capacity) {
        hash = mix(hash, receive());
      }
    }
    return hash;
  }

  private int receive() {
    Message message = oldest;
    long[] body = message.body;
    check(body[0] == received && body[body.length - 1] == received++, "a message is damaged");
    bytes -= message.bytes();
    oldest = message.next;
    // Otherwise one dead message in an old generation would keep every later one alive.
    message.next = null;
    return body.length;
  }
}
