//! Memory of any shape for model tests, and their seeds.

use super::{Memory, MemorySettings, Span, MIB};
use crate::options::TopologyChoice;
use crate::topology::memory::Mapping;
use crate::topology::{NodeId, Topology};
use fastrand::Rng;
use std::sync::Arc;

/// Runs a model test once for each seed. The output of a failure ends with its seed.
pub(crate) fn for_each_seed(seeds: u64, test: impl Fn(&mut Rng)) {
    for seed in 0..seeds {
        eprintln!("seed {seed}");
        test(&mut Rng::with_seed(seed));
    }
}

/// A budget of `max_bytes` in `span_bytes` of addresses. The nodes, the regions and the kernel's
/// pages are picked at random. Pages larger than this kernel's are multiples of them, so they work.
pub(crate) fn random_memory(rng: &mut Rng, max_bytes: usize, span_bytes: usize) -> Arc<Memory> {
    let mapping = Box::leak(Box::new(Mapping::new(span_bytes + 2 * MIB).unwrap()));
    let page_bytes = rng.choice([4 << 10, 4 << 10, 16 << 10, 64 << 10]).unwrap();
    let settings = MemorySettings {
        span: Span {
            start: mapping.range().start.align_up(2 * MIB),
            bytes: span_bytes,
        },
        max_bytes,
        region_bytes: rng.choice([MIB / 4, MIB]).unwrap(),
        page_bytes: crate::topology::memory::page_bytes().max(page_bytes),
        huge_page_bytes: rng.bool().then_some(2 * MIB),
    };
    // The budget must know of every huge page that the kernel makes.
    crate::topology::memory::allow_huge_pages(
        settings.span.range(),
        settings.huge_page_bytes.is_some(),
    );
    let nodes = rng.choice([1, 2, 5, 64]).unwrap();
    let topology = Arc::new(Topology::new(TopologyChoice::Virtual(nodes)));
    Arc::new(Memory::new(settings, topology).unwrap())
}

pub(crate) fn random_node(rng: &mut Rng, memory: &Memory) -> NodeId {
    NodeId::new(rng.usize(..memory.topology.node_count()))
}

/// What the kernel says is resident.
pub(crate) fn resident_bytes(memory: &Memory) -> usize {
    let page_bytes = crate::topology::memory::page_bytes();
    let mut pages = vec![0u8; memory.span.bytes / page_bytes];
    // SAFETY: the span is mapped, and the vector has a byte for each of its pages.
    let status = unsafe {
        libc::mincore(
            memory.span.start.to_mut_ptr(),
            memory.span.bytes,
            pages.as_mut_ptr(),
        )
    };
    assert_eq!(status, 0);
    pages.iter().filter(|&&page| page & 1 != 0).count() * page_bytes
}
