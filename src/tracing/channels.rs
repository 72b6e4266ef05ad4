//! Bounded channels between nodes, one for each pair (NumaGiC, section 4.1), and their doorbells.
//!
//! A node's doorbell is a word with a bit for each sender. A sender pushes a message and then sets
//! its bit; a receiver clears the word and then empties the channels that it named. The sender that
//! finds the word clear must see to it that a receiver comes.
//!
//! The invariant: while a message is in a channel, its sender has yet to set the bit, or a receiver
//! is due or at work. A due receiver is a packet, so the scheduler cannot end the stage before every
//! message is delivered. `tests/loom` includes this file as it is.

use super::sync::{ArrayQueue, AtomicU64, CachePadded, OnceLock};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// What a sender must do next.
#[must_use]
pub enum Sent<M> {
    /// Nothing: a receiver is due.
    Queued,
    /// Arrange for [`Channels::receive`] to be called for the node.
    NeedsReceiver,
    /// The channel is full, so the message must get there some other way.
    Full(M),
}

pub struct Channels<M> {
    capacity: usize,
    inboxes: Box<[Inbox<M>]>,
}

struct Inbox<M> {
    /// Setting a bit releases the message before it, and clearing the word acquires them all.
    doorbell: CachePadded<AtomicU64>,
    /// By sender. A pair of nodes that never talks costs no memory.
    channels: Box<[OnceLock<ArrayQueue<M>>]>,
}

impl<M> Channels<M> {
    /// For at most 64 nodes, with room for `capacity` messages from each to each.
    pub fn new(nodes: usize, capacity: usize) -> Self {
        assert!(nodes <= u64::BITS as usize);
        let inbox = |_| Inbox {
            doorbell: Default::default(),
            channels: (0..nodes).map(|_| OnceLock::new()).collect(),
        };
        let inboxes = (0..nodes).map(inbox).collect();
        Self { capacity, inboxes }
    }

    pub fn send(&self, from: usize, to: usize, message: M) -> Sent<M> {
        let inbox = &self.inboxes[to];
        let channel = inbox.channels[from].get_or_init(|| ArrayQueue::new(self.capacity));
        match channel.push(message) {
            Err(message) => Sent::Full(message),
            Ok(()) if inbox.doorbell.fetch_or(1 << from, AcqRel) == 0 => Sent::NeedsReceiver,
            Ok(()) => Sent::Queued,
        }
    }

    /// A hint, of one load, that there is something to receive.
    #[inline]
    pub fn is_ringing(&self, node: usize) -> bool {
        self.inboxes[node].doorbell.load(Relaxed) != 0
    }

    /// Delivers the messages that were sent to `node`. Any number of threads may do so at once.
    pub fn receive(&self, node: usize, mut deliver: impl FnMut(M)) {
        let inbox = &self.inboxes[node];
        let mut senders = inbox.doorbell.swap(0, AcqRel);
        while senders != 0 {
            let channel = inbox.channels[senders.trailing_zeros() as usize].get();
            let channel = channel.expect("a sender makes its channel before it rings");
            // Whatever comes after this many was sent after the word was cleared, and rings again.
            for message in std::iter::from_fn(|| channel.pop()).take(self.capacity) {
                deliver(message);
            }
            senders &= senders - 1;
        }
    }
}
