package numagc.bench;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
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
        throw new IllegalArgumentException(shape + " is none of tree, list, weak and stacks");
    }
  }

  /** The arguments are `tree` or `list` and megabytes, or `weak` or `stacks` and a count. */
  public static void main(String[] args) throws InterruptedException {
    long before = collections();
    Object live = build(args[0], Integer.parseInt(args[1]));
    if (collections() != before) {
      throw new IllegalStateException("a collection came too early; raise -Xmn");
    }
    while (collections() == before) {
      sink = new byte[64 << 10];
    }
    Reference.reachabilityFence(live);
  }
}
