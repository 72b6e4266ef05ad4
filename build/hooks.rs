//! Every edit that we make to upstream's source. A hook only calls or exposes; logic lives in `src/`.

/// One anchored edit.
pub struct Hook {
    /// Why upstream needs it. It also names the hook when the build fails.
    pub reason: &'static str,
    /// A path under upstream's `src`.
    pub file: &'static str,
    /// Text that must occur exactly once in the file.
    pub anchor: &'static str,
    pub edit: Edit,
}

/// The new text, and where it goes relative to the anchor.
pub enum Edit {
    Before(&'static str),
    After(&'static str),
    Instead(&'static str),
}
use Edit::{After, Before, Instead};

pub const HOOKS: &[Hook] = &[
    // Inclusion.
    Hook {
        reason: "An exported macro in included code cannot be reached by path",
        file: "util/os/memory.rs",
        anchor: "pub use mmap_anno_test;",
        edit: Instead(""),
    },
    // Plans.
    Hook {
        reason: "Our plans can be created",
        file: "plan/global.rs",
        anchor: "    match plan {",
        edit: After(
            "PlanSelector::NAPS => crate::plans::naps::create(args),
            PlanSelector::NumaGiC => crate::plans::numagic::create(args),
            PlanSelector::BIBOP => crate::plans::bibop::create(args),",
        ),
    },
    Hook {
        reason: "Our plans' mutators can be created",
        file: "plan/global.rs",
        anchor: "Box::new(match *mmtk.options.plan {",
        edit: After(
            "PlanSelector::NAPS | PlanSelector::NumaGiC => crate::collector::Collector::create_mutator(tls, mmtk),
            PlanSelector::BIBOP => crate::collector::PagedCollector::create_mutator(tls, mmtk),",
        ),
    },
    Hook {
        reason: "Our plans can be selected",
        file: "util/options.rs",
        anchor: "    ConcurrentImmix,\n",
        edit: After(
            "/** NUMA-aware parallel scavenge. */ NAPS,
            /** Mostly distributed, by messages between nodes. */ NumaGiC,
            /** Mark-sweep over a big bag of pages. */ BIBOP,",
        ),
    },
    Hook {
        reason: "An error can list the plans",
        file: "util/options.rs",
        anchor: "pub enum PlanSelector {",
        edit: Before("#[derive(strum_macros::VariantNames)]"),
    },
    Hook {
        reason: "A plan outside `plan` needs the base plan",
        file: "plan/mod.rs",
        anchor: "mod global;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A plan outside `plan` builds mutators",
        file: "plan/mod.rs",
        anchor: "mod mutator_context;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A plan outside `plan` has barriers",
        file: "plan/mod.rs",
        anchor: "mod barriers;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A space can refill a bump allocator in its own way",
        file: "util/alloc/bumpallocator.rs",
        anchor: "let block_size = (size + BLOCK_MASK)",
        edit: Before(
            "if let Some(start) = crate::collector::refill(self.space, self, size, stress_test) { return start; }",
        ),
    },
    Hook {
        reason: "A mutator can have pumps, outside the structures that bindings mirror",
        file: "util/alloc/allocator.rs",
        anchor: "pub struct AllocatorContext<VM: VMBinding> {",
        edit: After("pub(crate) pumps: crate::collector::Pumps,"),
    },
    Hook {
        reason: "The pumps are made with the rest",
        file: "util/alloc/allocator.rs",
        anchor: "thrown_oom: AtomicBool::new(false),",
        edit: After("pumps: Default::default(),"),
    },
    Hook {
        reason: "A plan can size its own heap, up to the maximum",
        file: "util/heap/gc_trigger.rs",
        anchor: "if *options.plan == crate::util::options::PlanSelector::NoGC {",
        edit: Before(
            "if options.plan_is_ours() {
                break 'dynamic_heap_size Box::new(FixedHeapSizeTrigger { total_pages: max_pages });
            }",
        ),
    },
    Hook {
        reason: "With survivor spaces, references that are about to be linked must be remembered",
        file: "util/reference_processor.rs",
        anchor: "impl ReferenceProcessor {",
        edit: After(
            "pub(crate) fn enqueued(&self) -> Vec<ObjectReference> {
                self.sync.lock().unwrap().enqueued_references.clone()
            }",
        ),
    },
    Hook {
        reason: "A trace can have its own loop",
        file: "plan/tracing/mod.rs",
        anchor: "pub trait Trace: 'static + Send + Clone {",
        edit: After(
            "/** Scans `objects` and all that they reach, or returns false to leave that to packets. */
            fn close_over(&self, _worker: &mut GCWorker<Self::VM>, _objects: &[ObjectReference],
                _stage: crate::scheduler::WorkBucketStage) -> bool { false }",
        ),
    },
    Hook {
        reason: "Objects that weak processing revives go to the trace's own loop",
        file: "plan/tracing/gc_work/closure.rs",
        anchor: "let scan_later = self.try_enqueue_slots(",
        edit: Before("if trace.close_over(worker, &self.objects, self.bucket) { return; }"),
    },
    Hook {
        reason: "A binding can start a collection without blocking",
        file: "util/heap/gc_trigger.rs",
        anchor: "fn request(&self)",
        edit: Before("pub(crate)"),
    },
    // Faults of upstream's plans.
    Hook {
        reason: "A young large object that is about to be freed is not live, or weak references dangle",
        file: "policy/largeobjectspace.rs",
        anchor: "fn is_live(&self, object: ObjectReference) -> bool {",
        edit: After("if self.in_nursery_gc && self.is_in_nursery(object) { return false; }"),
    },
    Hook {
        reason: "Between collections, young large objects are live",
        file: "policy/largeobjectspace.rs",
        anchor: "self.sweep_large_pages(true);",
        edit: After("self.in_nursery_gc = false;"),
    },
    // What the VM traits lack.
    Hook {
        reason: "A slot can say where it lies",
        file: "vm/slot.rs",
        anchor: "pub trait Slot: Copy + Send + Sync + Debug + PartialEq + Eq + Hash {",
        edit: After("crate::vm_extensions::slot_items!();"),
    },
    Hook {
        reason: "Objects can have ages, and barriers can mark cards",
        file: "vm/object_model.rs",
        anchor: "pub trait ObjectModel<VM: VMBinding> {",
        edit: After("crate::vm_extensions::object_model_items!();"),
    },
    Hook {
        reason: "Arrays can be scanned in parts, and objects without discovering references",
        file: "vm/scanning.rs",
        anchor: "pub trait Scanning<VM: VMBinding> {",
        edit: After("crate::vm_extensions::scanning_items!();"),
    },
    // Options.
    Hook {
        reason: "Our options",
        file: "util/options.rs",
        anchor: "\noptions! {",
        edit: After(
            "/** The nodes to use. */
            numa_topology: crate::options::TopologyChoice [always_valid] = Default::default(),
            /** Where the young generation's pages lie. This and the next five are the plan's unless set. */
            numa_young: crate::options::YoungChoice [always_valid] = Default::default(),
            /** Where the old generation's pages lie. */
            numa_old: crate::options::OldChoice [always_valid] = Default::default(),
            /** Who follows a reference to another node. */
            numa_trace: crate::options::TraceChoice [always_valid] = Default::default(),
            /** Give roots to a worker of the node that they lead to. */
            numa_roots: bool [always_valid] = false,
            /** Copy to the worker's own node. */
            numa_copy: bool [always_valid] = true,
            /** Compact within each node. */
            numa_compact: bool [always_valid] = false,
            /** References in one message. */
            numa_batch: usize [|edges| (1..=crate::options::MOST_BATCH_EDGES).contains(edges)]
                = crate::options::MOST_BATCH_EDGES,
            /** Messages that the channel from one node to another holds. */
            numa_channel: usize [|batches| (1..=crate::options::MOST_CHANNEL_BATCHES).contains(batches)] = 32,
            /** The deepest level of shared allocation buffers. */
            alloc_buffers: crate::options::BufferDepth [always_valid] = Default::default(),
            /** Eden is at least this many times the size of a survivor space. */
            survivor_ratio: usize [|ratio| *ratio > 0] = 2,
            /** The most young collections that an object survives before the one that promotes it. */
            max_tenuring_age: usize [|age| *age < crate::spaces::tenuring::AGES] = crate::spaces::tenuring::AGES - 1,
            /** Give the heap its pages before they are used. */
            pretouch: bool [always_valid] = false,
            /** Count local and remote accesses. */
            count_locality: bool [always_valid] = false,
            /** How stores into old objects are remembered. */
            barrier: crate::options::BarrierChoice [always_valid] = Default::default(),
            /** What hands work packets to the workers. */
            scheduler: crate::options::SchedulerChoice [always_valid] = Default::default(),
            /** Techniques of the node-local scheduler to switch off. */
            scheduler_without: crate::options::Techniques [always_valid] = Default::default(),
            /** Check the heap around each collection. */
            verify: bool [always_valid] = false,
            /** Where to write statistics at exit. */
            stats_file: String [always_valid] = String::new(),",
        ),
    },
    Hook {
        reason: "An error can list the options",
        file: "util/options.rs",
        anchor: "fn new() -> Self {\n                Options {",
        edit: Before("pub(crate) const NAMES: &'static [&'static str] = &[$(stringify!($name)),*];"),
    },
    Hook {
        reason: "Values ignore letter case and outer blanks",
        file: "util/options.rs",
        anchor: "-> Result<(), SetOptionByStringError> {",
        edit: After("let val = crate::options::canonical(s, val);"),
    },
    Hook {
        reason: "A mistyped variable stops start-up",
        file: "util/options.rs",
        anchor: "pub fn read_env_var_settings(&mut self) {",
        edit: After("return crate::options::read_environment(self);"),
    },
    // Address space.
    Hook {
        reason: "Tables by chunk cover the layout's address space, not all 47 bits (512 MiB)",
        file: "util/heap/layout/vm_layout.rs",
        anchor: "Self::LOG_ARCH_ADDRESS_SPACE - LOG_BYTES_IN_CHUNK",
        edit: Instead("crate::layout::log_chunks(self)"),
    },
    Hook {
        reason: "Bindings written for 0.32 read the side metadata's addresses as constants",
        file: "util/metadata/side_metadata/mod.rs",
        anchor: "pub use layout::*;",
        edit: After("pub use crate::layout::side_metadata::*;"),
    },
    Hook {
        reason: "The side metadata lies where those constants say",
        file: "util/options.rs",
        anchor: "side_metadata_base_address: Address             [always_valid] = Address::ZERO",
        edit: Instead(
            "side_metadata_base_address: Address
                [|base| *base == crate::layout::side_metadata::GLOBAL_SIDE_METADATA_BASE_ADDRESS]
                = crate::layout::side_metadata::GLOBAL_SIDE_METADATA_BASE_ADDRESS",
        ),
    },
    Hook {
        reason: "Our plans map little side metadata or none, and to reserve all of it takes 3 MB",
        file: "util/metadata/side_metadata/mod.rs",
        anchor: "set_vm_side_metadata_specs(&vm_side_metadata_specs);",
        edit: After(
            "if options.plan_is_ours() {
                return layout::SIDE_METADATA_BASE_ADDRESS.set(*options.side_metadata_base_address).unwrap();
            }",
        ),
    },
    Hook {
        reason: "The hook above sets the base",
        file: "util/metadata/side_metadata/layout.rs",
        anchor: "static SIDE_METADATA_BASE_ADDRESS:",
        edit: Before("pub(super)"),
    },
    // Scheduling and statistics.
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
        edit: After("let _shift = crate::scheduling::Shift::begin(&mut self);"),
    },
    // The node-local scheduler.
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
        edit: After("pub(crate) pocket: crate::scheduling::Pocket<VM>,"),
    },
    Hook {
        reason: "Our part of a worker is made with the rest",
        file: "scheduler/worker.rs",
        anchor: "tls: VMWorkerThread(VMThread::UNINITIALIZED),",
        edit: After("pocket: crate::scheduling::Pocket::new(ordinal),"),
    },
    Hook {
        reason: "A worker polls the chosen scheduler",
        file: "scheduler/worker.rs",
        anchor: "fn poll(&mut self) -> PollResult<VM> {",
        edit: After("if let Some(result) = crate::scheduling::poll(self) { return result; }"),
    },
    Hook {
        reason: "A worker's own packets go to the chosen scheduler",
        file: "scheduler/worker.rs",
        anchor: "pub fn add_work(&mut self, bucket: WorkBucketStage, work: impl GCWork<VM>) {",
        edit: After("let Some(work) = crate::scheduling::keep(self, bucket, work) else { return };"),
    },
    Hook {
        reason: "The monitor can hand its duties over",
        file: "scheduler/worker_monitor.rs",
        anchor: "pub(crate) struct WorkerMonitor {",
        edit: After("pub dispatcher: std::sync::OnceLock<std::sync::Arc<crate::scheduling::Dispatcher>>,"),
    },
    Hook {
        reason: "The monitor starts with its duties",
        file: "scheduler/worker_monitor.rs",
        anchor: "active_workers: AtomicUsize::new(worker_count),",
        edit: After("dispatcher: Default::default(),"),
    },
    Hook {
        reason: "Requests go to the chosen scheduler",
        file: "scheduler/worker_monitor.rs",
        anchor: "self.set_active_workers(self.worker_count);",
        edit: After("if let Some(other) = self.dispatcher.get() { return other.request(goal); }"),
    },
    Hook {
        reason: "News of packets goes to the chosen scheduler",
        file: "scheduler/worker_monitor.rs",
        anchor: "pub fn notify_work_available(&self, all: bool) {",
        edit: After("if let Some(other) = self.dispatcher.get() { return other.notify(all, self.active_workers()); }"),
    },
];
