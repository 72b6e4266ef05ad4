//! A closure as a work packet.

use crate::scheduler::{GCWork, GCWorker};
use crate::vm::VMBinding;
use crate::MMTK;

struct Packet<F> {
    phase: &'static str,
    work: Option<F>,
}

impl<VM: VMBinding, F: FnOnce(&mut GCWorker<VM>) + Send + 'static> GCWork<VM> for Packet<F> {
    fn do_work(&mut self, worker: &mut GCWorker<VM>, _mmtk: &'static MMTK<VM>) {
        self.work.take().expect("a packet runs once")(worker)
    }

    fn get_type_name(&self) -> &'static str {
        self.phase
    }
}

/// `phase` is what the timeline and the logs call it.
pub(crate) fn packet<VM: VMBinding>(
    phase: &'static str,
    work: impl FnOnce(&mut GCWorker<VM>) + Send + 'static,
) -> impl GCWork<VM> {
    let work = Some(work);
    Packet { phase, work }
}
