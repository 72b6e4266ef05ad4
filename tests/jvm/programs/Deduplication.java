import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import jdk.internal.misc.Unsafe;

/** Equal strings come to share their bytes, after young collections alone or after a full one. */
final class Deduplication {
  private static final int DISTINCT = 100;
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final long VALUE = UNSAFE.objectFieldOffset(String.class, "value");

  public static void main(String[] args) throws InterruptedException {
    for (Runnable collection : new Runnable[] {Gc::young, Gc::full}) {
      String[] strings = new String[50_000];
      Arrays.setAll(strings, Deduplication::text);
      while (arrays(strings) > DISTINCT) {
        collection.run();
        Thread.sleep(20);
      }
      Gc.survives(
          () -> {
            for (int index = 0; index < strings.length; index++) {
              Check.that(strings[index].equals(text(index)), "a string keeps its text");
            }
          });
    }
    Check.passed();
  }

  private static String text(int index) {
    return "one of a few texts, number " + index % DISTINCT;
  }

  private static int arrays(String[] strings) {
    Set<Object> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    for (String string : strings) {
      arrays.add(UNSAFE.getReference(string, VALUE));
    }
    return arrays.size();
  }
}
