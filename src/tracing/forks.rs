//! With a timeline, the work that a tracer would have shared if another worker had been idle.
//!
//! A trace shares only on demand, so with few workers its packets are long, though little in them
//! has to be serial. To measure the span, a tracer therefore halves its stack as if a thief were
//! always waiting, and sets one half aside as a *fork*. It traces each fork later, and
//! separately, from the chain that the fork had when it was made.

use super::splitting::split;
use crate::statistics::recording::{chain, set_chain, Chain};

pub(super) struct Forks<E> {
    edges: Vec<E>,
    /// Oldest first: how many of the edges each has, and its chain.
    forks: Vec<(usize, Chain)>,
    /// The looks at the scheduler since the stack was last halved or filled.
    periods: usize,
}

impl<E> Default for Forks<E> {
    fn default() -> Self {
        Self {
            edges: Vec::new(),
            forks: Vec::new(),
            periods: 0,
        }
    }
}

impl<E: Copy> Forks<E> {
    pub fn add(&mut self, edges: impl ExactSizeIterator<Item = E>, chain: Chain) {
        self.forks.push((edges.len(), chain));
        self.edges.extend(edges);
    }

    pub fn is_empty(&self) -> bool {
        self.forks.is_empty()
    }

    /// Called at each look at the scheduler. Halves the stack at every `period`th.
    pub fn split_now_and_then(&mut self, stack: &mut Vec<E>, period: usize) {
        self.periods += 1;
        if self.periods >= period && stack.len() >= 2 {
            self.periods = 0;
            if let Some(chain) = chain() {
                self.forks.push((stack.len() / 2, chain));
                split(stack, &mut self.edges);
            }
        }
    }

    /// Moves the newest fork to an empty stack.
    pub fn take_newest(&mut self, stack: &mut Vec<E>) -> Option<Chain> {
        let (edges, made) = self.forks.pop()?;
        stack.extend(self.edges.drain(self.edges.len() - edges..));
        self.periods = 0;
        Some(made)
    }

    pub fn take_oldest(&mut self) -> Option<(Vec<E>, Chain)> {
        let (edges, made) = (!self.is_empty()).then(|| self.forks.remove(0))?;
        Some((self.edges.drain(..edges).collect(), made))
    }
}

/// Runs `action` as if at an earlier point of the calling thread's chain.
pub(super) fn as_of(earlier: Chain, action: impl FnOnce()) {
    let own = set_chain(|_| earlier);
    action();
    set_chain(|present| own.unwrap_or(present));
}
