package numagc.bench;

import static numagc.bench.Harness.check;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.apache.pdfbox.pdmodel.PDPageContentStream;
import org.apache.pdfbox.pdmodel.font.PDFont;
import org.apache.pdfbox.pdmodel.font.PDType0Font;
import org.apache.pdfbox.text.PDFTextStripper;

/**
 * PDFBox sets books in an embedded font and writes them as PDF. It then parses each file, and
 * recovers the text from the positions of the glyphs. That must be the text that went in.
 */
public final class Pdfbox {
  /** It comes with the library, so the machine's own fonts are never searched. */
  private static final String FONT = "/org/apache/pdfbox/resources/ttf/LiberationSans-Regular.ttf";

  private static final int LINES_PER_PAGE = 56;
  private static final int LEAST_LINE_LETTERS = 80;

  private Pdfbox() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(2, 16), size.pick(3, 30)));
  }

  private static long run(int books, int pages) throws Exception {
    try (Team team = new Team()) {
      return team.run(books, seed -> publish(write(new SplittableRandom(seed), pages)));
    }
  }

  private static long publish(List<String> lines) throws IOException {
    try (PDDocument book = Loader.loadPDF(typeset(lines))) {
      PDFTextStripper stripper = new PDFTextStripper();
      stripper.setSortByPosition(true);
      List<String> read = stripper.getText(book).lines().collect(Collectors.toList());
      check(read.equals(lines), "the text that was read differs from the text that was set");
      return read.hashCode();
    }
  }

  private static byte[] typeset(List<String> lines) throws IOException {
    try (PDDocument book = new PDDocument();
        InputStream fontFile = PDDocument.class.getResourceAsStream(FONT)) {
      PDFont font = PDType0Font.load(book, fontFile);
      for (int first = 0; first < lines.size(); first += LINES_PER_PAGE) {
        addPage(book, font, lines.subList(first, first + LINES_PER_PAGE));
      }
      ByteArrayOutputStream file = new ByteArrayOutputStream();
      book.save(file);
      return file.toByteArray();
    }
  }

  private static void addPage(PDDocument book, PDFont font, List<String> lines) throws IOException {
    PDPage page = new PDPage();
    book.addPage(page);
    try (PDPageContentStream content = new PDPageContentStream(book, page)) {
      content.beginText();
      content.setFont(font, 9);
      content.setLeading(12);
      content.newLineAtOffset(50, 740);
      for (String line : lines) {
        content.showText(line);
        content.newLine();
      }
      content.endText();
    }
  }

  private static List<String> write(SplittableRandom random, int pages) {
    List<String> lines = new ArrayList<>();
    while (lines.size() < pages * LINES_PER_PAGE) {
      StringBuilder line = new StringBuilder();
      while (line.length() < LEAST_LINE_LETTERS) {
        random.ints(random.nextInt(2, 10), 'a', 'z' + 1).forEach(line::appendCodePoint);
        line.append(' ');
      }
      lines.add(line.toString().strip());
    }
    return lines;
  }
}
