//! `numagc java`: becomes the JDK's launcher, so that signals and the exit status are the JVM's own.

use std::collections::{HashSet, VecDeque};
use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use numagc::jdk;

const COLLECTORS: [&str; 6] = [
    "UseSerialGC",
    "UseParallelGC",
    "UseG1GC",
    "UseEpsilonGC",
    "UseZGC",
    "UseShenandoahGC",
];

/// The launcher's options whose value is the next argument, which is then not the main class.
const OPTIONS_WITH_VALUE: [&str; 16] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
    "-d",
    "--describe-module",
];

pub fn exec(args: &[OsString]) -> Result<Infallible> {
    let java = jdk::ensure()?.join("bin/java");
    let variable = |name| words(&env::var(name).unwrap_or_default());
    let options = [
        variable("JAVA_TOOL_OPTIONS"),
        variable("JDK_JAVA_OPTIONS"),
        args.iter()
            .map(|arg| arg.to_string_lossy().into())
            .collect(),
    ];
    let mut options = jvm_options(options.concat());
    options.extend(variable("_JAVA_OPTIONS"));

    let mut command = Command::new(&java);
    if !selects_collector(&options) {
        command.arg("-XX:+UseThirdPartyHeap");
    }
    Err(command.args(args).exec()).with_context(|| format!("cannot run {}", java.display()))
}

/// The arguments that the JVM will see, as opposed to the program, with files of options read.
fn jvm_options(args: Vec<String>) -> Vec<String> {
    let mut args: VecDeque<_> = args.into_iter().map(|arg| (arg, true)).collect();
    let mut options: Vec<String> = Vec::new();
    let mut is_value = false;
    while let Some((arg, may_name_file)) = args.pop_front() {
        let file = arg
            .strip_prefix('@')
            .filter(|_| may_name_file)
            .or(arg.strip_prefix("-XX:VMOptionsFile="));
        if let Some(file) = file {
            let inner = words_in(Path::new(file)).into_iter();
            // Neither kind of file may name another of its kind.
            for word in inner
                .filter(|word| may_name_file || !word.starts_with("-XX:VMOpt"))
                .rev()
            {
                args.push_front((word, false));
            }
        } else if is_value {
            is_value = false;
        } else if arg.starts_with('-') && !arg.starts_with("--module=") {
            is_value = OPTIONS_WITH_VALUE.contains(&arg.as_str());
            options.push(arg);
        } else {
            break;
        }
    }
    options
}

/// Reading a pipe would take its content from the JVM, which also reports a file that is unreadable.
fn words_in(file: &Path) -> Vec<String> {
    match file.is_file().then(|| std::fs::read(file)) {
        Some(Ok(bytes)) => words(&String::from_utf8_lossy(&bytes)),
        _ => Vec::new(),
    }
}

fn words(text: &str) -> Vec<String> {
    shlex::Shlex::new(text).collect()
}

fn selects_collector(options: &[String]) -> bool {
    let mut enabled = HashSet::new();
    for option in options {
        if let Some(flag) = option.strip_prefix("-XX:+") {
            enabled.insert(flag);
        } else if let Some(flag) = option.strip_prefix("-XX:-") {
            enabled.remove(flag);
        }
    }
    COLLECTORS.iter().any(|flag| enabled.contains(flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selects(line: &str) -> bool {
        selects_collector(&jvm_options(words(line)))
    }

    #[test]
    fn a_collector_flag_counts_only_before_the_program() {
        assert!(selects("-Xmx1g -XX:+UseG1GC Main"));
        assert!(selects("-cp lib --add-opens a/b=c -XX:+UseParallelGC Main"));
        assert!(selects("-jar -XX:+UseParallelGC app.jar"));
        assert!(!selects("Main -XX:+UseG1GC"));
        assert!(!selects("-jar app.jar -XX:+UseG1GC"));
        assert!(!selects("-m app/Main -XX:+UseG1GC"));
        assert!(!selects("--module=app/Main -XX:+UseG1GC"));
    }

    #[test]
    fn flags_that_only_resemble_a_collector_select_none() {
        assert!(!selects(
            "-XX:+DisableExplicitGC -XX:+UseGCOverheadLimit Main"
        ));
        assert!(!selects("-XX:+UseMaximumCompactionOnSystemGC Main"));
    }

    #[test]
    fn the_last_setting_of_a_flag_wins() {
        assert!(!selects("-XX:+UseG1GC -XX:-UseG1GC Main"));
        assert!(selects("-XX:-UseG1GC -XX:+UseG1GC Main"));
    }

    #[test]
    fn files_of_options_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().display();
        std::fs::write(&file, "-cp \"a b\"\n-XX:+UseSerialGC\n").unwrap();
        assert!(selects(&format!("@{path} Main")));
        assert!(selects(&format!("-XX:VMOptionsFile={path} Main")));
        assert!(!selects(&format!("Main @{path}")));
        std::fs::write(&file, "# -XX:+UseSerialGC\nMain\n").unwrap();
        assert!(!selects(&format!("@{path} -XX:+UseG1GC")));
    }

    #[test]
    fn a_file_of_options_that_names_itself_is_read_a_bounded_number_of_times() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().display();
        std::fs::write(&file, format!("-XX:VMOptionsFile={path} @{path}")).unwrap();
        assert!(!selects(&format!("@{path}")));
    }
}
