//! The work that walkers leave to each other. The walk ends when none is busy and no task is left.

use mmtk::util::{Address, ObjectReference};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

pub enum Task {
    /// Objects that may be unmarked.
    Objects(Vec<ObjectReference>),
    Elements(ObjectReference, Range<Address>),
    OldObjects(Range<Address>),
    /// Chunks of frames, which only a thread of HotSpot's can scan.
    StackChunks(Vec<ObjectReference>),
}

#[derive(Default)]
struct State {
    for_any: Vec<Task>,
    for_vm_thread: Vec<Task>,
    /// The VM thread has the roots, so it counts as busy until it first asks for a task.
    vm_thread_is_idle: bool,
    busy_helpers: usize,
}

#[derive(Default)]
pub struct Tasks {
    state: Mutex<State>,
    changed: Condvar,
    /// Only a hint that a walker is waiting.
    is_wanted: AtomicBool,
}

impl Tasks {
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    pub fn add(&self, tasks: impl IntoIterator<Item = Task>) {
        let mut state = self.state.lock().unwrap();
        for task in tasks {
            match task {
                Task::StackChunks(_) => state.for_vm_thread.push(task),
                _ => state.for_any.push(task),
            }
        }
        self.is_wanted.store(false, Relaxed);
        self.changed.notify_all();
    }

    /// Waits for a task, or for the end of the walk. `has_finished_one` is false in a helper's first call.
    pub fn take(&self, is_vm_thread: bool, has_finished_one: bool) -> Option<Task> {
        let mut state = self.state.lock().unwrap();
        state.vm_thread_is_idle |= is_vm_thread;
        state.busy_helpers -= usize::from(has_finished_one && !is_vm_thread);
        loop {
            let own = is_vm_thread.then(|| state.for_vm_thread.pop()).flatten();
            if let Some(task) = own.or_else(|| state.for_any.pop()) {
                state.vm_thread_is_idle &= !is_vm_thread;
                state.busy_helpers += usize::from(!is_vm_thread);
                return Some(task);
            }
            if state.vm_thread_is_idle && state.busy_helpers == 0 && state.for_vm_thread.is_empty()
            {
                self.changed.notify_all();
                return None;
            }
            self.is_wanted.store(true, Relaxed);
            state = self.changed.wait(state).unwrap();
        }
    }
}
