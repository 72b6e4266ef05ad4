//! What one thread records of a pause. While it works for the pause it holds its track in a
//! thread-local, so that any code can say which phase it is in. Without a track, nothing is done.

use super::cpu_clock::CpuClock;
use super::record::{Flow, ThreadTime};
use super::slices::{Slice, Slices};
use crate::topology::NodeId;
use enum_map::EnumMap;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

thread_local! {
    /// Without a destructor it can still be read while its thread ends.
    static CURRENT: RefCell<ManuallyDrop<Option<Box<Track>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
    /// Whether the thread has a track that measures chains.
    static MEASURES: Cell<bool> = const { Cell::new(false) };
    /// Those that no phase has been given yet. They are counted between packets too.
    static SHARED_WRITES: Cell<u64> = const { Cell::new(0) };
}

/// The CPU time, in nanoseconds, of the longest chain of parts that leads to some point. It goes on
/// from one pause to the next, so one from an earlier pause is never the longer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Chain(pub(super) u64);

struct Phase {
    /// As it was given, which is compared by address.
    key: &'static str,
    name: &'static str,
    /// When the thread first entered it in this pause, and how long it has spent there.
    time: Option<(u64, u64)>,
    shared_writes: u64,
}

/// What a track has only if there is a timeline.
#[derive(Default)]
pub(super) struct Measures {
    clock: CpuClock,
    pub slices: Slices,
    pub work: u64,
    chain: Chain,
    /// The longest that `chain` has been.
    pub longest: Chain,
}

/// Times are in nanoseconds since `origin`.
pub(super) struct Track {
    origin: Instant,
    pause_began: u64,
    phases: Vec<Phase>,
    current: usize,
    /// The end of what has been recorded.
    since: u64,
    /// For each node, and last for pages that are spread over all nodes.
    pub bytes: Box<[EnumMap<Flow, i64>]>,
    pub measures: Option<Measures>,
}

/// A packet that does not name itself is known by its type, without the path and the parameters.
fn short_name(name: &str) -> &str {
    let path = name.split('<').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}

impl Track {
    pub fn new(origin: Instant, nodes: usize, measures: bool) -> Self {
        Self {
            origin,
            pause_began: 0,
            phases: Vec::new(),
            current: 0,
            since: 0,
            bytes: vec![EnumMap::default(); nodes + 1].into(),
            measures: measures.then(Measures::default),
        }
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    fn find(&mut self, key: &'static str) -> usize {
        let mut keys = self.phases.iter().map(|phase| phase.key);
        keys.position(|known| std::ptr::eq(known, key))
            .unwrap_or_else(|| {
                let (name, time) = (short_name(key), None);
                self.phases.push(Phase {
                    key,
                    name,
                    time,
                    shared_writes: 0,
                });
                self.phases.len() - 1
            })
    }

    /// Gives the time until `now` to the current phase.
    fn pass(&mut self, now: u64) {
        let (phase, start) = (&mut self.phases[self.current], self.since);
        phase.time.get_or_insert((start, 0)).1 += now - start;
        phase.shared_writes += SHARED_WRITES.take();
        if let Some(measures) = &mut self.measures {
            let (phase, end) = (phase.name, now);
            (measures.slices).add(Slice { phase, start, end }, self.pause_began);
        }
        self.since = now;
    }

    /// The same, for time in which the thread was working.
    fn lap(&mut self) {
        let now = self.now();
        self.pass(now);
        if let Some(measures) = &mut self.measures {
            let cpu = measures.clock.lap(now);
            measures.work += cpu;
            measures.chain.0 += cpu;
            measures.longest = measures.longest.max(measures.chain);
        }
    }

    /// Makes this the calling thread's track. `waited` names the time since it last was.
    pub fn install(
        mut self: Box<Self>,
        pause_began: u64,
        waited: impl FnOnce(u64) -> Option<&'static str>,
        phase: &'static str,
        chain: Chain,
    ) {
        let now = self.now();
        self.pause_began = pause_began;
        if let Some(wait) = (self.since > pause_began)
            .then(|| waited(self.since))
            .flatten()
        {
            self.current = self.find(wait);
            self.pass(now);
        }
        SHARED_WRITES.set(0);
        (self.current, self.since) = (self.find(phase), now);
        if let Some(measures) = &mut self.measures {
            measures.clock.start(now);
            measures.chain = chain;
        }
        MEASURES.set(self.measures.is_some());
        CURRENT.with_borrow_mut(|current| **current = Some(self));
    }

    /// Takes the calling thread's track from it.
    pub fn uninstall() -> Option<Box<Self>> {
        MEASURES.set(false);
        let mut track = CURRENT.with_borrow_mut(|current| current.take())?;
        track.lap();
        Some(track)
    }

    /// The phases of the pause that has ended, which it forgets.
    pub fn take_phases(
        &mut self,
        worker: Option<usize>,
    ) -> impl Iterator<Item = (&'static str, ThreadTime)> + '_ {
        let began = self.pause_began;
        self.phases.iter_mut().filter_map(move |phase| {
            let (start, time) = phase.time.take()?;
            let time = ThreadTime {
                worker,
                start: Duration::from_nanos(start.saturating_sub(began)),
                time: Duration::from_nanos(time),
                shared_writes: std::mem::take(&mut phase.shared_writes),
            };
            Some((phase.name, time))
        })
    }
}

fn with_track<R>(action: impl FnOnce(&mut Track) -> R) -> Option<R> {
    CURRENT.with_borrow_mut(|current| current.as_deref_mut().map(action))
}

/// Returns its thread to the phase that it was in, when it is dropped.
#[must_use]
pub struct PhaseGuard {
    outer: Option<usize>,
    /// It belongs to one thread's track.
    thread: std::marker::PhantomData<*const ()>,
}

/// Counts the calling thread's time in the pause under `name`, until the guard is dropped. That must
/// be within the same work packet. It does nothing unless pauses are being recorded.
pub fn enter_phase(name: &'static str) -> PhaseGuard {
    let outer = with_track(|track| {
        track.lap();
        let inner = track.find(name);
        std::mem::replace(&mut track.current, inner)
    });
    let thread = Default::default();
    PhaseGuard { outer, thread }
}

impl Drop for PhaseGuard {
    fn drop(&mut self) {
        if let Some(outer) = self.outer {
            with_track(|track| {
                track.lap();
                track.current = outer.min(track.phases.len() - 1);
            });
        }
    }
}

fn with_chain<R>(action: impl FnOnce(&mut Chain) -> R) -> Option<R> {
    let act = |track: &mut Track| {
        track.lap();
        Some(action(&mut track.measures.as_mut()?.chain))
    };
    MEASURES.get().then(|| with_track(act)?)?
}

/// The chain that leads to this point. None unless there is a timeline.
pub(crate) fn chain() -> Option<Chain> {
    with_chain(|chain| *chain)
}

/// Says what the calling thread's next steps must follow: `next` makes that of the present chain.
/// Returns the present chain.
pub(crate) fn set_chain(next: impl FnOnce(Chain) -> Chain) -> Option<Chain> {
    with_chain(|chain| std::mem::replace(chain, next(*chain)))
}

/// Counts bytes on a node, or spread over all nodes.
pub(crate) fn count(flow: Flow, node: Option<NodeId>, bytes: i64) {
    with_track(|track| {
        let spread = track.bytes.len() - 1;
        track.bytes[node.map_or(spread, NodeId::index)][flow] += bytes;
    });
}

/// Counts a lock that is taken, or a write to a word that the workers of all nodes write to.
#[inline]
pub(crate) fn count_shared_write() {
    SHARED_WRITES.set(SHARED_WRITES.get() + 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_shortened_and_a_name_is_kept() {
        assert_eq!(short_name("mmtk::a::Scan<mmtk::b::Plan<Vm>>"), "Scan");
        assert_eq!(short_name("Thread Roots"), "Thread Roots");
    }
}
