//! What gives the workers a topology and statistics, under either scheduler.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "The scheduler has a part that is ours",
        file: "scheduler/scheduler.rs",
        anchor: "pub struct GCWorkScheduler<VM: VMBinding> {",
        edit: After("pub(crate) numa: crate::scheduling::Numa<VM>,"),
    },
    Hook {
        reason: "The scheduler is given the options",
        file: "mmtk.rs",
        anchor: "GCWorkScheduler::new(",
        edit: After("&options,"),
    },
    Hook {
        reason: "The scheduler takes the options",
        file: "scheduler/scheduler.rs",
        anchor: "pub fn new(",
        edit: After("options: &crate::util::options::Options,"),
    },
    Hook {
        reason: "Our part of the scheduler is made with the rest",
        file: "scheduler/scheduler.rs",
        anchor: "Arc::new(Self {",
        edit: After("numa: crate::scheduling::Numa::new(options, num_workers, &worker_monitor),"),
    },
    Hook {
        reason: "A pause begins with its request",
        file: "scheduler/scheduler.rs",
        anchor: "self.worker_monitor.make_request(WorkerGoal::Gc);",
        edit: Before("self.numa.pause_begins();"),
    },
    Hook {
        reason: "A pause ends just before the mutators resume",
        file: "scheduler/scheduler.rs",
        anchor: "mmtk.state.reset_collection_trigger();",
        edit: Before("self.numa.pause_ends(mmtk);"),
    },
    Hook {
        reason: "A worker's thread goes to its node, and ends the process if it panics",
        file: "scheduler/worker.rs",
        anchor: "self.scheduler.resolve_affinity(self.ordinal);",
        edit: After("let _guard = crate::scheduling::ThreadGuard::new(&mut self, tls);"),
    },
];
