package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.List;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;

/**
 * A {@link SocialGraph} whose people write posts, in a transaction that is never committed. Neo4j 5
 * keeps committed data outside the heap, but an open transaction's nodes, relationships and
 * properties are objects, which its queries read.
 */
final class Community {
  private static final List<String> TOPICS = List.of("work", "home", "sport", "travel");

  private final long seed;
  private final SocialGraph graph;
  private final Transaction transaction;
  /** How many posts each person has written on each topic. */
  private int written;

  Community(GraphDatabaseService database, int index) {
    seed = mix(0, index);
    graph = new SocialGraph(database, 1, seed);
    transaction = database.beginTx();
    graph.addPeople(transaction, 0);
    graph.addLinks(transaction, 0);
  }

  /** Replaces everyone's posts, having checked the old ones. Returns their length. */
  long post() {
    long length = 0;
    for (int person = 0; person < SocialGraph.BATCH; person++) {
      Node node = graph.node(transaction, person);
      for (String topic : TOPICS) {
        if (written > 0) {
          String old = (String) node.getProperty(topic);
          check(old.equals(text(person, topic, written)), "a post is stale or damaged");
          length += old.length();
        }
        node.setProperty(topic, text(person, topic, written + 1));
      }
    }
    written++;
    return length;
  }

  long ask() {
    return graph.ask(transaction, mix(seed, written));
  }

  long discard() {
    transaction.close();
    return 0;
  }

  /** Of about 200 to 800 letters. */
  private String text(int person, String topic, int number) {
    long hash = mix(mix(mix(seed, person), topic.hashCode()), number);
    return Long.toHexString(hash).repeat(12 + Math.floorMod(hash, 39));
  }
}
