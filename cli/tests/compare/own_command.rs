use std::fs;

use crate::stand_in::{Reply, StandIn};

const WORDS: &str = "--collectors NAPS,G1 --heap 64m --repetitions 2";
/// A behaviour: a program that collects once, and knows nothing of our harness.
const PLAIN: &str = r#"echo "GC(0) Pause Young 9M->1M(64M) 4.000ms" >"$log"; cat input; exit"#;

#[test]
fn a_command_runs_in_the_users_folder_and_leaves_nothing_there() {
    let jdk = StandIn::new(PLAIN);
    fs::write(jdk.path("app.jar"), "one").unwrap();
    fs::write(jdk.path("input"), "42 rows").unwrap();
    let words = format!("{WORDS} --expect rows -- java -Da=b -jar app.jar -Xmx1g --heap");
    let reply = Reply::success(jdk.own(&words));
    assert!(
        reply.stdout.contains("\napp, heap 64 MiB"),
        "{}",
        reply.stdout
    );
    assert_eq!(reply.rows("NAPS")[0][1], "4.00 ms");
    assert_eq!(jdk.order(), "NAPS G1 G1 NAPS");
    assert!(jdk.calls()[1].ends_with("Error -Da=b -jar app.jar -Xmx1g --heap "));
    assert_eq!(jdk.saved()["runs"][0]["mmtk_stats"]["plan"], "NAPS");
    let mut names = Vec::from_iter(
        fs::read_dir(jdk.path(""))
            .unwrap()
            .map(|entry| entry.unwrap().file_name()),
    );
    names.sort();
    assert_eq!(
        names,
        ["app.jar", "input", "jdk", "out.json", "out.json.logs"]
    );

    fs::write(jdk.path("app.jar"), "two").unwrap();
    Reply::failure(jdk.own(&words), "its workload sources and arguments");
}

#[test]
fn a_command_fails_by_its_status_or_by_missing_text() {
    for (behaviour, named) in [
        ("echo done; exit 1", "crash"),
        ("echo lost; exit", "wrong result"),
    ] {
        let jdk = StandIn::new(behaviour);
        let reply = Reply::failure(
            jdk.own(&format!("{WORDS} --expect done -- Main")),
            "2 of 2 runs",
        );
        assert!(
            reply.rows("G1")[0][0].starts_with(named),
            "{}",
            reply.stdout
        );
    }
}

#[test]
fn a_commands_minimum_heap_is_searched_for_each_time() {
    let jdk =
        StandIn::new("[ $heap -lt $(cat need) ] && echo java.lang.OutOfMemoryError && exit 3");
    for need in [10, 20] {
        fs::write(jdk.path("need"), need.to_string()).unwrap();
        let reply = Reply::success(jdk.numagc("minheap --java-home jdk --name ../a/b -- Main"));
        assert_eq!(reply.stdout, format!("../a/b\tParallel\t{need} MiB\n"));
    }
}

#[test]
fn a_command_that_cannot_be_compared_is_refused_with_advice() {
    let jdk = StandIn::new("");
    for (command, cause) in [
        ("java -cp lib -Xmx1g Main", "use --heap"),
        ("-XX:+UseG1GC Main", "use --collectors"),
        ("java -jar app.jar", "there is no file app.jar"),
        ("app.jar", "write `java -jar app.jar`"),
        ("sh run.sh", "`sh` is not a Java command"),
        ("jdk/bin/java Main", "--java-home"),
        ("java -cp lib", "names no class"),
    ] {
        Reply::failure(jdk.own(&format!("-- {command}")), cause);
    }
    assert!(jdk.calls().is_empty());
}
