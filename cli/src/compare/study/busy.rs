//! Other load on the machine: busy loops, each kept to a CPU. They are threads of ours, so none
//! outlives the command.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Context, Result};

use crate::compare::binding::Binding;

/// Does `work` while a loop runs on each of `cpus`.
pub fn beside<T>(cpus: &[usize], work: impl FnOnce() -> Result<T>) -> Result<T> {
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        // Dropped before the scope waits for the loops, however `work` ends.
        let _stop = Stop(&stop);
        let (pinned, outcomes) = std::sync::mpsc::channel();
        for &cpu in cpus {
            let (pinned, stop) = (pinned.clone(), &stop);
            thread::Builder::new().spawn_scoped(scope, move || {
                let binding = Binding {
                    cpus: vec![cpu],
                    ..Binding::default()
                };
                drop(pinned.send(binding.enter()));
                while !stop.load(Ordering::Relaxed) {
                    // A hint to pause would hand the core to its other hardware thread.
                    std::hint::black_box(());
                }
            })?;
            outcomes
                .recv()?
                .with_context(|| format!("cannot keep a busy loop to CPU {cpu}"))?;
        }
        work()
    })
}

struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
