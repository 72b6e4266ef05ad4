//! The statistics that come from the records of pauses.

use super::recording::{Flow, Kind, Record, Slice};
use super::units::milliseconds;
use super::units::nanos_in_milliseconds;
use crate::topology::NodeId;
use enum_map::EnumMap;
use serde::Serialize;
use serde_json::{json, Value};

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    threads: usize,
    least_ms: f64,
    mean_ms: f64,
    greatest_ms: f64,
    shared_writes: Option<u64>,
}

/// A record as the statistics file has it.
#[derive(Serialize)]
pub(super) struct Entry<'r> {
    kind: Kind,
    cause: Option<&'r str>,
    start_ms: f64,
    pause_ms: f64,
    work_ms: Option<f64>,
    span_ms: Option<f64>,
    copied: Option<&'r [i64]>,
    promoted: Option<&'r [i64]>,
    marked: Option<&'r [i64]>,
    freed: Option<&'r [i64]>,
    phases: Vec<Phase>,
}

impl<'r> Entry<'r> {
    pub fn new(record: &'r Record, counts_bytes: bool) -> Self {
        let bytes = |flow| counts_bytes.then_some(&*record.bytes[flow]);
        let phases = record.phases.iter().map(|phase| {
            let [least_ms, mean_ms, greatest_ms] = phase.summary().map(milliseconds);
            let shared_writes = phase.threads.iter().map(|thread| thread.shared_writes);
            Phase {
                name: phase.name,
                threads: phase.threads.len(),
                least_ms,
                mean_ms,
                greatest_ms,
                shared_writes: counts_bytes.then(|| shared_writes.sum()),
            }
        });
        let (work, span) = record.work_and_span.unzip();
        Self {
            kind: record.kind,
            cause: record.cause.as_deref(),
            start_ms: nanos_in_milliseconds(record.start),
            pause_ms: nanos_in_milliseconds(record.end - record.start),
            work_ms: work.map(nanos_in_milliseconds),
            span_ms: span.map(nanos_in_milliseconds),
            copied: bytes(Flow::Copied),
            promoted: bytes(Flow::Promoted),
            marked: bytes(Flow::Marked),
            freed: bytes(Flow::Freed),
            phases: phases.collect(),
        }
    }
}

/// What only a timeline tells of all pauses.
#[derive(Default)]
pub(super) struct Totals {
    work_and_span: EnumMap<Kind, (u64, u64)>,
    longest: Option<Record>,
}

impl Totals {
    pub fn add(&mut self, record: Record) {
        let Some((work, span)) = record.work_and_span else {
            return;
        };
        let total = &mut self.work_and_span[record.kind];
        *total = (total.0 + work, total.1 + span);
        let length = |record: &Record| record.end - record.start;
        if self.longest.as_ref().map(length) < Some(length(&record)) {
            self.longest = Some(record);
        }
    }

    pub fn parallelism(&self) -> Value {
        let of = |kind| {
            let (work, span) = self.work_and_span[kind];
            (span > 0).then(|| work as f64 / span as f64)
        };
        json!({ "young": of(Kind::Young), "full": of(Kind::Full) })
    }

    /// `nodes` are those of the workers.
    pub fn longest_pause(&self, nodes: &[NodeId]) -> Option<Value> {
        let record = self.longest.as_ref()?;
        let slice = |&Slice { phase, start, end }: &Slice| {
            let times = [start.saturating_sub(record.start), end - start];
            let [start, length] = times.map(nanos_in_milliseconds);
            json!([phase, start, length])
        };
        let rows = record.rows.iter().enumerate().map(|(thread, row)| {
            let node = nodes.get(thread);
            json!({
                "worker": node.map(|_| thread),
                "node": node.map(|node| node.index()),
                "slices": Vec::from_iter(row.iter().map(slice)),
            })
        });
        Some(json!({
            "kind": record.kind,
            "cause": record.cause,
            "pause_ms": nanos_in_milliseconds(record.end - record.start),
            "rows": Vec::from_iter(rows),
        }))
    }
}
