/** Prints how many collections the beans have counted, some for allocation and some on request. */
final class Counts {
  public static void main(String[] args) {
    Gc.survives(() -> {});
    // With the heap empty, printing and exiting cause no collection that the count would miss.
    Gc.full();
    System.out.println(Gc.count());
    Check.passed();
  }
}
