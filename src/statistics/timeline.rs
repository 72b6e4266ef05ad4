//! Pauses and concurrent work as events in Chrome's trace format, which Perfetto opens.
//!
//! A viewer groups threads by process, so each node is a process and each worker a thread of it. One
//! more process, ahead of the nodes, has the whole pauses and the binding's thread.

use super::recording::{Kind, Record, Slice};
use crate::topology::NodeId;
use serde::Serialize;
use serde_json::{json, Value};

/// A process and a thread. Viewers treat the number 0 specially, and no thread number repeats.
type Row = (usize, usize);

const PAUSES: Row = (1, 1);
const BINDING: Row = (1, 2);

fn row_of(thread: usize, nodes: &[NodeId]) -> Row {
    let node = nodes.get(thread);
    node.map_or(BINDING, |node| (2 + node.index(), 1000 + thread))
}

/// Times are in microseconds.
#[derive(Serialize)]
pub(super) struct Event<'r> {
    name: &'static str,
    ph: char,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Details<'r>>,
}

#[derive(Serialize)]
struct Details<'r> {
    cause: Option<&'r str>,
    work_us: f64,
    span_us: f64,
}

fn microseconds(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

/// The events that name the rows. `nodes` are those of the workers.
pub(super) fn names(nodes: &[NodeId]) -> Vec<Value> {
    let name = |what: &str, (pid, tid): Row, name: &str| json!({ "name": what, "ph": "M", "pid": pid, "tid": tid, "args": { "name": name } });
    let mut events = vec![
        name("process_name", PAUSES, "Collector"),
        name("thread_name", PAUSES, "Pauses"),
        name("thread_name", BINDING, "VM thread"),
    ];
    for (worker, node) in nodes.iter().enumerate() {
        let row = row_of(worker, nodes);
        if !nodes[..worker].contains(node) {
            events.push(name("process_name", row, &format!("Node {}", node.index())));
        }
        events.push(name("thread_name", row, &format!("Worker {worker}")));
    }
    events
}

fn event<'r>(
    name: &'static str,
    (pid, tid): Row,
    start: u64,
    end: u64,
    args: Option<Details<'r>>,
) -> Event<'r> {
    Event {
        name,
        ph: 'X',
        pid,
        tid,
        ts: microseconds(start),
        dur: microseconds(end - start),
        args,
    }
}

pub(super) fn slice_event<'r>(slice: &Slice, thread: usize, nodes: &[NodeId]) -> Event<'r> {
    event(
        slice.phase,
        row_of(thread, nodes),
        slice.start,
        slice.end,
        None,
    )
}

pub(super) fn events<'r>(
    record: &'r Record,
    nodes: &'r [NodeId],
) -> impl Iterator<Item = Event<'r>> {
    let name = match record.kind {
        Kind::Young => "Pause Young",
        Kind::Full => "Pause Full",
        Kind::Concurrent => "Pause Initial Mark",
    };
    let details = record.work_and_span.map(|(work, span)| Details {
        cause: record.cause.as_deref(),
        work_us: microseconds(work),
        span_us: microseconds(span),
    });
    let slices = record
        .rows
        .iter()
        .enumerate()
        .flat_map(move |(thread, row)| {
            row.iter()
                .map(move |slice| slice_event(slice, thread, nodes))
        });
    std::iter::once(event(name, PAUSES, record.start, record.end, details)).chain(slices)
}
