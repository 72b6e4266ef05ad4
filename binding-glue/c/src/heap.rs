//! The one heap of the process: starting it, and asking about it.

use crate::error::{require, Error};
use crate::kind::{self, Contents};
use crate::suspension::{self, unstoppable};
use crate::vm::{self, Runtime};
use mmtk::numa::{self, PagedHeap, SizeClasses};
use mmtk::util::options::{GCTriggerSelector, PlanSelector};
use mmtk::util::{Address, VMThread};
use mmtk::{memory_manager, MMTKBuilder, MMTK};
use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

const LEAST_BYTES: usize = 2 << 20;
const MOST_BYTES: usize = 1 << 40;

/// Zero, or `None`, leaves a setting at its default.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// The heap is not collected before it is this large.
    pub min_bytes: usize,
    /// It never grows beyond this. The default is half of the machine's memory.
    pub max_bytes: usize,
    /// The threads that mark. The default is one for each CPU.
    pub workers: usize,
    /// Both hooks run on the thread that starts a collection, while no thread is stopped.
    pub before_collection: Option<extern "C" fn()>,
    pub after_collection: Option<extern "C" fn()>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub collections: u64,
    pub paused_nanoseconds: u64,
    /// What the last collection found live, and all that pumps have taken since.
    pub used_bytes: usize,
    /// The next collection comes when the heap has grown to this.
    pub limit_bytes: usize,
    pub max_bytes: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub start: *mut c_void,
    /// At least what was asked for.
    pub bytes: usize,
    /// Its kind's. Both are zero for an object without one.
    pub tag: usize,
    pub metadata: *const c_void,
}

pub struct Heap {
    pub mmtk: &'static MMTK<Runtime>,
    pub pages: &'static PagedHeap,
    /// By `Contents`.
    pub classes: [SizeClasses; 2],
    pub config: Config,
}

static HEAP: OnceLock<Heap> = OnceLock::new();

#[inline]
pub fn heap() -> Result<&'static Heap, Error> {
    HEAP.get()
        .ok_or_else(|| Error::Misuse("the heap has not been started".into()))
}

/// For callers that hold proof of that, such as a thread or an object.
#[inline]
pub fn started() -> &'static Heap {
    HEAP.get().expect("the heap has been started")
}

/// Makes the heap and its workers, once. `MMTK_*` variables apply, except that `config` wins.
pub fn start(config: Config) -> Result<(), Error> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap();
    require(HEAP.get().is_none(), || {
        "the heap has been started already".into()
    })?;
    let builder = configured(config)?;
    let mmtk = &*Box::leak(memory_manager::mmtk_init::<Runtime>(&builder));
    let pages = numa::paged_heap(mmtk).expect("the plan is BIBOP");
    suspension::install_handler();
    memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED);
    vm::run_workers(mmtk);
    let classes = [Contents::Pointers, Contents::NoPointers]
        .map(|contents| pages.add_size_classes(contents.data()));
    HEAP.get_or_init(|| Heap {
        mmtk,
        pages,
        classes,
        config,
    });
    Ok(())
}

fn configured(config: Config) -> Result<MMTKBuilder, Error> {
    let mut builder = MMTKBuilder::new();
    let options = &mut builder.options;
    options.plan.set(PlanSelector::BIBOP);
    options.no_reference_types.set(true);
    options.no_finalizer.set(true);
    if config.workers > 0 {
        options.threads.set(config.workers);
    }
    let (mut min, mut max) = match *options.gc_trigger {
        GCTriggerSelector::DynamicHeapSize(min, max) => (min, max),
        GCTriggerSelector::FixedHeapSize(bytes) if options.gc_trigger.was_set() => (bytes, bytes),
        GCTriggerSelector::FixedHeapSize(bytes) => (LEAST_BYTES, bytes.min(MOST_BYTES)),
        GCTriggerSelector::Delegated => {
            return Err(Error::Misuse("gc_trigger cannot be delegated".into()))
        }
    };
    if config.max_bytes > 0 {
        (min, max) = (min.min(config.max_bytes), config.max_bytes);
    }
    min = min.max(config.min_bytes);
    require(
        (LEAST_BYTES..=MOST_BYTES).contains(&max) && min <= max,
        || {
            format!("a heap cannot range from {min} to {max} bytes; max_bytes is from 2 MiB to 1 TiB, and at least min_bytes")
        },
    )?;
    options
        .gc_trigger
        .set(GCTriggerSelector::DynamicHeapSize(min, max));
    Ok(builder)
}

pub fn statistics() -> Result<Statistics, Error> {
    let pages = heap()?.pages;
    let usage = unstoppable(|| pages.usage());
    Ok(Statistics {
        collections: pages.collections() as u64,
        paused_nanoseconds: crate::collection::paused_nanoseconds(),
        used_bytes: usage.used,
        limit_bytes: usage.capacity,
        max_bytes: usage.max,
    })
}

/// The object that `pointer` points into. A dead object is found until the next collection, and so
/// is a cell that a pump is about to give out.
pub fn find(pointer: *const c_void) -> Option<Object> {
    let pages = HEAP.get()?.pages;
    let cell = unstoppable(|| pages.find(Address::from_ptr(pointer)))?;
    let kind::Data { tag, metadata, .. } = kind::Data::of(cell.kind);
    Some(Object {
        start: cell.start.to_mut_ptr(),
        bytes: cell.bytes,
        tag,
        metadata,
    })
}
