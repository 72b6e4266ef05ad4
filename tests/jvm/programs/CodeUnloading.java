import java.io.IOException;
import java.io.InputStream;
import java.util.function.Function;

/**
 * Compiled code that stays is still a root after much other code was unloaded at once. Run it with
 * the methods of {@link Code} compiled by C1 at their first call.
 */
final class CodeUnloading {
  private static final byte[] CODE = bytesOf("Code");
  private static final byte[] LATE = bytesOf("Late");

  /** Its code refers to its own class, and to {@link Late} once that branch has been taken. */
  public static final class Code implements Function<Boolean, Class<?>> {
    public Code() {}

    @Override
    public Class<?> apply(Boolean late) {
      return late ? Late.class : Code.class;
    }
  }

  public static final class Late {}

  private static final class Loader extends ClassLoader {
    Loader() {
      super(null);
    }

    @Override
    protected Class<?> findClass(String name) {
      byte[] bytes = name.endsWith("Late") ? LATE : CODE;
      return defineClass(name, bytes, 0, bytes.length);
    }
  }

  private static byte[] bytesOf(String name) {
    String path = "CodeUnloading$" + name + ".class";
    try (InputStream file = ClassLoader.getSystemResourceAsStream(path)) {
      return file.readAllBytes();
    } catch (IOException failure) {
      throw new AssertionError(failure);
    }
  }

  @SuppressWarnings("unchecked")
  private static Function<Boolean, Class<?>> compiled() throws ReflectiveOperationException {
    Class<?> loaded = new Loader().loadClass(Code.class.getName());
    var code = (Function<Boolean, Class<?>>) loaded.getConstructor().newInstance();
    Check.that(code.apply(false) == loaded, "compiled code knows its class");
    return code;
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    for (int round = 0; round < 10; round++) {
      Function<Boolean, Class<?>> staying = compiled();
      for (int i = 0; i < 500; i++) {
        compiled();
      }
      Gc.full();
      Class<?> late = staying.apply(true);
      Gc.young();
      Check.that(staying.apply(true) == late, "a collection updates the code that stayed");
    }
    Check.passed();
  }
}
