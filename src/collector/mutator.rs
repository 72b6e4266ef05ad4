//! A mutator: three bump allocators, of which only the first ever holds a buffer, and a barrier.
//! Under BIBOP none does, and the three share a set of pumps.

use super::space::{Backing, HeapSpace};
use crate::plan::barriers::Barrier;
use crate::plan::mutator_context::{MutatorBuilder, MutatorConfig};
use crate::policy::space::Space;
use crate::util::alloc::{Allocator, AllocatorSelector, BumpAllocator};
use crate::util::{VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, Mutator, MMTK};
use enum_map::{enum_map, EnumMap};
use std::sync::LazyLock;

/// Indices into a plan's spaces.
pub(super) static ALLOCATORS: LazyLock<EnumMap<AllocationSemantics, AllocatorSelector>> =
    LazyLock::new(|| {
        enum_map! {
            AllocationSemantics::Default => AllocatorSelector::BumpPointer(0),
            AllocationSemantics::Los | AllocationSemantics::NonMoving => AllocatorSelector::BumpPointer(1),
            AllocationSemantics::Immortal => AllocatorSelector::BumpPointer(2),
            _ => AllocatorSelector::None,
        }
    });

pub(super) fn assemble<VM: VMBinding>(
    tls: VMMutatorThread,
    mmtk: &'static MMTK<VM>,
    spaces: &'static [HeapSpace<VM, impl Backing<VM>>; 3],
    barrier: Box<dyn Barrier<VM>>,
) -> Mutator<VM> {
    let spaces = (0..).zip(spaces);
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
    MutatorBuilder::new(tls, mmtk, config)
        .barrier(barrier)
        .build()
}

fn drop_buffer<VM: VMBinding>(mutator: &mut Mutator<VM>, _: VMWorkerThread) {
    // SAFETY: `assemble` initialised this allocator, as a bump allocator.
    let allocator = unsafe {
        mutator.allocator_impl_mut_for_semantic::<BumpAllocator<VM>>(AllocationSemantics::Default)
    };
    allocator.reset();
    allocator.get_context().pumps.reset();
}
