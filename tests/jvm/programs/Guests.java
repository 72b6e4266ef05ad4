import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.function.Function;

/** Defines one small class again and again, each time in a loader of its own. */
final class Guests {
  static final byte[] CODE = code();

  private Guests() {}

  /** Runs a task, if it is given one, and then shows its static state. */
  public static final class Guest implements Function<Runnable, String> {
    private static final StringBuilder STATE = new StringBuilder("kept in a static field");

    public Guest() {}

    @Override
    public String apply(Runnable task) {
      if (task != null) {
        task.run();
      }
      return STATE.toString().concat(" and in the constant pool");
    }
  }

  static final class Loader extends ClassLoader {
    Loader() {
      defineClass(null, CODE, 0, CODE.length);
    }

    Class<?> guest() {
      return findLoadedClass(Guest.class.getName());
    }
  }

  private static byte[] code() {
    try (InputStream file = ClassLoader.getSystemResourceAsStream("Guests$Guest.class")) {
      return file.readAllBytes();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static Class<?> define() {
    return new Loader().guest();
  }

  /** A class that lives no longer than its own mirror, though its loader does. */
  static Class<?> defineHidden() throws IllegalAccessException {
    return MethodHandles.lookup().defineHiddenClass(CODE, true).lookupClass();
  }

  @SuppressWarnings("unchecked")
  static Function<Runnable, String> create(Class<?> guest) {
    try {
      return (Function<Runnable, String>) guest.getConstructor().newInstance();
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  static void check(String state) {
    Check.that(state.equals(new Guest().apply(null)), "a class in use keeps its state");
  }
}
