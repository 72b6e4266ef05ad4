//! Regions: the equal pieces in which memory is given to spaces, bound to nodes and given back.

use super::geometry::Span;
use super::SpacePolicy;
use crate::topology::{memory, NodeId, Placement, Topology};
use crate::util::constants::LOG_BYTES_IN_PAGE;
use crate::util::Address;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};

const NO_HOME: u8 = u8::MAX;

/// The first regions are left to fault page by page, so that a small program stays small.
const SPARSE_REGIONS: usize = 16;
/// The most that one thread stops to fault in.
const POPULATED_BYTES: usize = 4 << 20;
/// The least that is made accessible at once.
const OPENED_BYTES: usize = 2 << 20;

/// A region is named by its start address.
pub(crate) struct Regions {
    span: Span,
    log_bytes: usize,
    /// The node that each region is bound to. Changed only by the space that holds the region.
    homes: Box<[AtomicU8]>,
    /// Under first touch, the node that first took each region. Only counting uses it.
    touchers: Box<[AtomicU8]>,
    /// Makes each stretch of the reservation accessible, before its first use. The reservation is
    /// several times the heap, and `mlockall` gives pages to all of it that is accessible.
    openings: Box<[Once]>,
    /// How many times a region has been filled from nothing.
    fills: AtomicUsize,
    /// Whether a region gets all its pages before its first use.
    pretouching: AtomicBool,
    topology: Arc<Topology>,
}

impl Regions {
    pub fn new(span: Span, log_bytes: usize, topology: Arc<Topology>) -> Self {
        let opened_bytes = OPENED_BYTES.max(1 << log_bytes);
        let homes = (0..span.bytes >> log_bytes).map(|_| NO_HOME.into());
        Self {
            span,
            log_bytes,
            homes: homes.clone().collect(),
            touchers: homes.collect(),
            openings: Box::from_iter((0..span.bytes.div_ceil(opened_bytes)).map(|_| Once::new())),
            fills: Default::default(),
            pretouching: Default::default(),
            topology,
        }
    }

    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The size of one region.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        1 << self.log_bytes
    }

    pub fn count(&self) -> usize {
        self.homes.len()
    }

    /// The number of the region that holds `address`.
    #[inline(always)]
    pub fn index(&self, address: Address) -> usize {
        (address - self.span.start) >> self.log_bytes
    }

    pub fn start(&self, index: usize) -> Address {
        self.span.start + (index << self.log_bytes)
    }

    /// The addresses of the region that holds `address`.
    pub fn around(&self, address: Address) -> Range<Address> {
        let start = self.start(self.index(address));
        start..start + self.bytes()
    }

    /// The node of `address`, if it lies in a fragmented space.
    #[inline(always)]
    pub fn home(&self, address: Address) -> Option<NodeId> {
        let home = self.homes[self.index(address)].load(Relaxed);
        (home != NO_HOME).then(|| NodeId::new(home.into()))
    }

    /// The node of `address` under any policy, as a model has it: a first-touched region is all on one
    /// node, and interleaving goes by page number.
    pub fn node_of(&self, address: Address) -> NodeId {
        self.home(address).unwrap_or_else(|| {
            NodeId::new(match self.touchers[self.index(address)].load(Relaxed) {
                NO_HOME => (address >> usize::from(LOG_BYTES_IN_PAGE)) % self.topology.node_count(),
                toucher => toucher.into(),
            })
        })
    }

    /// Sorts items into batches that lie on one node and cover about `bytes`, one for each packet.
    pub fn batches<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        bytes: usize,
        extent: impl Fn(&T) -> Range<Address>,
    ) -> Vec<(Option<NodeId>, Vec<T>)> {
        let mut batches = Vec::new();
        let mut filling: BTreeMap<_, (usize, Vec<T>)> = BTreeMap::new();
        for item in items {
            let Range { start, end } = extent(&item);
            let home = self.home(start);
            let (covered, batch) = filling.entry(home).or_default();
            *covered += end - start;
            batch.push(item);
            if *covered >= bytes {
                batches.extend(filling.remove(&home).map(|(_, batch)| (home, batch)));
            }
        }
        batches.extend(filling.into_iter().map(|(home, (_, batch))| (home, batch)));
        batches
    }

    /// Sets up an untouched part of the heap for a policy.
    pub fn apply(&self, span: Span, policy: SpacePolicy) {
        if policy == SpacePolicy::Interleaved {
            self.topology.place(span.range(), Placement::Interleaved);
        }
    }

    /// Readies an empty region for a thread on `node`.
    pub fn assign(&self, region: Address, policy: SpacePolicy, node: NodeId) {
        self.open(region);
        match policy {
            SpacePolicy::Fragmented => self.settle(region, node),
            SpacePolicy::Interleaved => {}
            SpacePolicy::FirstTouch => {
                let toucher = &self.touchers[self.index(region)];
                if toucher.load(Relaxed) == NO_HOME {
                    toucher.store(node.index() as u8, Relaxed);
                }
            }
        }
    }

    fn open(&self, region: Address) {
        let bytes = OPENED_BYTES.max(self.bytes());
        let index = (region - self.span.start) / bytes;
        self.openings[index].call_once(|| {
            let start = self.span.start + index * bytes;
            // SAFETY: the range lies in the heap's reservation.
            unsafe { memory::make_accessible(start..self.span.end().min(start + bytes)) }
                .unwrap_or_else(|cause| panic!("the system refused memory for the heap: {cause}"));
        });
    }

    /// Binds an empty region to `node`, dropping the pages that it had on another.
    fn settle(&self, region: Address, node: NodeId) {
        let former = self.home(region);
        if former == Some(node) {
            return;
        }
        if former.is_some() {
            self.release(region);
        }
        let placement = Placement::Node(node);
        self.topology.place(self.around(region), placement);
        self.homes[self.index(region)].store(node.index() as u8, Relaxed);
    }

    /// Says that an assigned region, which may have no pages, is about to be filled.
    pub fn will_fill(&self, region: Address) {
        if self.pretouching.load(Relaxed) {
            memory::populate(self.around(region));
        } else if self.fills.fetch_add(1, Relaxed) >= SPARSE_REGIONS {
            memory::populate(region..region + self.bytes().min(POPULATED_BYTES));
        }
    }

    /// Gives pages to these regions, which have never been used, and from now on to any that is filled.
    pub fn pretouch(&self, regions: &[Address], threads: usize) {
        self.pretouching.store(true, Relaxed);
        std::thread::scope(|scope| {
            for share in regions.chunks(regions.len().div_ceil(threads).max(1)) {
                scope.spawn(move || {
                    for &region in share {
                        // SAFETY: the region lies in the heap's reservation, and holds no object.
                        unsafe { memory::touch(self.around(region)) }
                    }
                });
            }
        });
    }

    /// Gives an empty region's pages back to the system.
    pub fn release(&self, region: Address) {
        self.touchers[self.index(region)].store(NO_HOME, Relaxed);
        // SAFETY: the region lies in the heap's reservation, and holds no object.
        unsafe { memory::release(self.around(region)) }
    }
}

/// Cuts a range into pieces of `bytes`, but for the last.
pub(crate) fn pieces(range: Range<Address>, bytes: usize) -> impl Iterator<Item = Range<Address>> {
    let offsets = (0..range.end - range.start).step_by(bytes);
    offsets.map(move |offset| range.start + offset..range.end.min(range.start + offset + bytes))
}
