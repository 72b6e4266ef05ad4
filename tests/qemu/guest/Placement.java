import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Makes data on each CPU, collects it, and prints where the kernel says that it is. Each line is a
 * name, and then counts as {@code key=count}.
 *
 * <p>The arguments are the megabytes to make on each CPU, and the CPUs.
 */
public final class Placement {
  private static final int ARRAY_BYTES = 4000;
  private static final int ARRAYS_PER_MEGABYTE = (1 << 20) / ARRAY_BYTES;

  static Object garbage;

  private Placement() {}

  private static native boolean pin(int cpu);

  private static native int nodeOf(byte[] array);

  public static void main(String[] args) throws Exception {
    System.loadLibrary("placement");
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
    printMappings();
    printWorkers();
    System.out.println(data.isEmpty() ? "no CPUs" : "finished");
  }

  private static List<byte[]> makeOn(int cpu, int megabytes) throws InterruptedException {
    List<byte[]> arrays = new ArrayList<>();
    Thread maker =
        new Thread() {
          @Override
          public void run() {
            boolean pinned = pin(cpu);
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
      Map<Integer, Integer> counts = new TreeMap<>();
      for (byte[] array : data.get(cpu)) {
        add(counts, nodeOf(array), 1);
      }
      print(stage.concat(":").concat(Integer.toString(cpu)), counts);
    }
  }

  /** For each memory policy, how many of its resident anonymous pages are on each node. */
  private static void printMappings() throws IOException {
    Map<String, Map<Integer, Integer>> policies = new TreeMap<>();
    for (String line : Files.readAllLines(Path.of("/proc/self/numa_maps"))) {
      String[] words = line.split(" ");
      policies.putIfAbsent(words[1], new TreeMap<>());
      for (String word : words) {
        if (word.startsWith("N") && !line.contains(" file=")) {
          String[] count = word.substring(1).split("=");
          add(policies.get(words[1]), Integer.parseInt(count[0]), Integer.parseInt(count[1]));
        }
      }
    }
    for (String policy : policies.keySet()) {
      print(policy, policies.get(policy));
    }
  }

  /** For each worker, the CPUs that it may run on. */
  private static void printWorkers() throws IOException {
    try (DirectoryStream<Path> tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path task : tasks) {
        List<String> status = Files.readAllLines(task.resolve("status"));
        for (String line : status) {
          if (status.get(0).contains("MMTk Worker") && line.startsWith("Cpus_allowed:")) {
            Map<Integer, Integer> cpus = new TreeMap<>();
            long mask = Long.parseLong(line.substring(line.indexOf('\t') + 1), 16);
            for (; mask != 0; mask &= mask - 1) {
              cpus.put(Long.numberOfTrailingZeros(mask), 1);
            }
            print("worker", cpus);
          }
        }
      }
    }
  }

  private static void add(Map<Integer, Integer> counts, int key, int amount) {
    counts.put(key, counts.getOrDefault(key, 0) + amount);
  }

  private static void print(String name, Map<Integer, Integer> counts) {
    StringBuilder line = new StringBuilder("counted ").append(name);
    for (Map.Entry<Integer, Integer> count : counts.entrySet()) {
      line.append(' ').append(count);
    }
    System.out.println(line);
  }
}
