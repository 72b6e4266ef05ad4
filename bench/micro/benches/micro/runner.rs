//! A child process that runs one workload under one plan, since a process holds one MMTk instance.
//!
//! The parent writes a number of iterations on a line, and the child answers with nanoseconds.

use std::env;
use std::io::{stdin, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use numagc_test_vm::{Config, Flavour, Layout};

use crate::workloads::{self, Workload};

pub const WORKLOAD_VARIABLE: &str = "NUMAGC_WORKLOAD";

pub struct Runner {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Runner {
    pub fn start(workload: &Workload, contender: &str) -> Self {
        let settings = format!("plan={contender}");
        let options = settings
            .split(':')
            .filter_map(|setting| setting.split_once('='));
        let mut child = Command::new(env::current_exe().unwrap())
            .env(WORKLOAD_VARIABLE, &workload.name)
            .envs(options.map(|(name, value)| (format!("MMTK_{}", name.to_uppercase()), value)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the benchmark can run itself");
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self { child, answers }
    }

    pub fn time(&mut self, iterations: u64) -> Duration {
        writeln!(self.child.stdin.as_ref().unwrap(), "{iterations}").expect("the child is alive");
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        Duration::from_nanos(line.trim().parse().expect("the child ran its workload"))
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // `wait` closes the child's input first, which ends it.
        self.child.wait().unwrap();
    }
}

/// The child's side.
pub fn serve(name: &str) {
    let workload = workloads::all()
        .into_iter()
        .find(|workload| workload.name == name);
    let Workload {
        run, heap_bytes, ..
    } = workload.expect("a known workload");
    let config = Config::from_environment().flavour(Flavour::Extended);
    let config = config.layout(Layout::Compressed);
    let mut thread = config.heap(heap_bytes, heap_bytes).start();
    for line in stdin().lines() {
        let iterations = line.unwrap().parse().unwrap();
        println!("{}", run(&mut thread, iterations).as_nanos());
    }
}
