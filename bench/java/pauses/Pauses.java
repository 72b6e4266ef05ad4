import java.io.IOException;
import java.io.InputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

/**
 * Makes pauses whose work is mostly of one kind, so that their parallelism can be read from the
 * records of the statistics file. Give it an eden that holds all that it builds.
 */
public final class Pauses {
  private static final int NODE_BYTES = 32;
  private static volatile Object sink;

  private static final class Node {
    Node left;
    Node right;
    long value;
  }

  private Pauses() {}

  private static Node tree(long nodes) {
    if (nodes == 0) {
      return null;
    }
    Node node = new Node();
    node.left = tree(nodes / 2);
    node.right = tree((nodes - 1) / 2);
    return node;
  }

  private static Node list(long nodes) {
    Node head = null;
    for (long i = 0; i < nodes; i++) {
      Node node = new Node();
      node.left = head;
      head = node;
    }
    return head;
  }

  private static Object weakReferences(int count) {
    Object[] references = new Object[count];
    for (int i = 0; i < count; i++) {
      references[i] = new WeakReference<>(new Object());
    }
    return references;
  }

  private static void descend(int frames, CountDownLatch arrived) throws InterruptedException {
    Object held = new Node();
    if (frames == 0) {
      arrived.countDown();
      Thread.sleep(Long.MAX_VALUE);
    } else {
      descend(frames - 1, arrived);
    }
    Reference.reachabilityFence(held);
  }

  private static Object stacks(int count) throws InterruptedException {
    CountDownLatch arrived = new CountDownLatch(count);
    Runnable wait =
        () -> {
          try {
            descend(100, arrived);
          } catch (InterruptedException interrupted) {
            throw new AssertionError(interrupted);
          }
        };
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(wait);
      thread.setDaemon(true);
      thread.start();
    }
    arrived.await();
    return arrived;
  }

  /** Defines so many classes, each in a loader of its own, and drops them all at once. */
  private static void unloadClasses(int count) throws IOException {
    byte[] code;
    try (InputStream in = Node.class.getResourceAsStream("Pauses$Node.class")) {
      code = in.readAllBytes();
    }
    Object[] classes = new Object[count];
    for (int i = 0; i < count; i++) {
      classes[i] =
          new ClassLoader(null) {
            Class<?> define() {
              return defineClass(null, code, 0, code.length);
            }
          }.define();
    }
    Arrays.fill(classes, null);
    System.gc();
  }

  /** Makes so many megabytes old, and then only garbage, for a few hundred young pauses. */
  private static void idleBeside(int megabytes) {
    Object[] old = new Object[megabytes];
    Arrays.setAll(old, i -> new Object[32]);
    for (Object part : old) {
      Arrays.setAll((Object[]) part, i -> new long[4090]);
    }
    System.gc();
    makeGarbageFor(300);
    Reference.reachabilityFence(old);
  }

  private static void makeGarbageFor(int pauses) {
    for (long end = collections() + pauses; collections() < end; ) {
      sink = new byte[64 << 10];
    }
  }

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  private static Object build(String shape, int size) throws InterruptedException {
    long nodes = ((long) size << 20) / NODE_BYTES;
    switch (shape) {
      case "tree":
        return tree(nodes);
      case "list":
        return list(nodes);
      case "weak":
        return weakReferences(size);
      case "stacks":
        return stacks(size);
      default:
        throw new IllegalArgumentException("there is no shape " + shape);
    }
  }

  /**
   * The arguments are `tree`, `list` or `old` and megabytes, or `weak`, `stacks` or `classes` and a
   * count.
   */
  public static void main(String[] args) throws InterruptedException, IOException {
    int size = Integer.parseInt(args[1]);
    if (args[0].equals("classes")) {
      unloadClasses(size);
    } else if (args[0].equals("old")) {
      idleBeside(size);
    } else {
      collectOnce(args[0], size);
    }
  }

  private static void collectOnce(String shape, int size) throws InterruptedException {
    // The first pauses also load the collector's code, and start its workers.
    makeGarbageFor(2);
    long before = collections();
    Object live = build(shape, size);
    if (collections() != before) {
      throw new IllegalStateException("a collection came too early; raise -Xmn");
    }
    makeGarbageFor(1);
    Reference.reachabilityFence(live);
  }
}
