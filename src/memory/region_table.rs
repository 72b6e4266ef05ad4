//! What each region is for, where its pages are, and what it holds.
//!
//! The entries are relaxed. A region changes hands only through a pool's lock, an allocation buffer
//! or a pause, and the scheduler orders the phases of a pause.

use super::span::Span;
use crate::statistics::recording::{count, count_shared_write, Flow};
use crate::topology::NodeId;
use crate::util::constants::LOG_BYTES_IN_PAGE;
use crate::util::Address;
use bytemuck::{zeroed_slice_box, Zeroable};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU8, AtomicUsize, Ordering::Relaxed};

/// The order lets one comparison tell whether a young collection must look at an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Role {
    Free,
    Old,
    Large,
    /// It is cut into pages of equal cells.
    SizeClass,
    /// It receives the survivors of the young collection under way.
    ToSurvivor,
    Eden,
    Survivor,
    /// It is old, but the collection under way evacuates it as it does the young ones.
    Evacuated,
    /// It is young, but the collection under way leaves its objects in place and makes it old.
    Retained,
}

impl Role {
    /// Whether a young collection finds the live objects of such a region.
    #[inline(always)]
    pub fn is_collected_young(self) -> bool {
        self >= Self::Eden
    }

    /// Whether its cards are scanned.
    #[inline(always)]
    pub fn has_cards(self) -> bool {
        matches!(self, Self::Old | Self::Large)
    }
}

/// Added to a node that only a model says the region is on.
const TOUCHED: u8 = 0x80;

#[derive(Zeroable)]
struct Entry {
    /// The bytes from its start that have been handed out.
    filled: AtomicU32,
    /// What the last marking found.
    live: AtomicU32,
    pins: AtomicU32,
    /// Its role at the last remark, until it has been swept. Then it is zero.
    unswept: AtomicU8,
}

/// A region is named by its start address.
pub(crate) struct RegionTable {
    span: Span,
    log_bytes: usize,
    nodes: usize,
    /// This and the next are apart from the entries, because a trace reads them for every reference.
    roles: Box<[AtomicU8]>,
    /// One more than the node, or zero.
    homes: Box<[AtomicU8]>,
    entries: Box<[Entry]>,
    /// No region from this index on has ever had a role.
    used: AtomicUsize,
}

/// The table of roles, in a form that a trace loop keeps in registers.
#[derive(Clone, Copy)]
pub(crate) struct Roles {
    /// Where the role of address 0 would be.
    biased: usize,
    log_bytes: usize,
}

impl Roles {
    /// The role of `address`, which must lie in the heap.
    #[inline(always)]
    pub fn of(self, address: Address) -> Role {
        let entry = self.biased.wrapping_add(address >> self.log_bytes) as *mut u8;
        // SAFETY: the table lasts as long as the heap, has an entry for each of its regions, and
        // holds only roles.
        unsafe { std::mem::transmute::<u8, Role>(AtomicU8::from_ptr(entry).load(Relaxed)) }
    }
}

impl RegionTable {
    pub(super) fn new(span: Span, region_bytes: usize, nodes: usize) -> Self {
        let count = span.bytes / region_bytes;
        Self {
            span,
            log_bytes: region_bytes.ilog2() as usize,
            nodes,
            roles: zeroed_slice_box(count),
            homes: zeroed_slice_box(count),
            entries: zeroed_slice_box(count),
            used: Default::default(),
        }
    }

    /// The size of one region.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        1 << self.log_bytes
    }

    pub fn count(&self) -> usize {
        self.roles.len()
    }

    /// The number of the region that holds `address`.
    #[inline(always)]
    pub fn index(&self, address: Address) -> usize {
        (address - self.span.start) >> self.log_bytes
    }

    pub fn start(&self, index: usize) -> Address {
        self.span.start + (index << self.log_bytes)
    }

    pub fn addresses(&self, indices: Range<usize>) -> Range<Address> {
        self.start(indices.start)..self.start(indices.end)
    }

    /// The numbers of the regions that `range` touches.
    pub fn indices(&self, range: Range<Address>) -> Range<usize> {
        self.index(range.start)..self.index(range.end + (self.bytes() - 1))
    }

    /// The addresses of the region that holds `address`.
    pub fn around(&self, address: Address) -> Range<Address> {
        let start = address.align_down(self.bytes());
        start..start + self.bytes()
    }

    fn entry(&self, address: Address) -> &Entry {
        &self.entries[self.index(address)]
    }

    #[inline(always)]
    pub fn roles(&self) -> Roles {
        Roles {
            biased: (self.roles.as_ptr() as usize).wrapping_sub(self.span.start >> self.log_bytes),
            log_bytes: self.log_bytes,
        }
    }

    /// The role of any address. Outside the heap it is `Free`.
    #[inline(always)]
    pub fn role(&self, address: Address) -> Role {
        if self.span.contains(address) {
            self.roles().of(address)
        } else {
            Role::Free
        }
    }

    pub fn set_role(&self, region: Address, role: Role) {
        let index = self.index(region);
        self.roles[index].store(role as u8, Relaxed);
        if index >= self.used.load(Relaxed) {
            count_shared_write();
            self.used.fetch_max(index + 1, Relaxed);
        }
    }

    /// The regions whose role is `wanted`, by address. A free one is never wanted.
    pub fn with_role<'a>(
        &'a self,
        wanted: impl Fn(Role) -> bool + 'a,
    ) -> impl Iterator<Item = Address> + 'a {
        self.with_role_among(self.used(), wanted)
    }

    /// The regions of small objects that are not old. It passes over the others in bulk, so no other
    /// thread may be changing a role.
    pub fn young(&self) -> impl Iterator<Item = Address> + '_ {
        /// Roles that are tested at once; the compiler makes vector code of it.
        const STRIDE: usize = 64;
        let strides = self.roles[self.used()].chunks(STRIDE).enumerate();
        let with_young = strides.filter(|(_, roles)| {
            // SAFETY: `AtomicU8` has the layout of `u8`, and nothing writes these roles meanwhile.
            let roles =
                unsafe { std::slice::from_raw_parts(roles.as_ptr().cast::<u8>(), roles.len()) };
            roles.iter().fold(0, |highest, &role| role.max(highest)) >= Role::ToSurvivor as u8
        });
        with_young.flat_map(|(stride, roles)| {
            let indices = stride * STRIDE..stride * STRIDE + roles.len();
            self.with_role_among(indices, |role| role >= Role::ToSurvivor)
        })
    }

    /// The numbers of all regions that have ever had a role.
    pub fn used(&self) -> Range<usize> {
        0..self.used.load(Relaxed)
    }

    /// [`Self::with_role`], for some regions only.
    pub fn with_role_among<'a>(
        &'a self,
        indices: Range<usize>,
        wanted: impl Fn(Role) -> bool + 'a,
    ) -> impl Iterator<Item = Address> + 'a {
        let all = indices.map(|index| self.start(index));
        let roles = self.roles();
        all.filter(move |&region| roles.of(region) != Role::Free && wanted(roles.of(region)))
    }

    /// The part of a region that has been handed out to small objects.
    pub fn filled(&self, address: Address) -> Range<Address> {
        let start = self.around(address).start;
        start..start + self.entry(start).filled.load(Relaxed) as usize
    }

    pub fn set_top(&self, region: Address, top: Address) {
        let filled = (top - region) as u32;
        self.entry(region).filled.store(filled, Relaxed);
    }

    /// Records that a region has been handed out at least up to `top`, which is past its start.
    pub fn raise_top(&self, top: Address) {
        let region = self.around(top - 1).start;
        let filled = (top - region) as u32;
        self.entry(region).filled.fetch_max(filled, Relaxed);
    }

    pub fn live_bytes(&self, region: Address) -> usize {
        self.entry(region).live.load(Relaxed) as usize
    }

    pub fn set_live_bytes(&self, region: Address, bytes: usize) {
        self.entry(region).live.store(bytes as u32, Relaxed);
    }

    /// Whether the region of `address` had this role at a remark, and has yet to be swept.
    pub fn is_unswept(&self, address: Address, role: Role) -> bool {
        self.entry(address).unswept.load(Relaxed) == role as u8
    }

    pub fn set_unswept(&self, region: Address, role: Option<Role>) {
        let role = role.unwrap_or(Role::Free);
        self.entry(region).unswept.store(role as u8, Relaxed);
    }

    /// Keeps the objects that start in the region of `address` from moving, until as many `unpin`s.
    pub fn pin(&self, address: Address) {
        self.entry(address).pins.fetch_add(1, Relaxed);
    }

    pub fn unpin(&self, address: Address) {
        let pins = self.entry(address).pins.fetch_sub(1, Relaxed);
        assert!(pins > 0, "{address} is not pinned");
    }

    pub fn is_pinned(&self, address: Address) -> bool {
        self.entry(address).pins.load(Relaxed) > 0
    }

    /// The node whose memory backs `address`, if its chunk is bound to one. That is the chunk's node,
    /// unless that was full and the kernel spilled the region to another.
    #[inline(always)]
    pub fn home(&self, address: Address) -> Option<NodeId> {
        let home = self.homes[self.index(address)].load(Relaxed);
        (1..TOUCHED)
            .contains(&home)
            .then(|| NodeId::new(usize::from(home) - 1))
    }

    pub(super) fn set_home(&self, region: Address, home: Option<NodeId>) {
        let home = home.map_or(0, |node| node.index() as u8 + 1);
        self.homes[self.index(region)].store(home, Relaxed);
    }

    pub(super) fn set_first_toucher(&self, region: Address, node: NodeId) {
        self.homes[self.index(region)].store(TOUCHED + node.index() as u8, Relaxed);
    }

    /// The node that a region is bound to or was first touched on. None if its pages are on all.
    pub fn sole_node(&self, address: Address) -> Option<NodeId> {
        (self.homes[self.index(address)].load(Relaxed) != 0).then(|| self.node_of(address))
    }

    /// Counts bytes of a region for the record of the pause, if the calling thread is in one.
    pub fn record(&self, flow: Flow, address: Address, bytes: usize) {
        count(flow, self.sole_node(address), bytes as i64);
    }

    /// The node of `address` under any policy, as a model has it: a first-touched region is all on one
    /// node, and interleaving goes by page number.
    pub fn node_of(&self, address: Address) -> NodeId {
        NodeId::new(match self.homes[self.index(address)].load(Relaxed) {
            0 => (address >> usize::from(LOG_BYTES_IN_PAGE)) % self.nodes,
            home @ 1..TOUCHED => usize::from(home) - 1,
            toucher => usize::from(toucher - TOUCHED),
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
}
