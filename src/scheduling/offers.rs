//! Which workers have packets in their deques, so that an idle worker need not look at every deque.
//!
//! An owner adds itself after it has pushed a packet. Whoever finds a deque empty removes its owner,
//! and then looks again. Both pass a `SeqCst` fence between their write and their read, so one of
//! them leaves the owner in the set. Only speed depends on that, since an owner runs its own packets.

use super::protocol::WorkerSet;
use crossbeam::deque::Stealer;
use std::sync::atomic::{fence, Ordering::SeqCst};

pub(super) struct Offers(WorkerSet);

impl Offers {
    /// `nodes` has the node of each worker.
    pub fn new(nodes: &[usize]) -> Self {
        Self(WorkerSet::new(nodes))
    }

    pub fn announce(&self, owner: usize) {
        fence(SeqCst);
        if !self.0.contains(owner) {
            self.0.insert(owner);
        }
    }

    pub fn may_have_packets(&self, owner: usize) -> bool {
        self.0.contains(owner)
    }

    /// The owner of a deque that is not empty, of the node of `thief` if there is one.
    pub fn find<T>(&self, thief: usize, deques: &[Stealer<T>]) -> Option<usize> {
        self.0.around(thief).find(|&owner| {
            !deques[owner].is_empty() || {
                self.0.remove(owner);
                fence(SeqCst);
                let was_refilled = !deques[owner].is_empty();
                if was_refilled {
                    self.0.insert(owner);
                }
                was_refilled
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crossbeam::deque::Worker;

    #[test]
    fn a_thief_finds_an_offer_of_its_own_node_first_and_forgets_empty_deques() {
        let nodes = Vec::from_iter((0..200).map(|worker| worker % 2));
        let offers = Offers::new(&nodes);
        let owned = Vec::from_iter(nodes.iter().map(|_| Worker::new_lifo()));
        let deques = Vec::from_iter(owned.iter().map(Worker::stealer));
        for owner in [2, 5, 199] {
            owned[owner].push(());
            offers.announce(owner);
        }
        let found = |thief| offers.find(thief, &deques);
        assert_eq!([found(4), found(7), found(131)], [2, 5, 199].map(Some));
        owned[2].pop();
        assert_eq!(found(4), Some(5));
        assert!(!offers.may_have_packets(2));
    }
}
