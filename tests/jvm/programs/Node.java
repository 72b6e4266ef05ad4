/** An object that can tell whether it is still what it was. */
class Node implements Cloneable {
  final int id;
  private final long seal;
  Node next;
  volatile Node shared;

  Node(int id) {
    this.id = id;
    this.seal = sealOf(id);
  }

  Node(int id, Node next) {
    this(id);
    this.next = next;
  }

  private static long sealOf(int id) {
    return ~id * 0x9E3779B97F4A7C15L;
  }

  static Node check(Object object, int id, String where) {
    if (object instanceof Node node && node.id == id && node.seal == sealOf(id)) {
      return node;
    }
    String found = object instanceof Node node ? "node " + node.id : String.valueOf(object);
    throw new AssertionError(where + ": found " + found + " in place of an intact node " + id);
  }

  /** A list whose ids count down from {@code length - 1} to 0. */
  static Node list(int length) {
    Node head = null;
    for (int id = 0; id < length; id++) {
      head = new Node(id, head);
    }
    return head;
  }

  static void checkList(Node head, int length, String where) {
    for (int id = length - 1; id >= 0; id--) {
      head = check(head, id, where).next;
    }
    Check.that(head == null, "the list ends");
  }

  @Override
  public Node clone() {
    try {
      return (Node) super.clone();
    } catch (CloneNotSupportedException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
