package numagc.bench;

import static numagc.bench.Harness.check;

import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerException;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.xalan.processor.TransformerFactoryImpl;

/**
 * Xalan turns XML lists of orders into customers' statements, by a stylesheet that groups, sorts,
 * joins and recurses. Each statement is also written in plain Java, and the two must be equal.
 */
public final class Xalan {
  private static final int ITEMS = 200;
  private static final int ORDERS_PER_CUSTOMER = 8;

  private Xalan() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(4, 48), size.pick(150, 1_000)));
  }

  private static long run(int documents, int orders) throws Exception {
    StreamSource source = new StreamSource(Xalan.class.getResourceAsStream("/report.xsl"));
    Templates stylesheet = new TransformerFactoryImpl().newTemplates(source);
    try (Team team = new Team()) {
      return team.run(documents, seed -> transform(stylesheet, new Shop(seed, orders)));
    }
  }

  private static long transform(Templates stylesheet, Shop shop) throws TransformerException {
    StringWriter out = new StringWriter();
    stylesheet
        .newTransformer()
        .transform(new StreamSource(new StringReader(shop.document())), new StreamResult(out));
    String statements = out.toString();
    int difference = Arrays.mismatch(statements.toCharArray(), shop.statements().toCharArray());
    check(difference < 0, "the statements differ from Java's at character " + difference);
    return statements.hashCode();
  }

  private static final class Order {
    int customer;
    int[] items;
    int[] quantities;
    int total;
    final List<String> note = new ArrayList<>();
  }

  private static final class Shop {
    private final String[] names = new String[ITEMS];
    private final int[] prices = new int[ITEMS];
    private final List<Order> orders = new ArrayList<>();

    Shop(int seed, int count) {
      SplittableRandom random = new SplittableRandom(seed);
      for (int i = 0; i < ITEMS; i++) {
        names[i] = word(random);
        prices[i] = random.nextInt(1, 1_000);
      }
      for (int i = 0; i < count; i++) {
        Order order = new Order();
        order.customer = random.nextInt(count / ORDERS_PER_CUSTOMER);
        order.items = random.ints(random.nextInt(1, 6), 0, ITEMS).toArray();
        order.quantities = random.ints(order.items.length, 1, 10).toArray();
        for (int line = 0; line < order.items.length; line++) {
          order.total += cost(order, line);
        }
        for (int words = random.nextInt(1, 8); words > 0; words--) {
          order.note.add(word(random));
        }
        orders.add(order);
      }
    }

    private int cost(Order order, int line) {
      return order.quantities[line] * prices[order.items[line]];
    }

    String document() {
      StringBuilder xml = new StringBuilder("<shop>");
      for (int i = 0; i < ITEMS; i++) {
        xml.append("<item id='" + i + "' price='" + prices[i] + "'>" + names[i] + "</item>");
      }
      for (Order order : orders) {
        xml.append("<order customer='" + order.customer + "' total='" + order.total + "'>");
        for (int i = 0; i < order.items.length; i++) {
          xml.append("<line item='" + order.items[i] + "' quantity='" + order.quantities[i] + "'/>");
        }
        xml.append("<note>" + String.join(" ", order.note) + "</note></order>");
      }
      return xml.append("</shop>").toString();
    }

    /** What the stylesheet must make of the document. */
    String statements() {
      Map<Integer, List<Order>> byCustomer = new TreeMap<>();
      for (Order order : orders) {
        byCustomer.computeIfAbsent(order.customer, customer -> new ArrayList<>()).add(order);
      }
      StringBuilder xml = new StringBuilder("<statements>");
      byCustomer.forEach((customer, theirs) -> appendStatement(xml, customer, theirs));
      return xml.append("</statements>").toString();
    }

    private void appendStatement(StringBuilder xml, int customer, List<Order> theirs) {
      int pieces = 0;
      for (Order order : theirs) {
        for (int quantity : order.quantities) {
          pieces += quantity;
        }
      }
      xml.append("<customer id=\"" + customer + "\"><pieces>" + pieces + "</pieces>");
      // Stable, as XSLT's sort is.
      theirs.sort(Comparator.comparingInt(order -> -order.total));
      int rank = 0;
      for (Order order : theirs) {
        xml.append("<order rank=\"" + ++rank + "\"><total>" + order.total + "</total>");
        for (int i = 0; i < order.items.length; i++) {
          String name = names[order.items[i]].toUpperCase(Locale.ROOT);
          xml.append("<line cost=\"" + cost(order, i) + "\">" + name + "</line>");
        }
        List<String> words = new ArrayList<>(order.note);
        Collections.reverse(words);
        xml.append("<note>" + String.join(" ", words) + "</note></order>");
      }
      xml.append("</customer>");
    }
  }

  private static String word(SplittableRandom random) {
    char[] letters = new char[random.nextInt(3, 12)];
    for (int i = 0; i < letters.length; i++) {
      letters[i] = (char) ('a' + random.nextInt(26));
    }
    return new String(letters);
  }
}
