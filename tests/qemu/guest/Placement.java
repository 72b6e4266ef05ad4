import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Makes data on each CPU, collects it, and prints where the kernel says that it is.
 *
 * <p>The arguments are the megabytes to make on each CPU, and the CPUs.
 */
public final class Placement {
  private static final int ARRAY_BYTES = 4000;
  private static final int ARRAYS_PER_MEGABYTE = (1 << 20) / ARRAY_BYTES;
  private static final Path HUGE_PAGE_MODE = Path.of("/sys/kernel/mm/transparent_hugepage/enabled");

  static Object garbage;

  private Placement() {}

  public static void main(String[] args) throws Exception {
    int megabytes = Integer.parseInt(args[0]);
    Map<Integer, List<byte[]>> data = new TreeMap<>();
    for (int i = 1; i < args.length; i++) {
      int cpu = Integer.parseInt(args[i]);
      data.put(cpu, makeOn(cpu, megabytes));
    }
    printData("new", data);
    System.gc();
    printData("compacted", data);

    // Something for a young collection to copy.
    for (int cpu : data.keySet()) {
      data.get(cpu).addAll(makeOn(cpu, 2));
    }
    for (WeakReference<Object> sign = new WeakReference<>(new Object()); sign.get() != null; ) {
      garbage = new byte[ARRAY_BYTES];
    }
    List<String> mappings = Files.readAllLines(Path.of("/proc/self/numa_maps"));
    printMappings(mappings);
    if (Files.readString(HUGE_PAGE_MODE).contains("[always]")) {
      printPageSizes(mappings);
    }
    printWorkers();
    System.out.println(data.isEmpty() ? "no CPUs" : "finished");
  }

  private static List<byte[]> makeOn(int cpu, int megabytes) throws InterruptedException {
    List<byte[]> arrays = new ArrayList<>();
    Thread maker =
        new Thread() {
          @Override
          public void run() {
            boolean pinned = Kernel.pin(cpu);
            // Uses up the buffer that the thread took before it was pinned.
            for (int i = 0; i < ARRAYS_PER_MEGABYTE; i++) {
              garbage = new byte[ARRAY_BYTES];
            }
            for (int i = 0; pinned && i < megabytes * ARRAYS_PER_MEGABYTE; i++) {
              arrays.add(new byte[ARRAY_BYTES]);
            }
          }
        };
    maker.start();
    maker.join();
    return arrays;
  }

  /** For each CPU, how many of its arrays are on each node. */
  private static void printData(String stage, Map<Integer, List<byte[]>> data) {
    for (int cpu : data.keySet()) {
      Counts counts = new Counts();
      for (byte[] array : data.get(cpu)) {
        counts.add(Kernel.nodeOf(array, 0), 1);
      }
      counts.print(stage, cpu);
    }
  }

  /** For each memory policy, how many of its resident anonymous pages are on each node. */
  private static void printMappings(List<String> mappings) {
    Map<String, Counts> policies = new TreeMap<>();
    for (String line : mappings) {
      String[] words = line.split(" ");
      policies.putIfAbsent(words[1], new Counts());
      for (String word : words) {
        if (word.startsWith("N") && !line.contains(" file=")) {
          String[] count = word.substring(1).split("=");
          policies.get(words[1]).add(Integer.parseInt(count[0]), Integer.parseInt(count[1]));
        }
      }
    }
    for (String policy : policies.keySet()) {
      policies.get(policy).print(policy);
    }
  }

  /**
   * The resident kilobytes of the mappings that have a policy, which are the heap's, by the
   * kilobytes of their pages.
   */
  private static void printPageSizes(List<String> mappings) throws IOException {
    Set<String> starts = new HashSet<>();
    for (String line : mappings) {
      String[] words = line.split(" ");
      if (!words[1].equals("default")) {
        starts.add(words[0]);
      }
    }
    Counts sizes = new Counts();
    boolean hasPolicy = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      // A mapping's first line starts with its range, and the others with a capital letter.
      if (!Character.isUpperCase(line.charAt(0))) {
        hasPolicy = starts.contains(line.substring(0, line.indexOf('-')));
      } else if (hasPolicy && line.startsWith("Anonymous:")) {
        sizes.add(4, kilobytes(line));
      } else if (hasPolicy && line.startsWith("AnonHugePages:")) {
        sizes.add(4, -kilobytes(line));
        sizes.add(2048, kilobytes(line));
      }
    }
    sizes.print("page-sizes");
  }

  private static int kilobytes(String line) {
    return Integer.parseInt(line.substring(line.indexOf(':') + 1, line.indexOf(" kB")).trim());
  }

  /** For each worker, the CPUs that it may run on. */
  private static void printWorkers() throws IOException {
    try (DirectoryStream<Path> tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path task : tasks) {
        List<String> status = Files.readAllLines(task.resolve("status"));
        for (String line : status) {
          if (status.get(0).contains("MMTk Worker") && line.startsWith("Cpus_allowed:")) {
            Counts cpus = new Counts();
            long mask = Long.parseLong(line.substring(line.indexOf('\t') + 1), 16);
            for (; mask != 0; mask &= mask - 1) {
              cpus.add(Long.numberOfTrailingZeros(mask), 1);
            }
            cpus.print("worker");
          }
        }
      }
    }
  }
}
