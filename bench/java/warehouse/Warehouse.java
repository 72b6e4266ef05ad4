package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CyclicBarrier;

/**
 * Takes, pays for and delivers orders. Each warehouse is built and used by one thread alone, so few
 * references need to cross between NUMA nodes.
 */
public final class Warehouse {
  private static final int WAREHOUSES = 48;
  private static final int ITEMS = 2000;
  private static final int CUSTOMERS = 600;
  private static final int PAYMENTS_KEPT = 4;
  private static final int TRANSACTIONS_PER_TURN = 250;
  /** A live size decides the number of warehouses, which all keep this many orders waiting. */
  private static final int LIVE_BACKLOG = 2000;
  /** Enough to replace every waiting order twice. */
  private static final int LIVE_TURNS = 32;

  private static final class Item {
    final String name;
    final int price;
    long sold;

    Item(int id, int price) {
      this.name = "item " + id;
      this.price = price;
    }
  }

  private static final class Customer {
    final ArrayDeque<String> payments = new ArrayDeque<>();
    long owed;
  }

  private static final class Line {
    final Item item;
    final int quantity;
    final String label;

    Line(Item item, int quantity) {
      this.item = item;
      this.quantity = quantity;
      this.label = quantity + " of " + item.name;
    }
  }

  private static final class Order {
    final Customer customer;
    final List<Line> lines = new ArrayList<>();

    Order(Customer customer) {
      this.customer = customer;
    }
  }

  private final SplittableRandom random;
  private final int backlog;
  private final Map<Integer, Item> items = new HashMap<>();
  private final Map<String, Customer> customers = new HashMap<>();
  private final TreeMap<Long, Order> orders = new TreeMap<>();
  private long nextOrder;
  private long paid;
  private long hash;

  private Warehouse(int id, int backlog) {
    this.random = new SplittableRandom(id);
    this.backlog = backlog;
    for (int item = 0; item < ITEMS; item++) {
      items.put(item, new Item(item, random.nextInt(1, 100)));
    }
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, Warehouse::run, Warehouse::runLive);
  }

  private static long run(Harness.Size size) throws Exception {
    int owners = Math.min(WAREHOUSES, Harness.threads());
    long[] hashes = new long[WAREHOUSES];
    try (Team team = new Team()) {
      team.run(owners, owner -> manage(owner, owners, size, hashes));
    }
    return Harness.pinned(hashOf(hashes), size.pick(0x08ac6f7a84c3bad8L, 0x71df940276774982L));
  }

  /** Serves one owner's warehouses, and leaves their hashes in {@code hashes}. */
  private static long manage(int owner, int owners, Harness.Size size, long[] hashes) {
    Map<Integer, Warehouse> own = new TreeMap<>();
    for (int id = owner; id < WAREHOUSES; id += owners) {
      own.put(id, new Warehouse(id, size.pick(100, 2000)));
    }
    serve(own, size.pick(12, 130));
    own.forEach((id, warehouse) -> hashes[id] = warehouse.audit());
    return own.size();
  }

  private static long runLive(LiveSize size) throws Exception {
    long[] hashes = new long[size.count(1_950_000, 2_500_000)];
    int owners = Math.min(hashes.length, Harness.threads());
    // An owner is one task from first to last, since a second task might get another thread.
    CyclicBarrier loaded = new CyclicBarrier(owners, Harness::begin);
    CyclicBarrier served = new CyclicBarrier(owners, Harness::end);
    try (Team team = new Team()) {
      team.run(
          owners,
          owner -> {
            Map<Integer, Warehouse> own = new TreeMap<>();
            for (int id = owner; id < hashes.length; id += owners) {
              own.put(id, withFullBacklog(id));
            }
            loaded.await();
            serve(own, LIVE_TURNS);
            served.await();
            own.forEach((id, warehouse) -> hashes[id] = warehouse.audit());
            return own.size();
          });
    }
    return hashOf(hashes);
  }

  private static Warehouse withFullBacklog(int id) {
    Warehouse warehouse = new Warehouse(id, LIVE_BACKLOG);
    while (warehouse.orders.size() < LIVE_BACKLOG) {
      warehouse.transact();
    }
    return warehouse;
  }

  /** Gives each warehouse so many turns. */
  private static void serve(Map<Integer, Warehouse> own, int turns) {
    for (int turn = 0; turn < turns; turn++) {
      for (Warehouse warehouse : own.values()) {
        for (int i = 0; i < TRANSACTIONS_PER_TURN; i++) {
          warehouse.transact();
        }
      }
    }
  }

  private static long hashOf(long[] hashes) {
    return Arrays.stream(hashes).reduce(0, Harness::mix);
  }

  private void transact() {
    String name = "customer " + random.nextInt(CUSTOMERS);
    Customer customer = customers.computeIfAbsent(name, unused -> new Customer());
    int roll = random.nextInt(10);
    if (roll < 5) {
      order(customer);
    } else if (roll < 8) {
      pay(customer);
    } else {
      report();
    }
    if (orders.size() > backlog) {
      deliver(orders.pollFirstEntry().getValue());
    }
  }

  private void order(Customer customer) {
    Order order = new Order(customer);
    for (int lines = random.nextInt(3, 12); lines > 0; lines--) {
      order.lines.add(new Line(items.get(random.nextInt(ITEMS)), random.nextInt(1, 10)));
    }
    orders.put(nextOrder++, order);
  }

  private void pay(Customer customer) {
    long amount = customer.owed / 2;
    customer.owed -= amount;
    paid += amount;
    customer.payments.addLast("paid " + amount + " before order " + nextOrder);
    if (customer.payments.size() > PAYMENTS_KEPT) {
      hash = mix(hash, customer.payments.removeFirst().hashCode());
    }
  }

  /** Lists the latest orders. */
  private void report() {
    StringBuilder text = new StringBuilder();
    for (Order order : orders.tailMap(nextOrder - 4).values()) {
      order.lines.forEach(line -> text.append(line.label).append('\n'));
    }
    hash = mix(hash, text.toString().hashCode());
  }

  private void deliver(Order order) {
    for (Line line : order.lines) {
      check(line.label.endsWith(line.item.name), "a line does not name its item");
      line.item.sold += line.quantity;
      order.customer.owed += (long) line.quantity * line.item.price;
    }
  }

  private long audit() {
    long sales = items.values().stream().mapToLong(item -> item.sold * item.price).sum();
    long owed = customers.values().stream().mapToLong(customer -> customer.owed).sum();
    check(sales == owed + paid, "the books do not balance");
    return mix(hash, sales);
  }
}
