//! A mutator: three bump allocators, of which only the first ever holds a buffer, and a barrier.
//! Under BIBOP none does, and the three share a set of pumps.

use crate::plan::barriers::Barrier;
use crate::plan::mutator_context::{MutatorBuilder, MutatorConfig};
use crate::policies::segregated::{PagedHeap, Pump};
use crate::policy::space::Space;
use crate::topology::NodeId;
use crate::util::alloc::{Allocator, AllocatorSelector, BumpAllocator};
use crate::util::{Address, VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, Mutator, MMTK};
use enum_map::{enum_map, EnumMap};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

pub(super) static ALLOCATORS: LazyLock<EnumMap<AllocationSemantics, AllocatorSelector>> =
    LazyLock::new(|| {
        enum_map! {
            AllocationSemantics::Default => AllocatorSelector::BumpPointer(0),
            AllocationSemantics::Los | AllocationSemantics::NonMoving => AllocatorSelector::BumpPointer(1),
            AllocationSemantics::Immortal => AllocatorSelector::BumpPointer(2),
            _ => AllocatorSelector::None,
        }
    });

/// Stands in for the slow path of upstream's bump allocator.
pub(crate) trait SlowPath<VM: VMBinding>: Sync {
    /// Returns zeroed memory, or null for upstream to retry. With `exact`, it leaves the allocator
    /// empty, so that a stress test sees every allocation.
    fn refill(&self, allocator: &mut BumpAllocator<VM>, bytes: usize, exact: bool) -> Address;
}

/// What we add to the context that a mutator's allocators share, outside the structures that
/// bindings mirror.
#[derive(Default)]
pub(crate) struct MutatorState<VM: VMBinding> {
    /// Empty under upstream's plans.
    pub slow_path: OnceLock<&'static dyn SlowPath<VM>>,
    pub(super) pumps: Pumps,
    /// One more than the node on which its thread last took a buffer, or zero. It is only a hint.
    node: AtomicU8,
}

impl<VM: VMBinding> MutatorState<VM> {
    pub(super) fn note_node(&self, node: NodeId) {
        self.node.store(node.index() as u8 + 1, Relaxed);
    }
}

/// One for each size class, from the first allocation on.
#[derive(Default)]
pub(crate) struct Pumps(UnsafeCell<Vec<Pump>>);

// SAFETY: they are reached only through a mutator's allocators, which take `&mut`.
unsafe impl Sync for Pumps {}

impl Pumps {
    #[inline]
    fn with<R>(&self, action: impl FnOnce(&mut Vec<Pump>) -> R) -> R {
        // SAFETY: the caller has the mutator to itself, and no action comes back here.
        action(unsafe { &mut *self.0.get() })
    }

    #[inline]
    pub fn allocate(&self, heap: &PagedHeap, class: usize) -> Option<Address> {
        self.with(|pumps| {
            if pumps.is_empty() {
                pumps.extend(heap.size_classes().0.map(Pump::new));
            }
            let pump = &mut pumps[class];
            pump.allocate().or_else(|| pump.refill(heap))
        })
    }
}

/// `spaces` are those of the three allocators.
pub(super) fn assemble<VM: VMBinding>(
    tls: VMMutatorThread,
    mmtk: &'static MMTK<VM>,
    spaces: [&'static dyn Space<VM>; 3],
    barrier: Box<dyn Barrier<VM>>,
    slow_path: &'static dyn SlowPath<VM>,
) -> Mutator<VM> {
    let selectors = (0..).map(AllocatorSelector::BumpPointer);
    let config = MutatorConfig {
        allocator_mapping: &ALLOCATORS,
        space_mapping: Box::new(selectors.zip(spaces).collect()),
        prepare_func: &|_, _| {},
        release_func: &drop_buffers,
    };
    let builder = MutatorBuilder::new(tls, mmtk, config);
    let mut mutator = builder.barrier(barrier).build();
    let state = &default_allocator(&mut mutator).get_context().numa;
    state.slow_path.get_or_init(|| slow_path);
    mutator
}

fn default_allocator<VM: VMBinding>(mutator: &mut Mutator<VM>) -> &mut BumpAllocator<VM> {
    // SAFETY: `assemble` initialised this allocator, as a bump allocator.
    unsafe { mutator.allocator_impl_mut_for_semantic(AllocationSemantics::Default) }
}

/// The mutator must be of one of our plans, as for the next.
pub(crate) fn note_node<VM: VMBinding>(mutator: &mut Mutator<VM>, node: NodeId) {
    default_allocator(mutator)
        .get_context()
        .numa
        .note_node(node);
}

pub(super) fn node_of<VM: VMBinding>(mutator: &mut Mutator<VM>) -> Option<NodeId> {
    let stored = default_allocator(mutator)
        .get_context()
        .numa
        .node
        .load(Relaxed);
    Some(NodeId::new(stored.checked_sub(1)?.into()))
}

fn drop_buffers<VM: VMBinding>(mutator: &mut Mutator<VM>, _: VMWorkerThread) {
    let allocator = default_allocator(mutator);
    allocator.reset();
    let pumps = &allocator.get_context().numa.pumps;
    pumps.with(|pumps| pumps.iter_mut().for_each(Pump::reset));
}
