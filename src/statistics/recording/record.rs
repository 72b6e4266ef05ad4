//! What is known of one pause once it has ended.

use super::slices::Slice;
use enum_map::{Enum, EnumMap};
use serde::Serialize;
use std::time::Duration;

/// What a pause has finished.
#[derive(Clone, Copy, Default, PartialEq, Eq, Enum, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Young,
    #[default]
    Full,
    /// Nothing yet: the collection goes on beside the mutators.
    Concurrent,
}

/// What a collection does with bytes.
#[derive(Clone, Copy, Enum)]
pub(crate) enum Flow {
    Copied,
    Promoted,
    Marked,
    /// Pages that it uncommits, less those that it commits.
    Freed,
}

/// The time that one thread spent in one phase of a pause.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ThreadTime {
    /// The worker's ordinal, or none for the binding's thread that began the pause.
    pub worker: Option<usize>,
    /// From the start of the pause until the thread first entered the phase.
    pub start: Duration,
    /// In all, which need not be in one piece.
    pub time: Duration,
    pub(crate) shared_writes: u64,
}

/// One phase of a pause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PhaseTimes {
    /// For people to read. It may change between releases.
    pub name: &'static str,
    /// One for each thread that took part.
    pub threads: Vec<ThreadTime>,
}

impl PhaseTimes {
    /// The phases, in the order in which they began. Each thread's times must come together.
    pub(super) fn gather(times: impl Iterator<Item = (&'static str, ThreadTime)>) -> Vec<Self> {
        let mut phases = Vec::<Self>::new();
        for (name, time) in times {
            let Some(phase) = phases.iter_mut().find(|phase| phase.name == name) else {
                let threads = vec![time];
                phases.push(Self { name, threads });
                continue;
            };
            match phase.threads.last_mut() {
                Some(last) if last.worker == time.worker => {
                    last.start = last.start.min(time.start);
                    last.time += time.time;
                    last.shared_writes += time.shared_writes;
                }
                _ => phase.threads.push(time),
            }
        }
        phases.sort_by_key(|phase| phase.threads.iter().map(|thread| thread.start).min());
        phases
    }

    /// The least, the mean and the greatest time of its threads.
    pub fn summary(&self) -> [Duration; 3] {
        let times = || self.threads.iter().map(|thread| thread.time);
        let mean = times().sum::<Duration>() / self.threads.len().max(1) as u32;
        let [least, greatest] = [times().min(), times().max()].map(Option::unwrap_or_default);
        [least, mean, greatest]
    }
}

/// Times are in nanoseconds, since the recorder was made.
pub(crate) struct Record {
    pub kind: Kind,
    pub cause: Option<String>,
    pub start: u64,
    pub end: u64,
    pub phases: Vec<PhaseTimes>,
    /// By node.
    pub bytes: EnumMap<Flow, Vec<i64>>,
    /// This and `rows` are there only with a timeline.
    pub work_and_span: Option<(u64, u64)>,
    /// One for each worker, and last one for the binding's thread.
    pub rows: Vec<Vec<Slice>>,
}
