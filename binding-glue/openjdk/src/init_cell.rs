//! Globals that are set while the JVM starts.

use std::cell::UnsafeCell;

/// A value that start-up writes, and that per-object code then reads without any check.
pub struct InitCell<T>(UnsafeCell<T>);

// SAFETY: `set` rules out a concurrent read, and all other access is shared.
unsafe impl<T: Sync> Sync for InitCell<T> {}

impl<T> InitCell<T> {
    pub const fn new(placeholder: T) -> Self {
        Self(UnsafeCell::new(placeholder))
    }

    /// # Safety
    /// No reference from `get` is alive, and this call happens before every later `get`.
    pub unsafe fn set(&self, value: T) {
        *self.0.get() = value;
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: the only writer is `set`, whose caller excludes readers.
        unsafe { &*self.0.get() }
    }
}
