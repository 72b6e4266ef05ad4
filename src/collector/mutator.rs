//! A mutator: three bump allocators, of which only the first ever holds a buffer, and a barrier.

use super::barrier::CardMarker;
use super::Collector;
use crate::plan::barriers::{Barrier, ObjectBarrier};
use crate::plan::mutator_context::{MutatorBuilder, MutatorConfig};
use crate::policy::space::Space;
use crate::util::alloc::{AllocatorSelector, BumpAllocator};
use crate::util::{VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, Mutator, MMTK};
use enum_map::{enum_map, EnumMap};
use std::sync::LazyLock;

/// Indices into `Collector::spaces`.
pub(super) static ALLOCATORS: LazyLock<EnumMap<AllocationSemantics, AllocatorSelector>> =
    LazyLock::new(|| {
        enum_map! {
            AllocationSemantics::Default => AllocatorSelector::BumpPointer(0),
            AllocationSemantics::Los | AllocationSemantics::NonMoving => AllocatorSelector::BumpPointer(1),
            AllocationSemantics::Immortal => AllocatorSelector::BumpPointer(2),
            _ => AllocatorSelector::None,
        }
    });

pub(crate) fn create_mutator<VM: VMBinding>(
    tls: VMMutatorThread,
    mmtk: &'static MMTK<VM>,
) -> Mutator<VM> {
    let collector = Collector::of(mmtk);
    let spaces = (0..).zip(&collector.spaces);
    let config = MutatorConfig {
        allocator_mapping: &ALLOCATORS,
        space_mapping: Box::new(
            spaces
                .map(|(index, space)| (AllocatorSelector::BumpPointer(index), space.as_space()))
                .collect(),
        ),
        prepare_func: &|_, _| {},
        release_func: &drop_buffer,
    };
    let marker = CardMarker::new(collector.heap());
    let barrier: Box<dyn Barrier<VM>> = match collector.heap().card_table_base() {
        Some(_) => Box::new(marker),
        None => Box::new(ObjectBarrier::new(marker)),
    };
    MutatorBuilder::new(tls, mmtk, config)
        .barrier(barrier)
        .build()
}

fn drop_buffer<VM: VMBinding>(mutator: &mut Mutator<VM>, _: VMWorkerThread) {
    // SAFETY: `create_mutator` initialised this allocator, as a bump allocator.
    unsafe {
        mutator.allocator_impl_mut_for_semantic::<BumpAllocator<VM>>(AllocationSemantics::Default)
    }
    .reset();
}
