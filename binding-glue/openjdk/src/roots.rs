//! Turns the root slots that HotSpot reports into work packets.

use crate::abi::{hotspot, RootGroup, SlotSink};
use crate::heap::heap;
use crate::slot::JavaSlot;
use crate::OpenJdk;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::VMThread;
use mmtk::vm::slot::Slot;
use mmtk::vm::RootsWorkFactory;
use mmtk::{memory_manager, MMTK};

const SLOTS_PER_PACKET: usize = 2048;

/// Whether roots to old objects can be left out. Verification traces the whole heap from them.
fn young_only() -> bool {
    let mmtk = heap().mmtk;
    mmtk::numa::is_young_collection(mmtk) && !*mmtk.get_options().verify
}

fn report(mut factory: impl RootsWorkFactory<JavaSlot>, scan: impl FnOnce(SlotSink)) {
    let generations = heap().generations.filter(|_| young_only());
    let matters = |slot: &&JavaSlot| {
        generations.is_none_or(|generations| {
            slot.load()
                .is_some_and(|object| generations.is_young(object.to_raw_address()))
        })
    };
    let mut packet = Vec::new();
    scan(SlotSink::new(&mut |slots: &[JavaSlot]| {
        packet.extend(slots.iter().filter(matters));
        if packet.len() >= SLOTS_PER_PACKET {
            factory.create_process_roots_work(std::mem::take(&mut packet));
        }
    }));
    if !packet.is_empty() {
        factory.create_process_roots_work(packet);
    }
}

pub fn scan_thread(thread: VMThread, factory: impl RootsWorkFactory<JavaSlot>) {
    report(factory, |sink| (hotspot().scan_thread)(thread, sink));
}

struct ScanRootGroup<F>(RootGroup, F);

impl<F: RootsWorkFactory<JavaSlot>> GCWork<OpenJdk> for ScanRootGroup<F> {
    fn do_work(&mut self, _worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        report(self.1.clone(), |sink| {
            (hotspot().scan_roots)(self.0, young_only(), sink)
        });
    }
}

/// One packet for each group. The stage stays open, so it serves a second scan too.
pub fn schedule_groups(factory: impl RootsWorkFactory<JavaSlot>) {
    let packets =
        RootGroup::STRONG.map(|group| Box::new(ScanRootGroup(group, factory.clone())) as _);
    memory_manager::add_work_packets(heap().mmtk, WorkBucketStage::Prepare, packets.into());
}
