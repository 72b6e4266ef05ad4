/** Brackets three collections as a benchmark's probes do, for MMTk to print its statistics. */
final class Probes {
  public static void main(String[] args) {
    Gc.young();
    Check.that(Native.call("openjdk_is_gc_initialized"), "the probes can ask for MMTk");
    Check.that(Native.call("harness_begin"), "harness_begin is exported");
    Gc.young();
    Gc.young();
    Gc.full();
    Check.that(Native.call("harness_end"), "harness_end is exported");
    Check.passed();
  }
}
