//! What lets a pause be recorded, under any plan and either scheduler.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "Each packet is recorded",
        file: "scheduler/worker.rs",
        anchor: "work.do_work_with_stat(&mut self, mmtk);",
        edit: Before("let _recording = mmtk.scheduler.numa.recorder.packet(self.ordinal, typename);"),
    },
    Hook {
        reason: "The search for the next stage is recorded",
        file: "scheduler/scheduler.rs",
        anchor: "self.find_more_work_for_workers();",
        edit: Instead(
            "{ let _recording = self.numa.recorder.between_stages(worker.ordinal, \"Termination\"); \
             self.find_more_work_for_workers() };",
        ),
    },
    Hook {
        reason: "What follows the last stage is recorded",
        file: "scheduler/scheduler.rs",
        anchor: "fn on_gc_finished(&self, worker: &GCWorker<VM>) -> bool {",
        edit: After("let recording = self.numa.recorder.between_stages(worker.ordinal, \"Finishing\");"),
    },
    Hook {
        reason: "That ends before the pause does",
        file: "scheduler/scheduler.rs",
        anchor: "self.numa.pause_ends(mmtk);",
        edit: Before("drop(recording);"),
    },
    Hook {
        reason: "Records are written once the mutators have resumed",
        file: "scheduler/scheduler.rs",
        anchor: "VMCollection::resume_mutators(worker.tls);",
        edit: After("self.numa.write_records();"),
    },
    Hook {
        reason: "The first stage is opened by a packet",
        file: "scheduler/scheduler.rs",
        anchor: "first_stw_bucket.open();",
        edit: Before("self.numa.recorder.stage_opens();"),
    },
    Hook {
        reason: "A packet in a bucket knows what it follows",
        file: "scheduler/work_bucket.rs",
        anchor: "fn push(&self, w: Box<dyn GCWork<VM>>) {",
        edit: After("let w = crate::scheduling::for_bucket(w);"),
    },
    Hook {
        reason: "So do packets that are added together",
        file: "scheduler/work_bucket.rs",
        anchor: "for w in ws {",
        edit: After("let w = crate::scheduling::for_bucket(w);"),
    },
    Hook {
        reason: "So does a packet that a worker keeps",
        file: "scheduler/worker.rs",
        anchor: "Box::new(work));\n    }\n\n    /// Get the",
        edit: Instead("crate::scheduling::stamped(Box::new(work)));\n    }\n\n    /// Get the"),
    },
    Hook {
        reason: "So does an urgent packet that a worker keeps",
        file: "scheduler/worker.rs",
        anchor: "Box::new(work));\n    }\n\n    /// Add a",
        edit: Instead("crate::scheduling::stamped(Box::new(work)));\n    }\n\n    /// Add a"),
    },
];
