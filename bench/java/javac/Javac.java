package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles packages of Guava to memory with the running JDK's compiler. The checksum covers every
 * byte of every class file. It depends on the JDK, so it is compared between collectors, not
 * pinned.
 */
public final class Javac {
  private Javac() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, Javac::run);
  }

  private static long run(Harness.Size size) throws Exception {
    Map<String, ByteArrayOutputStream> classes =
        compile(size.pick("html|xml", "base|escape|math|primitives"));
    long hash = 0;
    for (Map.Entry<String, ByteArrayOutputStream> entry : classes.entrySet()) {
      hash = mix(hash, entry.getKey().hashCode());
      hash = mix(hash, Arrays.hashCode(entry.getValue().toByteArray()));
    }
    return hash;
  }

  private static Map<String, ByteArrayOutputStream> compile(String packages) throws Exception {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> messages = new DiagnosticCollector<>();
    URI source = ClassLoader.getSystemResource("com/google/common/base/Optional.java").toURI();
    try (FileSystem jar = FileSystems.newFileSystem(source, Map.of());
        Stream<Path> tree = Files.walk(jar.getPath("/com/google/common"));
        StandardJavaFileManager files =
            compiler.getStandardFileManager(messages, null, StandardCharsets.UTF_8)) {
      PathMatcher wanted = jar.getPathMatcher("regex:.*/(" + packages + ")/.*\\.java");
      Path[] sources = tree.filter(wanted::matches).sorted().toArray(Path[]::new);
      // The empty source path makes whatever lies elsewhere come from Guava's binary jar.
      files.setLocation(StandardLocation.SOURCE_PATH, List.of());
      ClassesInMemory output = new ClassesInMemory(files);
      List<String> options = List.of("-g", "-proc:none", "-nowarn");
      Iterable<? extends JavaFileObject> units = files.getJavaFileObjects(sources);
      if (!compiler.getTask(null, output, messages, options, null, units).call()) {
        messages.getDiagnostics().forEach(System.err::println);
        check(false, "the compiler rejected correct sources");
      }
      for (Path path : sources) {
        String name = path.toString().replaceAll("^/|\\.java$", "").replace('/', '.');
        check(
            name.endsWith("package-info") || output.classes.containsKey(name),
            "no class file for " + name);
      }
      return output.classes;
    }
  }

  private static final class ClassesInMemory
      extends ForwardingJavaFileManager<StandardJavaFileManager> {
    final Map<String, ByteArrayOutputStream> classes = new TreeMap<>();

    ClassesInMemory(StandardJavaFileManager files) {
      super(files);
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
        Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
      return new SimpleJavaFileObject(URI.create("memory:///" + name), kind) {
        @Override
        public OutputStream openOutputStream() {
          return classes.computeIfAbsent(name, key -> new ByteArrayOutputStream());
        }
      };
    }
  }
}
