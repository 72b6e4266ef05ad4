//! The workers whose threads have not been started.
//!
//! While the system refuses threads, the workers that there are do all the work. HotSpot logs
//! each refusal, so the number of collections between two attempts doubles.

use std::collections::VecDeque;

const MOST_SKIPPED: usize = 1024;

pub struct Unstarted<W> {
    /// By ordinal, from `started` on.
    workers: VecDeque<W>,
    started: usize,
    /// How many calls the last refusal put off, and how many of them are still to come.
    back_off: usize,
    to_skip: usize,
}

impl<W> Unstarted<W> {
    pub const fn new() -> Self {
        Self {
            workers: VecDeque::new(),
            started: 0,
            back_off: 0,
            to_skip: 0,
        }
    }

    pub fn add(&mut self, worker: W) {
        self.workers.push_back(worker);
    }

    /// Starts those whose ordinals are below `limit`. `spawn` hands back one that it cannot start.
    pub fn start_below(&mut self, limit: usize, mut spawn: impl FnMut(W) -> Option<W>) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return;
        }
        while self.started < limit {
            let Some(worker) = self.workers.pop_front() else {
                return;
            };
            if let Some(refused) = spawn(worker) {
                self.workers.push_front(refused);
                self.back_off = (2 * self.back_off).clamp(1, MOST_SKIPPED);
                self.to_skip = self.back_off;
                return;
            }
            self.started += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refused_workers_start_in_order_once_the_system_allows_it() {
        let mut unstarted = Unstarted::new();
        (0..8).for_each(|ordinal| unstarted.add(ordinal));
        let (mut running, mut refused_in) = (Vec::new(), Vec::new());
        for collection in 0..40 {
            unstarted.start_below(6, |ordinal| {
                if ordinal >= 2 && collection < 15 {
                    refused_in.push(collection);
                    return Some(ordinal);
                }
                running.push(ordinal);
                None
            });
        }
        assert_eq!(refused_in, [0, 2, 5, 10]);
        assert_eq!(running, [0, 1, 2, 3, 4, 5]);
    }
}
