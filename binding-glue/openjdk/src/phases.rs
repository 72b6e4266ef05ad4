//! Lets the VM thread's own part of a pause be recorded, and tells HotSpot the times of the phases.

use crate::abi::{PhaseTimes, ThreadTime};
use crate::heap::heap;
use std::ffi::{c_char, CStr, CString};

/// # Safety
/// `cause` is a C string.
pub unsafe extern "C" fn begin_pause(cause: *const c_char, wants_phases: bool) {
    let cause = CStr::from_ptr(cause).to_string_lossy();
    mmtk::numa::begin_pause(heap().mmtk, &cause, wants_phases);
}

pub extern "C" fn end_pause(report: Option<extern "C" fn(&PhaseTimes)>) {
    let phases = mmtk::numa::end_pause(heap().mmtk);
    let Some(report) = report else { return };
    for phase in phases {
        let name = CString::new(phase.name).unwrap_or_default();
        let threads = Vec::from_iter(phase.threads.iter().map(|thread| ThreadTime {
            worker: thread.worker.map_or(-1, |worker| worker as isize),
            start: thread.start.as_nanos() as u64,
            time: thread.time.as_nanos() as u64,
        }));
        report(&PhaseTimes {
            name: name.as_ptr(),
            summary: phase.summary().map(|time| time.as_nanos() as u64),
            threads: threads.as_ptr(),
            thread_count: threads.len(),
        });
    }
}
