import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.ThreadMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** The management beans tell the truth about a heap of 64 MB. */
final class Beans {
  private static final int MB = Gc.MB;

  public static void main(String[] args) throws InterruptedException {
    usage();
    time();
    allocatedBytes();
    notification();
    Check.passed();
  }

  private static long usedAfterFullCollection() {
    Gc.full();
    MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
    Check.between(heap.getMax(), 48 * MB, 64 * MB, "the heap's maximum");
    Check.between(heap.getCommitted(), heap.getUsed(), heap.getMax(), "committed memory");
    long inPools = 0;
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      inPools += pool.getType() == MemoryType.HEAP ? pool.getUsage().getUsed() : 0;
    }
    Runtime runtime = Runtime.getRuntime();
    long inRuntime = runtime.totalMemory() - runtime.freeMemory();
    Check.between(inPools - heap.getUsed(), -2 * MB, 2 * MB, "the pools' excess over the heap");
    Check.between(inRuntime - heap.getUsed(), -2 * MB, 2 * MB, "Runtime's excess over the bean");
    return heap.getUsed();
  }

  private static void usage() {
    long before = usedAfterFullCollection();
    Gc.sink = new byte[12 * 1024][1008];
    Check.between(usedAfterFullCollection() - before, 10 * MB, 16 * MB, "the rise for 12 MB");
    Gc.sink = null;
    Check.between(usedAfterFullCollection() - before, -2 * MB, 3 * MB, "what is left of it");
  }

  private static long collectionMillis() {
    return Gc.COLLECTORS.stream().mapToLong(GarbageCollectorMXBean::getCollectionTime).sum();
  }

  private static void time() {
    Gc.sink = Node.list(200_000);
    long start = System.nanoTime();
    long before = collectionMillis();
    for (int i = 0; i < 3; i++) {
      Gc.full();
    }
    long reported = collectionMillis() - before;
    long elapsed = (System.nanoTime() - start) / 1_000_000;
    Check.between(reported, 1, elapsed + Gc.COLLECTORS.size() + 1, "collection time in ms");
  }

  private static void allocatedBytes() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < 100 * 1024; i++) {
      Gc.sink = new byte[1008];
    }
    long allocated = threads.getCurrentThreadAllocatedBytes() - before;
    Check.between(allocated, 98 * MB, 104 * MB, "the thread's count of 100 MB");
  }

  private static void notification() throws InterruptedException {
    BlockingQueue<Notification> received = new LinkedBlockingQueue<>();
    for (GarbageCollectorMXBean collector : Gc.COLLECTORS) {
      ((NotificationEmitter) collector)
          .addNotificationListener((notification, unused) -> received.add(notification), null, null);
    }
    Gc.full();
    CompositeData data = (CompositeData) received.take().getUserData();
    String cause = GarbageCollectionNotificationInfo.from(data).getGcCause();
    Check.that(cause.equals("System.gc()"), "the cause is System.gc(), and not " + cause);
  }
}
