import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** One structure of a given size, which must come through young and full collections whole. */
final class Scale {
  private static final class Link {
    final Link next;

    Link(Link next) {
      this.next = next;
    }
  }

  public static void main(String[] args) throws InterruptedException {
    int count = Integer.parseInt(args[1]);
    switch (args[0]) {
      case "list" -> list(count);
      case "array" -> array(count);
      case "threads" -> threads(count);
      case "megabytes" -> megabytes(count);
      default -> throw new IllegalArgumentException(args[0]);
    }
    Check.passed();
  }

  private static void collect() {
    Gc.young();
    Gc.full();
  }

  private static void list(int count) {
    Link head = null;
    for (int i = 0; i < count; i++) {
      head = new Link(head);
    }
    collect();
    int length = 0;
    for (; head != null; head = head.next) {
      length++;
    }
    Check.equal(length, count, "the list's length");
  }

  private static void array(int count) {
    int stride = 1009;
    Node[] array = new Node[count];
    Gc.young();
    for (int i = 0; i < count; i++) {
      array[i] = i % stride == 0 ? new Node(i) : array[i - 1];
    }
    collect();
    for (int i = 0; i < count; i++) {
      if (i % stride == 0) {
        Node.check(array[i], i, "an element");
      } else {
        Check.that(array[i] == array[i - 1], "all references to an object follow it");
      }
    }
  }

  private static void threads(int count) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(count);
    CountDownLatch collected = new CountDownLatch(1);
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      threads.add(
          Check.start(
              () -> {
                Node own = Node.list(20);
                started.countDown();
                collected.await();
                Node.checkList(own, 20, "a thread's list");
              }));
    }
    started.await();
    collect();
    collected.countDown();
    Check.join(threads);
  }

  private static void megabytes(int count) {
    int[][] blocks = new int[count * 64][];
    for (int i = 0; i < blocks.length; i++) {
      blocks[i] = new int[4090];
      blocks[i][i % 4090] = i;
    }
    for (int i = 0; i < blocks.length; i += 2) {
      blocks[i] = null;
    }
    Gc.full();
    for (int i = 1; i < blocks.length; i += 2) {
      Check.equal(blocks[i][i % 4090], i, "a block's number");
    }
  }
}
