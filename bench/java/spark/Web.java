package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * The PageRank of {@link Spark} for a live size. Pages belong to sites, a partition holds whole
 * sites, and most links stay within a site, so only the others are shuffled. Each iteration caches
 * new pages and links, which share their text with the old, and then drops the old.
 *
 * <p>No one thread could repeat the sums at this size. Instead, the shares that an iteration sends
 * and the amounts that the next has received are each weighted by a hash of the receiving page, and
 * the two totals must be equal.
 */
final class Web {
  private static final int PAGES_PER_SITE = 512;
  private static final int MAX_LINKS = 20;
  /** One link in so many leads to another site. */
  private static final int LINKS_PER_EXIT = 128;
  /** Each replaces over a quarter of the live data. */
  private static final int ITERATIONS = 5;
  /** About 256 MiB, which keeps a partition's arrays short at any live size. */
  private static final int MAX_SITES_PER_PARTITION = 384;
  /** What Spark itself keeps in the heap. */
  private static final int OWN_MEBIBYTES = 22;
  /** Every link's text is a part of this. */
  private static final String WORDS =
      "see also the latest news and reviews from our readers, with maps, prices and opening hours"
          + " for each of the places that this guide describes";

  private static final class Link {
    final long target;
    final String text;
    /** The part of its page's rank that it passes on. */
    final long share;

    Link(long target, String text, long share) {
      this.target = target;
      this.text = text;
      this.share = share;
    }
  }

  private static final class Page {
    final long id;
    final long received;
    final Link[] links;

    Page(long id, long received, int links) {
      this.id = id;
      this.received = received;
      this.links = new Link[links];
    }

    long share() {
      return Spark.damp(received) / links.length;
    }

    boolean isOnSiteOf(long page) {
      return page / PAGES_PER_SITE == id / PAGES_PER_SITE;
    }

    Page having(long received) {
      Page page = new Page(id, received, links.length);
      long share = page.share();
      for (int i = 0; i < links.length; i++) {
        page.links[i] = new Link(links[i].target, links[i].text, share);
      }
      return page;
    }
  }

  /** Sums over all pages, which wrap around and so are the same in any order. */
  private static final class Totals implements Serializable {
    private static final long serialVersionUID = 1;

    long pages;
    long received;
    long sent;

    Totals add(Page page) {
      pages++;
      received += page.received * weight(page.id);
      for (Link link : page.links) {
        sent += link.share * weight(link.target);
      }
      return this;
    }

    Totals merge(Totals other) {
      pages += other.pages;
      received += other.received;
      sent += other.sent;
      return this;
    }

    private static long weight(long page) {
      return mix(0, page) | 1;
    }
  }

  /** Gives each partition an equal run of whole sites. */
  private static final class Sites extends Partitioner {
    private static final long serialVersionUID = 1;

    private final long sites;
    private final int partitions;

    Sites(int sites) {
      this.sites = sites;
      int wanted = Math.max(2 * Harness.threads(), sites / MAX_SITES_PER_PARTITION);
      partitions = Math.min(sites, wanted);
    }

    long pages() {
      return sites * PAGES_PER_SITE;
    }

    long firstPage(int partition) {
      return (partition * sites + partitions - 1) / partitions * PAGES_PER_SITE;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object page) {
      return (int) ((Long) page / PAGES_PER_SITE * partitions / sites);
    }
  }

  private Web() {}

  static long run(LiveSize size) {
    // Halfway between one set of pages and links, and the two at the end of an iteration.
    Sites sites =
        new Sites(size.less(OWN_MEBIBYTES).count(1_460 * PAGES_PER_SITE, 1_760 * PAGES_PER_SITE));
    SparkConf settings =
        Spark.settings()
            // Nothing may leave the cache, and no pause may pass for a lost executor.
            .set("spark.testing.memory", Long.toString(1L << 50))
            .set("spark.network.timeout", "1d")
            .set("spark.cleaner.periodicGC.interval", "1d");
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      JavaRDD<Page> pages = load(spark, sites).cache();
      Totals totals = totalsOf(pages);
      long hash = 0;
      Harness.begin();
      for (int i = 0; i < ITERATIONS; i++) {
        JavaRDD<Page> next = iterate(pages, sites).cache();
        Totals nextTotals = totalsOf(next);
        check(nextTotals.pages == sites.pages(), "a page is lost or repeated");
        check(nextTotals.received == totals.sent, "a page did not receive what was sent to it");
        hash = mix(hash, nextTotals.sent);
        pages.unpersist(true);
        pages = next;
        totals = nextTotals;
      }
      Harness.end();
      pages.foreach(Web::verify);
      return hash;
    }
  }

  private static JavaRDD<Page> load(JavaSparkContext spark, Sites sites) {
    List<Integer> partitions =
        IntStream.range(0, sites.numPartitions()).boxed().collect(Collectors.toList());
    return spark
        .parallelize(partitions, partitions.size())
        .flatMap(
            partition ->
                LongStream.range(sites.firstPage(partition), sites.firstPage(partition + 1))
                    .mapToObj(id -> page(id, sites.pages()))
                    .iterator());
  }

  /** Low pages are the popular ones, within a site and among all. */
  private static Page page(long id, long pages) {
    SplittableRandom random = new SplittableRandom(mix(0, id));
    Page page = new Page(id, Spark.UNIT_RANK, random.nextInt(1, MAX_LINKS));
    for (int i = 0; i < page.links.length; i++) {
      long target =
          random.nextInt(LINKS_PER_EXIT) == 0
              ? random.nextLong(1 + random.nextLong(pages))
              : id - id % PAGES_PER_SITE + random.nextInt(1 + random.nextInt(PAGES_PER_SITE));
      page.links[i] = new Link(target, text(id, target), page.share());
    }
    return page;
  }

  private static String text(long page, long target) {
    long hash = mix(page, target);
    int start = (int) (hash & 63);
    return WORDS.substring(start, start + 24 + (int) (hash >>> 59));
  }

  private static JavaRDD<Page> iterate(JavaRDD<Page> pages, Sites sites) {
    return pages.zipPartitions(
        pages.flatMapToPair(Web::exits).reduceByKey(sites, Long::sum), Web::receive);
  }

  private static Iterator<Tuple2<Long, Long>> exits(Page page) {
    List<Tuple2<Long, Long>> shares = new ArrayList<>();
    for (Link link : page.links) {
      if (!page.isOnSiteOf(link.target)) {
        shares.add(new Tuple2<>(link.target, link.share));
      }
    }
    return shares.iterator();
  }

  /** Makes a partition's next pages, from its own links and the shares from other sites. */
  private static Iterator<Page> receive(Iterator<Page> partition, Iterator<Tuple2<Long, Long>> shares) {
    List<Page> pages = new ArrayList<>();
    partition.forEachRemaining(pages::add);
    long first = pages.get(0).id;
    long[] received = new long[pages.size()];
    shares.forEachRemaining(share -> received[(int) (share._1() - first)] += share._2());
    for (Page page : pages) {
      for (Link link : page.links) {
        if (page.isOnSiteOf(link.target)) {
          received[(int) (link.target - first)] += link.share;
        }
      }
    }
    return pages.stream().map(page -> page.having(received[(int) (page.id - first)])).iterator();
  }

  private static Totals totalsOf(JavaRDD<Page> pages) {
    return pages.aggregate(new Totals(), Totals::add, Totals::merge);
  }

  private static void verify(Page page) {
    for (Link link : page.links) {
      check(link.share == page.share(), "a share does not match its page's rank");
      check(link.text.equals(text(page.id, link.target)), "a link is damaged");
    }
  }
}
