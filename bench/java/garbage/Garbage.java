/** Makes 8 GiB of objects that die at once, so that every collection is nearly empty. */
public final class Garbage {
  static volatile Object sink;

  private Garbage() {}

  public static void main(String[] args) {
    for (int i = 0; i < 8 << 20; i++) {
      sink = new byte[1008];
    }
  }
}
