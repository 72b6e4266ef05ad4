//! Hierarchical allocation buffers (Kirsch, Payer and Röck): the levels between a thread's own buffer
//! and its node's part of eden.
//!
//! A thread refills from its core's buffer, that from its cache's, and that from the node. The deeper
//! the level, the fewer threads contend for it. A request too large for a level goes straight to the
//! one above. When eden has nothing left, a thread borrows from the other buffers, so that a
//! collection starts only when all memory is really used.
//!
//! A thread can move to another CPU at any moment. Only locality suffers: that is a foreign refill.

use super::shared_buffer::SharedBuffer;
use crate::memory::WORD_BYTES;
use crate::options::BufferDepth;
use crate::topology::{Cpu, NodeId, Topology};
use crossbeam::utils::CachePadded;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CORE_PIECE_BYTES: usize = 256 << 10;
const CACHE_PIECE_BYTES: usize = 1 << 20;
/// The buffers of one level hold at most this part of eden.
const EDEN_DIVISOR: usize = 8;

/// Where a thread is running.
pub(crate) type Place = (NodeId, Cpu);

pub(crate) struct Hierarchy {
    /// The deepest first.
    levels: Vec<Level>,
}

struct Level {
    buffers: Box<[CachePadded<SharedBuffer>]>,
    /// Which buffer serves each CPU, by node: virtual nodes share their CPUs.
    slots: Vec<Vec<usize>>,
    most_piece_bytes: usize,
    /// Changed only while mutators are stopped.
    piece_bytes: AtomicUsize,
}

impl Level {
    /// One buffer for the CPUs of a node that `group` maps to the same CPU.
    fn new(
        topology: &Topology,
        most_piece_bytes: usize,
        mut group: impl FnMut(Cpu) -> Cpu,
    ) -> Self {
        let mut numbers = HashMap::new();
        let slots = topology.nodes().map(|node| {
            let mut slots = Vec::new();
            for &cpu in topology.cpus(node) {
                let next = numbers.len();
                let slot = *numbers.entry((node.index(), group(cpu).0)).or_insert(next);
                // A CPU that the mask gains later shares with a neighbour on its node.
                slots.resize(slots.len().max(cpu.0 + 1), slot);
                slots[cpu.0] = slot;
            }
            slots
        });
        Self {
            slots: slots.collect(),
            buffers: (0..numbers.len()).map(|_| Default::default()).collect(),
            most_piece_bytes,
            piece_bytes: Default::default(),
        }
    }

    fn slot(&self, (node, Cpu(cpu)): Place) -> usize {
        let slots = &self.slots[node.index()];
        slots[cpu.min(slots.len() - 1)]
    }
}

impl Hierarchy {
    pub fn new(topology: &Topology, depth: BufferDepth) -> Self {
        let mut levels = Vec::new();
        if depth >= BufferDepth::Core {
            levels.push(Level::new(topology, CORE_PIECE_BYTES, |cpu| cpu));
        }
        if depth >= BufferDepth::Cache {
            let mut caches = HashMap::new();
            let cache = |cpu: Cpu| {
                *caches
                    .entry(cpu.0)
                    .or_insert_with(|| topology.cache_of(cpu))
            };
            levels.push(Level::new(topology, CACHE_PIECE_BYTES, cache));
        }
        Self { levels }
    }

    /// Empties every buffer, for an eden of this size. No thread may be allocating.
    pub fn reset(&self, eden_bytes: usize) {
        for level in &self.levels {
            let share = eden_bytes / EDEN_DIVISOR / level.buffers.len() / WORD_BYTES * WORD_BYTES;
            level
                .piece_bytes
                .store(share.min(level.most_piece_bytes), Relaxed);
            level.buffers.iter().for_each(|buffer| buffer.clear());
        }
    }

    /// The bytes that eden has handed out, but no thread has yet.
    pub fn unused(&self) -> usize {
        let buffers = self.levels.iter().flat_map(|level| &level.buffers);
        buffers.map(|buffer| buffer.left()).sum()
    }

    /// Whether threads at these places refill from the same buffer, or else on the same node.
    pub fn are_siblings(&self, one: Place, other: Place) -> bool {
        match self.levels.first() {
            Some(deepest) => deepest.slot(one) == deepest.slot(other),
            None => one.0 == other.0,
        }
    }

    /// From `least` to `desired` bytes for a thread at `place`. `node` is the level above them all.
    pub fn allocate(
        &self,
        place: Place,
        least: usize,
        desired: usize,
        node: &impl Fn(usize, usize) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        allocate_from(&self.levels, place, least, desired, node)
    }

    /// The same from any buffer at all, starting with those after the thread's own.
    pub fn borrow(&self, place: Place, least: usize, desired: usize) -> Option<Range<usize>> {
        self.levels.iter().find_map(|level| {
            let (before, after) = level.buffers.split_at(level.slot(place));
            after
                .iter()
                .chain(before)
                .find_map(|buffer| buffer.carve(least, desired).ok())
        })
    }
}

fn allocate_from(
    levels: &[Level],
    place: Place,
    least: usize,
    desired: usize,
    node: &impl Fn(usize, usize) -> Option<Range<usize>>,
) -> Option<Range<usize>> {
    let Some((level, above)) = levels.split_first() else {
        return node(least, desired);
    };
    let from_above = |desired| allocate_from(above, place, least, desired, node);
    let piece_bytes = level.piece_bytes.load(Relaxed);
    if desired > piece_bytes / 2 {
        return from_above(desired);
    }
    let buffer = &level.buffers[level.slot(place)];
    match buffer.carve(least, desired) {
        Ok(piece) => Some(piece),
        Err(spent) => (buffer.refill(spent, desired, || from_above(piece_bytes)))
            .or_else(|| from_above(desired)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice;
    use crate::topology::fake::Fake;
    use std::cell::RefCell;

    const KIB: usize = 1 << 10;

    /// Two nodes of two CPUs, over an eden that has `left` bytes and notes what it is asked for.
    struct Fixture {
        hierarchy: Hierarchy,
        left: RefCell<Range<usize>>,
        requests: RefCell<Vec<usize>>,
    }

    impl Fixture {
        fn new(left: usize) -> Self {
            let topology = Fake::new(&[0, 1], 2).topology(TopologyChoice::System);
            let hierarchy = Hierarchy::new(&topology, BufferDepth::Core);
            hierarchy.reset(1 << 30);
            Self {
                hierarchy,
                left: RefCell::new(0..left),
                requests: Default::default(),
            }
        }

        fn allocate(&self, place: Place, bytes: usize) -> Option<Range<usize>> {
            self.hierarchy
                .allocate(place, bytes, bytes, &|least, desired| {
                    self.requests.borrow_mut().push(desired);
                    let (piece, rest) =
                        super::super::shared_buffer::split(self.left.borrow().clone(), desired);
                    (piece.len() >= least)
                        .then(|| self.left.replace(rest))
                        .and(Some(piece))
                })
        }
    }

    const FIRST: Place = (NodeId::new(0), Cpu(0));
    const LAST: Place = (NodeId::new(1), Cpu(3));

    #[test]
    fn small_requests_reach_the_node_once_for_each_piece() {
        let fixture = Fixture::new(1 << 30);
        for index in 0..256 {
            let start = index * 4 * KIB;
            assert_eq!(
                fixture.allocate(FIRST, 4 * KIB),
                Some(start..start + 4 * KIB)
            );
        }
        assert_eq!(*fixture.requests.borrow(), [CACHE_PIECE_BYTES]);
        assert_eq!(fixture.hierarchy.unused(), 0);
    }

    #[test]
    fn an_oversized_request_goes_straight_to_the_node() {
        let fixture = Fixture::new(1 << 30);
        assert_eq!(fixture.allocate(FIRST, 600 * KIB), Some(0..600 * KIB));
        assert_eq!(fixture.hierarchy.unused(), 0);
    }

    #[test]
    fn a_thread_can_borrow_all_that_other_buffers_hold() {
        let fixture = Fixture::new(CACHE_PIECE_BYTES);
        fixture.allocate(FIRST, 4 * KIB).unwrap();
        assert_eq!(fixture.allocate(LAST, 4 * KIB), None);
        let borrowed = std::iter::from_fn(|| fixture.hierarchy.borrow(LAST, 4 * KIB, 4 * KIB));
        assert_eq!(borrowed.count(), 255);
        assert!(!fixture.hierarchy.are_siblings(FIRST, LAST));
    }
}
