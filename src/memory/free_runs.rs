//! A set of numbers, kept as its maximal runs. Every operation on one run takes logarithmic time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct FreeRuns {
    /// The end of each run, by its start. No two runs touch.
    ends: BTreeMap<usize, usize>,
    /// The same runs, as length and start.
    by_length: BTreeSet<(usize, usize)>,
}

impl FreeRuns {
    fn link(&mut self, run: Range<usize>) {
        if !run.is_empty() {
            self.ends.insert(run.start, run.end);
            self.by_length.insert((run.len(), run.start));
        }
    }

    fn unlink(&mut self, run: &Range<usize>) {
        self.ends.remove(&run.start);
        self.by_length.remove(&(run.len(), run.start));
    }

    fn last_starting_before(&self, limit: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.ends.range(..limit).next_back()?;
        Some(start..end)
    }

    /// Adds numbers that are not in the set, and returns the run that they are now part of.
    pub fn insert(&mut self, mut run: Range<usize>) -> Range<usize> {
        if let Some(below) = self.last_starting_before(run.end) {
            debug_assert!(below.end <= run.start, "{run:?} is free already");
            if below.end == run.start {
                self.unlink(&below);
                run.start = below.start;
            }
        }
        if let Some(&end) = self.ends.get(&run.end) {
            self.unlink(&(run.end..end));
            run.end = end;
        }
        self.link(run.clone());
        run
    }

    /// Removes those numbers of `range` that are in the set.
    pub fn remove(&mut self, mut range: Range<usize>) {
        while !range.is_empty() {
            let run = self.last_starting_before(range.end);
            let Some(run) = run.filter(|run| run.end > range.start) else {
                return;
            };
            self.unlink(&run);
            self.link(run.start..range.start);
            self.link(range.end..run.end);
            range.end = run.start;
        }
    }

    /// Removes `length` numbers from the start of the shortest run that has as many.
    pub fn take_best_fit(&mut self, length: usize) -> Option<Range<usize>> {
        let &(found, start) = self.by_length.range((length, 0)..).next()?;
        self.unlink(&(start..start + found));
        self.link(start + length..start + found);
        Some(start..start + length)
    }

    pub fn contains(&self, range: &Range<usize>) -> bool {
        self.last_starting_before(range.start + 1)
            .is_some_and(|run| run.end >= range.end)
    }

    pub fn longest(&self) -> Option<Range<usize>> {
        let &(length, start) = self.by_length.last()?;
        Some(start..start + length)
    }

    pub fn shortest_first(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        (self.by_length.iter()).map(|&(length, start)| start..start + length)
    }

    /// The numbers from `first` on, in order.
    pub fn numbers_from(&self, first: usize) -> impl Iterator<Item = usize> + '_ {
        let around = self.last_starting_before(first).map(|run| first..run.end);
        let later = self.ends.range(first..).map(|(&start, &end)| start..end);
        around.into_iter().chain(later).flatten()
    }

    /// The runs, in order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.ends.iter().map(|(&start, &end)| start..end)
    }
}
