package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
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
 * People who follow each other, both in Neo4j and in arrays. Each of Neo4j's answers must match a
 * breadth-first search of the arrays.
 */
final class SocialGraph {
  /** The people who are added, or linked, at a time. */
  static final int BATCH = 2_000;

  private static final Label PERSON = Label.label("Person");
  private static final RelationshipType FOLLOWS = RelationshipType.withName("FOLLOWS");
  private static final int MAX_FOLLOWED = 10;
  private static final int CIRCLE_DEPTH = 4;
  private static final int TARGETS_PER_CLIENT = 8;

  private final GraphDatabaseService database;
  private final int[][] follows;
  private final String[] nodeIds;

  SocialGraph(GraphDatabaseService database, int batches, long seed) {
    this.database = database;
    int people = batches * BATCH;
    follows = new int[people][];
    nodeIds = new String[people];
    SplittableRandom random = new SplittableRandom(seed);
    for (int person = 0; person < people; person++) {
      follows[person] = random.ints(random.nextInt(1, MAX_FOLLOWED), 0, people).toArray();
      // The ring lets everyone reach everyone.
      follows[person][0] = (person + 1) % people;
    }
  }

  void addPeople(Transaction transaction, int batch) {
    for (int person = batch * BATCH; person < (batch + 1) * BATCH; person++) {
      Node node = transaction.createNode(PERSON);
      node.setProperty("number", person);
      node.setProperty("name", nameOf(person));
      nodeIds[person] = node.getElementId();
    }
  }

  void addLinks(Transaction transaction, int batch) {
    for (int person = batch * BATCH; person < (batch + 1) * BATCH; person++) {
      Node node = node(transaction, person);
      for (int followed : follows[person]) {
        node.createRelationshipTo(node(transaction, followed), FOLLOWS);
      }
    }
  }

  /** Finds someone's circle, and the shortest paths from there to a few others. */
  long ask(Transaction transaction, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int source = random.nextInt(follows.length);
    int[] distances = distancesFrom(source);
    long hash = circle(transaction, source, distances);
    for (int i = 0; i < TARGETS_PER_CLIENT; i++) {
      int target = random.nextInt(follows.length);
      int length = shortestPath(transaction, source, target);
      check(length == distances[target], "a path is not the shortest");
      hash = mix(hash, length);
    }
    return hash;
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

  Node node(Transaction transaction, int person) {
    return transaction.getNodeByElementId(nodeIds[person]);
  }

  private static int numberOf(Node node) {
    return (Integer) node.getProperty("number");
  }

  private static String nameOf(int person) {
    return "person " + Long.toHexString(mix(0, person));
  }
}
