/** Needs no collection. Prints the names of the collectors, and calls System.gc(). */
final class Hello {
  public static void main(String[] args) {
    Node list = Node.list(100_000);
    System.gc();
    Node.checkList(list, 100_000, "a list");
    Gc.COLLECTORS.forEach(collector -> System.out.println(collector.getName()));
    Check.passed();
  }
}
