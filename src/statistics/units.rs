//! The units that the statistics are written in.

use std::time::Duration;

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

pub(super) fn nanos_in_milliseconds(nanos: u64) -> f64 {
    milliseconds(Duration::from_nanos(nanos))
}
