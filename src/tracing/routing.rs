//! NumaGiC's two modes (section 4).
//!
//! In *local mode* a worker follows only edges to its own node. It gathers the others in an outbox
//! for each node, and sends them in batches. A batch that finds its channel full travels as a packet.
//!
//! A worker whose node has run dry enters *stealing mode*, and follows any edge. It takes first its
//! own unsent batches; then, through the scheduler, the packet that would receive another node's
//! channels; and then half of another worker's stack. After 1024 edges to other nodes it is back in
//! local mode. In a purely distributed trace there is no stealing mode.
//!
//! A packet ends only with empty outboxes, so all work is on a stack, in a packet or in a channel.

use super::channels::Sent;
use super::router::{Batch, Router, STOLEN_EDGES};
use super::tracer::{Closure, Tracer};
use crate::scheduling::has_local_work;
use crate::statistics::recording::{chain, enter_phase, Chain};
use crate::topology::NodeId;
use crate::vm::VMBinding;

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// Puts the edge in an outbox, if it is another node's to follow.
    #[inline(always)]
    pub(super) fn sends_away(&mut self, router: &'static Router<C::Edge>, edge: C::Edge) -> bool {
        let regions = &self.closure.workers().memory.regions;
        let home = C::target(edge).and_then(|target| regions.home(target.to_raw_address()));
        let Some(to) = home.filter(|&home| home != self.node) else {
            return false;
        };
        let to = router.serving(to);
        if to == self.node {
            return false;
        }
        if self.stealing > 0 {
            self.stealing -= 1;
            return false;
        }
        self.outboxes.pending |= 1 << to.index();
        let batch = &mut self.outboxes.batches[to.index()];
        batch.push(edge);
        if batch.len() == router.batch_edges {
            self.send(router, to);
        }
        true
    }

    #[inline(never)]
    fn send(&mut self, router: &'static Router<C::Edge>, to: NodeId) {
        let batch = self.outboxes.take(to);
        self.tallies().sent[to.index()].add(batch.len() as u64);
        let message = (batch, self.is_recorded.then(chain).flatten());
        match router.channels.send(self.node.index(), to.index(), message) {
            Sent::Queued => {}
            Sent::NeedsReceiver => self.post(to, move |tracer| tracer.receive(router, to)),
            Sent::Full(message) => self.post(to, move |tracer| tracer.accept(message)),
        }
    }

    fn receive(&mut self, router: &Router<C::Edge>, node: NodeId) {
        let _phase = self.is_recorded.then(|| enter_phase("Messages"));
        (router.channels).receive(node.index(), |message| self.accept(message));
    }

    fn accept(&mut self, (batch, sent): (Batch<C::Edge>, Option<Chain>)) {
        self.tallies().received.add(batch.len() as u64);
        match sent {
            Some(sent) => self.forks.add(batch.into_iter(), sent),
            None => batch.into_iter().for_each(|edge| self.push(edge)),
        }
    }

    /// Takes in what other nodes have sent to this one. That is local work, so it ends any stealing.
    #[inline]
    pub(super) fn receive_own(&mut self, router: &Router<C::Edge>) -> bool {
        let ringing = router.channels.is_ringing(self.node.index());
        if ringing {
            self.receive(router, self.node);
            self.stealing = 0;
        }
        ringing
    }

    pub(super) fn send_all(&mut self, router: &'static Router<C::Edge>) {
        while let Some(to) = self.outboxes.first_pending() {
            self.send(router, to);
        }
    }

    /// With an empty stack: finds more edges, or else empties the outboxes and returns false.
    pub(super) fn refill(&mut self, router: &'static Router<C::Edge>) -> bool {
        if self.receive_own(router) {
            return true;
        }
        if self.outboxes.pending == 0 || !router.may_steal || has_local_work(self.worker) {
            self.send_all(router);
            return false;
        }
        while let Some(to) = self.outboxes.first_pending() {
            for edge in self.outboxes.take(to) {
                self.push(edge);
            }
        }
        self.stealing = STOLEN_EDGES;
        true
    }
}
