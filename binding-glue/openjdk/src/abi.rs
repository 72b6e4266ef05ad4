//! The types that cross to HotSpot. `mmtkLibrary.hpp` mirrors them, field for field.

use crate::binding::OpenJdk;
use crate::slot::JavaSlot;
use mmtk::numa::{Pump, SizeClasses};
use mmtk::util::{Address, ObjectReference, VMThread};
use std::ffi::{c_char, c_int, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

pub type Mutator = mmtk::Mutator<OpenJdk>;

/// The JVM's flags that bear on MMTk's options.
#[repr(C)]
pub struct Flags {
    /// `-XX:ThirdPartyHeapOptions`.
    pub options: *const c_char,
    pub initial_bytes: usize,
    pub max_bytes: usize,
    pub workers: usize,
    /// `NewSize`. It and the next three are zero if not given.
    pub young_initial_bytes: usize,
    pub young_max_bytes: usize,
    pub new_ratio: usize,
    pub survivor_ratio: usize,
    pub max_tenuring_age: usize,
    /// `MaxGCPauseMillis` and `ConcGCThreads`, or zero if not given.
    pub pause_goal: usize,
    pub concurrent_workers: usize,
    /// Whether `workers` is `ParallelGCThreads`, and not the number of CPUs.
    pub workers_given: bool,
    pub huge_pages: bool,
    pub pretouch: bool,
    /// Whether Native Memory Tracking is on.
    pub tracks_memory: bool,
}

/// The flags that say how large the heap should be. Most can be changed while the JVM runs.
#[repr(C)]
pub struct SizingFlags {
    /// Zero if `GCTimeRatio` is not given.
    pub gc_time_share: f64,
    pub least_free_percent: usize,
    pub most_free_percent: usize,
    pub soft_max_bytes: usize,
}

/// What is in force once MMTk's own options are applied.
#[repr(C)]
pub struct Settings {
    pub plan: *const c_char,
    pub initial_bytes: usize,
    pub max_bytes: usize,
    pub workers: usize,
    pub least_address_space: usize,
    pub preferred_address_space: usize,
    /// Whether the plan is one of numagc's.
    pub is_ours: bool,
    /// Whether it has a young generation whose size can be set.
    pub has_nursery: bool,
    /// Whether no object may be a single word.
    pub needs_two_words: bool,
    /// Whether it collects the old generation in concurrent cycles.
    pub has_pause_goal: bool,
    /// Whether a thread without a mutator, such as that of string deduplication, may store references.
    pub can_deduplicate: bool,
}

/// An unmapped range for the heap, and how a reference into it is compressed.
#[repr(C)]
pub struct CompressedOops {
    pub start: Address,
    pub end: Address,
    pub base: Address,
    pub shift: c_int,
}

/// What HotSpot must know of the plan.
#[repr(C)]
pub struct HeapTraits {
    pub start: Address,
    pub end: Address,
    /// Zero unless the barrier marks cards.
    pub card_table_base: Address,
    /// Zero unless the barrier logs objects.
    pub log_bits_base: Address,
    /// Zero if the plan cannot give out allocation buffers.
    pub max_buffer_bytes: usize,
    /// By an object's size in words; the last serves all greater sizes. Null unless the plan is BIBOP.
    pub pump_places: *const PumpPlace,
    pub pump_place_count: usize,
    pub collects: bool,
    pub moves: bool,
    /// Whether there are eden and survivor spaces to report.
    pub has_generations: bool,
}

/// What a thread allocates with. Its address is that of its mutator.
#[repr(C)]
pub struct MutatorState {
    pub mutator: Mutator,
    /// Under BIBOP, one for each size class. HotSpot finds each by its `PumpPlace`. The last stays
    /// empty: large objects are sent there, and so to the slow path.
    pub pumps: MaybeUninit<[Pump; SizeClasses::COUNT + 1]>,
    /// Where the thread was when its last allocation failed.
    pub node: usize,
}

/// Where a pump lies, from the start of its mutator, and the size of its cells.
#[repr(C)]
pub struct PumpPlace {
    pub offset: u16,
    pub cell_bytes: u16,
}

/// Where an object says what its class is.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "HotSpot makes them")]
pub enum KlassPointer {
    /// In 32 bits after the mark word.
    Narrow,
    /// In the mark word.
    Compact,
    Wide,
}

/// The encoding of class pointers, and offsets in bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ObjectLayout {
    pub klass_base: Address,
    pub klass_shift: c_int,
    pub klass_pointer: KlassPointer,
    pub array_length: usize,
    pub klass_layout_helper: usize,
    pub klass_kind: usize,
    pub klass_vtable_length: usize,
    pub klass_vtable: usize,
    pub klass_itable_length: usize,
    pub klass_oop_map_count: usize,
    pub klass_reference_type: usize,
    pub klass_loader_data: usize,
    pub loader_data_claim: usize,
    pub loader_loader_data: usize,
    pub mirror_klass: usize,
    pub mirror_size: usize,
    pub mirror_static_count: usize,
    pub mirror_statics: usize,
    pub referent: usize,
    pub next: usize,
    pub discovered: usize,
    /// No offset, but the `ReferenceType` of soft references. The weaker kinds follow it.
    pub soft_reference_type: usize,
    pub chunk_stack_words: usize,
    /// The class of strings, or zero if they are not deduplicated.
    pub deduplicated_klass: Address,
    /// No offset, but the age at which they are.
    pub deduplication_age: usize,
}

/// An allocation buffer, or all zero.
#[repr(C)]
pub struct Buffer {
    pub start: Address,
    pub bytes: usize,
}

/// Bytes, with `used <= capacity <= max`.
#[repr(C)]
#[derive(Default)]
pub struct SpaceUsage {
    pub used: usize,
    pub capacity: usize,
    pub max: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct HeapUsage {
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}

/// What the next young collection starts from. It is all zero under a plan without ages.
#[repr(C)]
#[derive(Default)]
pub struct Ages {
    pub tenuring_age: usize,
    pub survivor_bytes: [usize; 16],
}

/// The bytes that HotSpot does not see being allocated.
#[repr(C)]
pub struct NativeBytes {
    pub heap_resident: usize,
    /// This and the next are for the tables, the queues and all else beside the heap.
    pub other_reserved: usize,
    pub other_committed: usize,
}

/// A class and its subclasses: those that have `klass` at `offset` among their primary supers.
#[repr(C)]
pub struct Subclasses {
    pub klass: Address,
    pub offset: usize,
}

/// Takes a context, and one line of text without its end.
pub type LineSink = unsafe extern "C" fn(*mut c_void, *const c_char);

/// The roots outside threads.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum RootGroup {
    ClassLoaders,
    CompiledCode,
    StrongHandles,
    WeakHandles,
}

/// Which of a group's slots are wanted.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootScope {
    /// At least those that may hold a young object.
    Young,
    /// Not those of the loaders and the compiled code that could be unloaded.
    Strong,
    /// Those of both.
    YoungAndStrong,
    All,
}

/// A `CycleEvent` without its details.
#[repr(C)]
pub enum CycleStep {
    Began,
    MarkingBegins,
    Remark,
    FirstMixed,
    Mixed,
    WantsPause,
    Outrun,
    Finished,
    Abandoned,
}

/// The parts of a collection after its first trace, in order.
#[repr(C)]
pub enum Phase {
    References,
    WeakHandles,
    Unloading,
    Reclaiming,
}

/// The kind of the coming collection, if nobody asks for a full one.
#[repr(C)]
pub enum Forecast {
    Young,
    Full,
    Unknown,
}

/// What a collection did.
#[repr(C)]
pub struct Outcome {
    pub full: bool,
    /// Zero if the plan has no ages.
    pub tenuring_age: usize,
    /// The bytes that the program can expect to allocate before the next full collection.
    pub room: usize,
    /// How many soft, weak, final and phantom references it discovered.
    pub references: [usize; 4],
}

/// One thread's time in a phase, in nanoseconds. `start` counts from the start of the pause.
#[repr(C)]
pub struct ThreadTime {
    /// Negative for the VM thread.
    pub worker: isize,
    pub start: u64,
    pub time: u64,
}

/// One phase of a pause, with the least, mean and greatest nanoseconds of its threads.
#[repr(C)]
pub struct PhaseTimes {
    pub name: *const c_char,
    pub summary: [u64; 3],
    pub threads: *const ThreadTime,
    pub thread_count: usize,
}

/// A closure that takes batches of non-null slots.
#[repr(C)]
pub struct SlotSink<'a> {
    take: unsafe extern "C" fn(*mut c_void, *const JavaSlot, usize),
    context: *mut c_void,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a> SlotSink<'a> {
    pub fn new<F: FnMut(&[JavaSlot])>(closure: &'a mut F) -> Self {
        unsafe extern "C" fn take<F: FnMut(&[JavaSlot])>(
            closure: *mut c_void,
            slots: *const JavaSlot,
            count: usize,
        ) {
            (*closure.cast::<F>())(std::slice::from_raw_parts(slots, count))
        }
        Self {
            take: take::<F>,
            context: std::ptr::from_mut(closure).cast(),
            borrow: PhantomData,
        }
    }
}

/// A closure that says where an object is now, or `None` if it is dead.
#[repr(C)]
pub struct Forwarder<'a> {
    forward: unsafe extern "C" fn(*mut c_void, ObjectReference) -> Option<ObjectReference>,
    context: *mut c_void,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a> Forwarder<'a> {
    pub fn new<F: FnMut(ObjectReference) -> Option<ObjectReference>>(closure: &'a mut F) -> Self {
        unsafe extern "C" fn forward<F: FnMut(ObjectReference) -> Option<ObjectReference>>(
            closure: *mut c_void,
            object: ObjectReference,
        ) -> Option<ObjectReference> {
            (*closure.cast::<F>())(object)
        }
        Self {
            forward: forward::<F>,
            context: std::ptr::from_mut(closure).cast(),
            borrow: PhantomData,
        }
    }
}

/// What HotSpot does for us. Roots and weak handles are asked for only while the world is stopped.
#[repr(C)]
pub struct Upcalls {
    /// A failure at start-up ends the process.
    pub spawn_worker: extern "C" fn(
        run: unsafe extern "C" fn(*mut c_void),
        worker: *mut c_void,
        ordinal: usize,
    ) -> bool,
    pub scan_thread: extern "C" fn(VMThread, SlotSink),
    /// Under our plans, once for each thread in each collection.
    pub retire_buffer: extern "C" fn(VMThread),
    /// Before any root of a full collection is scanned.
    pub begin_full_trace: extern "C" fn(),
    /// Begins a scan of a group, and returns the number of shares for `scan_roots`.
    pub list_roots: extern "C" fn(RootGroup, RootScope) -> usize,
    pub scan_roots: extern "C" fn(RootGroup, RootScope, share: usize, SlotSink),
    /// All groups, on the VM thread and outside any collection.
    pub scan_all_roots: extern "C" fn(SlotSink),
    /// How many calls of `mend_code` have something to do.
    pub code_shares: extern "C" fn() -> usize,
    /// Once roots are final: updates one share of the compiled code. The VM thread does any that are left.
    pub mend_code: extern "C" fn() -> bool,
    /// Reports the slots of a `ClassLoaderData`, unless another call has claimed it.
    pub scan_loader: extern "C" fn(Address, SlotSink),
    /// Reports the slots of a chunk's frames. If it `traces`, it keeps their code alive too.
    pub scan_stack_chunk: extern "C" fn(ObjectReference, traces: bool, SlotSink),
    pub enter_phase: extern "C" fn(Phase),
    /// After the weak handles are cleared, and before any dead object is overwritten. It returns
    /// the number of shares for the next, and the one after that ends it.
    pub unload_classes: extern "C" fn(Forwarder<'static>) -> usize,
    pub clean_after_unloading: extern "C" fn(share: usize),
    pub end_unloading: extern "C" fn(),
    pub before_second_root_scan: extern "C" fn(),
    /// How many workers it is worth giving the weak handles to in this collection.
    pub weak_handle_shares: extern "C" fn() -> usize,
    /// Once for each share in each collection. A call ends when no handles are left to claim.
    pub update_weak_handles: extern "C" fn(share: usize, Forwarder),
    pub keeps_soft_referent: extern "C" fn(ObjectReference) -> bool,
    /// On a worker, for strings that the trace has reached and before weak handles are processed.
    pub request_deduplication: unsafe extern "C" fn(*const ObjectReference, count: usize),
    pub on_cycle_step: extern "C" fn(CycleStep),
    /// With the nanoseconds that the phase took, and those of the workers' CPU time.
    pub end_concurrent_phase: unsafe extern "C" fn(name: *const c_char, time: u64, cpu_time: u64),
    pub is_valid_object: extern "C" fn(ObjectReference) -> bool,
    /// From native code on a Java thread: runs `action` where no collection can be under way.
    pub run_in_vm: extern "C" fn(action: extern "C" fn(VMThread)),
    pub collect_in_full: extern "C" fn(),
    /// Writes HotSpot's crash report and ends the process.
    pub crash: unsafe extern "C" fn(cause: *const c_char),
}

/// What we do for HotSpot. The first four are called in this order, and only the fourth may be repeated.
#[repr(C)]
pub struct Calls {
    pub configure: unsafe extern "C" fn(&Flags) -> Settings,
    pub create_heap: unsafe extern "C" fn(Option<&CompressedOops>) -> HeapTraits,
    pub start_workers: extern "C" fn(on_demand: bool),
    pub describe_objects: unsafe extern "C" fn(&ObjectLayout),
    pub bind_mutator: extern "C" fn(VMThread) -> *mut MutatorState,
    pub destroy_mutator: extern "C" fn(VMThread),
    pub allocate_buffer: extern "C" fn(&mut Mutator, usize, usize) -> Buffer,
    pub allocate: extern "C" fn(&mut MutatorState, usize, bool) -> Address,
    pub allocate_for: extern "C" fn(&mut MutatorState, usize, bool) -> Address,
    /// Zero if there is no room. Then comes each of the archive's objects, with its size, in order.
    pub allocate_archive: extern "C" fn(&mut Mutator, usize) -> Address,
    pub add_archived_object: extern "C" fn(&mut Mutator, ObjectReference, usize),
    pub pin: extern "C" fn(ObjectReference),
    pub unpin: extern "C" fn(ObjectReference),
    pub object_written: extern "C" fn(&mut Mutator, ObjectReference),
    pub slots_written: extern "C" fn(&'static mut Mutator, Address, usize),
    pub forecast: extern "C" fn() -> Forecast,
    pub begin_pause: unsafe extern "C" fn(cause: *const c_char, wants_phases: bool),
    /// Passes each phase to `report`, unless that is null.
    pub end_pause: extern "C" fn(report: Option<extern "C" fn(&PhaseTimes)>),
    pub collect: extern "C" fn(full: bool, may_unload: bool) -> Outcome,
    pub enqueue_references:
        extern "C" fn(&mut Mutator, Option<ObjectReference>) -> Option<ObjectReference>,
    pub may_be_young: extern "C" fn(ObjectReference) -> bool,
    /// The same, or the concurrent cycle under way may evacuate it.
    pub may_move: extern "C" fn(ObjectReference) -> bool,
    /// These six need a pause goal. They are those of `ConcurrentCycles`.
    pub request_cycle: extern "C" fn() -> u64,
    pub await_cycle: extern "C" fn(u64),
    pub is_marking: extern "C" fn() -> bool,
    pub cycle_wants_pause: extern "C" fn() -> bool,
    pub suspend_cycle: extern "C" fn(),
    pub resume_cycle: extern "C" fn(),
    pub usage: extern "C" fn() -> HeapUsage,
    pub ages: extern "C" fn() -> Ages,
    pub native_memory: extern "C" fn() -> NativeBytes,
    pub describe: unsafe extern "C" fn(LineSink, *mut c_void),
    pub statistics: unsafe extern "C" fn(LineSink, *mut c_void),
    /// At start-up or at a safepoint.
    pub set_sizing_flags: extern "C" fn(&SizingFlags),
    /// One step of `Heap::release_unused`, which must not overlap a safepoint.
    pub release_unused: extern "C" fn(kept_bytes: usize) -> bool,
    /// Visits all objects, or only the instances of some classes.
    pub walk_heap: extern "C" fn(
        Option<&Subclasses>,
        extern "C" fn(*mut c_void, ObjectReference),
        *mut c_void,
    ),
}

pub static UPCALLS: OnceLock<&Upcalls> = OnceLock::new();

pub fn hotspot() -> &'static Upcalls {
    UPCALLS.get().expect("HotSpot connects first")
}
