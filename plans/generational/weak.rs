//! What survivor spaces add to the processing of MMTk's own reference objects.

use crate::memory::Cards;
use crate::object::bytes_of;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::packet;
use crate::util::reference_processor::Semantics;
use crate::vm::VMBinding;

/// A binding links cleared references into a list without a barrier. That is safe under upstream's
/// plans, which leave nothing young, but here an old one may come to hold a survivor.
pub(super) fn remember_enqueued<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    cards: &'static Cards,
) {
    scheduler.work_buckets[Stage::RefForwarding].add(packet(
        "References",
        |worker: &mut GCWorker<VM>| {
            for strength in [Semantics::SOFT, Semantics::WEAK, Semantics::PHANTOM] {
                for reference in worker.mmtk.reference_processors.get(strength).enqueued() {
                    let start = reference.to_raw_address();
                    cards.dirty_range(start..start + bytes_of::<VM>(reference));
                }
            }
        },
    ));
}
