//! What happens when one of MMTk's allocators runs out: a new buffer, a collection, or an error.

use super::mutator::SlowPath;
use super::plan::{Collector, RegionPlan};
use super::request::Request;
use crate::util::alloc::{Allocator, BumpAllocator};
use crate::util::{Address, VMMutatorThread};
use crate::vm::{Collection, VMBinding};
use crate::Plan;
use std::sync::atomic::Ordering::Relaxed;

impl<VM: VMBinding, C: Collector<VM>> RegionPlan<VM, C> {
    fn allocate(
        &self,
        allocator: &mut BumpAllocator<VM>,
        bytes: usize,
        exact: bool,
    ) -> Option<Address> {
        let may_move = std::ptr::addr_eq(allocator.get_space(), self.allocator_spaces[0]);
        (allocator.get_context().numa).note_node(self.memory.topology.current_node());
        let mut buffer = allocator.bump_pointer;
        let start = self.collector.allocate(Request {
            bytes,
            may_move,
            buffer: (may_move && !exact).then_some(&mut buffer),
            pumps: &allocator.get_context().numa.pumps,
        });
        allocator.bump_pointer = buffer;
        start
    }
}

impl<VM: VMBinding, C: Collector<VM>> SlowPath<VM> for RegionPlan<VM, C> {
    fn refill(&self, allocator: &mut BumpAllocator<VM>, bytes: usize, exact: bool) -> Address {
        let options = allocator.get_context().get_alloc_options();
        let (heap, trigger) = (self.collector.heap(), &self.base().gc_trigger);
        // Upstream's own test for an impossible size rounds it down to whole pages.
        if options.at_safepoint && options.allow_oom_call && bytes > self.memory.max_bytes {
            allocator.out_of_memory(allocator.tls);
            return Address::ZERO;
        }
        let stressed = trigger.is_collection_enabled() && trigger.should_do_stress_gc();
        if stressed {
            self.base().global_state.allocation_bytes.store(0, Relaxed);
        } else if let Some(object) = self.allocate(allocator, bytes, exact) {
            return object;
        }
        let collecting = trigger.request();
        if options.allow_overcommit || !collecting {
            self.collector.overcommit(bytes);
            if let Some(object) = self.allocate(allocator, bytes, exact) {
                return object;
            }
        }
        if options.at_safepoint && collecting {
            VM::VMCollection::block_for_gc(VMMutatorThread(allocator.tls));
            if options.allow_oom_call && heap.overhead_limit_exceeded() {
                allocator.out_of_memory(allocator.tls);
            }
        } else if options.at_safepoint {
            allocator.out_of_memory(allocator.tls);
        }
        Address::ZERO
    }
}
