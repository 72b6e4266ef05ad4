package gc.stress.numagc;

import java.lang.management.ManagementFactory;
import java.util.Locale;
import javax.management.ObjectName;

/*
 * @test
 * @summary The JVMs under test run the plan that ci/jtreg names, and not the default one
 * @modules jdk.management
 * @run main/othervm gc.stress.numagc.Plan
 * @run main gc.stress.numagc.Plan
 */
public class Plan {
  public static void main(String[] args) throws Exception {
    String plan = System.getProperty("numagc.plan");
    String name = plan.equals("Parallel") ? "PSYoungGen" : "MMTk " + plan + " ";
    ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    String heap =
        (String) ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcHeapInfo", null, null);
    if (!heap.toLowerCase(Locale.ROOT).contains(name.toLowerCase(Locale.ROOT))) {
      throw new AssertionError("The plan is not " + plan + ": " + heap);
    }
  }
}
