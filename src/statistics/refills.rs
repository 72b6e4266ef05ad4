//! How often threads got a new buffer, and how often it was meant for another place.

use crate::topology::Cpu;
use crossbeam::utils::CachePadded;
use serde_json::{json, Value};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// CPUs share counters only on a larger machine than this.
const STRIPES: usize = 64;

/// By CPU, the refills that were at home and those that were foreign.
pub(crate) struct Refills([CachePadded<[AtomicU64; 2]>; STRIPES]);

impl Default for Refills {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Default::default()))
    }
}

impl Refills {
    pub fn count(&self, cpu: Cpu, foreign: bool) {
        self.0[cpu.0 % STRIPES][usize::from(foreign)].fetch_add(1, Relaxed);
    }

    /// Null under a plan that does not count them.
    pub(super) fn summary(refills: Option<&Self>) -> Value {
        let sum = |kind: usize| {
            Some(
                refills?
                    .0
                    .iter()
                    .map(|stripe| stripe[kind].load(Relaxed))
                    .sum::<u64>(),
            )
        };
        json!({ "total": sum(0).zip(sum(1)).map(|(home, foreign)| home + foreign), "foreign": sum(1) })
    }
}
