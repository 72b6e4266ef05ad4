//! The worker loop: a worker's way to its next packet. It applies `protocol` to MMTk's workers and
//! buckets.

use super::affinity::StallMonitor;
use super::node_local::NodeLocal;
use super::protocol::{Decision, WorkSource};
use super::queues::Packet;
use super::search::{buckets_have_work, Search};
use crate::options::Technique;
use crate::scheduler::worker::{PollResult, WorkerShouldExit};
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

/// Replaces `GCWorker::poll`.
pub(super) fn poll<VM: VMBinding>(
    local: &NodeLocal<VM>,
    worker: &mut GCWorker<VM>,
) -> PollResult<VM> {
    if worker.numa.is_registered {
        local
            .dispatcher
            .works_alone(worker.scheduler().num_active_workers());
        local.keep_in_step(worker);
        if let Some(packet) = local.take_own(worker) {
            // Upstream puts urgent packets on the deque without a word.
            let offers = &local.dispatcher.offers;
            if !worker.local_work_buffer.is_empty() && !offers.may_have_packets(worker.ordinal) {
                offers.announce(worker.ordinal);
            }
            return Ok(packet);
        }
    }
    WorkerLoop::run(local, worker).ok_or(WorkerShouldExit)
}

/// The state of one wait for a packet, after the worker's own have run out.
struct WorkerLoop<'a, VM: VMBinding> {
    local: &'a NodeLocal<VM>,
    scheduler: &'a GCWorkScheduler<VM>,
    tallies: Option<&'a WorkerTallies>,
    ordinal: usize,
    /// Lent to the coordinator, so not to be touched while the worker is not registered.
    worker: *mut GCWorker<VM>,
    borrow: PhantomData<&'a mut GCWorker<VM>>,
    /// The deque in which packets were last seen.
    seen_deque: Option<usize>,
    spin_until: Option<Instant>,
    monitor: Option<StallMonitor<'a>>,
}

impl<'a, VM: VMBinding> WorkerLoop<'a, VM> {
    /// None if the worker is to exit.
    fn run(local: &'a NodeLocal<VM>, worker: &'a mut GCWorker<VM>) -> Option<Packet<VM>> {
        let scheduler = &*worker.mmtk.scheduler;
        let ordinal = worker.ordinal;
        let tallies = scheduler
            .numa
            .statistics
            .as_ref()
            .map(|all| all.worker(ordinal));
        if let Some((since, tallies)) = worker.numa.busy_since.take().zip(tallies) {
            tallies.busy.add_time(since.elapsed());
        }
        let registered = worker.numa.is_registered;
        let mut source = Self {
            local,
            scheduler,
            tallies,
            ordinal,
            worker,
            borrow: PhantomData,
            seen_deque: None,
            spin_until: None,
            monitor: None,
        };
        // Pairs with the load in `run_designated_of`.
        local.lent[ordinal].store(source.worker, Release);
        let packet = local.dispatcher.pool.next(&mut source, registered);
        // There can be no coordinator before the next call: this worker is registered, or all are
        // exiting.
        local.lent[ordinal].store(std::ptr::null_mut(), Relaxed);
        source.worker().numa.is_registered = packet.is_some();
        packet
    }

    fn worker(&mut self) -> &mut GCWorker<VM> {
        // SAFETY: It is borrowed for 'a. Another thread uses it only while that thread is the
        // coordinator, and this is called only while this worker is registered or is the
        // coordinator, or after the shutdown.
        unsafe { &mut *self.worker }
    }

    fn is_enabled(&self) -> bool {
        self.ordinal < self.limit()
    }

    /// Upstream gives every worker a packet that resets its copy context, twice in a collection.
    /// They need the worker's data but not its thread, so the coordinator runs them rather than
    /// wait for the thread to get a core. A binding's packets are left to their own thread.
    fn run_designated_of(&self, other: usize) {
        // SAFETY: The worker lent itself for as long as it is not registered, and it cannot
        // register until this coordinator reopens. One whose thread has not started yet is null.
        let Some(worker) = (unsafe { self.local.lent[other].load(Acquire).as_mut() }) else {
            return;
        };
        let designated = &self.scheduler.worker_group.workers_shared[other].designated_work;
        let mut in_order = true;
        for mut packet in std::iter::from_fn(|| designated.pop()).take(designated.len()) {
            in_order &= packet.runs_on_any_thread();
            if in_order {
                let recorder = &self.scheduler.numa.recorder;
                let _recording = recorder.packet(self.ordinal, packet.get_type_name());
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

impl<VM: VMBinding> WorkSource for WorkerLoop<'_, VM> {
    type Packet = Packet<VM>;

    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn limit(&self) -> usize {
        self.local
            .dispatcher
            .limit(self.scheduler.num_active_workers())
    }

    fn has_reserved_work(&self, worker: usize) -> bool {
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
        self.seen_deque = dispatcher.offers.find(self.ordinal, &queues.deques);
        self.seen_deque.is_some()
            || buckets_have_work(self.scheduler)
            || queues.any_roots()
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
        let (enabled, seen_deque) = (self.is_enabled(), self.seen_deque.take());
        let worker = self.worker();
        worker.numa.thief.last_victim = seen_deque.or(worker.numa.thief.last_victim);
        let timed = tallies
            .filter(|_| local.dispatcher.in_pause() && local.dispatcher.lock_step.is_none())
            .map(|tallies| (tallies, Instant::now()));
        let mut packet = local.take_own(worker);
        if packet.is_none() && enabled {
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
            worker.numa.busy_since = packet.is_some().then_some(now);
        }
        packet
    }

    fn coordinate(&mut self, requests: u8) -> Decision {
        let Self {
            local,
            scheduler,
            ordinal: me,
            ..
        } = *self;
        let dispatcher = &local.dispatcher;
        let mut goals = local
            .goals
            .try_lock()
            .expect("there is one coordinator at a time");
        for goal in (0..WorkerGoal::LENGTH).filter(|goal| requests >> goal & 1 != 0) {
            goals.set_request(WorkerGoal::from_usize(goal));
        }

        let everyone = 0..dispatcher.worker_map.workers();
        let lazy = dispatcher.uses(Technique::LazyParking);
        for other in everyone
            .clone()
            .filter(|&other| lazy && other != me && self.has_reserved_work(other))
        {
            self.run_designated_of(other);
        }
        let sees_shared = self.sees_shared();
        if self.has_reserved_work(me) || sees_shared && self.is_enabled() {
            return Decision::Work;
        }
        if sees_shared
            || everyone
                .into_iter()
                .any(|other| self.has_reserved_work(other))
        {
            return Decision::Idle;
        }

        let outcome = scheduler.on_last_parked(self.worker(), &mut goals);
        match (goals.current(), outcome) {
            (Some(WorkerGoal::Shutdown | WorkerGoal::StopForFork), _) => Decision::ShutDown,
            (_, LastParkedResult::ParkSelf) => Decision::Idle,
            (_, LastParkedResult::WakeAll) if !lazy => {
                dispatcher.notify(true, scheduler.num_active_workers());
                Decision::Work
            }
            _ => Decision::Work,
        }
    }

    fn set_idle(&mut self, idle: bool) {
        let (working, lock_step) = (
            &self.local.dispatcher.working,
            &self.local.dispatcher.lock_step,
        );
        if let Some(lock_step) = lock_step {
            lock_step.resume(self.ordinal);
        }
        if idle {
            working.remove(self.ordinal);
        } else {
            working.insert(self.ordinal);
            self.monitor = None;
        }
    }

    fn may_spin(&mut self) -> bool {
        let dispatcher = &self.local.dispatcher;
        let may = dispatcher.has_room_to_spin && dispatcher.in_pause() && self.is_enabled();
        self.spin_until = may.then(|| Instant::now() + SPIN);
        may
    }

    fn spin(&mut self) -> bool {
        (0..SPIN_STEPS).for_each(|_| std::hint::spin_loop());
        self.local.dispatcher.in_pause() && self.spin_until.is_some_and(|end| Instant::now() < end)
    }

    fn park_timeout(&mut self) -> Option<Duration> {
        let dispatcher = &*self.local.dispatcher;
        let monitor = self.monitor.take();
        if !dispatcher.in_pause() || !dispatcher.uses(Technique::Rebinding) {
            return None;
        }
        let mut monitor =
            monitor.or_else(|| dispatcher.affinity.as_ref()?.start_monitor(self.ordinal))?;
        let interval = monitor.check(&dispatcher.working)?;
        self.monitor = Some(monitor);
        Some(interval)
    }
}
