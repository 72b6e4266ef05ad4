//! Start-up: the choices that hold for the life of the process.

use std::sync::OnceLock;

use mmtk::numa::{self, GenerationalHeap};
use mmtk::util::heap::vm_layout::{VMLayout, BYTES_IN_CHUNK};
use mmtk::util::options::PlanSelector::{self, NumaGiC, BIBOP, NAPS};
use mmtk::util::{Address, VMThread};
use mmtk::{memory_manager, MMTKBuilder, MMTK};

use crate::{world, TestVm, Thread, MIB};

/// How much of the interface the binding implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// Upstream's traits alone, with MMTk's allocators, object barrier and reference processors.
    Plain,
    /// Also slot addresses, ages, array parts, cards, its own buffers and its own weak processing.
    Extended,
}

/// Where the heap lies, and so how wide a reference in it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Upstream's 64-bit layout, with 8-byte references.
    Wide,
    /// A heap below 32 GiB, with 4-byte references.
    Compressed,
    /// As `Compressed`, in the least address space that NAPS accepts.
    Tight,
    /// As `Compressed`, in the 3 GiB that mmtk-openjdk gives to any heap of up to that size.
    ThreeGib,
}

#[derive(Clone, Debug)]
pub struct Config {
    flavour: Flavour,
    layout: Layout,
    max_heap: usize,
    moves_large_objects: bool,
    has_large_buffers: bool,
    overlaps_roots: bool,
    marks_concurrently: bool,
    options: Vec<(&'static str, String)>,
}

static CONFIG: OnceLock<Config> = OnceLock::new();
static INSTANCE: OnceLock<Box<MMTK<TestVm>>> = OnceLock::new();

impl Config {
    /// The plain flavour and the wide layout, with `plan`, two workers and a heap of 64 MiB.
    pub fn new(plan: &str) -> Self {
        Self::from_environment()
            .option("plan", plan)
            .option("threads", 2)
            .heap(64 * MIB, 64 * MIB)
    }

    /// Leaves every option to its `MMTK_*` variable.
    pub fn from_environment() -> Self {
        Self {
            flavour: Flavour::Plain,
            layout: Layout::Wide,
            max_heap: 64 * MIB,
            moves_large_objects: false,
            has_large_buffers: false,
            overlaps_roots: false,
            marks_concurrently: false,
            options: Vec::new(),
        }
    }

    pub fn flavour(self, flavour: Flavour) -> Self {
        Self { flavour, ..self }
    }

    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The extended flavour, with ordinary large objects that a full collection may move.
    pub fn moving_large_objects(self) -> Self {
        Self {
            moves_large_objects: true,
            ..self.flavour(Flavour::Extended)
        }
    }

    /// As `moving_large_objects`, with the largest buffers that the heap allows.
    pub fn large_buffers(self) -> Self {
        Self {
            has_large_buffers: true,
            ..self.moving_large_objects()
        }
    }

    /// Lets the trace start before all roots are known, which rules out pinning roots. Like our JVM, such a
    /// binding also lets marking scan an object twice.
    pub fn overlapping_roots(self, overlaps_roots: bool) -> Self {
        Self {
            overlaps_roots,
            ..self
        }
    }

    /// Sets a pause goal, and has the binding support it.
    pub fn pause_goal(self, milliseconds: usize) -> Self {
        Self {
            marks_concurrently: true,
            ..self.option("pause_goal", milliseconds)
        }
    }

    pub fn heap(self, min: usize, max_heap: usize) -> Self {
        let trigger = if min == max_heap {
            format!("FixedHeapSize:{min}")
        } else {
            format!("DynamicHeapSize:{min},{max_heap}")
        };
        Self { max_heap, ..self }.option("gc_trigger", trigger)
    }

    /// Sets an MMTk option, in place of any earlier value.
    pub fn option(mut self, name: &'static str, value: impl ToString) -> Self {
        self.options.retain(|(earlier, _)| *earlier != name);
        self.options.push((name, value.to_string()));
        self
    }

    /// Starts the VM, and makes the calling thread its first mutator.
    pub fn start(self) -> Thread {
        CONFIG.set(self).expect("a process holds one VM");
        let config = config();
        let mut builder = MMTKBuilder::new();
        let mut set = |name: &str, value: &str| {
            if let Err(message) = builder.options.try_set(name, value) {
                panic!("{message}");
            }
        };
        if config.flavour == Flavour::Plain {
            // `CAN_MARK_CARDS` is a constant, and both flavours share one binding type.
            set("barrier", "object");
        }
        for (name, value) in &config.options {
            set(name, value);
        }
        if config.layout != Layout::Wide {
            builder.set_vm_layout(config.compressed_layout(*builder.options.plan));
        }
        let instance = INSTANCE.get_or_init(|| memory_manager::mmtk_init(&builder));
        if config.moves_large_objects {
            let heap = our_heap().expect("the plan is one of ours");
            heap.allow_moving_large_objects();
        }
        memory_manager::initialize_collection(instance, VMThread::UNINITIALIZED);
        world::start();
        Thread::attach()
    }

    fn compressed_layout(&self, plan: PlanSelector) -> VMLayout {
        let bytes = match (plan, self.layout) {
            (NAPS | NumaGiC | BIBOP, Layout::Tight) => {
                *numa::address_space_for(self.max_heap).start()
            }
            (NAPS | NumaGiC | BIBOP, Layout::Compressed) => {
                *numa::address_space_for(self.max_heap).end()
            }
            _ => 3 << 30,
        };
        let heap_start = Address::ZERO + (1usize << 30);
        VMLayout {
            log_address_space: 35,
            heap_start,
            heap_end: heap_start + bytes.next_multiple_of(BYTES_IN_CHUNK),
            log_space_extent: 31,
            force_use_contiguous_spaces: false,
        }
    }
}

#[inline]
fn config() -> &'static Config {
    CONFIG.get().expect("the VM has been started")
}

#[inline]
pub fn mmtk() -> &'static MMTK<TestVm> {
    INSTANCE.get().expect("the VM has been started")
}

#[inline]
pub(crate) fn is_extended() -> bool {
    config().flavour == Flavour::Extended
}

#[inline]
pub(crate) fn is_compressed() -> bool {
    config().layout != Layout::Wide
}

pub(crate) fn max_heap() -> usize {
    config().max_heap
}

pub(crate) fn moves_large_objects() -> bool {
    config().moves_large_objects
}

pub(crate) fn has_large_buffers() -> bool {
    config().has_large_buffers
}

/// Whether scattered survivors can leave no run of free regions, which is a documented limit of BIBOP.
pub(crate) fn has_scarce_fixed_addresses() -> bool {
    matches!(config().layout, Layout::Tight)
        && our_heap().is_some()
        && generational_heap().is_none()
}

pub(crate) fn overlaps_roots() -> bool {
    config().overlaps_roots
}

pub(crate) fn marks_concurrently() -> bool {
    config().marks_concurrently
}

/// The heap, under NAPS, NumaGiC and BIBOP.
pub fn our_heap() -> Option<&'static dyn numa::Heap> {
    numa::heap(mmtk())
}

pub(crate) fn generational_heap() -> Option<&'static GenerationalHeap> {
    numa::generational_heap(mmtk())
}
