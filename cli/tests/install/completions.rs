//! `numagc completions`.

use std::process::Command;

use crate::shell::{assert_refused, succeed, NUMAGC};

#[test]
fn bash_completes_commands_and_their_options() {
    let offers = |before: &str, word: &str| {
        let script = format!(
            r#"source <("$0" completions bash)
               COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _numagc numagc {word} "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        );
        succeed(Command::new("bash").args(["-c", &script, NUMAGC]))
    };
    assert_eq!(offers("numagc", "topo"), "topology\n");
    assert_eq!(offers("numagc jdk", "--boot"), "--boot-jdk\n");
}

#[test]
fn an_unknown_shell_is_refused_with_the_known_ones() {
    assert_refused(Command::new(NUMAGC).args(["completions", "csh"]), "zsh");
}
