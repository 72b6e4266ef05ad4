//! The loops that empty a tracer's stack.
//!
//! Edges wait in a short queue between the stack and their use, while their targets are prefetched.
//!
//! An edge to a neighbour of the object that holds it skips the queue, since its target needs no prefetch.
//! While most edges are of that kind, a queued edge leads to a run of objects, and the run is prefetched.
//!
//! The queue interleaves the structures that it traces, and copies that lie so cost the program more
//! than the queue saves. So a copying trace has none. It takes turns between several *walks*, each of which
//! goes strictly depth-first, first field first, and copies to room of its own. A walk runs for as long
//! as it finds neighbours, and is then parked while its next object is prefetched. A trace that sends
//! edges to other nodes keeps the queue, because it must not prefetch what it sends.

use super::forks::as_of;
use super::prefetch::{prefetch_object, prefetch_run};
use super::tracer::{Closure, Tracer};
use crate::scheduling::{keep_in_step, wants_work};
use crate::statistics::recording::{enter_phase, set_chain};
use crate::util::ObjectReference;
use crate::vm::VMBinding;

const PREFETCH_EDGES: usize = 8;
/// From this many edges followed for each one queued, neighbours are taken to come in runs.
const RUN_EDGES: usize = 4;
/// Each drain ends with few misses to overlap, so cards and arrays gather this many edges for one.
const DEEP_EDGES: usize = 1024;
/// Edges followed between looks at the scheduler.
const SHARING_PERIOD: usize = 128;

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// Follows the edges pushed so far, once there are enough.
    #[inline(always)]
    pub fn drain_if_deep(&mut self) {
        if self.stack.len() >= DEEP_EDGES {
            self.drain();
        }
    }

    /// Follows all edges.
    pub(super) fn drain(&mut self) {
        let _phase = self.is_recorded.then(|| enter_phase(Self::PHASE));
        self.drain_stack();
        if !self.forks.is_empty() {
            self.trace_forks();
        }
    }

    /// With an empty stack: traces the forks, newest first, and returns to the caller's own chain.
    #[cold]
    fn trace_forks(&mut self) {
        let mut own = None;
        while let Some(made) = self.forks.take_newest(&mut self.stack) {
            own = own.or(set_chain(|_| made));
            self.drain_stack();
        }
        set_chain(|present| own.unwrap_or(present));
    }

    fn drain_stack(&mut self) {
        let workers = self.closure.workers();
        match (workers.router.is_some(), workers.counted) {
            (false, false) if C::COPIES => self.drain_in_order::<false>(),
            (false, true) if C::COPIES => self.drain_in_order::<true>(),
            (false, false) => self.drain_minding::<false>(),
            _ => self.drain_minding::<true>(),
        }
        C::settle(self);
    }

    /// The loop with walks.
    #[inline(never)]
    fn drain_in_order<const COUNTED: bool>(&mut self) {
        loop {
            for _ in 0..SHARING_PERIOD {
                let Some((edge, target)) = self.next_in_order() else {
                    return;
                };
                let Some(target) = target else { continue };
                let depth = self.stack.len();
                let scanned = C::follow(self, edge, target);
                // A full stack may have been halved meanwhile, which only spoils the order.
                match self.stack.get_mut(depth..) {
                    None | Some([] | [_]) => {}
                    Some([first, last] | [first, _, last]) => std::mem::swap(first, last),
                    Some(pushed) => pushed.reverse(),
                }
                if let Some(is) = scanned.filter(|_| COUNTED) {
                    self.count_survivor(target, is);
                }
            }
            self.cooperate();
        }
    }

    /// The next edge of the running walk if its target is a neighbour, and otherwise that of another walk.
    #[inline(always)]
    fn next_in_order(&mut self) -> Option<(C::Edge, Option<ObjectReference>)> {
        let parked = match self.stack.last() {
            None => self.walks.resume(&mut self.stack)?,
            Some(&edge) => {
                let target = C::target(edge);
                let mut turn = None;
                if let Some(far) = target.filter(|&target| !self.is_neighbour(target)) {
                    prefetch_object(far);
                    turn = self.walks.take_turn(&mut self.stack);
                }
                match turn {
                    Some(parked) => parked,
                    None => return self.stack.pop().map(|_| (edge, target)),
                }
            }
        };
        C::switch_walk(self, parked);
        self.stack.pop().map(|edge| (edge, C::target(edge)))
    }

    /// The loop with a queue. Without `NODES`, it has no code for messages or for counting.
    #[inline(never)]
    fn drain_minding<const NODES: bool>(&mut self) {
        let Some(&any) = self.stack.last().or(self.near.last()) else {
            return;
        };
        let workers = self.closure.workers();
        let router = workers.router.as_ref().filter(|_| NODES);
        let counted = NODES && workers.counted;
        let mut queue = [any; PREFETCH_EDGES];
        let (mut queued, mut taken, mut taken_before, mut followed) = (0, 0, 0, 0);
        loop {
            let edge = if let Some(edge) = self.near.pop() {
                if router.is_some_and(|router| self.sends_away(router, edge)) {
                    continue;
                }
                edge
            } else {
                while queued - taken < PREFETCH_EDGES {
                    let Some(edge) = self.stack.pop() else { break };
                    if !router.is_some_and(|router| self.sends_away(router, edge)) {
                        self.closure.prefetch(edge);
                        if self.in_runs {
                            C::target(edge).into_iter().for_each(prefetch_run);
                        }
                        queue[queued % PREFETCH_EDGES] = edge;
                        queued += 1;
                    }
                }
                if queued == taken {
                    return;
                }
                taken += 1;
                queue[(taken - 1) % PREFETCH_EDGES]
            };
            if let Some(target) = C::target(edge) {
                if let Some(is) = C::follow(self, edge, target).filter(|_| counted) {
                    self.count_survivor(target, is);
                }
            }
            followed += 1;
            if followed % SHARING_PERIOD == 0 {
                self.in_runs = (taken - taken_before) * RUN_EDGES <= SHARING_PERIOD;
                taken_before = taken;
                self.cooperate();
            }
        }
    }

    #[inline(never)]
    fn cooperate(&mut self) {
        C::settle(self);
        if self.closure.workers().counted {
            keep_in_step(self.worker);
        }
        let router = self.closure.workers().router.as_ref();
        if let Some(router) = router {
            self.receive_own(router);
        }
        if wants_work(self.worker, self.stage) {
            if let Some(router) = router {
                self.send_all(router);
            }
            if let Some((edges, made)) = self.forks.take_oldest() {
                as_of(made, || self.share_edges(edges));
            } else if let Some(edges) = self.walks.take_half() {
                self.share_edges(edges);
            } else if self.stack.len() >= 2 {
                self.share_half();
            }
        }
        if self.is_recorded {
            // To cost little, this is less often than a thief could, which only lengthens the span.
            // Marking is quicker than copying, and has a queue to refill.
            let period = if C::COPIES { 2 } else { 8 };
            self.forks.split_now_and_then(&mut self.stack, period);
        }
    }
}
