import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.zip.Deflater;

/**
 * Only the System.gc() of allocateDirect frees old direct buffers, so it must work while another
 * thread compresses, which is a JNI critical section. Needs -XX:MaxDirectMemorySize=32m.
 */
final class DirectBuffers {
  private static final byte[] INPUT = new byte[Gc.MB];
  private static final byte[] OUTPUT = new byte[2 * Gc.MB];

  private static volatile boolean compressing;

  public static void main(String[] args) throws InterruptedException {
    new Random(1).nextBytes(INPUT);
    ByteBuffer[] pool = new ByteBuffer[24];
    for (int round = 0; round < 6; round++) {
      compressing = true;
      CountDownLatch underWay = new CountDownLatch(1);
      Thread compressor = Check.start(() -> compress(underWay));
      underWay.await();
      Arrays.fill(pool, null);
      Arrays.setAll(pool, i -> ByteBuffer.allocateDirect(Gc.MB));
      compressing = false;
      compressor.join();
      // Makes the pool old.
      Gc.full();
    }
    Check.passed();
  }

  private static void compress(CountDownLatch underWay) {
    Deflater deflater = new Deflater();
    while (compressing) {
      deflater.reset();
      deflater.setInput(INPUT);
      deflater.finish();
      Check.that(deflater.deflate(OUTPUT) >= INPUT.length, "random bytes do not shrink");
      underWay.countDown();
    }
    deflater.end();
  }
}
