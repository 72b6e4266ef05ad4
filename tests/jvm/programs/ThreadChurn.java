import java.util.ArrayList;
import java.util.List;

/** Threads come and go during collections, and what they stored last is not forgotten. */
final class ThreadChurn {
  private static final int WAVES = 12;
  private static final int THREADS = 32;
  private static final ThreadLocal<Node> LOCAL = new ThreadLocal<>();

  public static void main(String[] args) throws InterruptedException {
    Node[][] mailboxes = new Node[WAVES * THREADS][200];
    Gc.tenure();
    for (int wave = 0; wave < WAVES; wave++) {
      List<Thread> threads = new ArrayList<>();
      for (int i = 0; i < THREADS; i++) {
        int id = wave * THREADS + i;
        threads.add(Check.start(() -> work(id, mailboxes[id])));
      }
      if (wave % 4 == 1) {
        Gc.full();
      } else {
        Gc.young();
      }
      Check.join(threads);
    }
    Gc.survives(
        () -> {
          for (int id = 0; id < mailboxes.length; id++) {
            Node.check(mailboxes[id][0], id, "a dead thread's last store");
          }
        });
    Check.passed();
  }

  private static void work(int id, Node[] mailbox) {
    LOCAL.set(Node.list(200));
    for (int i = 0; i < 50; i++) {
      Gc.sink = new byte[4096];
    }
    Node.checkList(LOCAL.get(), 200, "a thread's own list");
    mailbox[0] = new Node(id);
  }
}
