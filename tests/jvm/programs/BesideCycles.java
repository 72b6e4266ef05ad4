import java.util.Arrays;

/**
 * Runs another program while concurrent cycles follow each other, and so ends in the middle of one.
 * It needs -XX:+ExplicitGCInvokesConcurrent.
 */
final class BesideCycles {
  public static void main(String[] args) throws ReflectiveOperationException {
    System.gc();
    Check.start(
        () -> {
          while (true) {
            System.gc();
          }
        });
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
