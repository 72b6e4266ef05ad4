//! The depth-first walks that a copying tracer has set aside, each until its next object is in the cache.

use std::mem::{swap, take};

/// With the running one, so many cache misses can overlap.
pub(crate) const PARKED_WALKS: usize = 7;
/// The capacity of each one's stack.
const WALK_EDGES: usize = 4 << 10;
/// A new walk starts from the oldest edge of a stack up to this size, and from half of a larger one.
const PATH_EDGES: usize = 32;
/// A smaller stack starts no walk, or a list with a leaf on each node would be dealt out among them all.
const LEAST_FORKED_EDGES: usize = 3;

pub(super) struct Walks<E> {
    stacks: [Vec<E>; PARKED_WALKS],
    /// A bit for each stack that is not empty.
    unfinished: u32,
    /// The place whose walk has waited longest.
    next: usize,
}

impl<E> Default for Walks<E> {
    /// It takes no memory, and can hold no walk.
    fn default() -> Self {
        Self {
            stacks: Default::default(),
            unfinished: 0,
            next: 0,
        }
    }
}

impl<E: Copy> Walks<E> {
    pub fn with_stacks() -> Self {
        Self {
            stacks: std::array::from_fn(|_| Vec::with_capacity(WALK_EDGES)),
            ..Self::default()
        }
    }

    /// Parks the `running` walk, and puts another in its place: a new one that has some of its edges, or
    /// else the one that has waited longest. Returns the place, unless there is no other.
    #[inline(always)]
    pub fn take_turn(&mut self, running: &mut Vec<E>) -> Option<usize> {
        let place = self.next;
        if self.unfinished >> place & 1 == 0 {
            if running.len() < LEAST_FORKED_EDGES {
                return self.resume(running);
            }
            self.fork(running, place);
        }
        Some(self.exchange(running, place))
    }

    /// The same, but it starts no walk. The running one may have ended.
    #[inline(always)]
    pub fn resume(&mut self, running: &mut Vec<E>) -> Option<usize> {
        if self.unfinished == 0 {
            return None;
        }
        let later = self.unfinished & u32::MAX << self.next;
        let place = if later == 0 { self.unfinished } else { later }.trailing_zeros();
        Some(self.exchange(running, place as usize))
    }

    #[inline(always)]
    fn exchange(&mut self, running: &mut Vec<E>, place: usize) -> usize {
        self.unfinished = self.unfinished & !(1 << place) | u32::from(!running.is_empty()) << place;
        swap(running, &mut self.stacks[place]);
        self.next = if place + 1 == PARKED_WALKS {
            0
        } else {
            place + 1
        };
        place
    }

    /// The oldest edges of the deepest stack lead to the largest parts of the graph, so few structures are cut in two.
    #[inline(never)]
    fn fork(&mut self, running: &mut Vec<E>, place: usize) {
        let mut new = take(&mut self.stacks[place]);
        let stacks = self.stacks.iter_mut();
        let deepest = stacks.fold(running, |deepest, next| {
            if next.len() > deepest.len() {
                next
            } else {
                deepest
            }
        });
        let moved = if deepest.len() > PATH_EDGES {
            (deepest.len() / 2).min(WALK_EDGES / 2)
        } else {
            1
        };
        new.extend(deepest.drain(..moved));
        self.stacks[place] = new;
    }

    /// Gives up half of the walks, rounded up, or as many of those as fit one stack.
    pub fn take_half(&mut self) -> Option<Vec<E>> {
        let mut edges = Vec::new();
        for _ in 0..self.unfinished.count_ones().div_ceil(2) {
            let place = self.unfinished.trailing_zeros();
            let stack = &mut self.stacks[place as usize];
            if edges.is_empty() || edges.len() + stack.len() <= WALK_EDGES {
                self.unfinished &= !(1 << place);
                edges.append(stack);
            }
        }
        (!edges.is_empty()).then_some(edges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Node `n` of a binary tree has the children `2n` and `2n + 1`.
    #[test]
    fn every_edge_is_followed_once_and_nearly_every_node_comes_after_its_parent_in_the_same_walk() {
        const NODES: usize = 1 << 16;
        let (mut walks, mut running, mut shared) = (Walks::with_stacks(), vec![1], Vec::new());
        let (mut own, mut parked) = (
            PARKED_WALKS,
            std::array::from_fn::<_, PARKED_WALKS, _>(|walk| walk),
        );
        let (mut walk_of, mut followed) = (vec![None; NODES], 0);
        loop {
            let turn = if running.is_empty() {
                walks.resume(&mut running)
            } else {
                walks.take_turn(&mut running)
            };
            turn.into_iter()
                .for_each(|place| swap(&mut own, &mut parked[place]));
            let Some(node) = running.pop().or_else(|| shared.pop()) else {
                break;
            };
            assert_eq!(walk_of[node].replace(own), None);
            running.extend(
                [2 * node + 1, 2 * node]
                    .into_iter()
                    .filter(|&child| child < NODES),
            );
            followed += 1;
            if followed % 10_000 == 0 {
                shared.extend(walks.take_half().into_iter().flatten());
            }
        }
        assert_eq!(followed, NODES - 1);
        assert!((0..=PARKED_WALKS).all(|walk| walk_of.contains(&Some(walk))));
        let cuts = (2..NODES)
            .filter(|&node| walk_of[node] != walk_of[node / 2])
            .count();
        assert!(cuts < NODES / 20, "{cuts}");
    }
}
