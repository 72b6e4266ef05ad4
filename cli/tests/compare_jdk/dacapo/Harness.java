import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** The stand-in's main class. A harness in a folder of the jar gets a class loader of its own. */
public final class Harness {
  public static void main(String[] args) throws Exception {
    ClassLoader loader = Harness.class.getClassLoader();
    URL folder = loader.getResource("harness/");
    if (folder != null) {
      URL callbacks = new File(System.getProperty("dacapo.callback.classpath")).toURI().toURL();
      loader = new URLClassLoader(new URL[] {folder, callbacks}, loader);
    }
    Class<?> harness = loader.loadClass("org.dacapo.harness.TestHarness");
    harness.getMethod("main", String[].class).invoke(null, (Object) args);
  }
}
