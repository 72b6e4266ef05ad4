//! Lets a packet carry the chain of the code that made it, from which the span of a pause is measured.

use super::queues::Packet;
use crate::scheduler::{GCWork, GCWorker};
use crate::statistics::recording::{chain, count_shared_write, set_chain, Chain};
use crate::vm::VMBinding;
use crate::MMTK;

struct Stamped<VM: VMBinding> {
    made: Chain,
    packet: Packet<VM>,
}

/// Called wherever a packet is queued. Without a timeline it returns the packet as it is.
#[inline]
pub(crate) fn stamped<VM: VMBinding>(packet: Packet<VM>) -> Packet<VM> {
    match chain() {
        Some(made) => Box::new(Stamped { made, packet }),
        None => packet,
    }
}

/// The same for a packet that goes into a bucket, which all workers share.
pub(crate) fn for_bucket<VM: VMBinding>(packet: Packet<VM>) -> Packet<VM> {
    count_shared_write();
    stamped(packet)
}

impl<VM: VMBinding> GCWork<VM> for Stamped<VM> {
    fn do_work(&mut self, worker: &mut GCWorker<VM>, mmtk: &'static MMTK<VM>) {
        self.do_work_with_stat(worker, mmtk)
    }

    fn do_work_with_stat(&mut self, worker: &mut GCWorker<VM>, mmtk: &'static MMTK<VM>) {
        set_chain(|stage_began| stage_began.max(self.made));
        self.packet.do_work_with_stat(worker, mmtk)
    }

    fn get_type_name(&self) -> &'static str {
        self.packet.get_type_name()
    }
}
