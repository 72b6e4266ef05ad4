//! Has the binding scan its roots: each mutator's, and then the rest.

use super::mutator::node_of;
use crate::scheduler::gc_work::{ScanMutatorRoots, ScanVMSpecificRoots};
use crate::scheduler::{GCWork, GCWorker, WorkBucketStage};
use crate::scheduling::{add_at, packet};
use crate::tracing::phase::TracePhase;
use crate::tracing::tracer::Closure;
use crate::tracing::weak::PhaseTrace;
use crate::vm::{ActivePlan, VMBinding};
use crate::{Mutator, MutatorContext};
use itertools::Itertools;

pub(super) const PHASE: &str = "Thread Roots";
/// Its bucket stays open, and is searched first, so it also serves roots that are scanned during the trace.
const STAGE: WorkBucketStage = WorkBucketStage::Prepare;
/// The mutators whose packets one packet makes.
const LISTED_MUTATORS: usize = 128;
/// From so many mutators on, a packet scans several, since each packet costs writes to shared words.
const MANY_MUTATORS: usize = 2048;
const MUTATORS_SCANNED_TOGETHER: usize = 4;

/// The mutators must have stopped.
pub(super) fn schedule_roots<VM: VMBinding, T: TracePhase<VM>>(worker: &mut GCWorker<VM>) {
    let bucket = &worker.mmtk.scheduler.work_buckets[STAGE];
    bucket.add(ScanVMSpecificRoots::<PhaseTrace<VM, T>>::new());
    let mut mutators = Vec::from_iter(VM::VMActivePlan::mutators());
    let together = if mutators.len() < MANY_MUTATORS {
        1
    } else {
        MUTATORS_SCANNED_TOGETHER
    };
    while mutators.len() > LISTED_MUTATORS {
        let some = mutators.split_off(mutators.len() - LISTED_MUTATORS);
        bucket.add(packet(PHASE, move |worker| {
            schedule_mutators::<VM, T>(worker, some, together)
        }));
    }
    schedule_mutators::<VM, T>(worker, mutators, together);
}

/// A stack mostly refers to its thread's own node, so a worker of that node scans it (NumaGiC, section 3.3).
fn schedule_mutators<VM: VMBinding, T: TracePhase<VM>>(
    worker: &mut GCWorker<VM>,
    mutators: Vec<&'static mut Mutator<VM>>,
    together: usize,
) {
    let by_node = T::closure(worker.mmtk).workers().has_local_roots();
    let with_home =
        |mutator: &'static mut Mutator<VM>| (by_node.then(|| node_of(mutator)).flatten(), mutator);
    for (home, mutators) in mutators.into_iter().map(with_home).into_group_map() {
        for some in &mutators.into_iter().chunks(together) {
            let scans = Vec::from_iter(some.map(ScanMutatorRoots::<PhaseTrace<VM, T>>));
            let scan = move |worker: &mut GCWorker<VM>| {
                for mut roots in scans {
                    roots.0.release(worker.tls);
                    roots.do_work(worker, worker.mmtk)
                }
            };
            add_at(worker.scheduler(), STAGE, home, packet(PHASE, scan));
        }
    }
}
