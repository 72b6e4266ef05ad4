//! The start and the end of a worker's thread, under either scheduler.

use super::state::Numa;
use crate::scheduler::GCWorker;
use crate::statistics::Activity;
use crate::topology::thread::Thread;
use crate::util::VMWorkerThread;
use crate::vm::VMBinding;
use std::cell::Cell;

thread_local! {
    static WORKER_THREAD: Cell<Option<VMWorkerThread>> = const { Cell::new(None) };
}

/// What the binding calls the worker that the calling thread runs.
pub(crate) fn current_worker_thread() -> VMWorkerThread {
    WORKER_THREAD.get().expect("the caller is a worker")
}

/// Lasts for as long as a thread runs a worker.
pub(crate) struct ThreadGuard {
    ordinal: usize,
    activity: &'static Activity,
}

impl ThreadGuard {
    pub fn new<VM: VMBinding>(worker: &mut GCWorker<VM>, tls: VMWorkerThread) -> Self {
        WORKER_THREAD.set(Some(tls));
        let Numa {
            topology,
            worker_map,
            activity,
            node_local,
            binds_to_nodes,
            ..
        } = &worker.mmtk.scheduler.numa;
        let (ordinal, thread) = (worker.ordinal, Thread::current());
        let node = worker_map.node_of(ordinal);
        topology.adopt(node);
        let affinity = node_local
            .as_ref()
            .and_then(|local| local.dispatcher.affinity.as_ref());
        if !affinity.is_some_and(|affinity| affinity.bind_worker(ordinal, thread))
            && *binds_to_nodes
        {
            topology.bind(thread, topology.cpus(node));
        }
        if let Some(deque) = node_local
            .as_ref()
            .and_then(|local| local.queues.claim_deque(ordinal))
        {
            worker.local_work_buffer = deque;
        }
        activity.worker_starts(thread);
        Self { ordinal, activity }
    }
}

impl Drop for ThreadGuard {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // The pause would never end, and the heap is half collected.
            eprintln!(
                "numagc: GC worker {} panicked, so the process ends",
                self.ordinal
            );
            std::process::abort();
        }
        self.activity.worker_ends(Thread::current());
    }
}
