import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs one of the JDK's tools against this process. */
final class Tool {
  private Tool() {}

  static String run(String tool, String... words) throws Exception {
    List<String> command = new ArrayList<>(List.of(words));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", tool).toString());
    command.add(tool.equals("jcmd") ? 1 : 2, Long.toString(ProcessHandle.current().pid()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes());
    Check.equal(process.waitFor(), 0, "the status of " + command + " after " + output);
    return output;
  }

  /** The number that the pattern's group first matches. */
  static long find(String pattern, String text) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    Check.that(matcher.find(), pattern + " is in " + text);
    return Long.parseLong(matcher.group(1));
  }

  /** One of the figures that jstat prints, without its fraction. */
  static long jstat(String option, String column) throws Exception {
    String[] lines = run("jstat", option).strip().split("\n");
    int index = List.of(lines[0].strip().split(" +")).indexOf(column);
    return (long) Double.parseDouble(lines[1].strip().split(" +")[index]);
  }
}
