package numagc.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * The program's threads. Work is cut into a number of tasks that depends on the size alone, so that
 * every machine computes the same result.
 */
final class Team implements AutoCloseable {
  interface Task {
    long run(int index) throws Exception;
  }

  private final ExecutorService threads = Executors.newFixedThreadPool(Harness.threads());

  /** Runs tasks 0 to {@code count - 1}, and returns the hash of their results in that order. */
  long run(int count, Task task) throws InterruptedException, ExecutionException {
    List<Future<Long>> results = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int index = i;
      results.add(threads.submit(() -> runOrCrash(task, index)));
    }
    long hash = 0;
    for (Future<Long> result : results) {
      hash = Harness.mix(hash, result.get());
    }
    return hash;
  }

  /**
   * As {@link #run}, with another hash, which lets the calling thread do nothing for each task. That
   * matters when there are millions.
   */
  long runMany(int count, Task task) throws InterruptedException, ExecutionException {
    AtomicInteger next = new AtomicInteger();
    LongAdder hash = new LongAdder();
    run(
        Harness.threads(),
        thread -> {
          for (int i = next.getAndIncrement(); i < count; i = next.getAndIncrement()) {
            hash.add(Harness.mix(i, task.run(i)));
          }
          return 0;
        });
    return hash.sum();
  }

  /** Other tasks may be waiting for this one, so its failure cannot wait to be collected. */
  private static long runOrCrash(Task task, int index) {
    try {
      return task.run(index);
    } catch (Throwable error) {
      Harness.crash(error);
      return 0;
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
