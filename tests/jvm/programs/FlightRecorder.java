import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** A recording has the events of every collection. */
final class FlightRecorder {
  private static List<RecordedEvent> events;

  public static void main(String[] args) throws Exception {
    Path file = Path.of("gc.jfr");
    long collections;
    try (Recording recording = new Recording(Configuration.getConfiguration("default"))) {
      recording.enable("jdk.ObjectCountAfterGC");
      recording.enable("jdk.ClassUnload");
      recording.enable("jdk.GCPhaseParallel");
      recording.start();
      collections = -Gc.count();
      Node list = Node.list(100_000);
      WeakReference<Class<?>> guest = new WeakReference<>(Guests.define());
      Gc.survives(() -> Node.checkList(list, 100_000, "a list"));
      Check.that(guest.refersTo(null), "a recording keeps no class loaded");
      collections += Gc.count();
      recording.stop();
      recording.dump(file);
    }
    events = RecordingFile.readAllEvents(file);
    Files.delete(file);

    long recorded = of("GarbageCollection").count();
    Check.between(recorded, collections, collections + 2, "the collections in the recording");
    long young = of("YoungGarbageCollection").count();
    Check.equal(young + of("OldGarbageCollection").count(), recorded, "young and full together");
    Check.that(young > 0 == Gc.MOVES_YOUNG, "only a generational plan has young collections");
    Check.equal(of("GCPhasePause").count(), recorded, "the pauses");
    Check.equal(of("GCHeapSummary").count(), 2 * recorded, "the summaries of the heap");

    has("GarbageCollection", "cause", "System.gc()");
    has("GarbageCollection", "name", "MMTkFull");
    has("GCConfiguration", "oldCollector", "MMTkFull");
    has("GCPhasePauseLevel1", "name", "Class Unloading");
    has("GCPhaseParallel", "name", "Thread Roots");
    for (RecordedEvent phase : of("GCPhaseParallel").toList()) {
      Check.that(
          of("GarbageCollection").anyMatch(collection -> holds(collection, phase)),
          "a worker's phase lies within its collection");
    }
    has("ObjectCountAfterGC", "objectClass.name", "Node");
    has("ClassUnload", "unloadedClass.name", "Guests$Guest");
    Check.that(
        of("GCReferenceStatistics").anyMatch(event -> event.getLong("count") > 0),
        "references are counted");
    Check.passed();
  }

  private static boolean holds(RecordedEvent collection, RecordedEvent phase) {
    return collection.getInt("gcId") == phase.getInt("gcId")
        && !phase.getStartTime().isBefore(collection.getStartTime())
        && !phase.getEndTime().isAfter(collection.getEndTime());
  }

  private static Stream<RecordedEvent> of(String type) {
    return events.stream().filter(event -> event.getEventType().getName().equals("jdk." + type));
  }

  private static void has(String type, String field, String value) {
    Check.that(
        of(type).anyMatch(event -> value.equals(event.getValue(field))),
        "an event " + type + " has the " + field + " " + value);
  }
}
