//! What is settled while the JVM starts.

use std::cell::UnsafeCell;
use std::fmt::Display;

/// Ends the process over a setting that cannot work.
pub fn refuse(cause: impl Display) -> ! {
    eprintln!("numagc: {cause}");
    std::process::exit(1)
}

/// A value that start-up writes, and that per-object code then reads without any check.
pub struct Settled<T>(UnsafeCell<T>);

// SAFETY: `settle` rules out a concurrent read, and all other access is shared.
unsafe impl<T: Sync> Sync for Settled<T> {}

impl<T> Settled<T> {
    pub const fn new(placeholder: T) -> Self {
        Self(UnsafeCell::new(placeholder))
    }

    /// # Safety
    /// No reference from `get` is alive, and this call happens before every later `get`.
    pub unsafe fn settle(&self, value: T) {
        *self.0.get() = value;
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: the only writer is `settle`, whose caller excludes readers.
        unsafe { &*self.0.get() }
    }
}
