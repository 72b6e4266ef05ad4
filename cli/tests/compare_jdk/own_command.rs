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
