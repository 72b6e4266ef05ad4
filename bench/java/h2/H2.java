package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * A shop in an in-memory H2 database: clients place orders, pay and look orders up, in concurrent
 * transactions. Each client has its own customers and all share the stock. Updates of shared rows
 * commute, so the final tables are the same under any schedule, and the books must balance.
 */
public final class H2 {
  private static final String URL = "jdbc:h2:mem:shop;LOCK_TIMEOUT=600000";
  private static final int CLIENTS = 64;
  private static final String[] TABLES = {
    "item(id int primary key, name varchar, price bigint, sold bigint)",
    "customer(id int primary key, name varchar, address varchar, owes bigint)",
    "orders(id int primary key, customer int, total bigint)",
    "line(id int primary key, orders int, item int, quantity int, note varchar)",
    "payment(id int primary key, customer int, amount bigint)",
  };
  private static final int MAX_LINES = 8;

  private final int itemsPerClient;
  private final int customersPerClient;
  private final int transactionsPerClient;

  private H2(Harness.Size size) {
    itemsPerClient = size.pick(20, 600);
    customersPerClient = size.pick(10, 400);
    transactionsPerClient = size.pick(10, 150);
  }

  public static void main(String[] args) throws Exception {
    Harness.run(
        args, size -> Harness.pinned(new H2(size).run(), size.pick(0x64114497157d7ec4L, 0x1c44b1ecb667762fL)));
  }

  private long run() throws Exception {
    // The database lasts as long as this session, so each iteration has a new one.
    try (Session session = new Session();
        Team team = new Team()) {
      for (String table : TABLES) {
        session.update("create table " + table);
      }
      session.update("create index on orders(customer)");
      team.run(CLIENTS, this::load);
      long hash = team.run(CLIENTS, this::serve);

      long billed = session.number("select sum(total) from orders");
      long paid = session.number("select sum(amount) from payment");
      long owed = session.number("select sum(owes) from customer");
      long sold = session.number("select sum(sold * price) from item");
      check(billed == sold && billed == paid + owed, "the books do not balance");
      return mix(hash, team.run(TABLES.length, i -> hashTable(TABLES[i].replaceAll("\\(.*", ""))));
    }
  }

  private long load(int client) throws SQLException {
    SplittableRandom random = new SplittableRandom(client);
    try (Session session = new Session()) {
      for (int i = 0; i < itemsPerClient; i++) {
        session.update(
            "insert into item values(?, ?, ?, 0)",
            client * itemsPerClient + i,
            text(random, 50),
            random.nextInt(100, 10_000));
      }
      for (int i = 0; i < customersPerClient; i++) {
        session.update(
            "insert into customer values(?, ?, ?, 0)",
            client * customersPerClient + i,
            text(random, 24),
            text(random, 300));
      }
      session.commit();
    }
    return 0;
  }

  private long serve(int client) throws SQLException {
    SplittableRandom random = new SplittableRandom(CLIENTS + client);
    long hash = 0;
    try (Session session = new Session()) {
      for (int i = 0; i < transactionsPerClient; i++) {
        int id = client * transactionsPerClient + i;
        int customer = client * customersPerClient + random.nextInt(customersPerClient);
        int kind = random.nextInt(100);
        if (kind < 45) {
          order(session, id, customer, random);
        } else if (kind < 85) {
          int amount = random.nextInt(1, 50_000);
          session.update("update customer set owes = owes - ? where id = ?", amount, customer);
          session.update("insert into payment values(?, ?, ?)", id, customer, amount);
        } else {
          hash = mix(hash, lastOrder(session, customer));
        }
        if (random.nextInt(100) == 0) {
          session.rollback();
        } else {
          session.commit();
        }
      }
    }
    return hash;
  }

  private void order(Session session, int id, int customer, SplittableRandom random)
      throws SQLException {
    // Rows are locked in the order of their keys, which rules out deadlock.
    int[] items =
        random
            .ints(random.nextInt(2, MAX_LINES + 1), 0, CLIENTS * itemsPerClient)
            .sorted()
            .toArray();
    long total = 0;
    for (int i = 0; i < items.length; i++) {
      int quantity = random.nextInt(1, 10);
      total += quantity * session.number("select price from item where id = ?", items[i]);
      session.update("update item set sold = sold + ? where id = ?", quantity, items[i]);
      session.update(
          "insert into line values(?, ?, ?, ?, ?)",
          id * MAX_LINES + i,
          id,
          items[i],
          quantity,
          text(random, 40));
    }
    session.update("insert into orders values(?, ?, ?)", id, customer, total);
    session.update("update customer set owes = owes + ? where id = ?", total, customer);
  }

  private static long lastOrder(Session session, int customer) throws SQLException {
    long order =
        session.number("select coalesce(max(id), -1) from orders where customer = ?", customer);
    return session.hash(
        "select name, quantity, note from line join item on item.id = line.item"
            + " where line.id between ? and ? order by line.id",
        order * MAX_LINES,
        (order + 1) * MAX_LINES - 1);
  }

  private static long hashTable(String table) throws SQLException {
    try (Session session = new Session()) {
      return session.hash("select * from " + table + " order by id");
    }
  }

  private static String text(SplittableRandom random, int maxLength) {
    char[] letters = new char[random.nextInt(maxLength / 2, maxLength)];
    for (int i = 0; i < letters.length; i++) {
      letters[i] = (char) ('a' + random.nextInt(26));
    }
    return new String(letters);
  }

  /** A connection that prepares each statement once. */
  private static final class Session implements AutoCloseable {
    private final Connection connection = DriverManager.getConnection(URL);
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Session() throws SQLException {
      connection.setAutoCommit(false);
    }

    private PreparedStatement bind(String sql, Object[] values) throws SQLException {
      PreparedStatement statement = statements.get(sql);
      if (statement == null) {
        statement = connection.prepareStatement(sql);
        statements.put(sql, statement);
      }
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      return statement;
    }

    void update(String sql, Object... values) throws SQLException {
      bind(sql, values).executeUpdate();
    }

    long number(String sql, Object... values) throws SQLException {
      try (ResultSet rows = bind(sql, values).executeQuery()) {
        check(rows.next(), "a row is missing");
        return rows.getLong(1);
      }
    }

    long hash(String sql, Object... values) throws SQLException {
      long hash = 0;
      try (ResultSet rows = bind(sql, values).executeQuery()) {
        int columns = rows.getMetaData().getColumnCount();
        while (rows.next()) {
          for (int column = 1; column <= columns; column++) {
            hash = mix(hash, rows.getObject(column).hashCode());
          }
        }
      }
      return hash;
    }

    void commit() throws SQLException {
      connection.commit();
    }

    void rollback() throws SQLException {
      connection.rollback();
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }
}
