package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;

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
    Harness.run(args, Warehouse::run);
  }

  private static long run(Harness.Size size) throws Exception {
    int owners = Math.min(WAREHOUSES, Runtime.getRuntime().availableProcessors());
    long[] hashes = new long[WAREHOUSES];
    try (Team team = new Team()) {
      team.run(owners, owner -> manage(owner, owners, size, hashes));
    }
    long hash = 0;
    for (long one : hashes) {
      hash = mix(hash, one);
    }
    return Harness.pinned(hash, size.pick(0x08ac6f7a84c3bad8L, 0x71df940276774982L));
  }

  /** Serves each of one owner's warehouses in turn, and leaves their hashes in {@code hashes}. */
  private static long manage(int owner, int owners, Harness.Size size, long[] hashes) {
    Map<Integer, Warehouse> own = new TreeMap<>();
    for (int id = owner; id < WAREHOUSES; id += owners) {
      own.put(id, new Warehouse(id, size.pick(100, 2000)));
    }
    for (int turn = size.pick(12, 130); turn > 0; turn--) {
      for (Warehouse warehouse : own.values()) {
        for (int i = 0; i < TRANSACTIONS_PER_TURN; i++) {
          warehouse.transact();
        }
      }
    }
    own.forEach((id, warehouse) -> hashes[id] = warehouse.audit());
    return own.size();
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
