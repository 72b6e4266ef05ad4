import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints one figure that a flag bears on, named by the argument. Sizes are in MB. */
final class Shape {
  public static void main(String[] args) throws Exception {
    System.out.println(
        switch (args[0]) {
          case "young" -> young();
          case "generation" -> youngGeneration();
          case "compressed" -> System.getProperty("java.vm.compressedOopsMode") == null ? 0 : 1;
          case "survivors" -> survivors();
          case "age" -> age();
          case "max" -> Runtime.getRuntime().maxMemory() / Gc.MB;
          case "resident" -> kilobytes("status", "VmRSS") / 1024;
          case "advised" -> advised();
          case "soft" -> softSurvivors();
          default -> throw new IllegalArgumentException(args[0]);
        });
    Check.passed();
  }

  static long kilobytes(String file, String field) throws IOException {
    String text = Files.readString(Path.of("/proc/self", file));
    return Long.parseLong(text.split(field + ":")[1].strip().split(" ")[0]);
  }

  /** The largest mapping that asks for huge pages, but for the JVM's code. */
  private static long advised() throws IOException {
    long largest = 0;
    for (String mapping : Files.readString(Path.of("/proc/self/smaps")).split("\nSize:")) {
      String flags = mapping.replaceAll("(?s).*VmFlags:(.*?)\n.*", "$1");
      if (flags.contains(" hg") && !flags.contains(" ex")) {
        largest = Math.max(largest, Long.parseLong(mapping.strip().split(" ")[0]) / 1024);
      }
    }
    return largest;
  }

  private static MemoryPoolMXBean pool(String name) {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getName().contains(name))
        .findFirst()
        .orElseThrow();
  }

  /** What can be allocated between two collections, after a full one and after young ones. */
  private static long young() {
    Gc.full();
    Gc.young();
    Gc.young();
    long allocated = 0;
    for (long before = Gc.count(); Gc.count() == before; allocated += 64 * 1024) {
      for (int i = 0; i < 64; i++) {
        Gc.sink = new byte[1008];
      }
    }
    return allocated / Gc.MB;
  }

  /** Eden and two survivor spaces, which is what -Xmn sets. */
  private static long youngGeneration() {
    long survivor = pool("Survivor").getUsage().getCommitted();
    return (pool("Eden").getUsage().getCommitted() + 2 * survivor) / Gc.MB;
  }

  /** What stays young of far more than a survivor space can hold. */
  private static long survivors() {
    Gc.full();
    byte[][] kept = new byte[(int) (pool("Eden").getUsage().getCommitted() / 2048)][1008];
    Gc.young();
    Gc.sink = kept;
    return pool("Survivor").getUsage().getUsed() / Gc.MB;
  }

  /** How many young collections move an object. */
  private static long age() {
    // Objects that die young make it worth keeping others young.
    Gc.full();
    Object object = new Object();
    int moves = 0;
    for (int i = 0; i < 17; i++) {
      int place = Gc.place(object);
      Object brief = new byte[100_000];
      Gc.young();
      Reference.reachabilityFence(brief);
      moves += place != Gc.place(object) ? 1 : 0;
    }
    return moves;
  }

  private static long softSurvivors() throws InterruptedException {
    SoftReference<Object> soft = new SoftReference<>(new Object());
    for (int i = 0; i < 3; i++) {
      Thread.sleep(20);
      Gc.full();
    }
    return soft.refersTo(null) ? 0 : 1;
  }
}
