//! The latencies of requests, which our harness and DaCapo both report.

use std::collections::BTreeMap;

/// Microseconds, by kind (`simple`, `metered`) and then by percentile (`99.9`, `max`).
pub type Latencies = BTreeMap<String, BTreeMap<String, f64>>;
