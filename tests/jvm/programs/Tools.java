import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The JDK's own tools, run against this process, see the objects that it holds. */
final class Tools {
  private static final int COUNT = 12_345;

  /** Not a constant, which would lie in the dump too. */
  static final class Marker {
    final long stamp = stamp();
  }

  private static Marker[] markers = new Marker[COUNT];

  private static long stamp() {
    return Long.parseLong("1234567890123456789");
  }

  public static void main(String[] args) throws Exception {
    Arrays.setAll(markers, index -> new Marker());
    if (args.length > 0) {
      try {
        Gc.sink = Node.list(Integer.MAX_VALUE);
      } catch (OutOfMemoryError expected) {
        checkDump(Path.of(args[0]));
      }
    } else {
      Gc.young();
      Check.equal(Native.countInstances(Marker.class), COUNT, "JVMTI's count");
      jcmd();
      jstat();
    }
    Check.passed();
  }

  private static void jcmd() throws Exception {
    long before = Gc.count();
    Tool.run("jcmd", "GC.run");
    Check.that(Gc.count() > before, "GC.run collects");

    String info = Tool.run("jcmd", "GC.heap_info");
    long total = Runtime.getRuntime().totalMemory() / 1024;
    Check.equal(Tool.find("MMTk \\w+ +total (\\d+)K", info), total, "the heap's size in GC.heap_info");
    // Later releases leave it out under every collector.
    if (Runtime.version().feature() == 17) {
      Check.that(Tool.find("Metaspace +used (\\d+)K", info) > 0, "the metaspace is in use");
    }

    String histogram = Tool.run("jcmd", "GC.class_histogram");
    Check.equal(Tool.find("(\\d+) +\\d+ +Tools.Marker", histogram), COUNT, "the histogram's count");

    Path dump = Path.of("heap.hprof").toAbsolutePath();
    Tool.run("jcmd", "GC.heap_dump", dump.toString());
    checkDump(dump);
  }

  private static void checkDump(Path file) throws IOException {
    long stamps = 0;
    long stamp = stamp();
    try (var channel = FileChannel.open(file)) {
      ByteBuffer dump = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
      for (int at = 0; at <= dump.limit() - Long.BYTES; at++) {
        stamps += dump.getLong(at) == stamp ? 1 : 0;
      }
    }
    Files.delete(file);
    Check.equal(stamps, COUNT, "the markers in the dump");
  }

  private static void jstat() throws Exception {
    Gc.young();
    Gc.full();
    long collections = Tool.jstat("-gc", "YGC") + Tool.jstat("-gc", "FGC");
    Check.equal(collections, Gc.count(), "jstat's collections");
    Check.between(Tool.jstat("-gc", "OU"), COUNT * 24 / 1024, 16 * 1024, "the old generation in KB");
  }
}
