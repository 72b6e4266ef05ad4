//! Boots a guest of some shape, and reads what each run of the JVM in it counted.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use crate::image::image;

/// Far more than emulation needs: it only turns a hang into a failure.
const TIMEOUT_SECONDS: &str = "900";
const NEXT_RUN: &str = "next-run";

pub struct Node {
    pub cpus: usize,
    pub mebibytes: usize,
}

/// By node, or for a worker by CPU.
pub type Counts = BTreeMap<usize, usize>;

pub struct Run {
    pub text: String,
    counted: Vec<(String, Counts)>,
}

/// Nodes lie on a line, if `in_line`, and else are all equally far apart. In a command, `$java`
/// stands for the JVM, `$probe` for the JVM with `Placement`, and `$bibop_probe` for that under BIBOP.
pub fn boot<const N: usize>(nodes: &[Node], in_line: bool, commands: [&str; N]) -> [Run; N] {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let script = commands
        .map(|command| format!("echo {NEXT_RUN}\n{command}\n"))
        .concat();
    let initrd = image().pack(&script, folder.path()).unwrap();

    let mut qemu = Command::new("timeout");
    qemu.args(["--foreground", TIMEOUT_SECONDS, "qemu-system-x86_64"]);
    qemu.args(
        "-accel tcg -cpu Nehalem -nodefaults -display none -serial stdio -no-reboot".split(' '),
    );
    qemu.arg("-kernel")
        .arg(&image().kernel)
        .arg("-initrd")
        .arg(initrd);
    qemu.args(["-append", "console=ttyS0 quiet panic=-1 mitigations=off transparent_hugepage=madvise numa_balancing=disable"]);
    qemu.args(shape(nodes, in_line).split_whitespace());
    let output = qemu.stdin(Stdio::null()).output().unwrap();
    let console =
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace('\r', "");
    println!("{console}");
    let runs: Vec<_> = console
        .split(&format!("\n{NEXT_RUN}\n"))
        .skip(1)
        .map(Run::parse)
        .collect();
    runs.try_into().ok().expect("the guest made every run")
}

/// Each CPU is a socket, so that no cache spans two nodes.
fn shape(nodes: &[Node], in_line: bool) -> String {
    let (mut words, mut cpus) = (String::new(), 0);
    for (id, node) in nodes.iter().enumerate() {
        let mut numa = format!("node,nodeid={id}");
        if node.mebibytes > 0 {
            words += &format!(
                " -object memory-backend-ram,id=m{id},size={}M",
                node.mebibytes
            );
            numa += &format!(",memdev=m{id}");
        }
        if node.cpus > 0 {
            numa += &format!(",cpus={cpus}-{}", cpus + node.cpus - 1);
        }
        cpus += node.cpus;
        words += &format!(" -numa {numa}");
    }
    for from in (0..nodes.len()).filter(|_| in_line) {
        for to in from + 1..nodes.len() {
            words += &format!(
                " -numa dist,src={from},dst={to},val={}",
                10 + 10 * (to - from)
            );
        }
    }
    let mebibytes: usize = nodes.iter().map(|node| node.mebibytes).sum();
    format!("-m {mebibytes}M -smp {cpus},sockets={cpus}{words}")
}

impl Run {
    fn parse(text: &str) -> Self {
        assert!(text.lines().any(|line| line == "finished"), "{text}");
        let parse = |line: &str| {
            let mut words = line.strip_prefix("counted ")?.split(' ');
            let name = words.next()?.to_owned();
            let pairs = words.map(|word| word.split_once('=').unwrap());
            Some((
                name,
                pairs
                    .map(|(key, count)| (key.parse().unwrap(), count.parse().unwrap()))
                    .collect(),
            ))
        };
        Self {
            text: text.into(),
            counted: text.lines().filter_map(parse).collect(),
        }
    }

    pub fn all<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Counts> {
        let named = self
            .counted
            .iter()
            .filter(move |(name, _)| name.starts_with(prefix));
        named.map(|(_, counts)| counts)
    }

    #[track_caller]
    pub fn one<'a>(&'a self, prefix: &'a str) -> &'a Counts {
        let found = self.all(prefix).next();
        found.unwrap_or_else(|| panic!("nothing was counted for {prefix}: {}", self.text))
    }
}
