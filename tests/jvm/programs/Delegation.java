/**
 * A loader keeps the loader of a class that it has been given, even if concurrent marking had
 * scanned it before it was first used. Run it beside cycles.
 */
final class Delegation {
  private static final int LOADERS = 200;
  private static final String GUEST = Guests.Guest.class.getName();

  private static final class Borrower extends ClassLoader {
    Class<?> loan;

    @Override
    protected Class<?> loadClass(String name, boolean resolve) {
      return loan;
    }
  }

  /** Marking comes to the end of a long list last. */
  private static final class End extends Node {
    final Class<?>[] guests = new Class<?>[LOADERS];

    End() {
      super(0);
    }
  }

  public static void main(String[] args) throws ClassNotFoundException {
    Borrower[] borrowers = new Borrower[LOADERS];
    Node list = new End();
    for (int i = 0; i < LOADERS; i++) {
      borrowers[i] = new Borrower();
      ((End) list).guests[i] = Guests.define();
    }
    for (int id = 1; id < 300_000; id++) {
      list = new Node(id, list);
    }
    System.gc();
    for (int i = 0; i < LOADERS; i++) {
      lend(list, i, borrowers[i]);
    }
    System.gc();
    for (Borrower borrower : borrowers) {
      Guests.check(Guests.create(Class.forName(GUEST, true, borrower)).apply(null));
    }
    Check.passed();
  }

  private static void lend(Node list, int index, Borrower borrower) throws ClassNotFoundException {
    while (list.next != null) {
      list = list.next;
    }
    Class<?>[] guests = ((End) list).guests;
    borrower.loan = guests[index];
    guests[index] = null;
    Class.forName(GUEST, false, borrower);
    borrower.loan = null;
  }
}
