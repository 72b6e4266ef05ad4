/** Assertions, and the runner that turns a failure in any thread into the exit status. */
final class Check {
  interface Task {
    void run() throws Exception;
  }

  static {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
  }

  private Check() {}

  static void that(boolean holds, String claim) {
    if (!holds) {
      throw new AssertionError("not true: " + claim);
    }
  }

  static void equal(long actual, long expected, String what) {
    if (actual != expected) {
      throw new AssertionError(what + " is " + actual + ", not " + expected);
    }
  }

  static void between(long actual, long least, long most, String what) {
    if (actual < least || actual > most) {
      throw new AssertionError(what + " is " + actual + ", not from " + least + " to " + most);
    }
  }

  /** Starts a thread whose failure fails the program. */
  static Thread start(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (Exception failure) {
                throw new AssertionError(failure);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static void join(Iterable<Thread> threads) throws InterruptedException {
    for (Thread thread : threads) {
      thread.join();
    }
  }

  /** The suite looks for this line, so that a JVM that quits early does not pass. */
  static void passed() {
    System.out.println("passed");
  }
}
