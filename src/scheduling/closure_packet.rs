//! A closure as a work packet.

use crate::scheduler::{GCWork, GCWorker};
use crate::vm::VMBinding;
use crate::MMTK;

struct Packet<F>(Option<F>);

impl<VM: VMBinding, F: FnOnce(&mut GCWorker<VM>) + Send + 'static> GCWork<VM> for Packet<F> {
    fn do_work(&mut self, worker: &mut GCWorker<VM>, _mmtk: &'static MMTK<VM>) {
        self.0.take().expect("a packet runs once")(worker)
    }
}

pub(crate) fn packet<VM: VMBinding>(
    work: impl FnOnce(&mut GCWorker<VM>) + Send + 'static,
) -> impl GCWork<VM> {
    Packet(Some(work))
}
