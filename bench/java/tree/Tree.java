package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Keeps a forest of hash trees alive, and replaces branches of it at random while it builds
 * short-lived trees. The new branches hang from old nodes and die old, so a generational collector
 * needs its barrier, promotion and full collections. Every tree is checked before it is dropped.
 */
public final class Tree {
  private static final int TREES = 256;
  private static final int SCRATCH_TREES_PER_BRANCH = 3;
  /** A live size decides the number of trees, which all have this height. */
  private static final int LIVE_HEIGHT = 12;
  /** Enough to replace the live data about twice. */
  private static final int LIVE_ROUNDS = 16;

  private static final class Node {
    Node left;
    Node right;

    /** Leaves alone have data. */
    int[] data;

    long hash;

    long computeHash() {
      return data != null ? Arrays.hashCode(data) : mix(left.hash, right.hash);
    }
  }

  private Tree() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, Tree::run, Tree::runLive);
  }

  private static long run(Harness.Size size) throws Exception {
    int height = size.pick(10, 13);
    int rounds = size.pick(30, 40);
    Node[] forest = new Node[TREES];
    try (Team team = new Team()) {
      long hash = team.run(TREES, i -> (forest[i] = build(height, new SplittableRandom(i))).hash);
      for (int round = 1; round <= rounds; round++) {
        long seed = (long) round * TREES;
        hash = mix(hash, team.run(TREES, i -> edit(forest[i], height, seed + i)));
      }
      hash = mix(hash, team.run(TREES, i -> verify(forest[i])));
      return Harness.pinned(hash, size.pick(0xc27d8a283ed878b0L, 0xc829874e49bcbb51L));
    }
  }

  private static long runLive(LiveSize size) throws Exception {
    // Each leaf brings two nodes and an array.
    int trees = size.count(100 << LIVE_HEIGHT, 132 << LIVE_HEIGHT);
    Node[] forest = new Node[trees];
    try (Team team = new Team()) {
      long hash =
          team.runMany(trees, i -> (forest[i] = build(LIVE_HEIGHT, new SplittableRandom(i))).hash);
      Harness.begin();
      for (int round = 1; round <= LIVE_ROUNDS; round++) {
        long seed = (long) round * trees;
        hash = mix(hash, team.runMany(trees, i -> edit(forest[i], LIVE_HEIGHT, seed + i)));
      }
      Harness.end();
      return mix(hash, team.runMany(trees, i -> verify(forest[i])));
    }
  }

  /** Replaces a quarter to a thirty-second of the tree. */
  private static long edit(Node root, int height, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int branchHeight = height - random.nextInt(2, 6);
    long hash = 0;
    for (int i = 0; i < SCRATCH_TREES_PER_BRANCH; i++) {
      hash = mix(hash, verify(build(branchHeight - random.nextInt(3), random)));
    }
    return mix(hash, graft(root, height - branchHeight, build(branchHeight, random), random).hash);
  }

  /** Puts the branch at the end of a random path, and returns what now stands for the node. */
  private static Node graft(Node node, int depth, Node branch, SplittableRandom random) {
    if (depth == 0) {
      verify(node);
      return branch;
    }
    if (random.nextBoolean()) {
      node.left = graft(node.left, depth - 1, branch, random);
    } else {
      node.right = graft(node.right, depth - 1, branch, random);
    }
    node.hash = node.computeHash();
    return node;
  }

  private static Node build(int height, SplittableRandom random) {
    Node node = new Node();
    if (height == 0) {
      node.data = new int[random.nextInt(1, 9)];
      Arrays.fill(node.data, random.nextInt());
    } else {
      node.left = build(height - 1, random);
      node.right = build(height - 1, random);
    }
    node.hash = node.computeHash();
    return node;
  }

  private static long verify(Node node) {
    if (node.data == null) {
      verify(node.left);
      verify(node.right);
    }
    check(node.hash == node.computeHash(), "a node does not match its hash");
    return node.hash;
  }
}
