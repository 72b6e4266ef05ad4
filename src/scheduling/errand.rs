//! A worker's way from an empty deque to its next packet: the protocol, applied to MMTk.

use super::node_local::NodeLocal;
use super::protocol::{Duty, Verdict};
use super::queues::Packet;
use super::search::{buckets_have_work, Search};
use super::seating::Watch;
use crate::options::Technique;
use crate::scheduler::worker_goals::WorkerGoal;
use crate::scheduler::worker_monitor::LastParkedResult;
use crate::scheduler::{GCWorkScheduler, GCWorker};
use crate::statistics::WorkerTallies;
use crate::vm::VMBinding;
use enum_map::Enum;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

/// About what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(40);
/// Between two looks at the queues, so that a spinner does not keep taking their cache lines.
const SPIN_STEPS: usize = 16;

pub(super) struct Errand<'a, VM: VMBinding> {
    local: &'a NodeLocal<VM>,
    scheduler: &'a GCWorkScheduler<VM>,
    tallies: Option<&'a WorkerTallies>,
    ordinal: usize,
    /// Lent to the holder of the turn, so not to be touched from outside the gate.
    worker: *mut GCWorker<VM>,
    borrow: PhantomData<&'a mut GCWorker<VM>>,
    /// The deque in which packets were last seen.
    sighting: Option<usize>,
    spin_until: Option<Instant>,
    watch: Option<Watch<'a>>,
}

impl<'a, VM: VMBinding> Errand<'a, VM> {
    /// None if the worker is to exit.
    pub fn run(local: &'a NodeLocal<VM>, worker: &'a mut GCWorker<VM>) -> Option<Packet<VM>> {
        let scheduler = &*worker.mmtk.scheduler;
        let ordinal = worker.ordinal;
        let tallies = scheduler
            .numa
            .statistics
            .as_ref()
            .map(|all| all.worker(ordinal));
        if let Some((since, tallies)) = worker.pocket.busy_since.take().zip(tallies) {
            tallies.busy.add_time(since.elapsed());
        }
        let inside = worker.pocket.is_inside;
        let mut errand = Self {
            local,
            scheduler,
            tallies,
            ordinal,
            worker,
            borrow: PhantomData,
            sighting: None,
            spin_until: None,
            watch: None,
        };
        // Pairs with the load in `stand_in_for`.
        local.lent[ordinal].store(errand.worker, Release);
        let packet = local.dispatcher.crew.next(&mut errand, inside);
        // No turn can come before the next errand: this worker is inside, or all are dismissed.
        local.lent[ordinal].store(std::ptr::null_mut(), Relaxed);
        errand.worker().pocket.is_inside = packet.is_some();
        packet
    }

    fn worker(&mut self) -> &mut GCWorker<VM> {
        // SAFETY: It is borrowed for 'a. Another thread uses it only in that thread's turn, and this
        // is called only inside the gate, in this worker's turn, or after the last turn.
        unsafe { &mut *self.worker }
    }

    fn is_on_duty(&self) -> bool {
        self.ordinal < self.limit()
    }

    /// Upstream gives every worker a packet that resets its copy context, twice in a collection.
    /// They need the worker's data but not its thread, so the holder of the turn runs them rather
    /// than wait for the thread to get a core. A binding's packets are left to their own thread.
    fn stand_in_for(&self, other: usize) {
        // SAFETY: The worker lent itself for as long as it stays outside the gate, which it does
        // until this turn is over. One whose thread has not started yet is null.
        let Some(worker) = (unsafe { self.local.lent[other].load(Acquire).as_mut() }) else {
            return;
        };
        let designated = &self.scheduler.worker_group.workers_shared[other].designated_work;
        let mut in_order = true;
        for mut packet in std::iter::from_fn(|| designated.pop()).take(designated.len()) {
            in_order &= packet.runs_on_any_thread();
            if in_order {
                packet.do_work_with_stat(worker, worker.mmtk);
            } else {
                assert!(
                    designated.push(packet).is_ok(),
                    "it was in the queue just now"
                );
            }
        }
    }
}

impl<VM: VMBinding> Duty for Errand<'_, VM> {
    type Packet = Packet<VM>;

    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn limit(&self) -> usize {
        self.local
            .dispatcher
            .limit(self.scheduler.num_active_workers())
    }

    fn is_awaited(&self, worker: usize) -> bool {
        let shared = &self.scheduler.worker_group.workers_shared[worker];
        let has_bound = || {
            self.local
                .bound_to(worker)
                .is_some_and(|queue| !queue.is_empty())
        };
        (!shared.designated_work.is_empty() || has_bound())
            && self.scheduler.is_worker_active(worker)
    }

    fn sees_shared(&mut self) -> bool {
        let NodeLocal {
            dispatcher, queues, ..
        } = self.local;
        // Starting after itself, each worker sights a different deque.
        let on_duty = dispatcher.roster.on_duty();
        let mut owners = (self.ordinal.min(on_duty)..on_duty).chain(0..self.ordinal.min(on_duty));
        self.sighting = owners
            .find(|&owner| dispatcher.working.contains(owner) && !queues.deques[owner].is_empty());
        self.sighting.is_some()
            || buckets_have_work(self.scheduler)
            || queues.any_dealt()
            || queues.homes.iter().any(|home| !home.is_empty())
    }

    fn take(&mut self) -> Option<Packet<VM>> {
        let Self {
            local,
            scheduler,
            tallies,
            ordinal,
            ..
        } = *self;
        if !scheduler.is_worker_active(ordinal) {
            return None;
        }
        let (on_duty, sighting) = (self.is_on_duty(), self.sighting.take());
        let worker = self.worker();
        worker.pocket.thief.last_victim = sighting.or(worker.pocket.thief.last_victim);
        let timed = tallies
            .filter(|_| local.dispatcher.in_pause())
            .map(|tallies| (tallies, Instant::now()));
        let mut packet = local.take_own(worker);
        if packet.is_none() && on_duty {
            packet = Search {
                local,
                scheduler,
                worker,
                tallies,
            }
            .run();
        }
        if let Some((tallies, began)) = timed {
            let now = Instant::now();
            tallies.stealing.add_time(now - began);
            worker.pocket.busy_since = packet.is_some().then_some(now);
        }
        packet
    }

    fn coordinate(&mut self, requests: u8) -> Verdict {
        let Self {
            local,
            scheduler,
            ordinal: me,
            ..
        } = *self;
        let dispatcher = &local.dispatcher;
        let mut goals = local.goals.try_lock().expect("there is one turn at a time");
        for goal in (0..WorkerGoal::LENGTH).filter(|goal| requests >> goal & 1 != 0) {
            goals.set_request(WorkerGoal::from_usize(goal));
        }

        let everyone = 0..dispatcher.roster.workers();
        let lazy = dispatcher.uses(Technique::LazyParking);
        for other in everyone
            .clone()
            .filter(|&other| lazy && other != me && self.is_awaited(other))
        {
            self.stand_in_for(other);
        }
        let sees_shared = self.sees_shared();
        if self.is_awaited(me) || sees_shared && self.is_on_duty() {
            return Verdict::Work;
        }
        if sees_shared || everyone.into_iter().any(|other| self.is_awaited(other)) {
            return Verdict::Rest;
        }

        let outcome = scheduler.on_last_parked(self.worker(), &mut goals);
        match (goals.current(), outcome) {
            (Some(WorkerGoal::Shutdown | WorkerGoal::StopForFork), _) => Verdict::Dismiss,
            (_, LastParkedResult::ParkSelf) => Verdict::Rest,
            (_, LastParkedResult::WakeAll) if !lazy => {
                dispatcher.notify(true, scheduler.num_active_workers());
                Verdict::Work
            }
            _ => Verdict::Work,
        }
    }

    fn set_idle(&mut self, idle: bool) {
        let working = &self.local.dispatcher.working;
        if idle {
            working.remove(self.ordinal);
        } else {
            working.insert(self.ordinal);
            self.watch = None;
        }
    }

    fn may_spin(&mut self) -> bool {
        let dispatcher = &self.local.dispatcher;
        let may = dispatcher.has_room_to_spin && dispatcher.in_pause() && self.is_on_duty();
        self.spin_until = may.then(|| Instant::now() + SPIN);
        may
    }

    fn spin(&mut self) -> bool {
        (0..SPIN_STEPS).for_each(|_| std::hint::spin_loop());
        self.local.dispatcher.in_pause() && self.spin_until.is_some_and(|end| Instant::now() < end)
    }

    fn nap(&mut self) -> Option<Duration> {
        let dispatcher = &*self.local.dispatcher;
        let watch = self.watch.take();
        if !dispatcher.in_pause() || !dispatcher.uses(Technique::Rebinding) {
            return None;
        }
        let mut watch = watch.or_else(|| dispatcher.seating.as_ref()?.watch(self.ordinal))?;
        let nap = watch.round(&dispatcher.working)?;
        self.watch = Some(watch);
        Some(nap)
    }
}
