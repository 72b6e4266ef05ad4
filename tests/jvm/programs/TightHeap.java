import java.util.SplittableRandom;

/**
 * Keeps three quarters of the heap live and replaces it piece by piece, so that young collections
 * find more survivors than the old generation can take.
 */
final class TightHeap {
  private static final int LENGTH = 50;
  /** With compressed references. */
  private static final int NODE_BYTES = 32;

  public static void main(String[] args) {
    Node[] lists = new Node[(int) (Runtime.getRuntime().maxMemory() * 3 / 4 / LENGTH / NODE_BYTES)];
    for (int i = 0; i < lists.length; i++) {
      lists[i] = Node.list(LENGTH);
    }
    SplittableRandom random = new SplittableRandom(1);
    for (int step = 0; step < 2 * lists.length; step++) {
      int i = random.nextInt(lists.length);
      Node.checkList(lists[i], LENGTH, "a list in a tight heap");
      lists[i] = Node.list(LENGTH);
    }
    for (Node list : lists) {
      Node.checkList(list, LENGTH, "a list at the end");
    }
    Check.passed();
  }
}
