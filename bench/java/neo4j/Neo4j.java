package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphalgo.BasicEvaluationContext;
import org.neo4j.graphalgo.GraphAlgoFactory;
import org.neo4j.graphdb.Direction;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Path;
import org.neo4j.graphdb.PathExpanders;
import org.neo4j.graphdb.RelationshipType;
import org.neo4j.graphdb.Transaction;
import org.neo4j.graphdb.traversal.Evaluators;

/**
 * A social graph in an embedded Neo4j. Transactions load it, and then clients ask for shortest paths
 * and for everyone within a few steps. Each answer must match a breadth-first search of the arrays
 * that the graph was loaded from.
 */
public final class Neo4j {
  private static final Label PERSON = Label.label("Person");
  private static final RelationshipType FOLLOWS = RelationshipType.withName("FOLLOWS");
  private static final List<String> SETTINGS =
      List.of(
          "dbms.usage_report.enabled=false",
          "server.bolt.enabled=false",
          "server.http.enabled=false",
          // The default depends on the size of the heap.
          "server.memory.pagecache.size=64m",
          "dbms.memory.transaction.total.max=0",
          "db.tx_log.preallocate=false");
  private static final int BATCH = 2_000;
  private static final int MAX_FOLLOWED = 10;
  private static final int CIRCLE_DEPTH = 4;
  private static final int TARGETS_PER_CLIENT = 8;

  private final GraphDatabaseService database;
  private final int[][] follows;
  private final String[] nodeIds;

  private Neo4j(GraphDatabaseService database, int people) {
    this.database = database;
    follows = new int[people][];
    nodeIds = new String[people];
    SplittableRandom random = new SplittableRandom(0);
    for (int person = 0; person < people; person++) {
      follows[person] = random.ints(random.nextInt(1, MAX_FOLLOWED), 0, people).toArray();
      // The ring lets everyone reach everyone.
      follows[person][0] = (person + 1) % people;
    }
  }

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(1, 5) * BATCH, size.pick(4, 160)));
  }

  private static long run(int people, int clients) throws Exception {
    var home = Files.createTempDirectory("neo4j");
    DatabaseManagementService service =
        new DatabaseManagementServiceBuilder(home)
            .loadPropertiesFromFile(Files.write(home.resolve("neo4j.conf"), SETTINGS))
            .build();
    try (Team team = new Team()) {
      Neo4j graph = new Neo4j(service.database("neo4j"), people);
      team.run(people / BATCH, graph::addPeople);
      // One at a time, since transactions that link the same people could deadlock.
      for (int batch = 0; batch < people / BATCH; batch++) {
        graph.addLinks(batch);
      }
      return team.run(clients, graph::ask);
    } finally {
      service.shutdown();
    }
  }

  private long addPeople(int batch) {
    try (Transaction transaction = database.beginTx()) {
      for (int person = batch * BATCH; person < (batch + 1) * BATCH; person++) {
        Node node = transaction.createNode(PERSON);
        node.setProperty("number", person);
        node.setProperty("name", nameOf(person));
        nodeIds[person] = node.getElementId();
      }
      transaction.commit();
    }
    return 0;
  }

  private void addLinks(int batch) {
    try (Transaction transaction = database.beginTx()) {
      for (int person = batch * BATCH; person < (batch + 1) * BATCH; person++) {
        Node node = node(transaction, person);
        for (int followed : follows[person]) {
          node.createRelationshipTo(node(transaction, followed), FOLLOWS);
        }
      }
      transaction.commit();
    }
  }

  private long ask(int client) {
    SplittableRandom random = new SplittableRandom(client + 1);
    int source = random.nextInt(follows.length);
    int[] distances = distancesFrom(source);
    try (Transaction transaction = database.beginTx()) {
      long hash = circle(transaction, source, distances);
      for (int i = 0; i < TARGETS_PER_CLIENT; i++) {
        int target = random.nextInt(follows.length);
        int length = shortestPath(transaction, source, target);
        check(length == distances[target], "a path is not the shortest");
        hash = mix(hash, length);
      }
      return hash;
    }
  }

  /** Visits everyone within a few steps, and returns their number. */
  private int circle(Transaction transaction, int source, int[] distances) {
    Set<Integer> met = new HashSet<>();
    for (Path path :
        transaction
            .traversalDescription()
            .breadthFirst()
            .relationships(FOLLOWS, Direction.OUTGOING)
            .evaluator(Evaluators.toDepth(CIRCLE_DEPTH))
            .traverse(node(transaction, source))) {
      int person = numberOf(path.endNode());
      check(path.length() == distances[person], "a person was met at the wrong depth");
      check(nameOf(person).equals(path.endNode().getProperty("name")), "a name has changed");
      met.add(person);
    }
    long near = Arrays.stream(distances).filter(distance -> distance <= CIRCLE_DEPTH).count();
    check(met.size() == near, "the traversal missed someone");
    return met.size();
  }

  /** Returns the length of the path, having checked each of its steps. */
  private int shortestPath(Transaction transaction, int source, int target) {
    Path path =
        GraphAlgoFactory.shortestPath(
                new BasicEvaluationContext(transaction, database),
                PathExpanders.forTypeAndDirection(FOLLOWS, Direction.OUTGOING),
                follows.length)
            .findSinglePath(node(transaction, source), node(transaction, target));
    check(path != null, "no path was found");
    int last = -1;
    for (Node node : path.nodes()) {
      int person = numberOf(node);
      check(
          last < 0 ? person == source : Arrays.stream(follows[last]).anyMatch(it -> it == person),
          "a path takes a step that the graph lacks");
      last = person;
    }
    check(last == target, "a path ends at the wrong person");
    return path.length();
  }

  private int[] distancesFrom(int source) {
    int[] distances = new int[follows.length];
    Arrays.fill(distances, -1);
    distances[source] = 0;
    int[] queue = new int[follows.length];
    queue[0] = source;
    for (int head = 0, tail = 1; head < tail; head++) {
      for (int followed : follows[queue[head]]) {
        if (distances[followed] < 0) {
          distances[followed] = distances[queue[head]] + 1;
          queue[tail++] = followed;
        }
      }
    }
    return distances;
  }

  private Node node(Transaction transaction, int person) {
    return transaction.getNodeByElementId(nodeIds[person]);
  }

  private static int numberOf(Node node) {
    return (Integer) node.getProperty("number");
  }

  private static String nameOf(int person) {
    return "person " + Long.toHexString(mix(0, person));
  }
}
