import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Has a thread on each CPU keep and replace large buffers of mixed sizes, and prints where the
 * kernel says that they are.
 *
 * <p>The threads take turns. That mixes the nodes' requests as finely as possible, and no other
 * thread can start a collection between the making of a buffer and the look at it.
 *
 * <p>The arguments are the megabytes that each thread keeps, and the CPUs.
 */
public final class Buffers implements Runnable {
  private static final int LEAST_BYTES = 132 << 10;
  private static final int DOUBLINGS = 5;
  private static final int SAMPLE_BYTES = 16 << 10;

  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private final List<byte[]> kept = new ArrayList<>();
  private final Counts whenNew = new Counts();
  private final int cpu;
  private final long quotaBytes;
  private final Random random;
  private long keptBytes;
  private long madeBytes;

  private Buffers(int cpu, long quotaBytes) {
    this.cpu = cpu;
    this.quotaBytes = quotaBytes;
    this.random = new Random(cpu);
  }

  public static void main(String[] args) throws Exception {
    long quotaBytes = Long.parseLong(args[0]) << 20;
    List<Buffers> owners = new ArrayList<>();
    for (int i = 1; i < args.length; i++) {
      owners.add(new Buffers(Integer.parseInt(args[i]), quotaBytes));
    }
    try {
      for (boolean busy = true; busy; ) {
        busy = false;
        for (Buffers owner : owners) {
          if (owner.madeBytes < 2 * quotaBytes) {
            owner.thread.submit(owner).get();
            busy = true;
          }
        }
      }
    } finally {
      for (Buffers owner : owners) {
        owner.thread.shutdown();
      }
    }
    System.gc();
    for (Buffers owner : owners) {
      owner.print();
    }
    System.out.println("finished");
  }

  /** Makes one buffer, in the place of some others once the quota is used. */
  @Override
  public void run() {
    if (!Kernel.pin(cpu)) {
      throw new IllegalStateException("cannot run on CPU " + cpu);
    }
    while (keptBytes > quotaBytes) {
      keptBytes -= kept.remove(random.nextInt(kept.size())).length;
    }
    int least = LEAST_BYTES << random.nextInt(DOUBLINGS);
    byte[] buffer = new byte[least + random.nextInt(least)];
    // A page has no node until it is written to.
    for (int i = buffer.length - 1; i >= 0; i -= SAMPLE_BYTES) {
      buffer[i] = stamp(buffer);
    }
    sample(buffer, whenNew);
    kept.add(buffer);
    keptBytes += buffer.length;
    madeBytes += buffer.length;
  }

  private void print() {
    Counts whenCollected = new Counts();
    for (byte[] buffer : kept) {
      sample(buffer, whenCollected);
    }
    whenNew.print("new", cpu);
    whenCollected.print("compacted", cpu);
  }

  private static void sample(byte[] buffer, Counts nodes) {
    for (int i = buffer.length - 1; i >= 0; i -= SAMPLE_BYTES) {
      if (buffer[i] != stamp(buffer)) {
        throw new IllegalStateException("a buffer has lost its content at " + i);
      }
      nodes.add(Kernel.nodeOf(buffer, i), 1);
    }
  }

  /** It is never zero, which is what a page that was given back holds. */
  private static byte stamp(byte[] buffer) {
    return (byte) (buffer.length | 1);
  }
}
