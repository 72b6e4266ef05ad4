//! The state that a registered thread shares with the collector.

use crate::suspension::Stoppable;
use mmtk::numa::{self, SizeClasses};
use mmtk::util::Address;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::slice;
use std::sync::Mutex;

pub struct Record {
    pub stoppable: Stoppable,
    pub stack: Range<Address>,
    /// By contents, and then by size class.
    pub kindless: UnsafeCell<[[numa::Pump; SizeClasses::COUNT]; 2]>,
    /// Boxes. The lock is held only while unstoppable.
    pub pumps: Mutex<Vec<Address>>,
}

// SAFETY: only its own thread uses its pumps, except that the collector reads them while it is stopped.
unsafe impl Sync for Record {}

impl Record {
    /// The cells that its pumps hold. The compiler may keep a pump's cursor in a register, so some
    /// of these may be in use already, and all must be traced.
    ///
    /// # Safety
    /// The thread is stopped.
    pub unsafe fn held_cells(&self) -> Vec<Address> {
        let pumps = self.pumps.lock().unwrap();
        let kinded = pumps
            .iter()
            .map(|pump| slice::from_ref(pump.as_ref::<numa::Pump>()));
        let all = kinded
            .chain([(*self.kindless.get()).as_flattened()])
            .flatten();
        all.flat_map(numa::Pump::held).collect()
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        for pump in self.pumps.get_mut().unwrap() {
            // SAFETY: `Thread::pump` made the box, and a pump cannot outlive its thread's registration.
            drop(unsafe { Box::from_raw(pump.to_mut_ptr::<numa::Pump>()) });
        }
    }
}
