package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.io.IOException;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.FieldDoc;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/**
 * Indexes a generated corpus in the heap with Lucene, then searches it, both on every CPU. Word
 * frequencies follow Zipf's law. Each query is drawn from a document, so it must have a hit, and
 * the stored text of its best hit must be what was indexed.
 */
public final class Lucene {
  private static final int TASKS = 64;
  private static final int LOG_VOCABULARY = 18;

  /** Queries leave out the commonest words, which are the shortest, as stop words. */
  private static final int MIN_QUERY_WORD = 4;

  private static final String BODY = "body";

  /** Document numbers depend on the schedule, so ties go by our own id. */
  private static final Sort RANKING =
      new Sort(SortField.FIELD_SCORE, new SortField("id", SortField.Type.LONG));

  private final int documents;
  private final int queries;

  private Lucene(Harness.Size size) {
    documents = TASKS * size.pick(5, 200);
    queries = TASKS * size.pick(2, 40);
  }

  public static void main(String[] args) throws Exception {
    Harness.run(
        args,
        size ->
            Harness.pinned(
                new Lucene(size).run(), size.pick(0xffdc74d362d389dfL, 0xa1cef1656e7af62dL)));
  }

  private long run() throws Exception {
    try (Directory directory = new ByteBuffersDirectory();
        Team team = new Team()) {
      IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
      try (IndexWriter writer = new IndexWriter(directory, config)) {
        team.run(TASKS, task -> index(writer, task));
      }
      try (DirectoryReader reader = DirectoryReader.open(directory)) {
        check(reader.numDocs() == documents, "the index lost documents");
        IndexSearcher searcher = new IndexSearcher(reader);
        return team.run(TASKS, task -> search(searcher, task));
      }
    }
  }

  private long index(IndexWriter writer, int task) throws IOException {
    for (int id = task; id < documents; id += TASKS) {
      Document document = new Document();
      document.add(new NumericDocValuesField("id", id));
      document.add(new TextField(BODY, String.join(" ", words(id)), Field.Store.YES));
      writer.addDocument(document);
    }
    return 0;
  }

  private long search(IndexSearcher searcher, int task) throws IOException {
    SplittableRandom random = new SplittableRandom(-1 - task);
    StoredFields stored = searcher.storedFields();
    long hash = 0;
    for (int i = task; i < queries; i += TASKS) {
      Query query = query(words(random.nextInt(documents)), random);
      ScoreDoc[] hits = searcher.search(query, 10, RANKING).scoreDocs;
      check(hits.length > 0, "a query missed the document that it was drawn from");
      for (ScoreDoc hit : hits) {
        hash = mix(hash, id(hit));
      }
      String best = stored.document(hits[0].doc).get(BODY);
      check(best.equals(String.join(" ", words(id(hits[0])))), "a stored document changed");
    }
    return hash;
  }

  private static long id(ScoreDoc hit) {
    return (Long) ((FieldDoc) hit).fields[1];
  }

  private static Query query(String[] words, SplittableRandom random) {
    int at = random.nextInt(words.length - 1);
    while (at > 0 && words[at].length() < MIN_QUERY_WORD) {
      at--;
    }
    Term term = new Term(BODY, words[at]);
    String longest = Arrays.stream(words).reduce("", (a, b) -> b.length() > a.length() ? b : a);
    switch (random.nextInt(5)) {
      case 0:
        return new TermQuery(term);
      case 1:
        return new PhraseQuery(BODY, words[at], words[at + 1]);
      case 2:
        return new PrefixQuery(new Term(BODY, longest.substring(0, longest.length() - 2)));
      default:
        Occur occur = random.nextBoolean() ? Occur.MUST : Occur.SHOULD;
        return new BooleanQuery.Builder()
            .add(new TermQuery(term), occur)
            .add(new TermQuery(new Term(BODY, longest)), occur)
            .build();
    }
  }

  private static String[] words(long id) {
    SplittableRandom random = new SplittableRandom(id);
    String[] words = new String[random.nextInt(30, 200)];
    for (int i = 0; i < words.length; i++) {
      // Each doubling of the rank is as likely as the one before.
      int lowestRank = 1 << random.nextInt(LOG_VOCABULARY);
      words[i] = spell(lowestRank + random.nextInt(lowestRank));
    }
    return words;
  }

  /** The word of a rank: its digits in base 75, each written as a syllable. */
  private static String spell(int rank) {
    StringBuilder word = new StringBuilder();
    for (int rest = rank; rest > 0; rest /= 75) {
      word.append("bcdfghklmnprstv".charAt(rest % 15)).append("aeiou".charAt(rest % 75 / 15));
    }
    return word.toString();
  }
}
