import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * One full collection of so many megabytes of live data, mixed evenly with as much garbage. It
 * prints how long that took, and the most memory that the process has had beyond its objects.
 */
public final class Full {
  private static final int NODE_BYTES = 32;
  private static final int TREE_NODES = (1 << 12) - 1;

  private static final class Node {
    Node left;
    Node right;
    Node partner;
    long value;
  }

  private Full() {}

  /** Each node has a partner beside it, wherever collections move the two. */
  private static Node grow(int nodes, Random random) {
    if (nodes == 0) {
      return null;
    }
    Node node = new Node();
    node.partner = new Node();
    node.value = random.nextLong();
    node.left = grow(nodes / 2, random);
    node.right = grow(nodes / 2, random);
    return node;
  }

  /** Drops the partners, and sums the values. */
  private static long prune(Node node) {
    if (node == null) {
      return 0;
    }
    node.partner = null;
    return node.value + prune(node.left) + prune(node.right);
  }

  private static long pruneAll(Node[] trees) {
    long sum = 0;
    for (Node tree : trees) {
      sum += prune(tree);
    }
    return sum;
  }

  private static long peakResidentBytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split("VmHWM:")[1].strip().split(" ")[0]) << 10;
  }

  public static void main(String[] args) throws IOException {
    long idle = peakResidentBytes();
    long bytes = Long.parseLong(args[0]) << 20;
    Node[] trees = new Node[(int) (bytes / NODE_BYTES / TREE_NODES)];
    Random random = new Random(1);
    for (int i = 0; i < trees.length; i++) {
      trees[i] = grow(TREE_NODES, random);
    }
    long sum = pruneAll(trees);
    long start = System.nanoTime();
    System.gc();
    long elapsed = System.nanoTime() - start;
    if (pruneAll(trees) != sum) {
      throw new AssertionError("the trees have changed");
    }
    long beyond = peakResidentBytes() - idle - 2 * bytes;
    System.out.printf("%.1f ms, %d MiB beyond the objects%n", elapsed / 1e6, beyond >> 20);
  }
}
