/** Keeps 92% of the heap live while it allocates, and prints how that ended. */
final class Thrashing {
  public static void main(String[] args) {
    Runtime runtime = Runtime.getRuntime();
    Gc.full();
    long room = runtime.maxMemory() / 100 * 92 - (runtime.totalMemory() - runtime.freeMemory());
    byte[][] live = new byte[(int) (room / 260)][];
    String ending = "finished";
    try {
      for (int i = 0; i < 2 * live.length; i++) {
        live[i % live.length] = new byte[240];
      }
    } catch (OutOfMemoryError error) {
      live = null;
      ending = error.getMessage();
    }
    System.out.println(ending);
    Check.passed();
  }
}
