import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Checks the write barrier: for each way to store, young nodes are reachable only through old
 * objects that were stored into in that way. Each way has its own targets, so that its cards are
 * not marked by another's barrier.
 */
final class OldToYoung {
  private record Way<T>(
      String name, List<T> targets, BiConsumer<T, Node> store, Function<T, Object> load) {
    void storeAll(int firstId) {
      for (int i = 0; i < targets.size(); i++) {
        store.accept(targets.get(i), new Node(firstId + i, new Node(-i)));
      }
    }

    void checkAll(int firstId) {
      for (int i = 0; i < targets.size(); i++) {
        Node node = Node.check(load.apply(targets.get(i)), firstId + i, name);
        Node.check(node.next, -i, name);
      }
    }
  }

  private final List<Way<?>> ways = new ArrayList<>();

  <T> void add(
      String name, Supplier<T> target, BiConsumer<T, Node> store, Function<T, Object> load) {
    add(name, 100, target, store, load);
  }

  <T> void add(
      String name,
      int count,
      Supplier<T> target,
      BiConsumer<T, Node> store,
      Function<T, Object> load) {
    List<T> targets = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      targets.add(target.get());
    }
    T scratch = target.get();
    for (int i = 0; i < Gc.WARM_UP; i++) {
      store.accept(scratch, new Node(i));
    }
    ways.add(new Way<>(name, targets, store, load));
  }

  void check() {
    Gc.tenure();
    // The first round follows promotion, and the second a full collection: each resets the barrier.
    for (int round = 1; round <= 2; round++) {
      int firstId = round * 1000;
      ways.forEach(way -> way.storeAll(firstId));
      Gc.survives(() -> ways.forEach(way -> way.checkAll(firstId)));
    }
  }
}
