//! What lets the node-local scheduler take the place of upstream's.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "Another scheduler needs the workers' types",
        file: "scheduler/mod.rs",
        anchor: "mod worker;\nmod worker_goals;\nmod worker_monitor;",
        edit: Instead("pub(crate) mod worker;\npub(crate) mod worker_goals;\npub(crate) mod worker_monitor;"),
    },
    Hook {
        reason: "Another scheduler moves a collection on by upstream's rules",
        file: "scheduler/scheduler.rs",
        anchor: "fn on_last_parked(",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "It learns when its workers have gone",
        file: "scheduler/scheduler.rs",
        anchor: "self.worker_monitor.on_all_workers_exited();",
        edit: After("self.numa.all_workers_exited();"),
    },
    Hook {
        reason: "A worker has a part that is ours",
        file: "scheduler/worker.rs",
        anchor: "pub struct GCWorker<VM: VMBinding> {",
        edit: After("pub(crate) numa: crate::scheduling::WorkerLocal<VM>,"),
    },
    Hook {
        reason: "Our part of a worker is made with the rest",
        file: "scheduler/worker.rs",
        anchor: "tls: VMWorkerThread(VMThread::UNINITIALIZED),",
        edit: After("numa: crate::scheduling::WorkerLocal::new(ordinal),"),
    },
    Hook {
        reason: "A worker polls the chosen scheduler",
        file: "scheduler/worker.rs",
        anchor: "fn poll(&mut self) -> PollResult<VM> {",
        edit: ExitAfter {
            code: "if let Some(result) = crate::scheduling::poll(self) { return result; }",
            checksum: "af5d67009e4b0457",
        },
    },
    Hook {
        reason: "A worker's own packets go to the chosen scheduler",
        file: "scheduler/worker.rs",
        anchor: "pub fn add_work(&mut self, bucket: WorkBucketStage, work: impl GCWork<VM>) {",
        edit: ExitAfter {
            code: "let Some(work) = crate::scheduling::keep(self, bucket, work) else { return };",
            checksum: "1ad398e4c9e620c8",
        },
    },
    Hook {
        reason: "The monitor can forward to another scheduler",
        file: "scheduler/worker_monitor.rs",
        anchor: "pub(crate) struct WorkerMonitor {",
        edit: After("pub dispatcher: std::sync::OnceLock<std::sync::Arc<crate::scheduling::Dispatcher>>,"),
    },
    Hook {
        reason: "The monitor forwards to none at first",
        file: "scheduler/worker_monitor.rs",
        anchor: "active_workers: AtomicUsize::new(worker_count),",
        edit: After("dispatcher: Default::default(),"),
    },
    Hook {
        reason: "Requests go to the chosen scheduler",
        file: "scheduler/worker_monitor.rs",
        anchor: "self.set_active_workers(self.worker_count);",
        edit: ExitAfter {
            code: "if let Some(other) = self.dispatcher.get() { return other.request(goal); }",
            checksum: "7efcece737287fdd",
        },
    },
    Hook {
        reason: "News of packets goes to the chosen scheduler",
        file: "scheduler/worker_monitor.rs",
        anchor: "pub fn notify_work_available(&self, all: bool) {",
        edit: ExitAfter {
            code: "if let Some(other) = self.dispatcher.get() { return other.notify(all, self.active_workers()); }",
            checksum: "c05d83c2fda7a704",
        },
    },
    Hook {
        reason: "The node-local scheduler replaces how a worker polls the buckets and steals",
        file: "scheduler/scheduler.rs",
        anchor: "fn poll_schedulable_work_once(",
        edit: Unchanged { checksum: "064b2e23a0d4f55c" },
    },
    Hook {
        reason: "The node-local scheduler replaces how a worker waits for a packet",
        file: "scheduler/scheduler.rs",
        anchor: "fn poll_slow(",
        edit: Unchanged { checksum: "3603e3bc1827cf6f" },
    },
    Hook {
        reason: "The node-local scheduler replaces how a worker parks",
        file: "scheduler/worker_monitor.rs",
        anchor: "pub fn park_and_wait<",
        edit: Unchanged { checksum: "98f2d6d5515d9599" },
    },
    Hook {
        reason: "A packet can say that it needs its worker's data, but not its worker's thread",
        file: "scheduler/work.rs",
        anchor: "pub trait GCWork<VM: VMBinding>: 'static + Send {",
        edit: After("#[doc(hidden)] fn runs_on_any_thread(&self) -> bool { false }"),
    },
    Hook {
        reason: "Any thread can prepare a worker's copy context",
        file: "scheduler/gc_work.rs",
        anchor: "impl<VM: VMBinding> GCWork<VM> for PrepareCollector {",
        edit: After("fn runs_on_any_thread(&self) -> bool { true }"),
    },
    Hook {
        reason: "Any thread can release a worker's copy context",
        file: "scheduler/gc_work.rs",
        anchor: "impl<VM: VMBinding> GCWork<VM> for ReleaseCollector {",
        edit: After("fn runs_on_any_thread(&self) -> bool { true }"),
    },
];
