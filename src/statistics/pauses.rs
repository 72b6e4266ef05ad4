//! The pauses so far.

use super::recording::Kind;
use super::units::milliseconds;
use serde_json::{json, Value};
use std::time::{Duration, Instant};

#[derive(Default)]
pub(super) struct Pauses {
    began: Option<Instant>,
    lengths: Vec<Duration>,
    young: u64,
    full: u64,
}

impl Pauses {
    pub fn begin(&mut self, now: Instant) {
        self.began = Some(now);
    }

    pub fn end(&mut self, now: Instant, kind: Kind) {
        self.lengths
            .extend(self.began.take().map(|began| now - began));
        match kind {
            Kind::Young => self.young += 1,
            Kind::Full => self.full += 1,
            Kind::Concurrent => {}
        }
    }

    pub fn total(&self) -> Duration {
        self.lengths.iter().sum()
    }

    pub fn collections(&self) -> Value {
        json!({ "young": self.young, "full": self.full })
    }

    pub fn summary(&mut self) -> Value {
        self.lengths.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (self.lengths.len() * percent).div_ceil(100);
            Some(milliseconds(self.lengths[rank.checked_sub(1)?]))
        };
        json!({
            "total": milliseconds(self.total()),
            "max": percentile(100),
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
    fn without_a_pause_there_are_no_percentiles() {
        let expected = json!({ "total": 0.0, "max": null, "p50": null, "p99": null });
        assert_eq!(Pauses::default().summary(), expected);
    }
}
