package numagc.bench;

import static numagc.bench.Harness.check;

import java.lang.ref.WeakReference;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Counts the solutions of the n queens problem with binary decision diagrams, as a model checker
 * would. Equal nodes are shared through a weak table, so the collector has two weak references to
 * process for every node. The count must be that of a backtracking search.
 */
public final class Queens {
  private static final int CACHED_RESULTS = 1 << 16;
  private static final Node FALSE = new Node(0);
  private static final Node TRUE = new Node(1);

  /** A test of one square. Children are compared by identity, since they are shared already. */
  private static final class Node {
    final int square;
    final Node empty;
    final Node taken;
    final int hash;

    Node(int constant) {
      square = Integer.MAX_VALUE;
      empty = null;
      taken = null;
      hash = constant;
    }

    Node(int square, Node empty, Node taken) {
      this.square = square;
      this.empty = empty;
      this.taken = taken;
      hash = scramble(square, empty, taken);
    }

    Node given(int tested, boolean isTaken) {
      return square != tested ? this : isTaken ? taken : empty;
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public boolean equals(Object other) {
      if (!(other instanceof Node)) {
        return false;
      }
      Node node = (Node) other;
      return square == node.square && empty == node.empty && taken == node.taken;
    }
  }

  private final int side;
  private final Map<Node, WeakReference<Node>> shared = new WeakHashMap<>();
  /** Recent calls of {@link #combine}, each as its three arguments and its result. */
  private final Node[] cache = new Node[4 * CACHED_RESULTS];

  private Queens(int side) {
    this.side = side;
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(4, 16), size.pick(8, 9)));
  }

  private static long run(int boards, int side) throws Exception {
    long expected = search(side, 0, 0, 0);
    try (Team team = new Team()) {
      return team.run(
          boards,
          board -> {
            long solutions = count(new Queens(side).solve(), new IdentityHashMap<>());
            check(solutions == expected, solutions + " solutions instead of " + expected);
            return solutions;
          });
    }
  }

  private static int scramble(int seed, Node first, Node second) {
    long mixed = (((long) first.hash << 32) + second.hash + 7919L * seed) * 0x9e3779b97f4a7c15L;
    return (int) (mixed >>> 32);
  }

  private Node node(int square, Node empty, Node taken) {
    if (empty == taken) {
      return empty;
    }
    Node fresh = new Node(square, empty, taken);
    WeakReference<Node> entry = shared.get(fresh);
    Node known = entry == null ? null : entry.get();
    if (known != null) {
      return known;
    }
    shared.put(fresh, new WeakReference<>(fresh));
    return fresh;
  }

  /** "And" if {@code decisive} is {@code FALSE}, and "or" if it is {@code TRUE}. */
  private Node combine(Node decisive, Node left, Node right) {
    if (left == decisive || right == decisive) {
      return decisive;
    }
    if (left == right || right.empty == null) {
      return left;
    }
    if (left.empty == null) {
      return right;
    }
    int at = 4 * (scramble(decisive.hash, left, right) & (CACHED_RESULTS - 1));
    if (cache[at] == decisive && cache[at + 1] == left && cache[at + 2] == right) {
      return cache[at + 3];
    }
    int square = Math.min(left.square, right.square);
    Node empty = combine(decisive, left.given(square, false), right.given(square, false));
    Node taken = combine(decisive, left.given(square, true), right.given(square, true));
    Node result = node(square, empty, taken);
    cache[at] = decisive;
    cache[at + 1] = left;
    cache[at + 2] = right;
    cache[at + 3] = result;
    return result;
  }

  private Node solve() {
    Node board = TRUE;
    for (int row = 0; row < side; row++) {
      Node choices = FALSE;
      for (int column = 0; column < side; column++) {
        choices = combine(TRUE, choices, safeQueen(row, column));
      }
      board = combine(FALSE, board, choices);
    }
    return board;
  }

  /** This square is taken, and every one that it attacks is empty. */
  private Node safeQueen(int row, int column) {
    Node rest = TRUE;
    for (int square = side * side - 1; square >= 0; square--) {
      int down = square / side - row;
      int across = square % side - column;
      if (down == 0 && across == 0) {
        rest = node(square, FALSE, rest);
      } else if (down == 0 || across == 0 || Math.abs(down) == Math.abs(across)) {
        rest = node(square, rest, FALSE);
      }
    }
    return rest;
  }

  /** The paths to {@code TRUE}. Each is one solution, since a solution leaves no square open. */
  private static long count(Node node, Map<Node, Long> counted) {
    if (node.empty == null) {
      return node == TRUE ? 1 : 0;
    }
    if (!counted.containsKey(node)) {
      counted.put(node, count(node.empty, counted) + count(node.taken, counted));
    }
    return counted.get(node);
  }

  /** The arguments are masks of the columns that earlier rows attack in this one. */
  private static long search(int side, int straight, int leftwards, int rightwards) {
    int all = (1 << side) - 1;
    long found = straight == all ? 1 : 0;
    for (int free = all & ~(straight | leftwards | rightwards); free != 0; free &= free - 1) {
      int bit = Integer.lowestOneBit(free);
      found += search(side, straight | bit, (leftwards | bit) << 1, (rightwards | bit) >> 1);
    }
    return found;
  }
}
