import java.util.Arrays;
import java.util.function.UnaryOperator;

/** Bulk copies of references, by arraycopy and by clone, keep young objects alive. */
final class Copies {
  private static final int LENGTH = 600;
  private static final int LAST = LENGTH - 1;

  public static void main(String[] args) {
    intoOldArrays();
    for (int length : new int[] {3, LENGTH, 200_000}) {
      intoNewArrays(length, Object[]::clone);
      intoNewArrays(length, array -> Arrays.copyOf(array, array.length + 1, Node[].class));
    }
    clonedObjects();
    Check.passed();
  }

  private static void intoOldArrays() {
    OldToYoung copies = new OldToYoung();
    copies.add(
        "one element",
        () -> new Node[LENGTH],
        (old, node) -> System.arraycopy(new Node[] {node}, 0, old, LAST, 1),
        old -> old[LAST]);
    copies.add(
        "several cards",
        () -> new Object[LENGTH],
        (old, node) -> System.arraycopy(endingIn(node), 0, old, 0, LENGTH),
        old -> old[LAST]);
    copies.add(
        "type-checked",
        () -> new Node[LENGTH],
        (old, node) -> System.arraycopy(endingIn(node), 1, old, 1, LAST),
        old -> old[LAST]);
    copies.add(
        "overlapping",
        () -> new Node[LENGTH],
        (old, node) -> {
          old[0] = node;
          System.arraycopy(old, 0, old, 200, LENGTH - 200);
          old[0] = null;
        },
        old -> old[200]);
    copies.add("stopped midway", () -> new Node[LENGTH], Copies::copyPart, old -> old[LAST - 1]);
    copies.add(
        "into a large array",
        2,
        () -> new Object[200_000],
        (old, node) -> System.arraycopy(endingIn(node), 0, old, 150_000, LENGTH),
        old -> old[150_000 + LAST]);
    copies.check();
  }

  private static Object[] endingIn(Node node) {
    Object[] array = new Object[LENGTH];
    array[LAST] = node;
    return array;
  }

  private static void copyPart(Node[] old, Node node) {
    try {
      System.arraycopy(new Object[] {node, "not a node"}, 0, old, LAST - 1, 2);
    } catch (ArrayStoreException expected) {
      return;
    }
    throw new AssertionError("a string was stored among nodes");
  }

  private static void intoNewArrays(int length, UnaryOperator<Object[]> copier) {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      Gc.sink = copier.apply(new Object[i % 20]);
    }
    int stride = length / 100 + 1;
    Object[] original = new Object[length];
    for (int i = 0; i < length; i += stride) {
      original[i] = new Node(i);
    }
    Object[] copy = copier.apply(original);
    Arrays.fill(original, null);
    Gc.young();
    Gc.young();
    for (int i = 0; i < length; i += stride) {
      Node.check(copy[i], i, "a copy of " + length + " elements");
    }
  }

  private static void clonedObjects() {
    Node[] clones = new Node[Gc.WARM_UP];
    for (int i = 0; i < clones.length; i++) {
      clones[i] = new Node(i, new Node(-i)).clone();
    }
    Gc.survives(
        () -> {
          for (int i = 0; i < clones.length; i++) {
            Node.check(Node.check(clones[i], i, "a clone").next, -i, "a clone's field");
          }
        });
  }
}
