package numagc.bench;

import static numagc.bench.Harness.check;
import static numagc.bench.Harness.mix;

import java.util.Properties;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import org.python.core.Py;
import org.python.core.PyObject;
import org.python.util.PythonInterpreter;

/**
 * Jython runs a spreadsheet that is written in Python. All sheets stay open while each in turn has
 * formulas replaced and is recalculated. Java works out every cell too, and the two must agree.
 */
public final class Jython {
  private static final int MODULUS = 1_000_000_007;
  private static final int CELLS = 250;
  private static final int MAX_DEPTH = 3;

  private Jython() {}

  public static void main(String[] args) throws Exception {
    Harness.run(args, size -> run(size.pick(4, 24), size.pick(2, 5)));
  }

  private static long run(int count, int rounds) throws Exception {
    Properties settings = new Properties();
    settings.setProperty("python.cachedir.skip", "true");
    settings.setProperty("python.import.site", "false");
    settings.setProperty("python.console.encoding", "UTF-8");
    PythonInterpreter.initialize(System.getProperties(), settings, new String[0]);
    try (PythonInterpreter python = new PythonInterpreter();
        Team team = new Team()) {
      python.execfile(Jython.class.getResourceAsStream("/spreadsheet.py"), "spreadsheet.py");
      Sheet[] sheets = new Sheet[count];
      for (int i = 0; i < count; i++) {
        sheets[i] = new Sheet(i, python.get("Sheet").__call__(Py.newInteger(MODULUS)));
      }
      long hash = 0;
      for (int round = 0; round < rounds; round++) {
        hash = mix(hash, team.run(count, i -> sheets[i].edit()));
      }
      return hash;
    }
  }

  private interface Formula extends ToLongFunction<long[]> {}

  /** A sheet in Python, and the same formulas in Java. */
  private static final class Sheet {
    private final SplittableRandom random;
    private final PyObject inPython;
    private final Formula[] formulas = new Formula[CELLS];

    Sheet(int seed, PyObject inPython) {
      this.random = new SplittableRandom(seed);
      this.inPython = inPython;
    }

    /** Fills the empty cells, and replaces about a quarter of the others. */
    long edit() {
      StringBuilder text = new StringBuilder();
      long[] values = new long[CELLS];
      StringJoiner expected = new StringJoiner(",");
      for (int cell = 0; cell < CELLS; cell++) {
        if (formulas[cell] == null || random.nextInt(4) == 0) {
          formulas[cell] = write(text.append('c').append(cell).append('='), cell, MAX_DEPTH);
          text.append('\n');
        }
        values[cell] = formulas[cell].applyAsLong(values);
        expected.add(Long.toString(values[cell]));
      }
      String actual = inPython.invoke("edit", Py.newString(text.toString())).asString();
      check(actual.equals(expected.toString()), "Python and Java disagree on a cell");
      return actual.hashCode();
    }

    /** Makes up a formula over the cells before {@code cell}, and appends its text. */
    private Formula write(StringBuilder text, int cell, int depth) {
      if (depth > 0 && random.nextInt(5) > 0) {
        char symbol = "+-*".charAt(random.nextInt(3));
        Formula left = write(text.append('('), cell, depth - 1);
        Formula right = write(text.append(symbol), cell, depth - 1);
        text.append(')');
        return values -> {
          long a = left.applyAsLong(values);
          long b = right.applyAsLong(values);
          return Math.floorMod(symbol == '+' ? a + b : symbol == '-' ? a - b : a * b, MODULUS);
        };
      }
      if (cell > 0 && random.nextBoolean()) {
        int earlier = random.nextInt(cell);
        text.append('c').append(earlier);
        return values -> values[earlier];
      }
      int number = random.nextInt(MODULUS);
      text.append(number);
      return values -> number;
    }
  }
}
