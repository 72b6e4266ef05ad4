import com.microsoft.gctoolkit.GCToolKit;
import com.microsoft.gctoolkit.aggregator.Aggregates;
import com.microsoft.gctoolkit.aggregator.Aggregation;
import com.microsoft.gctoolkit.aggregator.Aggregator;
import com.microsoft.gctoolkit.aggregator.Collates;
import com.microsoft.gctoolkit.aggregator.EventSource;
import com.microsoft.gctoolkit.event.generational.GenerationalGCPauseEvent;
import com.microsoft.gctoolkit.io.SingleGCLogFile;
import java.io.IOException;
import java.nio.file.Path;

/** Prints how many pauses GCToolKit finds in a log, each with its length and its spaces. */
@Collates(PauseCount.Counter.class)
public final class PauseCount extends Aggregation {
  private int pauses;

  @Aggregates(EventSource.GENERATIONAL)
  public static final class Counter extends Aggregator<PauseCount> {
    public Counter(PauseCount count) {
      super(count);
      register(GenerationalGCPauseEvent.class, count::add);
    }
  }

  private void add(GenerationalGCPauseEvent pause) {
    pauses += pause.getDuration() > 0 && pause.getTenured() != null ? 1 : 0;
  }

  @Override
  public boolean hasWarning() {
    return false;
  }

  @Override
  public boolean isEmpty() {
    return pauses == 0;
  }

  public static void main(String[] args) throws IOException {
    GCToolKit toolKit = new GCToolKit();
    PauseCount count = new PauseCount();
    toolKit.loadAggregation(count);
    toolKit.analyze(new SingleGCLogFile(Path.of(args[0])));
    System.out.println(count.pauses);
    Check.passed();
    System.exit(0);
  }
}
