//! With a timeline, the work that a tracer would have shared if another worker had been idle.
//!
//! A trace shares only on demand, so with few workers its packets are long, though little in them
//! has to be serial. To measure the span, a tracer therefore halves its stack as if a thief were
//! always waiting, and sets one half aside as a *fork*. It traces each fork later, and
//! separately, from the chain that the fork had when it was made.

use super::splitting::split;
use super::tracer::{Closure, Tracer};
use crate::statistics::recording::{chain, set_chain, Chain};
use crate::vm::VMBinding;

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

impl<E> Forks<E> {
    pub fn add(&mut self, edges: impl ExactSizeIterator<Item = E>, chain: Chain) {
        self.forks.push((edges.len(), chain));
        self.edges.extend(edges);
    }

    pub fn is_empty(&self) -> bool {
        self.forks.is_empty()
    }
}

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// Called at each look at the scheduler. To cost little, it halves the stack less often than a
    /// thief could, which can only make the span longer. Marking is quicker, and has a queue to refill.
    pub(super) fn fork(&mut self) {
        self.forks.periods += 1;
        if self.forks.periods >= if C::COPIES { 2 } else { 8 } && self.stack.len() >= 2 {
            self.forks.periods = 0;
            if let Some(chain) = chain() {
                self.forks.forks.push((self.stack.len() / 2, chain));
                split(&mut self.stack, &mut self.forks.edges);
            }
        }
    }

    /// With an empty stack: traces the forks, newest first, and returns to the caller's own chain.
    pub(super) fn trace_forks(&mut self) {
        let mut own = None;
        while let Some((edges, made)) = self.forks.forks.pop() {
            own = own.or(set_chain(|_| made));
            let first = self.forks.edges.len() - edges;
            self.stack.extend(self.forks.edges.drain(first..));
            self.forks.periods = 0;
            self.drain_stack();
        }
        if let Some(own) = own {
            set_chain(|_| own);
        }
    }

    /// Leaves the oldest fork to a worker that really is idle. There must be one.
    pub(super) fn share_fork(&mut self) {
        let (edges, made) = self.forks.forks.remove(0);
        let edges = self.forks.edges.drain(..edges).collect();
        as_of(made, || self.share_edges(edges));
    }
}

/// Runs `action` as if at an earlier point of the calling thread's chain.
pub(super) fn as_of(earlier: Chain, action: impl FnOnce()) {
    let own = set_chain(|_| earlier);
    action();
    set_chain(|present| own.unwrap_or(present));
}
