package numagc.bench;

import static numagc.bench.Harness.mix;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Transaction;

/**
 * A social graph in an embedded Neo4j. Transactions load it, and then clients ask for shortest paths
 * and for everyone within a few steps. With a live size there are many graphs, each a {@link
 * Community}.
 */
public final class Neo4j {
  private static final List<String> SETTINGS =
      List.of(
          "dbms.usage_report.enabled=false",
          "server.bolt.enabled=false",
          "server.http.enabled=false",
          // The default depends on the size of the heap.
          "server.memory.pagecache.size=64m",
          "dbms.memory.transaction.total.max=0",
          "db.tx_log.preallocate=false");
  /** What Neo4j itself keeps in the heap. */
  private static final int OWN_MEBIBYTES = 40;
  /** Each replaces every post, and posts are over half of the live data. */
  private static final int LIVE_ROUNDS = 3;

  /**
   * What the last iteration with a live size left open. Neo4j rolls transactions back under one
   * lock, which takes long on any number of cores, so that is done only to make room for the next.
   */
  private static DatabaseManagementService open;
  private static Community[] communities;

  private Neo4j() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(1, 5), size.pick(4, 160)), Neo4j::runLive);
    if (open != null) {
      System.exit(0);
    }
  }

  private static DatabaseManagementService start(String... moreSettings) throws IOException {
    Path home = Files.createTempDirectory("neo4j");
    List<String> settings = new ArrayList<>(SETTINGS);
    settings.addAll(List.of(moreSettings));
    return new DatabaseManagementServiceBuilder(home)
        .loadPropertiesFromFile(Files.write(home.resolve("neo4j.conf"), settings))
        .build();
  }

  private static long run(int batches, int clients) throws Exception {
    DatabaseManagementService service = start();
    try (Team team = new Team()) {
      GraphDatabaseService database = service.database("neo4j");
      SocialGraph graph = new SocialGraph(database, batches, 0);
      team.run(
          batches,
          batch -> {
            try (Transaction transaction = database.beginTx()) {
              graph.addPeople(transaction, batch);
              transaction.commit();
            }
            return 0;
          });
      // One at a time, since transactions that link the same people could deadlock.
      for (int batch = 0; batch < batches; batch++) {
        try (Transaction transaction = database.beginTx()) {
          graph.addLinks(transaction, batch);
          transaction.commit();
        }
      }
      return team.run(
          clients,
          client -> {
            try (Transaction transaction = database.beginTx()) {
              return graph.ask(transaction, client + 1);
            }
          });
    } finally {
      service.shutdown();
    }
  }

  private static long runLive(LiveSize size) throws Exception {
    int count = size.less(OWN_MEBIBYTES).count(12_000_000, 12_800_000);
    try (Team team = new Team()) {
      if (open != null) {
        team.runMany(count, i -> communities[i].discard());
        open.shutdown();
      }
      communities = new Community[count];
      open = start("db.transaction.concurrent.maximum=0", "db.tx_state.memory_allocation=ON_HEAP");
      GraphDatabaseService database = open.database("neo4j");
      team.runMany(count, i -> (communities[i] = new Community(database, i)).post());
      Harness.begin();
      long hash = 0;
      for (int round = 0; round < LIVE_ROUNDS; round++) {
        hash = mix(hash, team.runMany(count, i -> mix(communities[i].post(), communities[i].ask())));
      }
      Harness.end();
      return hash;
    }
  }
}
