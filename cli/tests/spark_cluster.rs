//! PageRank on a standalone Spark cluster on loopback, with the executors' settings of
//! docs/spark.md. It runs on the JDK of `numagc jdk`, or on the one in `NUMAGC_TEST_JDK`.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

const LOOPBACK: &str = "127.0.0.1";
/// Not the default plan, so the executors can have it only from the settings.
const PLAN: &str = "NumaGiC";
const WORKERS: [&str; 2] = ["worker-0", "worker-1"];
const PATIENCE: Duration = Duration::from_secs(120);

/// A master or worker, which is killed with its executors when it is dropped.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        // SAFETY: the child leads its own process group, and is not yet reaped.
        unsafe { libc::kill(-(self.0.id() as libc::pid_t), libc::SIGKILL) };
        self.0.wait().unwrap();
    }
}

struct Site {
    jdk: PathBuf,
    folder: PathBuf,
}

impl Site {
    /// Runs the workload, whose JVM is Spark's driver, and returns the record of its run.
    fn page_rank(&self, name: &str, settings: &[String]) -> Value {
        let file = self.folder.join(format!("{name}.json"));
        let flags = Vec::from_iter(settings.iter().map(|setting| format!("-D{setting}")));
        let output = Command::new(env!("CARGO_BIN_EXE_numagc"))
            .args("compare --workloads spark --size small --heap 256m".split(' '))
            .args("--collectors Serial --repetitions 1 --jvm-flags".split(' '))
            .arg(shlex::try_join(flags.iter().map(String::as_str)).unwrap())
            .arg("--java-home")
            .arg(&self.jdk)
            .arg("--output")
            .arg(&file)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{printed}");
        read_json(&file).unwrap()["runs"][0].clone()
    }

    /// It runs under Serial and has no usable `JAVA_HOME`, so executors inherit neither our heap
    /// nor our JDK.
    fn start(&self, name: &str, class: &str, words: &str) -> Daemon {
        let folder = self.folder.join(name);
        fs::create_dir(&folder).unwrap();
        let log = File::create(folder.join("log")).unwrap();
        let mut java = Command::new(self.jdk.join("bin/java"));
        // Ctrl-C does not reach its process group.
        // SAFETY: the closure makes one system call, which is safe between fork and exec.
        unsafe {
            java.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let child = java
            .args("-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xmx256m".split(' '))
            .args(["-Djava.io.tmpdir=.", "-cp", "../jars/*"])
            .arg(format!("org.apache.spark.deploy.{class}"))
            .args(["--host", LOOPBACK, "--webui-port", "0"])
            .args(words.split(' '))
            .env_clear()
            .env("JAVA_HOME", &folder)
            .env("SPARK_HOME", &self.folder)
            .env("SPARK_LOCAL_DIRS", &folder)
            .env("SPARK_LOCAL_IP", LOOPBACK)
            .env("SPARK_SCALA_VERSION", "2.12")
            .current_dir(&folder)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .process_group(0)
            .spawn();
        Daemon(child.unwrap())
    }

    fn await_log(&self, name: &str, text: &str) {
        let log = self.folder.join(name).join("log");
        wait_for(&format!("`{text}` in {}", log.display()), || {
            fs::read_to_string(&log).ok()?.find(text)
        });
    }
}

fn read_json(file: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn wait_for<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "there is no {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

fn only_entry(folder: &Path) -> PathBuf {
    let mut entries = Vec::from_iter(fs::read_dir(folder).unwrap());
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0).unwrap().path()
}

#[test]
fn executors_on_two_workers_run_page_rank_under_our_plan() {
    // A failure keeps the logs.
    let mut folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    folder.disable_cleanup(true);
    let given = env::var_os("NUMAGC_TEST_JDK").map(PathBuf::from);
    let site = Site {
        jdk: given.unwrap_or_else(|| numagc::jdk::ensure().unwrap()),
        folder: folder.path().into(),
    };

    // The workload's libraries are all that a SPARK_HOME needs.
    let local = site.page_rank("local", &[]);
    let arguments = local["launch"]["arguments"].as_array().unwrap();
    let class_path = arguments.iter().skip_while(|word| *word != "-cp").nth(1);
    let class_path = class_path.unwrap().as_str().unwrap();
    let class_path = class_path.strip_suffix("/*").unwrap();
    let (classes, libraries) = class_path.split_once(':').unwrap();
    symlink(libraries, site.folder.join("jars")).unwrap();

    let free = TcpListener::bind((LOOPBACK, 0)).unwrap().local_addr();
    let port = free.unwrap().port();
    let url = format!("spark://{LOOPBACK}:{port}");
    let master = site.start("master", "master.Master", &format!("--port {port}"));
    site.await_log("master", "New state: ALIVE");
    let words = format!("--cores 1 --memory 1g --work-dir work {url}");
    let workers = WORKERS.map(|name| site.start(name, "worker.Worker", &words));
    for name in WORKERS {
        site.await_log(name, "Successfully registered with master");
    }

    let settings = [
        format!("spark.master={url}"),
        format!("spark.executorEnv.JAVA_HOME={}", site.jdk.display()),
        format!("spark.executorEnv.MMTK_PLAN={PLAN}"),
        "spark.executorEnv.MMTK_NUMA_TOPOLOGY=virtual:2".into(),
        "spark.executorEnv.MMTK_THREADS=2".into(),
        "spark.executorEnv.MMTK_STATS_FILE=mmtk-stats.json".into(),
        "spark.executor.extraJavaOptions=-XX:+UseThirdPartyHeap".into(),
        format!("spark.executor.extraClassPath={classes}"),
        // Small enough to collect in, which is below two limits that Spark has by default.
        "spark.executor.memory=96m".into(),
        "spark.testing.reservedMemory=0".into(),
        "spark.network.maxRemoteBlockSizeFetchToMem=16m".into(),
        // No task starts until both executors can take one.
        "spark.cores.max=2".into(),
        "spark.scheduler.minRegisteredResourcesRatio=1".into(),
        "spark.scheduler.maxRegisteredResourcesWaitingTime=120s".into(),
    ];
    let spread = site.page_rank("cluster", &settings);
    assert!(local["harness"]["checksum"].is_string(), "{local}");
    assert_eq!(spread["harness"]["checksum"], local["harness"]["checksum"]);

    for name in WORKERS {
        // An executor that crashed would have a successor beside it.
        let executor = only_entry(&only_entry(&site.folder.join(name).join("work")));
        let file = executor.join("mmtk-stats.json");
        let stats = wait_for(&file.display().to_string(), || read_json(&file));
        assert_eq!((&stats["plan"], &stats["nodes"]), (&PLAN.into(), &2.into()));
        assert!(stats["collections"]["young"].as_u64() > Some(0), "{stats}");
        let log = fs::read_to_string(executor.join("stderr")).unwrap();
        assert!(log.contains("Finished task"), "{log}");
    }
    drop((workers, master));
    folder.close().unwrap();
}
