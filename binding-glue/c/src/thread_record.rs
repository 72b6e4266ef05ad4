//! The state that a registered thread shares with the collector.

use crate::suspension::Stoppable;
use mmtk::numa::{self, SizeClasses};
use mmtk::util::Address;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::Mutex;

pub struct Record {
    pub stoppable: Stoppable,
    pub stack: Range<Address>,
    /// By contents, and then by size class.
    pub kindless: UnsafeCell<[[numa::Pump; SizeClasses::COUNT]; 2]>,
    /// Boxes. The lock is held only while unstoppable.
    pub pumps: Mutex<Vec<Address>>,
}

// SAFETY: only its own thread uses its pumps, except that the collector does while it is stopped.
unsafe impl Sync for Record {}

impl Record {
    /// The cells that its pumps keep through this collection, all of which must be traced.
    ///
    /// A thread that was stopped in the middle of an allocation has the pump's cursor or end in a
    /// register, and may have used some of the cells already. So a pump keeps its cells if any of
    /// `stack_words` points at them, and else gives them back: an idle thread holds no page.
    ///
    /// # Safety
    /// The thread is stopped, and `stack_words` include its registers.
    pub unsafe fn held_cells(&self, mut stack_words: Vec<Address>) -> Vec<Address> {
        stack_words.sort_unstable();
        let pumps = self.pumps.lock().unwrap();
        let kinded = pumps.iter().map(|pump| pump.as_mut_ref::<numa::Pump>());
        let mut held = Vec::new();
        for pump in kinded.chain((*self.kindless.get()).as_flattened_mut()) {
            let Some(first) = pump.held().next() else {
                continue;
            };
            let (low, high) = (
                first - pump.cell_bytes(),
                first + pump.held().count() * pump.cell_bytes(),
            );
            let next = stack_words.get(stack_words.partition_point(|&word| word < low));
            if next.is_some_and(|&word| word <= high) {
                held.extend(pump.held());
            } else {
                pump.reset();
            }
        }
        held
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
