import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Threads rewire graphs at random, and compare them with shadows that hold no references. */
final class RandomGraph {
  private static final int ROOTS = 10_000;
  private static final int STEPS = 60_000;

  private final Node[] roots = new Node[ROOTS];
  private final int[] rootIds = new int[ROOTS];
  /** For each id, the id that the node's {@code next} has; 0 stands for null. */
  private final int[] nextIds = new int[STEPS + 1];

  private final SplittableRandom random;

  private RandomGraph(long seed) {
    random = new SplittableRandom(seed);
  }

  public static void main(String[] args) throws InterruptedException {
    long before = Gc.count();
    List<Thread> threads = new ArrayList<>();
    for (int seed = 0; seed < 4; seed++) {
      threads.add(Check.start(new RandomGraph(seed)::run));
    }
    Check.join(threads);
    Check.that(Gc.count() > before, "there were collections");
    Check.passed();
  }

  private void run() {
    for (int id = 1; id <= STEPS; id++) {
      step(id);
      Gc.sink = new byte[random.nextInt(1500)];
      if (id % (STEPS / 2) == 0) {
        compare();
        System.gc();
      }
    }
    compare();
  }

  private void step(int id) {
    int to = random.nextInt(ROOTS);
    int from = random.nextInt(ROOTS);
    Node node = new Node(id, roots[from]);
    nextIds[id] = rootIds[from];
    if (roots[to] == null || random.nextBoolean()) {
      roots[to] = node;
      rootIds[to] = id;
    } else {
      roots[to].next = node;
      nextIds[rootIds[to]] = id;
    }
  }

  private void compare() {
    Node[] seen = new Node[nextIds.length];
    for (int root = 0; root < ROOTS; root++) {
      Node node = roots[root];
      int id = rootIds[root];
      for (; id != 0 && seen[id] == null; id = nextIds[id], node = node.next) {
        seen[id] = Node.check(node, id, "the graph");
      }
      Check.that(node == seen[id], "all paths to a node reach the same copy");
    }
  }
}
