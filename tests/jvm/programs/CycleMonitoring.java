import java.lang.management.GarbageCollectorMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** A cycle that System.gc() starts is in its bean and in a recording. */
final class CycleMonitoring {
  public static void main(String[] args) throws Exception {
    GarbageCollectorMXBean cycles = bean("MMTk Cycles");
    Node list = Node.list(500_000);
    Path file = Path.of("gc.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.GCPhaseConcurrent");
      recording.start();
      // A cycle has ended for certain once the next has been swept.
      System.gc();
      System.gc();
      recording.stop();
      recording.dump(file);
    }
    List<String> phases =
        RecordingFile.readAllEvents(file).stream().map(event -> event.getString("name")).toList();
    Files.delete(file);
    Check.that(phases.containsAll(List.of("Concurrent Mark", "Concurrent Sweep")), "" + phases);
    Check.that(cycles.getCollectionCount() > 0 && cycles.getCollectionTime() > 0, "cycles count");
    Check.equal(bean("MMTk Full").getCollectionCount(), 0, "the full collections");
    Node.checkList(list, 500_000, "a list");
    Check.passed();
  }

  private static GarbageCollectorMXBean bean(String name) {
    return Gc.COLLECTORS.stream().filter(bean -> bean.getName().equals(name)).findAny().get();
  }
}
