//! The concurrent cycles of a pause goal: what HotSpot asks of them, and what it is told.

use crate::abi::{hotspot, CycleStep};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::{pause, references};
use mmtk::numa::{self, ConcurrentCycles, CycleEvent};
use std::ffi::CString;

fn cycles() -> ConcurrentCycles<OpenJdk> {
    numa::concurrent_cycles(heap().mmtk).expect("HotSpot asks only if there is a pause goal")
}

pub extern "C" fn request() -> u64 {
    cycles().request()
}

pub extern "C" fn wait(number: u64) {
    cycles().wait(number)
}

pub extern "C" fn is_marking() -> bool {
    cycles().is_marking()
}

pub extern "C" fn wants_pause() -> bool {
    cycles().wants_pause()
}

pub extern "C" fn suspend() {
    cycles().suspend()
}

pub extern "C" fn resume() {
    cycles().resume()
}

pub fn on_event(event: CycleEvent) {
    let step = match event {
        CycleEvent::Began => CycleStep::Began,
        CycleEvent::MarkingBegins => {
            pause::set_marking(true);
            CycleStep::MarkingBegins
        }
        CycleEvent::Remark => {
            pause::begin_remark();
            references::resume_discovery();
            CycleStep::Remark
        }
        CycleEvent::Mixed { is_first: true } => CycleStep::FirstMixed,
        CycleEvent::Mixed { is_first: false } => CycleStep::Mixed,
        CycleEvent::WantsPause => CycleStep::WantsPause,
        CycleEvent::Outrun => CycleStep::Outrun,
        CycleEvent::Ended {
            is_abandoned: false,
        } => CycleStep::Finished,
        CycleEvent::Ended { is_abandoned: true } => {
            pause::set_marking(false);
            CycleStep::Abandoned
        }
        CycleEvent::PhaseEnded {
            name,
            time,
            cpu_time,
        } => {
            let name = CString::new(name).unwrap_or_default();
            let [time, cpu_time] = [time, cpu_time].map(|time| time.as_nanos() as u64);
            // SAFETY: `name` is a C string that outlives the call.
            return unsafe { (hotspot().end_concurrent_phase)(name.as_ptr(), time, cpu_time) };
        }
        _ => return,
    };
    (hotspot().on_cycle_step)(step)
}
