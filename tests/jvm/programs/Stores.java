import java.lang.reflect.Array;

/** Stores by bytecodes, by the runtime and by JNI keep young objects alive. */
final class Stores {
  private static final int LARGE = 300_000;
  private static Node staticField;

  public static void main(String[] args) {
    OldToYoung stores = new OldToYoung();
    stores.add("field", () -> new Node(0), (old, node) -> old.next = node, old -> old.next);
    stores.add("volatile", () -> new Node(0), (old, node) -> old.shared = node, old -> old.shared);
    stores.add("static", 1, Object::new, (old, node) -> staticField = node, old -> staticField);
    stores.add("first element", () -> new Node[1], (old, node) -> old[0] = node, old -> old[0]);
    stores.add(
        "element in a later card",
        () -> new Object[1000],
        (old, node) -> old[999] = node,
        old -> old[999]);
    for (int index : new int[] {0, LARGE / 2, LARGE - 1}) {
      stores.add(
          "element " + index + " of a large array",
          1,
          () -> new Object[LARGE],
          (old, node) -> old[index] = node,
          old -> old[index]);
    }
    stores.add(
        "reflection", () -> new Node[3], (old, node) -> Array.set(old, 2, node), old -> old[2]);
    stores.add("JNI field", () -> new Node(0), Native::setNext, old -> old.next);
    stores.add(
        "JNI element",
        () -> new Node[300],
        (old, node) -> Native.setElement(old, 299, node),
        old -> old[299]);
    stores.check();
    Check.passed();
  }
}
