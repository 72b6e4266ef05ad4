import java.util.ArrayList;
import java.util.List;

/** Threads load buffers at once, and keep them. Arguments: threads, MB in all, bytes of each. */
final class Loading {
  public static void main(String[] args) throws InterruptedException {
    int threads = Integer.parseInt(args[0]);
    int bytes = Integer.parseInt(args[2]);
    int count = (int) (Long.parseLong(args[1]) * Gc.MB / bytes);
    byte[][][] kept = new byte[threads][count / threads][];
    List<Thread> loaders = new ArrayList<>();
    for (byte[][] own : kept) {
      loaders.add(
          Check.start(
              () -> {
                for (int i = 0; i < own.length; i++) {
                  own[i] = Buffer.create(bytes);
                }
              }));
    }
    Check.join(loaders);
    for (byte[][] own : kept) {
      for (byte[] buffer : own) {
        Check.equal(buffer.length, bytes, "a buffer's length");
        Buffer.check(buffer);
      }
    }
    Check.passed();
  }
}
