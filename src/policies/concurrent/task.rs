//! The units of concurrent work. A worker can leave any of them within a fraction of a millisecond.

use crate::util::{Address, ObjectReference};
use std::ops::Range;

/// The objects or parts that a task is filled with.
pub(super) const TASK_ITEMS: usize = 1024;
pub(super) const TASK_REGIONS: usize = 2;

/// A pass over the regions.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Gives the mark table its pages, so that no pause takes its faults.
    Prepare,
    Sweep,
    Rebuild,
}

/// Addresses whose slots are to be scanned, if their objects are marked.
#[derive(Clone)]
pub(super) struct Part {
    /// None for whole cards of one region of small objects.
    pub object: Option<ObjectReference>,
    pub range: Range<Address>,
}

pub(crate) struct Task(pub(super) Work);

pub(super) enum Work {
    Regions(Step, Range<Address>),
    /// Old objects that are to be marked.
    Grey(Vec<ObjectReference>),
    Parts(Vec<Part>),
    /// Marked objects whose referents were left out, and may have been marked since.
    Preclean(Vec<ObjectReference>),
}

/// What a worker is told, every few microseconds.
#[derive(PartialEq, Eq)]
pub(crate) enum Poll {
    Continue,
    /// Another worker could take a task, and there is none.
    Share,
    Stop,
}
