//! The slow paths of allocation. None collects or blocks: HotSpot does that when one fails.

use crate::abi::{Buffer, Mutator, MutatorState};
use crate::binding::{OpenJdk, ALIGNMENT};
use crate::heap::heap;
use crate::pumps;
use mmtk::numa::LARGE_OBJECT_BYTES;
use mmtk::util::alloc::{
    AllocationOptions, AllocatorSelector, BumpAllocator, BumpPointer, ImmixAllocator,
};
use mmtk::util::{Address, ObjectReference};
use mmtk::{memory_manager, AllocationSemantics, GcStatus};

fn largest_small_object() -> usize {
    heap()
        .mmtk
        .get_plan()
        .constraints()
        .max_non_los_default_alloc_bytes
}

fn default_allocator() -> AllocatorSelector {
    memory_manager::get_allocator_mapping(heap().mmtk, AllocationSemantics::Default)
}

/// BIBOP and MarkSweep have no one bump pointer, and MarkCompact must note each object, so they have
/// no buffers.
pub fn max_buffer_bytes() -> usize {
    match (heap().generations, default_allocator()) {
        (Some(generations), _) => generations.allow_large_buffers(),
        _ if heap().pages.is_some() => 0,
        (None, AllocatorSelector::BumpPointer(_) | AllocatorSelector::Immix(_)) => {
            largest_small_object().min(LARGE_OBJECT_BYTES)
        }
        (None, _) => 0,
    }
}

pub extern "C" fn allocate_buffer(mutator: &mut Mutator, min: usize, desired: usize) -> Buffer {
    mmtk::numa::note_node(heap().mmtk, mutator);
    let (start, end) = match heap().generations {
        Some(generations) => generations
            .allocate_buffer(min, desired)
            .map_or((Address::ZERO, Address::ZERO), |buffer| {
                (buffer.start, buffer.end)
            }),
        None => carve_buffer(mutator, min, desired),
    };
    Buffer {
        start,
        bytes: end - start,
    }
}

/// Allocates `min` bytes, and extends them by what the bump pointer has left right behind.
fn carve_buffer(mutator: &mut Mutator, min: usize, desired: usize) -> (Address, Address) {
    let start = allocate_built_in(mutator, min, AllocationSemantics::Default, false);
    if start.is_zero() {
        return (start, start);
    }
    let mut end = start + min;
    let bump = bump_pointer(mutator);
    if bump.cursor == end && bump.limit > end {
        end = bump.limit.min(start + desired);
        bump.cursor = end;
    }
    (start, end)
}

fn bump_pointer(mutator: &mut Mutator) -> &mut BumpPointer {
    let selector = default_allocator();
    // SAFETY: the selector is the plan's own, so that allocator is initialised.
    unsafe {
        match selector {
            AllocatorSelector::Immix(_) => {
                &mut mutator
                    .allocator_impl_mut::<ImmixAllocator<OpenJdk>>(selector)
                    .bump_pointer
            }
            _ => {
                &mut mutator
                    .allocator_impl_mut::<BumpAllocator<OpenJdk>>(selector)
                    .bump_pointer
            }
        }
    }
}

/// Room for one object, or zero. With `may_grow`, a collection cannot help or has just been tried.
pub extern "C" fn allocate(state: &mut MutatorState, bytes: usize, may_grow: bool) -> Address {
    let start = allocate_here(state, bytes, may_grow);
    if let Some(heap) = heap().ours.filter(|_| start.is_zero()) {
        state.node = heap.current_node();
    }
    start
}

/// On the VM thread, after a collection: repeats a thread's failed `allocate`, on that thread's node.
pub extern "C" fn allocate_for(state: &mut MutatorState, bytes: usize, may_grow: bool) -> Address {
    let (node, mut start) = (state.node, Address::ZERO);
    let mut allocate = || start = allocate_here(state, bytes, may_grow);
    match heap().ours {
        Some(heap) => heap.on_node(node, &mut allocate),
        None => allocate(),
    }
    start
}

fn allocate_here(state: &mut MutatorState, bytes: usize, may_grow: bool) -> Address {
    if let Some(pages) = heap().pages {
        let mut allocate = || pumps::allocate(state, pages, bytes);
        let start = allocate().or_else(|| (may_grow && pages.grow(bytes)).then(allocate)?);
        return start.unwrap_or(Address::ZERO);
    }
    if let Some(generations) = heap().generations {
        let start = if bytes > LARGE_OBJECT_BYTES {
            generations.allocate_large(bytes)
        } else {
            generations
                .allocate_buffer(bytes, bytes)
                .map(|buffer| buffer.start)
        };
        return start.unwrap_or(Address::ZERO);
    }
    let mutator = &mut state.mutator;
    let semantics = if bytes > largest_small_object() {
        AllocationSemantics::Los
    } else {
        AllocationSemantics::Default
    };
    let start = allocate_built_in(mutator, bytes, semantics, may_grow);
    if let Some(object) = ObjectReference::from_raw_address(start) {
        memory_manager::post_alloc(mutator, object, bytes, semantics);
    }
    start
}

pub fn allocate_built_in(
    mutator: &mut Mutator,
    bytes: usize,
    semantics: AllocationSemantics,
    may_grow: bool,
) -> Address {
    let heap = heap();
    let fits = || heap.reserved_bytes() + bytes <= heap.max_bytes;
    let refused = match heap.mmtk.get_gc_status() {
        // A worker is waiting for the world to stop, which only a failure brings about.
        GcStatus::PauseRequested => !may_grow,
        // NoGC, whose trigger is off.
        GcStatus::Disabled(_) => !fits(),
        _ => false,
    };
    if refused {
        return Address::ZERO;
    }
    let options = AllocationOptions {
        // MMTk grows a heap only for an allocation that blocks, so we go past its present size.
        allow_overcommit: may_grow && fits(),
        at_safepoint: false,
        allow_oom_call: false,
    };
    memory_manager::alloc_with_options(mutator, bytes, ALIGNMENT, 0, semantics, options)
}
