import java.util.Map;
import java.util.TreeMap;

/** Figures for the host to check. A line is a name, and then counts as {@code key=count}. */
final class Counts {
  private final Map<Integer, Integer> counts = new TreeMap<>();

  void add(int key, int amount) {
    counts.put(key, counts.getOrDefault(key, 0) + amount);
  }

  void print(String name, int cpu) {
    print(name.concat(":").concat(Integer.toString(cpu)));
  }

  void print(String name) {
    StringBuilder line = new StringBuilder("counted ").append(name);
    for (Map.Entry<Integer, Integer> count : counts.entrySet()) {
      line.append(' ').append(count);
    }
    System.out.println(line);
  }
}
