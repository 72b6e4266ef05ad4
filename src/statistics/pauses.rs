//! The pauses so far.

use super::recording::Kind;
use super::units::milliseconds;
use serde_json::{json, Value};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

#[derive(Clone, Default)]
pub(super) struct Pauses {
    began: Option<Instant>,
    /// The last `kept`, or else all.
    lengths: VecDeque<Duration>,
    kept: Option<usize>,
    total: Duration,
    longest: Option<Duration>,
    young: u64,
    full: u64,
}

impl Pauses {
    pub fn keeping(kept: Option<usize>) -> Self {
        Self {
            kept,
            ..Self::default()
        }
    }

    pub fn begin(&mut self, now: Instant) {
        self.began = Some(now);
    }

    pub fn end(&mut self, now: Instant, kind: Kind) {
        if let Some(length) = self.began.take().map(|began| now - began) {
            if self.kept == Some(self.lengths.len()) {
                self.lengths.pop_front();
            }
            self.lengths.push_back(length);
            self.total += length;
            self.longest = self.longest.max(Some(length));
        }
        match kind {
            Kind::Young => self.young += 1,
            Kind::Full => self.full += 1,
            Kind::Concurrent => {}
        }
    }

    pub fn total(&self) -> Duration {
        self.total
    }

    pub fn collections(&self) -> Value {
        json!({ "young": self.young, "full": self.full })
    }

    pub fn summary(&self) -> Value {
        let mut lengths = Vec::from_iter(self.lengths.iter().copied());
        lengths.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (lengths.len() * percent).div_ceil(100);
            Some(milliseconds(lengths[rank.checked_sub(1)?]))
        };
        json!({
            "total": milliseconds(self.total),
            "max": self.longest.map(milliseconds),
            "p50": percentile(50),
            "p99": percentile(99),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut pauses = Pauses::default();
        let start = Instant::now();
        for length in (1..=150).rev() {
            let kind = match length {
                1 => Kind::Concurrent,
                2..=10 => Kind::Full,
                _ => Kind::Young,
            };
            pauses.begin(start);
            pauses.end(start + Duration::from_millis(length), kind);
        }
        let expected = json!({ "total": 11325.0, "max": 150.0, "p50": 75.0, "p99": 149.0 });
        assert_eq!(pauses.summary(), expected);
        assert_eq!(pauses.collections(), json!({ "young": 140, "full": 9 }));
    }

    #[test]
    fn only_the_percentiles_forget_old_pauses() {
        let (mut pauses, start) = (Pauses::keeping(Some(2)), Instant::now());
        for length in [9, 1, 2] {
            pauses.begin(start);
            pauses.end(start + Duration::from_millis(length), Kind::Young);
        }
        let expected = json!({ "total": 12.0, "max": 9.0, "p50": 1.0, "p99": 2.0 });
        assert_eq!(pauses.summary(), expected);
    }

    #[test]
    fn without_a_pause_there_are_no_percentiles() {
        let expected = json!({ "total": 0.0, "max": null, "p50": null, "p99": null });
        assert_eq!(Pauses::default().summary(), expected);
    }
}
