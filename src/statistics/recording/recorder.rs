//! Lends the threads their tracks during a pause, and gathers the tracks into a record at its end.

use super::record::{Kind, PhaseTimes, Record};
use super::track::{chain, Chain, Track};
use crossbeam::utils::CachePadded;
use enum_map::EnumMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::Instant;

/// How much the options want to know of every pause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Nothing,
    Phases,
    Timeline,
}

/// A pause lasts for as long as MMTk or the binding says that it does.
#[derive(Default)]
struct Pause {
    in_mmtk: bool,
    in_binding: bool,
    is_recorded: bool,
    kind: Kind,
    cause: Option<String>,
    /// The longest chain when it began.
    first_chain: u64,
}

/// It is empty while its track is lent.
type TrackSlot = Mutex<Option<Box<Track>>>;

/// Its atomics are relaxed: each changes before the packets that read it are scheduled, or only
/// adds to a greatest value that is read after the stage has ended.
pub(crate) struct Recorder {
    detail: Detail,
    nodes: usize,
    origin: Instant,
    /// Whether the workers are being recorded.
    is_on: AtomicBool,
    /// When it began, and when a stage last ended, in nanoseconds since `origin`.
    began: AtomicU64,
    stage_ended: AtomicU64,
    /// The chain that every packet follows.
    barrier: AtomicU64,
    longest: CachePadded<AtomicU64>,
    /// One for each worker, and last one for the binding's thread.
    tracks: Box<[CachePadded<TrackSlot>]>,
    pause: Mutex<Pause>,
    /// Those that have yet to be written.
    records: Mutex<Vec<Record>>,
}

/// Lasts while a worker has its track.
pub(crate) struct Recording<'r> {
    recorder: &'r Recorder,
    worker: usize,
    is_serial: bool,
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.recorder.take_back(self.worker);
        if self.is_serial {
            self.recorder.end_stage();
        }
    }
}

impl Recorder {
    pub fn new(detail: Detail, workers: usize, nodes: usize) -> Self {
        let origin = Instant::now();
        let track = || Box::new(Track::new(origin, nodes, detail == Detail::Timeline));
        Self {
            detail,
            nodes,
            origin,
            is_on: Default::default(),
            began: Default::default(),
            stage_ended: Default::default(),
            barrier: Default::default(),
            longest: Default::default(),
            tracks: (0..=workers)
                .map(|_| Mutex::new(Some(track())).into())
                .collect(),
            pause: Default::default(),
            records: Default::default(),
        }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub fn has_timeline(&self) -> bool {
        self.detail == Detail::Timeline
    }

    fn now(&self) -> u64 {
        self.nanos_until(Instant::now())
    }

    /// A time as the records have it.
    pub fn nanos_until(&self, time: Instant) -> u64 {
        (time - self.origin).as_nanos() as u64
    }

    fn binding_thread(&self) -> usize {
        self.tracks.len() - 1
    }

    fn lend(&self, thread: usize, phase: &'static str) {
        let waited = |since| match since < self.stage_ended.load(Relaxed) {
            _ if thread == self.binding_thread() => None,
            true => Some("Termination"),
            false => Some("Stealing"),
        };
        if let Some(track) = self.tracks[thread].lock().unwrap().take() {
            let chain = Chain(self.barrier.load(Relaxed));
            track.install(self.began.load(Relaxed), waited, phase, chain);
        }
    }

    fn take_back(&self, thread: usize) {
        let Some(track) = Track::uninstall() else {
            return;
        };
        let longest = track.measures.as_ref().map_or(0, |all| all.longest.0);
        if longest > self.longest.load(Relaxed) {
            self.longest.fetch_max(longest, Relaxed);
        }
        *self.tracks[thread].lock().unwrap() = Some(track);
    }

    /// Whatever starts from now on follows all that has ended.
    fn end_stage(&self) {
        self.stage_ended.store(self.now(), Relaxed);
        self.barrier.fetch_max(self.longest.load(Relaxed), Relaxed);
    }

    /// Records a worker's packet, if a pause is being recorded.
    #[inline]
    pub fn packet(&self, worker: usize, phase: &'static str) -> Option<Recording<'_>> {
        self.is_on().then(|| {
            self.lend(worker, phase);
            Recording {
                recorder: self,
                worker,
                is_serial: false,
            }
        })
    }

    /// The same for a step between two stages, during which no packet runs.
    pub fn between_stages(&self, worker: usize, phase: &'static str) -> Option<Recording<'_>> {
        self.is_on().then(|| self.end_stage())?;
        let mut recording = self.packet(worker, phase)?;
        recording.is_serial = true;
        Some(recording)
    }

    /// Says that the calling packet opens a stage, whose packets must therefore follow it this far.
    pub fn stage_opens(&self) {
        if let Some(Chain(length)) = chain() {
            self.barrier.fetch_max(length, Relaxed);
        }
    }

    fn begin(&self, pause: &mut Pause) {
        if !std::mem::replace(&mut pause.is_recorded, true) {
            self.end_stage();
            pause.first_chain = self.barrier.load(Relaxed);
            self.began.store(self.now(), Relaxed);
        }
        self.is_on.store(true, Relaxed);
    }

    pub fn mmtk_begins(&self) {
        let mut pause = self.pause.lock().unwrap();
        pause.in_mmtk = true;
        if self.detail != Detail::Nothing {
            self.begin(&mut pause);
        }
    }

    /// `cause` serves unless the binding has given one.
    pub fn mmtk_ends(&self, kind: Kind, cause: Option<&str>) {
        let mut pause = self.pause.lock().unwrap();
        self.is_on.store(false, Relaxed);
        (pause.in_mmtk, pause.kind) = (false, kind);
        pause.cause = pause.cause.take().or_else(|| cause.map(str::to_owned));
        self.finish(&mut pause);
    }

    pub fn binding_begins(&self, cause: &str, wants_phases: bool) {
        if wants_phases || self.detail != Detail::Nothing {
            let mut pause = self.pause.lock().unwrap();
            (pause.in_binding, pause.cause) = (true, Some(cause.to_owned()));
            self.begin(&mut pause);
            self.lend(self.binding_thread(), "Prologue");
        }
    }

    pub fn binding_waits(&self, wait: impl FnOnce()) {
        if !self.pause.lock().unwrap().in_binding {
            return wait();
        }
        self.take_back(self.binding_thread());
        self.end_stage();
        wait();
        self.lend(self.binding_thread(), "Epilogue");
    }

    pub fn binding_ends(&self) -> Vec<PhaseTimes> {
        self.take_back(self.binding_thread());
        let mut pause = self.pause.lock().unwrap();
        pause.in_binding = false;
        self.finish(&mut pause)
    }

    /// Ends the pause, if neither side is in it any more.
    fn finish(&self, pause: &mut Pause) -> Vec<PhaseTimes> {
        if pause.in_mmtk || pause.in_binding {
            return Vec::new();
        }
        let cause = pause.cause.take();
        self.is_on.store(false, Relaxed);
        if !std::mem::take(&mut pause.is_recorded) {
            return Vec::new();
        }
        let end = self.now();
        let (mut times, mut rows, mut work) = (Vec::new(), Vec::new(), 0);
        let mut bytes = EnumMap::from_fn(|_| vec![0; self.nodes + 1]);
        for (thread, track) in self.tracks.iter().enumerate() {
            let mut track = track.lock().unwrap();
            let Some(track) = track.as_mut() else {
                // A binding has ended its pause without a collection, while a packet is running.
                rows.push(Vec::new());
                continue;
            };
            times.extend(track.take_phases((thread < self.binding_thread()).then_some(thread)));
            for (node, flows) in track.bytes.iter_mut().enumerate() {
                for (flow, count) in std::mem::take(flows) {
                    bytes[flow][node] += count;
                }
            }
            if let Some(measures) = &mut track.measures {
                work += std::mem::take(&mut measures.work);
                rows.push(measures.slices.take());
            }
        }
        for by_node in bytes.values_mut() {
            let share = by_node.pop().unwrap_or(0) / self.nodes as i64;
            by_node.iter_mut().for_each(|count| *count += share);
        }
        let phases = PhaseTimes::gather(times.into_iter());
        if self.detail != Detail::Nothing {
            let span = self.longest.load(Relaxed).saturating_sub(pause.first_chain);
            self.records.lock().unwrap().push(Record {
                kind: pause.kind,
                cause,
                start: self.began.load(Relaxed),
                end,
                phases: phases.clone(),
                bytes,
                work_and_span: self.has_timeline().then_some((work, span)),
                rows,
            });
        }
        phases
    }

    pub fn take_records(&self) -> Vec<Record> {
        std::mem::take(&mut self.records.lock().unwrap())
    }
}
