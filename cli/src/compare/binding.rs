//! The CPUs and memory that a JVM is restricted to, as `numactl` would restrict it.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fmt, io, thread};

use anyhow::{ensure, Context, Result};
use libc::c_ulong;
use serde::{Deserialize, Serialize};

use super::kernel::{self, parse_list};

const WORD_BITS: usize = c_ulong::BITS as usize;

/// Holds the kernel's numbers. An empty list restricts nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cpus: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memory_nodes: Vec<usize>,
}

impl Binding {
    /// Fails unless a JVM would get all of it. The kernel drops what a cpuset forbids, in silence.
    pub fn check(&self) -> Result<()> {
        for (what, wanted, field) in [
            ("CPUs", &self.cpus, "Cpus_allowed_list"),
            ("memory nodes", &self.memory_nodes, "Mems_allowed_list"),
        ] {
            let allowed = allowed(field).unwrap_or_else(|| wanted.clone());
            ensure!(
                wanted.iter().all(|id| allowed.contains(id)),
                "cannot bind to {what} {}: this process may use only {}",
                format_list(wanted),
                format_list(&allowed)
            );
        }
        let trial = thread::scope(|scope| scope.spawn(|| self.enter()).join());
        let bound = trial.expect("the calls do not panic");
        bound.with_context(|| format!("the kernel refuses to bind to {self}"))
    }

    /// Binds the calling thread, and no other.
    pub fn enter(&self) -> io::Result<()> {
        self.system_calls()()
    }

    pub fn apply(&self, command: &mut Command) {
        // SAFETY: the closure only makes system calls, which is safe between fork and exec.
        unsafe { command.pre_exec(self.system_calls()) };
    }

    /// Those that a JVM with this binding may run on.
    pub fn usable_cpus(&self) -> Option<Vec<usize>> {
        match self.cpus.as_slice() {
            [] => allowed("Cpus_allowed_list"),
            cpus => Some(cpus.into()),
        }
    }

    fn system_calls(&self) -> impl Fn() -> io::Result<()> + Send + Sync + 'static {
        let (cpus, nodes) = (mask(&self.cpus), mask(&self.memory_nodes));
        move || {
            if !cpus.is_empty() {
                let bytes = size_of_val(cpus.as_slice());
                // SAFETY: the kernel reads `bytes` bytes of the mask, which is that long.
                kernel::check(unsafe { libc::sched_setaffinity(0, bytes, cpus.as_ptr().cast()) })?;
            }
            if !nodes.is_empty() {
                let bits = nodes.len() * WORD_BITS + 1;
                // SAFETY: the kernel reads one bit fewer than `bits`, which is the whole mask.
                kernel::check(unsafe {
                    libc::syscall(
                        libc::SYS_set_mempolicy,
                        libc::MPOL_BIND,
                        nodes.as_ptr(),
                        bits,
                    )
                } as libc::c_int)?;
            }
            Ok(())
        }
    }
}

/// Such as `CPUs 0-3, memory nodes 0`; nothing if it restricts nothing.
impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lists = [("CPUs", &self.cpus), ("memory nodes", &self.memory_nodes)];
        let given = lists.into_iter().filter(|(_, ids)| !ids.is_empty());
        let parts = given.map(|(what, ids)| format!("{what} {}", format_list(ids)));
        out.write_str(&Vec::from_iter(parts).join(", "))
    }
}

fn allowed(field: &str) -> Option<Vec<usize>> {
    parse_list(&kernel::field("/proc/self/status", field)?)
}

/// As long as the highest number needs: `cpu_set_t` ends at 1,024 CPUs.
fn mask(ids: &[usize]) -> Vec<c_ulong> {
    let mut words = vec![0; ids.iter().max().map_or(0, |last| last / WORD_BITS + 1)];
    for id in ids {
        words[id / WORD_BITS] |= 1 << (id % WORD_BITS);
    }
    words
}

fn format_list(ids: &[usize]) -> String {
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    let ranges = ids.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    Vec::from_iter(ranges).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(binding: &Binding, script: &str) -> String {
        let mut command = Command::new("sh");
        binding.apply(command.args(["-c", script]));
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }

    #[test]
    fn lists_are_read_and_written_as_the_kernel_does() {
        assert_eq!(parse_list("0-2,8,10-11\n").unwrap(), [0, 1, 2, 8, 10, 11]);
        assert_eq!(format_list(&[8, 0, 1, 2, 10, 11]), "0-2,8,10-11");
        assert_eq!(parse_list("0-x"), None);
        assert_eq!(mask(&[1, 1025])[1025 / WORD_BITS], 2);
    }

    #[test]
    fn a_child_gets_only_its_cpus_and_we_keep_ours() {
        let ours = Binding::default().usable_cpus().unwrap();
        let last = *ours.last().unwrap();
        let binding = Binding {
            cpus: vec![last],
            ..Binding::default()
        };
        binding.check().unwrap();
        let printed = output(&binding, "grep Cpus_allowed_list /proc/self/status");
        assert_eq!(printed, format!("Cpus_allowed_list:\t{last}\n"));
        assert_eq!(Binding::default().usable_cpus().unwrap(), ours);
    }

    #[test]
    fn a_child_gets_only_its_memory_or_else_the_refusal_is_named() {
        let node = allowed("Mems_allowed_list").map_or(0, |nodes| nodes[0]);
        let binding = Binding {
            memory_nodes: vec![node],
            ..Binding::default()
        };
        match binding.check() {
            Ok(()) => {
                let printed = output(&binding, "head -1 /proc/self/numa_maps");
                assert!(printed.contains(&format!(" bind:{node} ")), "{printed}");
            }
            // As in a container with the default seccomp profile.
            Err(error) => assert!(error
                .to_string()
                .contains("refuses to bind to memory nodes")),
        }
    }

    #[test]
    fn a_cpu_that_we_may_not_use_is_refused() {
        let mut cpus = Binding::default().usable_cpus().unwrap();
        cpus.push(60_000);
        let binding = Binding {
            cpus,
            ..Binding::default()
        };
        let message = binding.check().unwrap_err().to_string();
        assert!(
            message.contains("60000: this process may use only"),
            "{message}"
        );
    }
}
