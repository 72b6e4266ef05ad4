import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.function.BiConsumer;
import jdk.internal.misc.Unsafe;

/** Stores, swaps and compare-and-sets by Unsafe and VarHandle keep young objects alive. */
final class UnsafeStores {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final long NEXT_OFFSET = UNSAFE.objectFieldOffset(Node.class, "next");
  private static final int LAST = 499;
  private static final long LAST_OFFSET =
      Unsafe.ARRAY_OBJECT_BASE_OFFSET + (long) LAST * Unsafe.ARRAY_OBJECT_INDEX_SCALE;
  private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Node[].class);
  private static final VarHandle NEXT;
  private static final VarHandle STATIC_FIELD;
  private static final Field REFLECTED_NEXT;
  private static final OldToYoung STORES = new OldToYoung();
  private static Node staticField;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      NEXT = lookup.findVarHandle(Node.class, "next", Node.class);
      STATIC_FIELD = lookup.findStaticVarHandle(UnsafeStores.class, "staticField", Node.class);
      REFLECTED_NEXT = Node.class.getDeclaredField("next");
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  public static void main(String[] args) {
    field("put", (old, node) -> UNSAFE.putReference(old, NEXT_OFFSET, node));
    field("put volatile", (old, node) -> UNSAFE.putReferenceVolatile(old, NEXT_OFFSET, node));
    field("swap", (old, node) -> UNSAFE.getAndSetReference(old, NEXT_OFFSET, node));
    field("set if", (old, node) -> UNSAFE.compareAndSetReference(old, NEXT_OFFSET, old.next, node));
    field("handle release", (old, node) -> NEXT.setRelease(old, node));
    field("handle exchange", (old, node) -> NEXT.compareAndExchange(old, old.next, node));
    field("reflection", UnsafeStores::setByReflection);
    element("put", (old, node) -> UNSAFE.putReference(old, LAST_OFFSET, node));
    element("swap", (old, node) -> UNSAFE.getAndSetReference(old, LAST_OFFSET, node));
    element("handle volatile", (old, node) -> ELEMENT.setVolatile(old, LAST, node));
    element("handle set if", (old, node) -> ELEMENT.compareAndSet(old, LAST, old[LAST], node));
    STORES.add(
        "static handle", 1, Object::new, (old, node) -> STATIC_FIELD.set(node), old -> staticField);
    STORES.check();
    Check.passed();
  }

  private static void field(String name, BiConsumer<Node, Node> store) {
    STORES.add(
        "field " + name, () -> new Node(0), store, old -> UNSAFE.getReference(old, NEXT_OFFSET));
  }

  private static void element(String name, BiConsumer<Node[], Node> store) {
    STORES.add("element " + name, () -> new Node[LAST + 1], store, old -> old[LAST]);
  }

  private static void setByReflection(Node old, Node node) {
    try {
      REFLECTED_NEXT.set(old, node);
    } catch (IllegalAccessException failure) {
      throw new AssertionError(failure);
    }
  }
}
