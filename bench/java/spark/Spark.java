package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.Utils;
import scala.Tuple2;

/**
 * PageRank on Spark. The links are cached as objects in the heap, and each iteration joins them with
 * the ranks and shuffles the shares. Ranks are in fixed point, so their sums are exact in any order,
 * and each must equal that of a plain loop over arrays.
 *
 * <p>It runs in local mode, unless the property {@code spark.master} names a cluster on this machine.
 */
public final class Spark {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int PARTITIONS = 8;
  private static final int MAX_LINKS = 20;
  static final long UNIT_RANK = 1L << 30;

  private Spark() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(2_000, 50_000), size.pick(1, 3)), Web::run);
  }

  private static long run(int pages, int iterations) {
    List<Tuple2<Integer, Long>> ranks;
    try (JavaSparkContext spark = new JavaSparkContext(settings())) {
      ranks = rank(spark, pages, iterations);
    }
    long[] actual = new long[pages];
    ranks.forEach(rank -> actual[rank._1()] = rank._2());
    check(ranks.size() == pages, "there are " + ranks.size() + " ranks for " + pages + " pages");
    check(Arrays.equals(actual, rankInArrays(pages, iterations)), "a rank differs from the loop's");
    return Arrays.stream(actual).reduce(0, Harness::mix);
  }

  static SparkConf settings() {
    Utils.setCustomHostname(LOOPBACK);
    return new SparkConf()
        .setAppName("PageRank")
        .setIfMissing("spark.master", "local[" + Harness.threads() + "]")
        .set("spark.driver.host", LOOPBACK)
        .set("spark.driver.bindAddress", LOOPBACK)
        .set("spark.ui.enabled", "false")
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        // Spark would size its cache by Runtime.maxMemory(), which differs between collectors,
        // and then spill to disk under some and not others.
        .set("spark.testing.memory", Long.toString(4L << 30))
        .set("spark.buffer.pageSize", "1m");
  }

  private static List<Tuple2<Integer, Long>> rank(JavaSparkContext spark, int pages, int iterations) {
    List<Integer> partitions = IntStream.range(0, PARTITIONS).boxed().collect(Collectors.toList());
    JavaPairRDD<Integer, Iterable<Integer>> links =
        spark
            .parallelize(partitions, PARTITIONS)
            .flatMap(partition -> pagesOf(partition, pages))
            .flatMapToPair(page -> edgesFrom(page, pages))
            .groupByKey(PARTITIONS)
            .cache();
    JavaPairRDD<Integer, Long> ranks = links.mapValues(targets -> UNIT_RANK);
    for (int i = 0; i < iterations; i++) {
      ranks =
          links
              .join(ranks)
              .values()
              .flatMapToPair(page -> shares(page._1(), page._2()))
              .reduceByKey(Long::sum, PARTITIONS)
              .mapValues(Spark::damp);
    }
    return ranks.collect();
  }

  private static Iterator<Integer> pagesOf(int partition, int pages) {
    return IntStream.iterate(partition, page -> page < pages, page -> page + PARTITIONS).iterator();
  }

  private static Iterator<Tuple2<Integer, Integer>> edgesFrom(int page, int pages) {
    List<Tuple2<Integer, Integer>> edges = new ArrayList<>();
    for (int target : linksOf(page, pages)) {
      edges.add(new Tuple2<>(page, target));
    }
    return edges.iterator();
  }

  private static Iterator<Tuple2<Integer, Long>> shares(Iterable<Integer> links, long rank) {
    List<Integer> targets = new ArrayList<>();
    links.forEach(targets::add);
    Long share = rank / targets.size();
    return targets.stream().map(target -> new Tuple2<>(target, share)).iterator();
  }

  static long damp(long received) {
    return (15 * UNIT_RANK + 85 * received) / 100;
  }

  /** Low pages are the popular ones. Each page links to the next, so the join loses none. */
  private static int[] linksOf(int page, int pages) {
    SplittableRandom random = new SplittableRandom(mix(0, page));
    int[] targets = new int[random.nextInt(1, MAX_LINKS)];
    Arrays.setAll(targets, i -> random.nextInt(1 + random.nextInt(pages)));
    targets[0] = (page + 1) % pages;
    return targets;
  }

  private static long[] rankInArrays(int pages, int iterations) {
    long[] ranks = new long[pages];
    Arrays.fill(ranks, UNIT_RANK);
    for (int i = 0; i < iterations; i++) {
      long[] received = new long[pages];
      for (int page = 0; page < pages; page++) {
        int[] targets = linksOf(page, pages);
        for (int target : targets) {
          received[target] += ranks[page] / targets.length;
        }
      }
      Arrays.setAll(ranks, page -> damp(received[page]));
    }
    return ranks;
  }
}
