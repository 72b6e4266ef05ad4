import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Objects from a class-data archive survive collections, and keep the new objects stored in them. */
final class ArchivedObjects {
  private static final ClassValue<Node> ATTACHED =
      new ClassValue<>() {
        @Override
        protected Node computeValue(Class<?> type) {
          return new Node(type.getName().length());
        }
      };

  private static Set<String> packages() {
    return ModuleLayer.boot().modules().stream()
        .flatMap(module -> module.getDescriptor().packages().stream())
        .map(name -> name + "!")
        .collect(Collectors.toSet());
  }

  public static void main(String[] args) {
    Set<String> packages = packages();
    int hash = System.identityHashCode(Integer.valueOf(7));
    WeakReference<Class<?>> mirror = new WeakReference<>(Long.class);
    // The mirror of each is archived, and comes to hold the only strong path to a node.
    for (Class<?> type : List.of(String.class, Integer.class, Thread.class)) {
      WeakReference<Node> attached = new WeakReference<>(ATTACHED.get(type));
      Gc.survives(
          () -> {
            Node.check(attached.get(), type.getName().length(), "a mirror's value");
            Check.that(mirror.refersTo(Long.class), "a weak reference to a mirror stays");
            Check.that(packages().equals(packages), "the module graph is whole");
            Check.equal(System.identityHashCode(Integer.valueOf(7)), hash, "a cached box's hash");
            Check.that(new String("java.base").intern() == "java.base", "a string stays interned");
          });
    }
    Check.passed();
  }
}
