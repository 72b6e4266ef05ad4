import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import javax.management.ObjectName;

/**
 * What an operator asks of a running JVM is answered with current figures. The heap is 400 MB, and
 * pretouched. The arguments are the plan and its number of nodes.
 */
final class Inspection {
  private static final int MB = Gc.MB;

  public static void main(String[] args) throws Exception {
    jstat(!args[0].equals("BIBOP"));
    statistics(args[0], Integer.parseInt(args[1]));
    nativeMemory();
    locks();
    String info = Tool.run("jcmd", "VM.info");
    for (String line : new String[] {"NUMA Support: Enabled", "Plan: " + args[0], "numa_trace="}) {
      Check.that(info.contains(line), line + " is in " + info);
    }
    Check.equal(Tool.find("NUMA Nodes: (\\d+)", info), Long.parseLong(args[1]), "the nodes");
    Check.passed();
  }

  private static void jstat(boolean hasEden) throws Exception {
    Gc.full();
    long collections = Gc.count();
    Gc.sink = new byte[60 * 1024][1008];
    Thread.sleep(500);
    long used = Tool.jstat("-gc", hasEden ? "EU" : "OU");
    Check.equal(Gc.count(), collections, "the collections");
    Check.between(used, 60 * 1024, 72 * 1024, "the KB in use between two collections");
    if (hasEden) {
      // What survives twice is not worth keeping young.
      Gc.sink = new byte[4 * 1024][1008];
      Gc.young();
      Gc.young();
      Check.between(Tool.jstat("-gcnew", "TT"), 1, 14, "the tenuring threshold");
    }
  }

  private static void statistics(String plan, int nodes) throws Exception {
    Gc.sink = new byte[100 * 1024][1008];
    Gc.full();
    ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    Object bean =
        ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcStatistics", null, null);
    for (String json : new String[] {Tool.run("jcmd", "GC.statistics"), (String) bean}) {
      Check.that(json.contains("\"plan\": \"" + plan), "the plan is in " + json);
      long collections = Tool.find("\"young\": (\\d+)", json) + Tool.find("\"full\": (\\d+)", json);
      Check.equal(collections, Gc.count(), "the collections");
      long[] old =
          Pattern.compile("\"old\": (\\d+)")
              .matcher(json)
              .results()
              .mapToLong(found -> Long.parseLong(found.group(1)))
              .toArray();
      Check.equal(old.length, nodes, "the nodes with figures");
      Check.between(Arrays.stream(old).sum(), 100 * MB, 120 * MB, "the old bytes of all nodes");
    }
  }

  private static void nativeMemory() throws Exception {
    String summary = Tool.run("jcmd", "VM.native_memory", "summary");
    String committed = " \\(reserved=\\d+KB, committed=(\\d+)KB";
    Check.between(Tool.find("Java Heap" + committed, summary), 390 * 1024, 400 * 1024, "the heap");
    Check.between(Tool.find(" GC" + committed, summary), 2 * 1024, 40 * 1024, "tables and queues");
  }

  /** Some locks are old. The others are young, and only old objects refer to them. */
  private static void locks() throws Exception {
    Object[][] holders = new Object[1 << 20][];
    Arrays.setAll(holders, index -> new Object[] {index % 10_000 == 0 ? held() : new long[8]});
    Gc.full();
    for (int index = 1; index < holders.length; index += 10_000) {
      holders[index][0] = held();
      holders[index + 1] = new Object[] {held()};
    }
    String dump = Tool.run("jstack", "-l");
    long found = dump.lines().filter(line -> line.contains("ReentrantLock$FairSync")).count();
    Check.equal(found, 3 * (holders.length / 10_000 + 1), "the locks in a thread dump");
    Gc.sink = holders;
  }

  private static ReentrantLock held() {
    ReentrantLock lock = new ReentrantLock(true);
    lock.lock();
    return lock;
  }
}
