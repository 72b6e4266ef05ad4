//! What a worker does between packets, and who wakes whom.
//!
//! A worker takes packets while it is inside the gate. When it finds none, it leaves. If it was the
//! last, it takes the turn and moves the collection on. Otherwise it watches the queues for a moment,
//! and then sleeps.
//!
//! The invariant: while a packet or a request is waiting, some worker is awake that will look again
//! before it sleeps, and that will then take it or wake a worker that may. So whoever adds a packet
//! may wake nobody if a worker is spinning, or if the crew is hushed, which it is only while a
//! collection is due or under way. Every other wake-up is for speed alone.

use super::gate::{Gate, Glance, Turn};
use super::parking::Parking;
use super::sync::{AtomicBool, AtomicUsize, CachePadded};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// How many others a worker wakes when it finds more than it can do. They do the same in turn, so no
/// thread makes many system calls, and the waking stops when the packets run out.
pub const FAN_OUT: usize = 2;

/// What the holder of the turn does next.
pub enum Verdict {
    /// It looks for packets.
    Work,
    /// It has nothing to do until a packet or a request comes, or another worker has run its own.
    Rest,
    /// Every worker exits.
    Dismiss,
}

/// One worker's view of the work.
pub trait Duty {
    type Packet;

    fn ordinal(&self) -> usize;
    /// Only workers below this take shared packets. At least 1, and lowered only in a turn.
    fn limit(&self) -> usize;
    /// Whether a packet is waiting that `worker` can run, and some others cannot.
    fn is_awaited(&self, worker: usize) -> bool;
    /// Whether a packet is waiting that any worker below the limit can run.
    fn sees_shared(&mut self) -> bool;

    /// Called inside the gate. It may miss a packet, but not one that the worker itself holds.
    fn take(&mut self) -> Option<Self::Packet>;
    /// Called in the turn.
    fn coordinate(&mut self, requests: u8) -> Verdict;

    /// Called around each time outside the gate.
    fn set_idle(&mut self, idle: bool);
    /// Whether to watch the queues, rather than sleep at once.
    fn may_spin(&mut self) -> bool;
    /// Waits a moment, or returns false when it is time to sleep.
    fn spin(&mut self) -> bool;
    /// Called before each sleep, for its greatest length.
    fn nap(&mut self) -> Option<Duration>;
}

pub struct Crew {
    size: usize,
    gate: CachePadded<Gate>,
    parking: Parking,
    // These two are ordered by the fences in `parking`: a worker changes them before it lies down,
    // and a waker reads them after `Parking::sleepers`.
    spinners: CachePadded<AtomicUsize>,
    hushed: AtomicBool,
}

impl Crew {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            gate: Default::default(),
            parking: Parking::new(size),
            spinners: Default::default(),
            hushed: AtomicBool::new(false),
        }
    }

    /// Announces packets that the caller has just added. Wakes enough of `candidates`, in their
    /// order and below `limit`, for `count` workers to be looking.
    pub fn call(&self, count: usize, limit: usize, candidates: impl IntoIterator<Item = usize>) {
        let sleepers = self.parking.sleepers();
        if sleepers.any_below(limit) && !self.is_hushed() {
            let count = count.saturating_sub(self.spinners.load(Relaxed));
            sleepers.wake(
                count,
                candidates.into_iter().filter(|&worker| worker < limit),
            );
        }
    }

    /// Announces a packet that only one of `team` can run. Neither a hush nor a spinner stops this.
    pub fn summon(&self, team: impl IntoIterator<Item = usize>) {
        self.parking.sleepers().wake(1, team);
    }

    /// Sees to it that a turn gets `requests`, by waking up to `count` of `candidates`. Both must be
    /// at least one.
    pub fn request(&self, requests: u8, count: usize, candidates: impl IntoIterator<Item = usize>) {
        if self.gate.request(requests).has_unattended_request() {
            self.parking.sleepers().wake(count, candidates);
        }
    }

    /// While the crew is hushed, [`Self::call`] wakes nobody. Hush it only before a request whose
    /// last turn undoes that.
    pub fn set_hushed(&self, hushed: bool) {
        self.hushed.store(hushed, Relaxed);
    }

    pub fn is_hushed(&self) -> bool {
        self.hushed.load(Relaxed)
    }

    /// Makes ready for new threads, once every dismissed worker has gone.
    pub fn reinstate(&self) {
        self.gate.reinstate();
    }

    /// The worker's next packet, or None if it is to exit. A worker starts outside the gate, and is
    /// `inside` once this has given it a packet.
    pub fn next<D: Duty>(&self, duty: &mut D, mut inside: bool) -> Option<D::Packet> {
        let mut found_by_surprise = !inside;
        loop {
            if !inside {
                duty.set_idle(true);
                self.wait_to_enter(duty)?;
                duty.set_idle(false);
            }
            if let Some(packet) = duty.take() {
                if found_by_surprise && duty.sees_shared() {
                    self.call(FAN_OUT, duty.limit(), 0..duty.limit());
                }
                return Some(packet);
            }
            inside = self
                .gate
                .leave()
                .is_some_and(|turn| self.take_turn(turn, duty));
            found_by_surprise = true;
        }
    }

    /// Returns whether the worker is inside afterwards.
    fn take_turn(&self, turn: Turn, duty: &mut impl Duty) -> bool {
        let verdict = duty.coordinate(turn.requests);
        let stay_inside = matches!(verdict, Verdict::Work);
        let everyone = 0..self.size;
        if matches!(verdict, Verdict::Dismiss) {
            turn.dismiss();
            self.parking.sleepers().wake(self.size, everyone);
        } else {
            turn.reopen(stay_inside);
            let awaited = everyone.filter(|&worker| duty.is_awaited(worker));
            self.parking.sleepers().wake(self.size, awaited);
        }
        stay_inside
    }

    /// None if the worker is dismissed.
    fn wait_to_enter(&self, duty: &mut impl Duty) -> Option<()> {
        let mut expects_work = true;
        loop {
            let mut reason = None;
            if expects_work && duty.may_spin() {
                self.spinners.fetch_add(1, Relaxed);
                while reason.is_none() && duty.spin() {
                    reason = self.reason_to_stir(duty);
                }
                self.spinners.fetch_sub(1, Relaxed);
            }
            if reason.is_none() {
                let bed = self.parking.lie_down(duty.ordinal());
                reason = self.reason_to_stir(duty);
                if reason.is_none() {
                    self.hand_over(duty);
                    bed.sleep(duty.nap());
                }
                expects_work = bed.get_up();
            }
            match reason {
                Some(glance) if glance.is_dismissed() => return None,
                Some(glance) if self.gate.enter(glance) => return Some(()),
                _ => {}
            }
        }
    }

    /// A closed gate is no reason, whatever is waiting: the holder of the turn looks after it reopens.
    fn reason_to_stir(&self, duty: &mut impl Duty) -> Option<Glance> {
        let glance = self.gate.glance();
        let me = duty.ordinal();
        let mut has_work = || duty.is_awaited(me) || me < duty.limit() && duty.sees_shared();
        let stir = glance.is_dismissed()
            || glance.has_unattended_request()
            || glance.is_open() && has_work();
        stir.then_some(glance)
    }

    /// A worker beyond the limit may be the one that was counted on to look.
    fn hand_over(&self, duty: &mut impl Duty) {
        let limit = duty.limit();
        if duty.ordinal() >= limit && duty.sees_shared() {
            self.parking.sleepers().wake(1, 0..limit);
        }
    }
}
