//! The user's own Java command, as it follows `--`.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use super::program::{Kind, Program};
use super::{aspects, checksum};

/// A first word of `java` stands for the JDK under test, and may be left out.
pub fn program(words: &[String], name: Option<&str>, expected: Option<String>) -> Result<Program> {
    let arguments = match words {
        [first, rest @ ..] if first == "java" => rest,
        [first, ..] => {
            ensure!(
                !first.ends_with("/java"),
                "write `java` after `--`, and choose the JDK with --java-home"
            );
            ensure!(
                first.ends_with(".java") || !is_executable(first),
                "`{first}` is not a Java command; after `--`, give the line that starts the JVM, \
                 such as `java -jar app.jar`"
            );
            words
        }
        [] => words,
    };
    let main = main_index(arguments)
        .context("the command after `--` names no class, jar or source file")?;
    for flag in &arguments[..main] {
        aspects::ensure_ours_to_set(flag)?;
    }
    let target = &arguments[main];
    let is_jar = arguments[..main].last().is_some_and(|flag| flag == "-jar");
    ensure!(
        is_jar || !target.ends_with(".jar"),
        "to run a jar, write `java -jar {target}`"
    );
    let is_file = is_jar || target.ends_with(".java");
    ensure!(
        !is_file || Path::new(target).is_file(),
        "there is no file {target}"
    );

    let stem = Path::new(target).file_stem().filter(|_| is_file);
    let name = name
        .or(stem.and_then(|stem| stem.to_str()))
        .unwrap_or(target);
    ensure!(
        !name.trim().is_empty() && !name.contains(char::is_control),
        "the name must be one line of text"
    );

    let named = arguments[..=main].iter().flat_map(env::split_paths);
    let code = Vec::from_iter(named.filter(|path| {
        let ending = path.extension().unwrap_or_default();
        (ending == "jar" || ending == "java") && path.is_file()
    }));
    let code = checksum::of_files(&code)?;
    let texts = arguments.iter().chain([&code]).chain(&expected);
    Ok(Program {
        name: name.into(),
        size: String::new(),
        content: checksum::of_texts(texts.map(String::as_str)),
        arguments: arguments.to_vec(),
        kind: Kind::Command {
            folder: env::current_dir().context("cannot find the current folder")?,
            expected,
        },
    })
}

/// Where the class, jar, module or source file is named. What follows it is the program's own.
fn main_index(arguments: &[String]) -> Option<usize> {
    let takes_value = |flag: &str| {
        let is_long = flag.starts_with("--") && !flag.contains('=');
        ["-cp", "-classpath", "-p"].contains(&flag)
            || is_long && !["--module", "--enable-preview"].contains(&flag)
    };
    let is_main = |index: &usize| {
        let word = &arguments[*index];
        let is_value = arguments[..*index]
            .last()
            .is_some_and(|flag| takes_value(flag));
        word.starts_with("--module=") || !word.starts_with(['-', '@']) && !is_value
    };
    // An argument file may name it.
    (0..arguments.len())
        .find(is_main)
        .or(arguments.iter().rposition(|word| word.starts_with('@')))
}

fn is_executable(word: &str) -> bool {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let has_mode = |folder: PathBuf| {
        let found = folder.join(word).metadata();
        found.is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    folders.into_iter().chain([PathBuf::new()]).any(has_mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_class_is_the_first_word_that_belongs_to_no_flag() {
        for (line, main) in [
            ("Main -Xmx1g", Some("Main")),
            ("-ea -cp lib:. a.Main b", Some("a.Main")),
            ("--add-opens a/b=c --enable-preview Main", Some("Main")),
            ("-jar app.jar Other", Some("app.jar")),
            ("-p mods --module app/a.Main", Some("app/a.Main")),
            ("@flags Main", Some("Main")),
            ("-ea @all", Some("@all")),
            ("-cp lib", None),
        ] {
            let words = Vec::from_iter(line.split(' ').map(String::from));
            assert_eq!(
                main_index(&words).map(|index| words[index].as_str()),
                main,
                "{line}"
            );
        }
    }
}
