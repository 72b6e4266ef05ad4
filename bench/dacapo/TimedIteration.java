package numagc.dacapo;

import org.dacapo.harness.Callback;
import org.dacapo.harness.CommandLineArgs;

/** DaCapo's callback, which puts a {@link Bracket} around the iteration that is not a warm-up. */
public final class TimedIteration extends Callback {
  private final Bracket bracket = new Bracket();
  private String measured;

  public TimedIteration(CommandLineArgs args) {
    super(args);
  }

  @Override
  public void start(String benchmark) {
    if (!isWarmup()) {
      bracket.open();
    }
    super.start(benchmark);
  }

  @Override
  public void stop(long duration) {
    super.stop(duration);
    if (!isWarmup()) {
      measured = bracket.close();
    }
  }

  /** DaCapo checks what a benchmark prints, so our line waits until that is done. */
  @Override
  public void complete(String benchmark, boolean valid) {
    super.complete(benchmark, valid);
    if (!isWarmup()) {
      System.out.println(measured);
    }
  }
}
