//! The old generation's regions of small objects.
//!
//! A region is filled from its start, by one worker at a time, and no object crosses its end. There
//! may be gaps: the bitmap of object starts says where the objects are.

use super::bitmap::Bitmap;
use super::cards::Cards;
use super::geometry::Span;
use super::pool::{RegionPool, Taken};
use super::regions::Regions;
use super::{SpacePolicy, CARD_BYTES, LARGE_OBJECT_BYTES};
use crate::topology::NodeId;
use crate::util::Address;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) struct OldSpace {
    pub span: Span,
    /// Set at the start of each small object.
    pub starts: Bitmap,
    pub cards: Cards,
    /// Large objects draw on it too.
    pub pool: Arc<RegionPool>,
    regions: Arc<Regions>,
    ledger: Mutex<Ledger>,
}

/// Regions are named by their index here.
struct Ledger {
    /// For each region of small objects, the bytes filled, in whole cards. Zero for the others.
    filled: Vec<usize>,
    /// Regions that have room for any small object, and that no worker holds.
    open: Vec<usize>,
}

impl OldSpace {
    pub fn new(
        span: Span,
        policy: SpacePolicy,
        regions: Arc<Regions>,
        cards: Cards,
    ) -> io::Result<Self> {
        Ok(Self {
            span,
            starts: Bitmap::new(span.range())?,
            cards,
            pool: Arc::new(RegionPool::new(span, policy, regions.clone())),
            ledger: Mutex::new(Ledger {
                filled: vec![0; regions.index(span.end())],
                open: Vec::new(),
            }),
            regions,
        })
    }

    /// An empty region. The heap's reserve guarantees that there is one.
    pub fn take_region(&self, node: NodeId) -> Taken {
        self.pool.take(node).expect("a region in reserve")
    }

    /// Forgets the objects and dirty cards of a region that the caller holds.
    pub fn wipe(&self, region: Address) {
        self.starts.clear(self.regions.around(region));
        self.cards.clean(self.regions.around(region));
    }

    /// The rest of a region, with room for any small object, for one worker to promote into.
    pub fn take_buffer(&self, node: NodeId) -> Range<Address> {
        let mut ledger = self.ledger.lock().unwrap();
        let suitable = |&index: &usize| self.pool.suits(self.regions.start(index), node);
        if let Some(position) = ledger.open.iter().rposition(suitable) {
            let index = ledger.open.swap_remove(position);
            let region = self.regions.start(index);
            return region + ledger.filled[index]..region + self.regions.bytes();
        }
        drop(ledger);
        let Taken { region, has_pages } = self.take_region(node);
        if !has_pages {
            self.regions.will_fill(region);
        }
        self.wipe(region);
        self.regions.around(region)
    }

    /// Takes back a region whose objects now end at `top`, which is past its start.
    pub fn put_back(&self, top: Address) {
        let index = self.regions.index(top - 1);
        // The next worker starts on a new card, so that it shares none with one that scans.
        let filled = top.align_up(CARD_BYTES) - self.regions.start(index);
        let mut ledger = self.ledger.lock().unwrap();
        ledger.filled[index] = filled;
        if self.regions.bytes() - filled >= LARGE_OBJECT_BYTES {
            ledger.open.push(index);
        }
    }

    /// The filled part of every region of small objects, by address.
    pub fn filled_parts(&self) -> Vec<Range<Address>> {
        let ledger = self.ledger.lock().unwrap();
        let filled = ledger.filled.iter().enumerate();
        filled
            .filter(|(_, &bytes)| bytes > 0)
            .map(|(index, &bytes)| self.regions.start(index)..self.regions.start(index) + bytes)
            .collect()
    }

    /// Hands all regions of small objects to the caller, who must put back or free each.
    pub fn take_all(&self) -> Vec<Range<Address>> {
        let parts = self.filled_parts();
        let mut ledger = self.ledger.lock().unwrap();
        ledger.filled.fill(0);
        ledger.open.clear();
        parts
    }

    /// The bytes that small objects take.
    pub fn used(&self) -> usize {
        self.ledger.lock().unwrap().filled.iter().sum()
    }
}
