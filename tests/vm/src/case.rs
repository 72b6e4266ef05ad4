//! Runs each case of a test in a process of its own.
//!
//! The test binary runs itself again, for just the current test, with `NUMAGC_CASE` set to the
//! case's label. That run skips the test's other cases, and exits when the case ends.

use std::env;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};

const CASE: &str = "NUMAGC_CASE";
const SEEDS: &str = "NUMAGC_SEEDS";
/// Tells a case that ended from a run that never found it.
const FINISHED: &str = "the case ran to its end";
const TIMEOUT_SECONDS: u32 = 120;

pub struct Case {
    label: String,
    variables: Vec<(String, String)>,
}

/// Runs `body` as one case for each of `count` seeds, or `NUMAGC_SEEDS` times as many.
pub fn for_each_seed(count: u64, body: impl Fn(u64)) {
    let seeds = match env::var(CASE) {
        Ok(label) => match label.strip_prefix("seed=").map(str::parse::<u64>) {
            Some(Ok(seed)) => seed..seed + 1,
            _ => return,
        },
        Err(_) => 0..count * seed_factor(),
    };
    for seed in seeds {
        Case::new(format!("seed={seed}")).passes(|| body(seed));
    }
}

fn seed_factor() -> u64 {
    let text = env::var(SEEDS).unwrap_or_else(|_| "1".into());
    match text.trim().parse() {
        Ok(factor) if factor > 0 => factor,
        _ => panic!("{SEEDS} must be a whole number above 0, not {text:?}"),
    }
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl Case {
    /// `label` must be unique within the test.
    pub fn new(label: impl ToString) -> Self {
        Self {
            label: label.to_string(),
            variables: Vec::new(),
        }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Whether this process is the one that starts the cases, and so sees what they leave behind.
    pub fn is_parent() -> bool {
        env::var_os(CASE).is_none()
    }

    pub fn passes(self, body: impl FnOnce()) {
        if let Some((status, output)) = self.run(body) {
            let passed = status.success() && output.contains(FINISHED);
            assert!(passed, "{}", self.report("failed", status, &output));
        }
    }

    /// The case must exit or abort, not crash or hang, and print each of `words` in any letter case.
    pub fn stops_with(self, words: &[&str], body: impl FnOnce()) {
        if let Some((status, output)) = self.run(body) {
            let text = output.to_lowercase();
            let stopped =
                !status.success() && matches!(status.signal(), None | Some(libc::SIGABRT));
            let explained = words.iter().all(|word| text.contains(&word.to_lowercase()));
            let fault = format!("should have stopped with {words:?}");
            assert!(
                stopped && explained,
                "{}",
                self.report(&fault, status, &output)
            );
        }
    }

    fn run(&self, body: impl FnOnce()) -> Option<(ExitStatus, String)> {
        match env::var(CASE) {
            Ok(label) if label == self.label => run_here(body),
            Ok(_) => None,
            Err(_) => Some(self.run_in_child()),
        }
    }

    fn run_in_child(&self) -> (ExitStatus, String) {
        let runner = env::var("NUMAGC_TEST_RUNNER").unwrap_or_default();
        let mut command = Command::new("env");
        command
            .args(runner.split_whitespace())
            .arg(env::current_exe().unwrap());
        command.args(["--exact", &test_name(), "--nocapture", "--include-ignored"]);
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("MMTK_") {
                command.env_remove(name);
            }
        }
        // At its default level, MMTk's log would bury the cause of a failure.
        command.env("RUST_LOG", "warn");
        command.env(CASE, &self.label).envs(self.variables.clone());
        // SAFETY: `alarm` is async-signal-safe. It outlasts `exec`, and ends even an orphan.
        unsafe {
            command.pre_exec(|| {
                libc::alarm(TIMEOUT_SECONDS);
                Ok(())
            })
        };
        let output = command.output().expect("the test binary can run itself");
        let text = String::from_utf8_lossy(&output.stderr).into_owned();
        (output.status, text)
    }

    fn report(&self, fault: &str, status: ExitStatus, output: &str) -> String {
        let ending = match status.signal() {
            Some(libc::SIGALRM) => format!("no result in {TIMEOUT_SECONDS} s"),
            _ => status.to_string(),
        };
        let variables: String = (self.variables.iter())
            .map(|(name, value)| format!("{name}={} ", shell_word(value)))
            .collect();
        format!(
            "case {} {fault} ({ending})\n{output}\nTo replay it:\n  {variables}{CASE}={} \
             cargo test -p numagc-test-vm -- --exact {} --nocapture\n",
            self.label,
            shell_word(&self.label),
            test_name(),
        )
    }
}

/// The test harness names each test's thread after the test.
fn test_name() -> String {
    let thread = std::thread::current();
    thread.name().expect("a test's own thread").to_owned()
}

fn run_here(body: impl FnOnce()) -> ! {
    // A panic on one thread would leave the others waiting for it.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        // SAFETY: `_exit` has no preconditions. Unlike `exit`, it runs no handler that could block.
        unsafe { libc::_exit(101) }
    }));
    body();
    eprintln!("{FINISHED}");
    process::exit(0)
}
