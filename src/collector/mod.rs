//! Our collectors as MMTk plans: joins our heaps and traces to upstream's interfaces.
//!
//! The files here serve both kinds of collector.

mod generational;
mod mutator;
mod paged;
mod reservation;
mod roots;
mod space;
mod weak;

pub(crate) use generational::{Choices, Collector};
pub(crate) use paged::{PagedCollector, Pumps};

use crate::policy::space::Space;
use crate::util::alloc::BumpAllocator;
use crate::util::Address;
use crate::vm::VMBinding;
use space::HeapSpace;

/// Stands in for the slow path of a bump allocator. None if the space is not ours.
pub(crate) fn refill<VM: VMBinding>(
    space: &dyn Space<VM>,
    allocator: &mut BumpAllocator<VM>,
    bytes: usize,
    exact: bool,
) -> Option<Address> {
    match space.downcast_ref::<HeapSpace<VM, generational::Liveness>>() {
        Some(space) => Some(space.refill(allocator, bytes, exact)),
        None => Some(
            space
                .downcast_ref::<HeapSpace<VM, paged::Cells>>()?
                .refill(allocator, bytes, exact),
        ),
    }
}
