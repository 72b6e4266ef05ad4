use crate::scratch::Scratch;

const MAIN: &str = r#"
class Main {
  public static void main(String[] args) throws Exception {
    System.gc();
    System.out.println(java.nio.file.Files.readString(java.nio.file.Path.of(args[0])));
  }
}"#;

#[test]
fn a_command_reads_relative_paths_and_its_logs_reach_their_folder() {
    let scratch = Scratch::new();
    scratch.write("Main.java", MAIN);
    scratch.write("input", "found");
    scratch.run("javac", "Main.java");
    scratch
        .compare("--collectors NAPS,G1 --heap 32m --expect found -- java -cp . Main input")
        .unwrap();
    let runs = scratch.runs();
    assert_eq!(
        [&runs[0]["pauses"]["full"], &runs[1]["pauses"]["full"]],
        [1, 1]
    );
    assert_eq!(runs[0]["mmtk_stats"]["plan"], "NAPS");
}

/// The sleeps give numagc time to see each mark, however busy the machine is.
const MARKED: &str = r#"
class Main {
  static void mark(String line) throws Exception {
    System.out.println(line);
    Thread.sleep(300);
  }

  public static void main(String[] args) throws Exception {
    System.gc();
    mark("numagc-begin");
    System.gc();
    System.gc();
    mark("numagc-end");
    System.gc();
  }
}"#;

#[test]
fn the_marked_part_has_its_own_pauses_and_the_jvm_tells_its_pointers() {
    let scratch = Scratch::new();
    scratch.write("Main.java", MARKED);
    scratch.run("javac", "Main.java");
    let printed = scratch
        .compare("--collectors NAPS,Parallel:-XX:-UseCompressedOops --heap 32m -- Main")
        .unwrap();
    assert!(
        printed.contains("Unequal pointer widths: NAPS has 32-bit pointers"),
        "{printed}"
    );
    for run in scratch.runs() {
        assert_eq!(run["pauses"]["full"], 2, "{run}");
        assert!(run["timed_part"]["cpu_ms"].as_f64() > Some(0.0), "{run}");
    }
}
