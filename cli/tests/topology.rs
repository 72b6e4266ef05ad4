//! `numagc topology`, on this machine. tests/qemu runs it on others.

use std::process::{Command, Output};

fn topology(variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_numagc"));
    command.arg("topology").env_clear().envs(variables.to_vec());
    command.output().unwrap()
}

#[test]
fn it_follows_the_variables_and_warns_of_a_node_without_a_worker() {
    let output = topology(&[("MMTK_NUMA_TOPOLOGY", "Virtual:3"), ("MMTK_THREADS", "2")]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && text.contains("virtual"),
        "{text}"
    );
    assert!(
        text.contains("\n  2: CPUs ") && text.contains("\n  1: node 1, CPUs "),
        "{text}"
    );
    assert!(String::from_utf8(output.stderr)
        .unwrap()
        .contains("node 2 has no worker"));
}

#[test]
fn a_bad_variable_is_refused_with_the_valid_values() {
    let output = topology(&[("MMTK_NUMA_TOPOLOGY", "l2")]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr)
        .unwrap()
        .contains("system, l3, or virtual:N"));
}
