package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import com.datastax.driver.core.Cluster;
import com.datastax.driver.core.PreparedStatement;
import com.datastax.driver.core.QueryOptions;
import com.datastax.driver.core.ResultSet;
import com.datastax.driver.core.Row;
import com.datastax.driver.core.Session;
import com.datastax.driver.core.SocketOptions;
import com.datastax.driver.core.Statement;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Clients read and write a Cassandra node over its native protocol on loopback, and time each
 * request. Each client has its own users and remembers the last version that it wrote of each of
 * their fields, so it knows what every read must return.
 */
public final class Cassandra {
  private static final int CLIENTS = 16;
  private static final int FIELDS = 8;
  private static final int VALUE_LENGTH = 4_000;

  private final Session session;
  private final PreparedStatement write;
  private final PreparedStatement read;
  private int usersPerClient;
  /** Each iteration has keys of its own, from this one up, so that it finds no earlier writes. */
  private int firstKey;
  /** Nanoseconds, for each client and request. */
  private long[][] latencies;

  /** A JVM can start only one node, so all iterations share it. */
  private static Cassandra started;

  private Cassandra() throws IOException {
    System.setProperty("com.datastax.driver.USE_NATIVE_CLOCK", "false");
    session =
        Cluster.builder()
            .addContactPointsWithPorts(CassandraNode.start())
            .withSocketOptions(new SocketOptions().setReadTimeoutMillis(CassandraNode.TIMEOUT_MILLIS))
            .withQueryOptions(new QueryOptions().setMetadataEnabled(false))
            .withoutMetrics()
            .build()
            .connect();
    session.execute(
        "create keyspace bench with replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    session.execute(
        "create table bench.profile (user int, field int, value text, primary key (user, field))");
    write = session.prepare("insert into bench.profile (user, field, value) values (?, ?, ?)");
    read = session.prepare("select field, value from bench.profile where user = ?");
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, Cassandra::run);
    // The node's threads never end.
    System.exit(0);
  }

  private static long run(Harness.Size size) throws Exception {
    if (started == null) {
      started = new Cassandra();
    }
    return started.iterate(size);
  }

  private long iterate(Harness.Size size) throws Exception {
    usersPerClient = size.pick(1, 25);
    latencies = new long[CLIENTS][size.pick(10, 320)];
    long hash;
    try (Team team = new Team()) {
      hash = team.run(CLIENTS, this::serve);
    }
    firstKey += CLIENTS * usersPerClient;
    long[] all = Arrays.stream(latencies).flatMapToLong(Arrays::stream).sorted().toArray();
    Harness.reportLatencies(perMille -> all[(all.length * perMille + 999) / 1_000 - 1]);
    return hash;
  }

  /** Half of the requests write a field, and half read all the fields of a user. */
  private long serve(int client) {
    SplittableRandom random = new SplittableRandom(client);
    int[][] versions = new int[usersPerClient][FIELDS];
    long hash = 0;
    for (int request = 0; request < latencies[client].length; request++) {
      int own = random.nextInt(usersPerClient);
      int user = client * usersPerClient + own;
      if (random.nextBoolean()) {
        int field = random.nextInt(FIELDS);
        String value = value(user, field, ++versions[own][field]);
        timed(client, request, write.bind(firstKey + user, field, value));
      } else {
        List<Row> rows = timed(client, request, read.bind(firstKey + user)).all();
        hash = mix(hash, checked(rows, user, versions[own]));
      }
    }
    return hash;
  }

  private ResultSet timed(int client, int request, Statement statement) {
    long start = System.nanoTime();
    ResultSet result = session.execute(statement);
    latencies[client][request] = System.nanoTime() - start;
    return result;
  }

  /** Returns the hash of the rows, which must be the last versions of the written fields. */
  private static long checked(List<Row> rows, int user, int[] versions) {
    int[] written = new int[FIELDS];
    long hash = 0;
    for (Row row : rows) {
      int field = row.getInt(0);
      String value = row.getString(1);
      check(value.equals(value(user, field, versions[field])), "a read is stale or damaged");
      written[field]++;
      hash = mix(hash, value.hashCode());
    }
    for (int field = 0; field < FIELDS; field++) {
      check(written[field] == Math.min(versions[field], 1), "a field is missing or repeated");
    }
    return hash;
  }

  private static String value(int user, int field, int version) {
    SplittableRandom random = new SplittableRandom(mix(mix(mix(0, user), field), version));
    char[] letters = new char[VALUE_LENGTH];
    for (int i = 0; i < letters.length; i++) {
      letters[i] = (char) ('a' + random.nextInt(16));
    }
    return new String(letters);
  }
}
