import java.util.Arrays;
import jdk.internal.misc.Unsafe;

/** References in compiled code and in its frames follow the objects that move. */
final class CompiledCode {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final Runnable NOTHING = () -> {};
  private static volatile boolean collecting;

  /** Initialised late, so that its node is still young when the compiler embeds it. */
  private static final class Constant {
    static final Node NODE = new Node(7);
  }

  public static void main(String[] args) throws InterruptedException {
    embeddedConstant();
    for (Runnable collection : new Runnable[] {Gc::young, Gc::full}) {
      deepFrames(collection);
      derivedPointers(collection);
    }
    loopsStoppedByAnotherThread();
    deoptimisation();
    Check.passed();
  }

  private static Node constant() {
    return Constant.NODE;
  }

  private static void embeddedConstant() {
    Gc.young();
    Node[] witness = {constant()};
    for (int i = 0; i < Gc.WARM_UP; i++) {
      constant();
    }
    int place = Gc.place(witness[0]);
    Gc.survives(() -> Check.that(constant() == witness[0], "the constant is the same object"));
    Node.check(constant(), 7, "the constant");
    Check.that(!Gc.MOVES_YOUNG || Gc.place(witness[0]) != place, "the constant moved");
  }

  /** Three receivers make the call virtual, so that compiled callers stay valid when it collects. */
  private static Runnable harmless(int i, Runnable collection) {
    return switch (i % 3) {
      case 0 -> NOTHING;
      case 1 -> Thread::onSpinWait;
      default -> collection::hashCode;
    };
  }

  private static void descend(int depth, Node parent, Runnable atBottom) {
    Node own = new Node(depth, parent);
    if (depth == 0) {
      atBottom.run();
    } else {
      descend(depth - 1, own, atBottom);
    }
    Check.that(Node.check(own, depth, "a frame").next == parent, "frames agree on an object");
  }

  private static void deepFrames(Runnable collection) {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      descend(3, null, harmless(i, collection));
    }
    descend(1000, null, collection);
  }

  /** C2 adds the offset to the array once, and keeps that across the call as a derived pointer. */
  private static void number(long[] cells, long offset, int count, Runnable between) {
    for (int i = 0; i < count; i++) {
      UNSAFE.putLong(cells, offset + (long) i * Long.BYTES, i + 1);
      between.run();
    }
  }

  private static void derivedPointers(Runnable collection) {
    long offset = Unsafe.ARRAY_LONG_BASE_OFFSET + 90L * Long.BYTES;
    for (int i = 0; i < Gc.WARM_UP; i++) {
      number(new long[100], offset, 4, harmless(i, collection));
    }
    Gc.young();
    long[] cells = new long[100];
    number(cells, offset, 4, collection);
    long[] expected = new long[100];
    System.arraycopy(new long[] {1, 2, 3, 4}, 0, expected, 90, 4);
    Check.that(Arrays.equals(cells, expected), "stores by a derived pointer reach their cells");
  }

  private static void addRows(int[][] rows, int[] sum) {
    for (long row = 0; row < rows.length; row++) {
      int[] values = rows[(int) row];
      for (int i = 0; i < sum.length; i++) {
        sum[i] += values[i];
      }
    }
  }

  private static void loopsStoppedByAnotherThread() throws InterruptedException {
    collecting = true;
    Thread collector =
        Check.start(
            () -> {
              Gc.survives(NOTHING);
              Gc.survives(NOTHING);
              collecting = false;
            });
    do {
      int[] ones = new int[200];
      Arrays.fill(ones, 1);
      int[][] rows = new int[100][];
      Arrays.fill(rows, ones);
      int[] sum = new int[ones.length];
      addRows(rows, sum);
      for (int value : sum) {
        Check.equal(value, rows.length, "a column's sum");
      }
    } while (collecting);
    collector.join();
  }

  /** C2 keeps the outer node in registers, and must rebuild it when the cold branch is taken. */
  private static Node escapeRarely(Node inner, boolean escape, Runnable meanwhile) {
    Node outer = new Node(2, inner);
    meanwhile.run();
    return escape ? outer : outer.next;
  }

  private static void deoptimisation() {
    for (int i = 0; i < Gc.WARM_UP; i++) {
      escapeRarely(new Node(1), false, harmless(i, NOTHING));
    }
    Node outer = escapeRarely(new Node(1), true, Gc::young);
    Gc.young();
    Node.check(Node.check(outer, 2, "a rebuilt object").next, 1, "a rebuilt object's field");
  }
}
