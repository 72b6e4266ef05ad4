/**
 * A third of the heap stays live. A request fills the rest, is refused from one to five times, and
 * drops its data. Those refusals must not count against the next allocation.
 */
final class Recovery {
  /** With compressed references. */
  private static final int NODE_BYTES = 32;

  private static Object[] request;

  public static void main(String[] args) {
    int length = (int) (Runtime.getRuntime().maxMemory() / 3 / NODE_BYTES);
    Node list = Node.list(length);
    for (int refusals = 1; refusals <= 5; refusals++) {
      for (int i = 0; i < refusals; i++) {
        growUntilRefused();
      }
      request = null;
      for (int i = 0; i < 1000; i++) {
        Gc.sink = new byte[4100];
      }
    }
    Node.checkList(list, length, "the list that stayed live");
    Check.passed();
  }

  private static void growUntilRefused() {
    try {
      while (true) {
        Object[] row = new Object[500];
        row[0] = request;
        request = row;
      }
    } catch (OutOfMemoryError full) {
      // The caller decides whether to try again.
    }
  }
}
