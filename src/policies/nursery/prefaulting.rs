//! Gives pages to the regions that the next young collection will copy to, while the program runs.
//!
//! A heap that grows needs fresh pages, and the kernel takes about as long to supply one as a worker
//! takes to fill it. So when half of eden is used, one worker of each node faults in free regions, until
//! the pools have pages for the rest of eden and for as many copies as the last collection made.

use crate::memory::{Demand, Memory, MIB};
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::{add_at, packet};
use crate::vm::VMBinding;
use crate::GcStatus;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Fewer copies than this are not worth waking a worker for.
const LEAST_BYTES: usize = 4 * MIB;

pub(crate) struct Prefaulting {
    memory: Arc<Memory>,
    /// How much of eden is to be used first. It only elects the thread that starts it, so it is relaxed.
    threshold: AtomicUsize,
    copies: Mutex<Vec<Demand>>,
    schedule: Box<dyn Fn(Demand) + Send + Sync>,
}

impl Prefaulting {
    pub fn new<VM: VMBinding>(memory: Arc<Memory>, scheduler: Arc<GCWorkScheduler<VM>>) -> Self {
        Self {
            memory: memory.clone(),
            threshold: usize::MAX.into(),
            copies: Default::default(),
            schedule: Box::new(move |missing| schedule(&scheduler, memory.clone(), missing, 0)),
        }
    }

    /// Says where a young collection has copied to.
    pub(super) fn expect(&self, copies: Vec<Demand>) {
        *self.copies.lock().unwrap() = copies;
    }

    pub(super) fn reset(&self, eden_bytes: usize) {
        let copied: usize = (self.copies.lock().unwrap().iter())
            .map(|copies| copies.bytes)
            .sum();
        let threshold = if copied >= LEAST_BYTES {
            eden_bytes / 2
        } else {
            usize::MAX
        };
        self.threshold.store(threshold, Relaxed);
    }

    /// Called as eden fills. `rest` says what the rest of it will need.
    pub(super) fn poll(&self, eden_used: usize, rest: impl FnOnce() -> Vec<Demand>) {
        let is_due = eden_used >= self.threshold.load(Relaxed);
        if is_due && self.threshold.swap(usize::MAX, Relaxed) != usize::MAX {
            let demands = [rest(), self.copies.lock().unwrap().clone()].concat();
            self.memory
                .shortfall(demands)
                .into_iter()
                .for_each(&self.schedule);
        }
    }
}

/// A packet takes one region, since a collection cannot start while it runs. `from` is where the
/// search for one goes on.
fn schedule<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    memory: Arc<Memory>,
    missing: Demand,
    from: usize,
) {
    let prefault = move |worker: &mut GCWorker<VM>| {
        if matches!(worker.mmtk.get_gc_status(), GcStatus::NotInGC) {
            let bytes = missing.bytes.saturating_sub(memory.regions.bytes());
            let next = memory.prefault(missing.policy, missing.node, from);
            if let Some(from) = next.filter(|_| bytes > 0) {
                schedule(
                    worker.scheduler(),
                    memory,
                    Demand { bytes, ..missing },
                    from,
                );
            }
        }
    };
    let (stage, home) = (WorkBucketStage::Unconstrained, Some(missing.node));
    add_at(scheduler, stage, home, packet("Prefaulting", prefault));
}
