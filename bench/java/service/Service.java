package numagc.bench;

import static numagc.bench.Harness.mix;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;

/**
 * Answers requests that come at a fixed rate, from a large store that each of them changes a little.
 * A request's latency counts from when it was due, so a pause delays every request that comes during
 * it, and those that then queue behind them.
 *
 * <p>The requests go to the shards in turn, and each shard belongs to one thread. A shard therefore
 * sees the same requests in the same order, whatever the number of threads.
 */
public final class Service {
  private static final int REQUESTS_PER_SECOND_AND_THREAD = 10_000;
  /** Each pass is enough to write as much as the store holds. */
  private static final int REQUESTS_PER_SHARD =
      Integer.getInteger("numagc.passes", 1) * Shard.RECORDS / Shard.WRITES_PER_REQUEST;
  /** These come before the timed part, so that the latencies are those of compiled code. */
  private static final int WARM_UP_REQUESTS = 20_000;

  private final int shards;
  private final int owners;
  private final CyclicBarrier loaded;
  private final CyclicBarrier served;
  private final Histogram latencies = new Histogram();
  private final long[] hashes;
  /** When the first request is due. */
  private long start;

  private Service(LiveSize size) {
    shards = size.count(Shard.BYTES, Shard.BYTES_WITH_WIDE_POINTERS);
    owners = Math.min(shards, Harness.threads());
    hashes = new long[shards];
    loaded =
        new CyclicBarrier(
            owners,
            () -> {
              Harness.begin();
              // A barrier wakes its threads one after another, which must not count as latency.
              start = System.nanoTime() + owners * 200_000L;
            });
    served = new CyclicBarrier(owners, Harness::end);
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> new Service(size).run(), new LiveSize(32), new LiveSize(256));
  }

  private long run() throws Exception {
    try (Team team = new Team()) {
      team.run(owners, this::own);
    }
    Harness.reportLatencies(latencies::percentile);
    long hash = 0;
    for (long one : hashes) {
      hash = mix(hash, one);
    }
    return hash;
  }

  /** Loads, serves and checks every shard whose index leaves this remainder. */
  private long own(int owner) throws Exception {
    List<Shard> own = new ArrayList<>();
    for (int index = owner; index < shards; index += owners) {
      Shard shard = new Shard(index);
      for (int i = 0; i <= WARM_UP_REQUESTS / shards; i++) {
        shard.answer(0);
      }
      own.add(shard);
    }
    Histogram delays = new Histogram();
    loaded.await();
    serve(own, delays);
    served.await();
    latencies.addAll(delays);
    own.forEach(shard -> hashes[shard.index] = shard.verify());
    return own.size();
  }

  private void serve(List<Shard> own, Histogram delays) {
    double nanosApart = 1e9 / REQUESTS_PER_SECOND_AND_THREAD / owners;
    for (int round = 0; round < REQUESTS_PER_SHARD; round++) {
      for (Shard shard : own) {
        long request = (long) round * shards + shard.index;
        long due = start + (long) (request * nanosApart);
        for (long early = due - System.nanoTime(); early > 0; early = due - System.nanoTime()) {
          LockSupport.parkNanos(early);
        }
        shard.answer((double) round / REQUESTS_PER_SHARD);
        delays.add(System.nanoTime() - due);
      }
    }
  }
}
