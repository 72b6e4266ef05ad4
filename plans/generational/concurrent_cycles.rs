//! The concurrent cycles as a binding sees them.

use super::cycle::Phase;
use super::cycle_workers::Driver;
use crate::util::VMWorkerThread;
use crate::vm::VMBinding;

/// The concurrent collection of the old generation, under a pause goal.
pub struct ConcurrentCycles<VM: VMBinding>(pub(super) Driver<VM>);

impl<VM: VMBinding> ConcurrentCycles<VM> {
    /// Asks for a cycle that begins after this call, and returns its number. A young collection starts it.
    pub fn request(&self) -> u64 {
        self.0.workers.cycle.request()
    }

    /// Returns once the cycle of that number has been swept, or a full collection has taken its place.
    /// Pauses must be able to go on meanwhile.
    pub fn wait(&self, number: u64) {
        self.0.workers.cycle.await_sweep(number)
    }

    /// Whether a cycle has begun, and has yet to reach its remark.
    pub fn is_marking(&self) -> bool {
        (Phase::Preparing..=Phase::Marked).contains(&self.0.workers.cycle.phase())
    }

    /// Whether what `CycleEvent::WantsPause` said is still so.
    pub fn wants_pause(&self) -> bool {
        self.0.workers.cycle.wants_pause()
    }

    /// Returns once no worker reads the heap beside the mutators. None does until as many calls of
    /// [`Self::resume`]. A collection needs no such call.
    pub fn suspend(&self) {
        self.0.workers.suspension.suspend()
    }

    /// No collection may be under way.
    pub fn resume(&self) {
        self.0.workers.suspension.resume();
        self.0.launch();
    }

    /// For tests that must replay: does a little of the suspended work, more for more `steps`, on a
    /// mutator's thread.
    #[doc(hidden)]
    pub fn step(&self, tls: VMWorkerThread, steps: usize) {
        self.0.step(tls, steps)
    }
}
