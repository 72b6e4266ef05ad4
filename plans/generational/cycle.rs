//! The states of a concurrent cycle, and what moves it from each to the next.
//!
//! | State | Ends when | Then |
//! |---|---|---|
//! | Idle | a young collection finds a cycle due or requested | Preparing |
//! | Preparing | its tasks are done | Ready |
//! | Ready | a young collection begins | Marking |
//! | Marking | its tasks are done | Precleaning |
//! | Precleaning | its tasks are done | Marked |
//! | Marked | a young collection does the tasks that it has added, in time: the remark | Sweeping |
//! | Sweeping | its tasks are done | Rebuilding, or Idle without candidates |
//! | Rebuilding | its tasks are done | Evacuating |
//! | Evacuating | mixed collections have taken all candidates | Idle |
//!
//! A full collection ends any state. When the program has outrun the cycle, young collections do its
//! tasks too, and the remark may come at any time after the first of them.

use super::heap::GenerationalHeap;
use super::pacing::PauseGoal;
use super::trigger::Occupancy;
use crate::policies::concurrent::{Concurrent, Need, Selection, Step};
use crate::statistics::CycleCounts;
use crate::vm_extensions::CycleEvent;
use std::mem::{replace, take};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Idle,
    Preparing,
    Ready,
    Marking,
    Precleaning,
    Marked,
    Sweeping,
    Rebuilding,
    Evacuating,
}

impl Phase {
    /// What logs and the timeline call its tasks.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sweeping => "Concurrent Sweep",
            Self::Rebuilding => "Concurrent Rebuild Remembered Sets",
            phase if phase.is_marking() => "Concurrent Mark",
            _ => "Concurrent Prepare",
        }
    }

    pub fn is_marking(self) -> bool {
        (Self::Marking..=Self::Marked).contains(&self)
    }
}

/// What the young collection under way does for the cycle.
#[derive(Clone, Copy, Default)]
struct Pause {
    tenures_all: bool,
    begins_marking: bool,
    has_assisted: bool,
    remembered_cards: usize,
}

struct State {
    phase: Phase,
    pause: Pause,
    is_requested: bool,
    /// How many cycles have begun, and how many have been swept. A full collection counts as both.
    begun: u64,
    swept: u64,
    /// When the cycle began and how full the old generation was, and when its present phase began.
    began: (Instant, Occupancy),
    phase_began: Instant,
    cpu_time: Duration,
    remark_attempts: u32,
    is_outrun: bool,
    has_evacuated: bool,
    /// They are sent once the lock is free, since a binding may call back.
    events: Vec<CycleEvent>,
}

/// What a young collection is to do, besides its usual work.
#[derive(Default)]
pub(super) struct Duties {
    pub need: Option<Need>,
    pub tenures_all: bool,
    pub selection: Selection,
}

pub(super) struct Cycle {
    pub concurrent: &'static Concurrent,
    goal: Duration,
    state: Mutex<State>,
    has_swept: Condvar,
    notify: fn(CycleEvent),
    counts: Arc<CycleCounts>,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        let name = replace(&mut self.phase, phase).name();
        if name != phase.name() {
            let time = replace(&mut self.phase_began, Instant::now()).elapsed();
            let cpu_time = take(&mut self.cpu_time);
            self.events.push(CycleEvent::PhaseEnded {
                name,
                time,
                cpu_time,
            });
        }
    }

    fn end(&mut self, is_abandoned: bool) {
        self.phase = Phase::Idle;
        self.events.push(CycleEvent::Ended { is_abandoned });
    }

    fn wants_pause(&self, has_tasks: bool) -> bool {
        match self.phase {
            Phase::Idle | Phase::Evacuating => self.is_requested,
            Phase::Ready | Phase::Marked => !has_tasks,
            _ => false,
        }
    }
}

impl Cycle {
    pub fn new(
        concurrent: &'static Concurrent,
        goal: PauseGoal,
        notify: fn(CycleEvent),
        counts: Arc<CycleCounts>,
    ) -> Self {
        Self {
            concurrent,
            goal: goal.length,
            state: Mutex::new(State {
                phase: Phase::Idle,
                pause: Pause::default(),
                is_requested: false,
                begun: 0,
                swept: 0,
                began: (Instant::now(), Occupancy::default()),
                phase_began: Instant::now(),
                cpu_time: Duration::ZERO,
                remark_attempts: 0,
                is_outrun: false,
                has_evacuated: false,
                events: Vec::new(),
            }),
            has_swept: Condvar::new(),
            notify,
            counts,
        }
    }

    fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.lock().unwrap();
        let (result, events) = (change(&mut state), take(&mut state.events));
        drop(state);
        for event in events {
            self.counts.count(event);
            (self.notify)(event);
        }
        result
    }

    pub fn phase(&self) -> Phase {
        self.state.lock().unwrap().phase
    }

    pub fn add_cpu_time(&self, time: Duration) {
        self.state.lock().unwrap().cpu_time += time;
        self.counts.count_cpu_time(time);
    }

    /// Returns the number of the cycle that will serve the request.
    pub fn request(&self) -> u64 {
        let number = self.change(|state| {
            state.is_requested = true;
            state.begun + 1
        });
        self.ask_for_pause();
        number
    }

    pub fn await_sweep(&self, number: u64) {
        let state = self.state.lock().unwrap();
        drop(
            self.has_swept
                .wait_while(state, |state| state.swept < number),
        );
    }

    pub fn wants_pause(&self) -> bool {
        let has_tasks = !self.concurrent.tasks.are_finished();
        self.state.lock().unwrap().wants_pause(has_tasks)
    }

    pub fn ask_for_pause(&self) {
        if self.wants_pause() {
            (self.notify)(CycleEvent::WantsPause);
        }
    }

    /// Called by the worker that has finished the last task.
    pub fn finish_tasks(&self, heap: &GenerationalHeap) {
        self.change(|state| match state.phase {
            Phase::Preparing => state.enter(Phase::Ready),
            Phase::Marking => {
                self.concurrent.begin_precleaning();
                let has_tasks = !self.concurrent.tasks.are_finished();
                state.enter(if has_tasks {
                    Phase::Precleaning
                } else {
                    Phase::Marked
                });
            }
            Phase::Precleaning => state.enter(Phase::Marked),
            Phase::Sweeping => self.finish_sweeping(state, heap),
            Phase::Rebuilding => self.finish_concurrent_phases(state, heap),
            _ => {}
        })
    }

    fn finish_sweeping(&self, state: &mut State, heap: &GenerationalHeap) {
        let [live, freed] = self.concurrent.finish_sweeping();
        heap.finish_sweeping(live, freed);
        self.counts.count_sweep(live, freed);
        state.swept = state.begun;
        self.has_swept.notify_all();
        if self.concurrent.collection_set.is_empty() {
            self.finish_concurrent_phases(state, heap);
        } else {
            state.enter(Phase::Rebuilding);
            self.concurrent.begin(Step::Rebuild);
        }
    }

    fn finish_concurrent_phases(&self, state: &mut State, heap: &GenerationalHeap) {
        let (began, old) = state.began;
        heap.with_pacing(|pacing| pacing.trigger.record_cycle(old.used, began.elapsed()));
        state.enter(Phase::Evacuating);
        if self.concurrent.collection_set.is_empty() {
            state.end(false);
        }
    }

    /// Before the roots of a young collection are scanned. With `has_unowned_slots`, the program has
    /// stored to slots that no card stands for.
    pub fn begin_young(&self, heap: &GenerationalHeap, has_unowned_slots: bool) -> Duties {
        let candidates = &self.concurrent.collection_set;
        if has_unowned_slots {
            candidates.clear();
        }
        self.change(|state| {
            let mut duties = Duties::default();
            state.pause = Pause::default();
            match state.phase {
                // Young objects count as live, and the program expects all of its garbage to go.
                Phase::Idle => duties.tenures_all = state.is_requested,
                Phase::Ready => {
                    state.enter(Phase::Marking);
                    state.pause.begins_marking = true;
                    state.events.push(CycleEvent::MarkingBegins);
                }
                Phase::Evacuating => {
                    let eden = heap.nursery.eden_bytes();
                    let work = heap.with_pacing(|pacing| pacing.prediction.spare_work(eden));
                    duties.selection = candidates.select(work);
                    if !duties.selection.regions.is_empty() {
                        let is_first = !replace(&mut state.has_evacuated, true);
                        state.events.push(CycleEvent::Mixed { is_first });
                    } else {
                        // There is no room to copy to, and the next cycle must not wait for that.
                        candidates.clear();
                    }
                }
                _ => {}
            }
            state.pause.tenures_all = duties.tenures_all;
            state.pause.remembered_cards = duties.selection.cards;
            duties.need = match state.phase {
                phase if phase.is_marking() => Some(Need::GreyObjects),
                _ => (!candidates.is_empty()).then_some(Need::Cards),
            };
            duties
        })
    }

    /// How much longer a pause may go on to do tasks, if the program has outrun the cycle.
    fn time_to_assist(&self, state: &mut State, heap: &GenerationalHeap) -> Option<Duration> {
        // Marking may take half of the room that there was, and the later phases half of the rest.
        let least_room = state.began.1.room() / if state.phase < Phase::Sweeping { 2 } else { 4 };
        let is_behind = heap.with_pacing(|pacing| {
            pacing.is_assisting = pacing.old.is_behind(least_room);
            pacing.is_assisting
        });
        if !is_behind {
            return None;
        }
        if !replace(&mut state.is_outrun, true) {
            state.events.push(CycleEvent::Outrun);
        }
        let left = (self.goal * 3 / 4).saturating_sub(heap.pause_so_far());
        Some(left.max(self.goal / 8))
    }

    /// After a young collection's trace: for how long it is to mark, in the hope of a remark.
    ///
    /// The first attempt leaves most of the goal for references and unloading. Each later one may take
    /// twice as long as the last, so a remark comes however much the program mutates.
    pub fn time_to_mark(&self, heap: &GenerationalHeap) -> Option<Duration> {
        self.change(|state| {
            if !state.phase.is_marking() || state.pause.begins_marking {
                return None;
            }
            let attempt = (state.phase == Phase::Marked).then(|| {
                state.remark_attempts += 1;
                match state.remark_attempts {
                    1 => (self.goal / 3).saturating_sub(heap.pause_so_far()),
                    attempts => self.goal / 32 * (1 << attempts.min(20)),
                }
            });
            let time = attempt.max(self.time_to_assist(state, heap));
            state.pause.has_assisted = time.is_some_and(|time| !time.is_zero());
            time.filter(|_| state.pause.has_assisted)
        })
    }

    /// Says that marking is complete.
    pub fn begin_remark(&self) {
        self.change(|state| {
            state.enter(Phase::Sweeping);
            state.events.push(CycleEvent::Remark);
        })
    }

    /// The cards that this collection dirtied for its old regions, and whether it did tasks.
    pub fn extra_costs(&self) -> (usize, bool) {
        let pause = self.state.lock().unwrap().pause;
        (pause.remembered_cards, pause.has_assisted)
    }

    /// Once a young collection has set the heap's limits. Returns for how long it is to do tasks now.
    pub fn finish_young(&self, heap: &GenerationalHeap) -> Option<Duration> {
        self.change(|state| {
            let (old, is_due) =
                heap.with_pacing(|pacing| (pacing.old, pacing.trigger.is_due(pacing.old)));
            match state.phase {
                Phase::Idle if state.pause.tenures_all || is_due && !state.is_requested => {
                    (state.is_requested, state.is_outrun, state.has_evacuated) =
                        (false, false, false);
                    (state.began, state.phase_began) = ((Instant::now(), old), Instant::now());
                    (state.remark_attempts, state.cpu_time) = (0, Duration::ZERO);
                    state.begun += 1;
                    state.phase = Phase::Preparing;
                    state.events.push(CycleEvent::Began);
                    self.concurrent.begin(Step::Prepare);
                    None
                }
                Phase::Evacuating if self.concurrent.collection_set.is_empty() => {
                    state.end(false);
                    None
                }
                Phase::Preparing | Phase::Sweeping | Phase::Rebuilding
                    if !state.pause.has_assisted =>
                {
                    self.time_to_assist(state, heap)
                }
                _ => None,
            }
        })
    }

    /// At the start of a full collection. Returns whether a cycle was under way.
    pub fn begin_full(&self, heap: &GenerationalHeap) -> bool {
        self.change(|state| {
            if state.is_outrun && (Phase::Preparing..Phase::Evacuating).contains(&state.phase) {
                // It would have taken longer still, so the next begins sooner.
                let (began, old) = state.began;
                heap.with_pacing(|pacing| {
                    pacing.trigger.record_cycle(old.used, 2 * began.elapsed())
                });
            }
            let was_active = state.phase != Phase::Idle;
            if was_active {
                state.end(true);
            }
            was_active
        })
    }

    /// A full collection serves every request.
    pub fn finish_full(&self) {
        self.change(|state| {
            state.is_requested = false;
            state.begun += 1;
            state.swept = state.begun;
        });
        self.has_swept.notify_all();
    }
}
