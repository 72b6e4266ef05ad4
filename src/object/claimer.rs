//! How one worker claims objects: by their headers, or by a lease when they come in runs.

use super::forwarding::{Claim, Lease};
use super::header::Header;
use super::words::object_at;
use crate::memory::{Lifetime, Memory, SideTable};
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::io;
use std::sync::atomic::AtomicBool;

/// A lease covers 16 KiB, so those of one region fill one cache line.
const LOG_BLOCK_BYTES: usize = 14;
/// A worker takes a lease once so many objects in a row lie in one block. In a scattered graph it thus
/// writes to no word that others read.
const RUN_OBJECTS: usize = 8;

/// All are free between traces.
pub(crate) struct Leases(SideTable<AtomicBool, LOG_BLOCK_BYTES>);

impl Leases {
    pub fn new(memory: &Memory) -> io::Result<Self> {
        memory.side_table(Lifetime::Region).map(Self)
    }

    #[inline(always)]
    fn of(&self, address: Address) -> Lease<'_> {
        Lease(self.0.at(address))
    }
}

pub(crate) struct Claimer {
    /// The block of the last object that it claimed, and how many in a row came from there.
    block: Address,
    run: usize,
    holds_lease: bool,
}

impl Claimer {
    pub const NEW: Self = Self {
        block: Address::ZERO,
        run: 0,
        holds_lease: false,
    };

    /// Takes on the copying of an object, or learns its result. If it `may_lease`, the caller must
    /// soon call [`Self::release`]. A worker that is `alone` needs neither claims nor leases.
    #[inline(always)]
    pub fn claim<VM: VMBinding>(
        &mut self,
        object: ObjectReference,
        leases: &Leases,
        may_lease: bool,
        alone: bool,
    ) -> Claim<ObjectReference> {
        let header = Header::<VM>::of(object).word();
        let forwarded = |copy| Claim::Forwarded(object_at(Address::ZERO + copy));
        let word = header.load();
        if let Some(copy) = header.decode(word) {
            return forwarded(copy);
        }
        let block = object.to_raw_address().align_down(1 << LOG_BLOCK_BYTES);
        if self.holds_lease && block == self.block && header.is_plain(word) || alone {
            return Claim::Won(word);
        }
        self.release(leases);
        self.run = if block == self.block { self.run + 1 } else { 1 };
        self.block = block;
        let lease = leases.of(block);
        if may_lease && self.run >= RUN_OBJECTS && lease.try_take() {
            if header.load() == word && header.is_plain(word) {
                self.holds_lease = true;
                return Claim::Won(word);
            }
            lease.give_back();
        }
        match header.claim(word, lease) {
            Claim::Won(word) => Claim::Won(word),
            Claim::Forwarded(copy) => forwarded(copy),
        }
    }

    /// Leaves the object that it has just won as it was, with this `header`.
    pub fn unclaim<VM: VMBinding>(&self, object: ObjectReference, header: usize) {
        if !self.holds_lease {
            Header::<VM>::of(object).word().unclaim(header);
        }
    }

    /// Gives back its lease, if it has one.
    #[inline(always)]
    pub fn release(&mut self, leases: &Leases) {
        if self.holds_lease {
            self.holds_lease = false;
            leases.of(self.block).give_back();
        }
    }
}
