package numagc.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * One thread for each CPU. Work is cut into a fixed number of tasks, so that every machine computes
 * the same result.
 */
final class Team implements AutoCloseable {
  interface Task {
    long run(int index) throws Exception;
  }

  private final ExecutorService threads =
      Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());

  /** Runs tasks 0 to {@code count - 1}, and returns the hash of their results in that order. */
  long run(int count, Task task) throws InterruptedException, ExecutionException {
    List<Future<Long>> results = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int index = i;
      results.add(threads.submit(() -> task.run(index)));
    }
    long hash = 0;
    for (Future<Long> result : results) {
      hash = Harness.mix(hash, result.get());
    }
    return hash;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
