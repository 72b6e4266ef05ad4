import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Soft, weak, final and phantom references keep the promises of {@code java.lang.ref}. */
final class References {
  private static final BlockingQueue<Node> FINALISED = new LinkedBlockingQueue<>();

  private static final class Resurrecting extends Node {
    Resurrecting() {
      super(1, Node.list(100));
    }

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
      FINALISED.add(this);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    weakAndPhantom(2000);
    // Enough of each strength for the workers to share them.
    weakAndPhantom(40_000);
    softWhileMemoryLasts();
    finalisation();
    softUnderPressure();
    directBuffers();
    Check.passed();
  }

  private static void weakAndPhantom(int count) throws InterruptedException {
    ReferenceQueue<Node> queue = new ReferenceQueue<>();
    Node[] strong = new Node[count];
    List<Reference<Node>> references = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      strong[i] = new Node(i);
      references.add(
          i % 4 < 2
              ? new WeakReference<>(strong[i], queue)
              : new PhantomReference<>(strong[i], queue));
    }
    // The odd referents die young, and the even ones old.
    for (int parity = 1; parity >= 0; parity--) {
      for (int i = parity; i < count; i += 2) {
        strong[i] = null;
      }
      Gc.survives(
          () -> {
            for (int i = 0; i < count; i++) {
              Check.that(
                  strong[i] == null || references.get(i).refersTo(strong[i]),
                  "a reference follows its live referent");
            }
          });
      for (int i = parity; i < count; i += 2) {
        Check.that(references.get(i).refersTo(null), "a dead referent is cleared");
        Check.that(queue.remove().refersTo(null), "only cleared references are enqueued");
      }
      Check.that(queue.poll() == null, "a reference is enqueued once");
    }
  }

  private static void softWhileMemoryLasts() {
    SoftReference<SoftReference<SoftReference<Node>>> chain =
        new SoftReference<>(new SoftReference<>(new SoftReference<>(Node.list(100))));
    WeakReference<Node> weak = new WeakReference<>(chain.get().get().get());
    SoftReference<WeakReference<Node>> toWeak = new SoftReference<>(new WeakReference<>(new Node(1)));
    Gc.survives(
        () -> {
          Check.that(chain.get() != null, "a soft referent is kept");
          Check.that(chain.get().get() != null, "one reached only through another is kept");
          Node.checkList(chain.get().get().get(), 100, "the end of a soft chain");
          Check.that(weak.get() == chain.get().get().get(), "a softly held referent is not weak");
        });
    Check.that(toWeak.get().refersTo(null), "a weak reference behind a soft one is cleared");
  }

  @SuppressWarnings("removal")
  private static void finalisation() throws InterruptedException {
    ReferenceQueue<Node> queue = new ReferenceQueue<>();
    Node[] strong = {new Resurrecting()};
    WeakReference<Node> weak = new WeakReference<>(strong[0]);
    PhantomReference<Node> phantom = new PhantomReference<>(strong[0], queue);
    Gc.young();
    Gc.full();
    System.runFinalization();
    Check.that(FINALISED.isEmpty(), "a live object is not finalised");

    strong[0] = null;
    Gc.young();
    Gc.full();
    strong[0] = FINALISED.take();
    Check.that(weak.refersTo(null), "weak references are cleared before finalisation");
    Gc.survives(() -> Node.checkList(strong[0].next, 100, "what a finalised object holds"));
    Check.that(phantom.refersTo(strong[0]), "a resurrected object is no phantom");

    strong[0] = null;
    // The finaliser thread may hold the object for a moment longer.
    do {
      Gc.full();
    } while (queue.remove(100) == null);
    Check.that(phantom.refersTo(null) && FINALISED.isEmpty(), "an object is finalised once");
  }

  private static void softUnderPressure() {
    List<SoftReference<byte[]>> cache = new ArrayList<>();
    for (long held = 0; held < 2 * Runtime.getRuntime().maxMemory(); held += 4096) {
      cache.add(new SoftReference<>(new byte[4096]));
    }
    Check.that(cache.stream().anyMatch(entry -> entry.refersTo(null)), "soft referents gave way");
  }

  /** Their memory, which is limited to the heap's size, comes back only through references. */
  private static void directBuffers() {
    for (long taken = 0; taken < 2 * Runtime.getRuntime().maxMemory(); taken += 8 * Gc.MB) {
      Gc.sink = ByteBuffer.allocateDirect(8 * Gc.MB);
    }
  }
}
