//! Turns the root slots that HotSpot reports into work packets.
//!
//! In a collection that unloads classes, most loaders and compiled code are no roots. The trace
//! reaches a loader through its objects, and what is left of both is updated as a weak table is.

use crate::abi::{hotspot, RootGroup, RootScope, SlotSink};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::pause;
use crate::slot::JavaSlot;
use mmtk::numa::enter_phase;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::VMThread;
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracer, ObjectTracerContext, RootsWorkFactory};
use mmtk::{memory_manager, MMTK};

const SLOTS_PER_PACKET: usize = 2048;

fn scope() -> RootScope {
    let mmtk = heap().mmtk;
    if pause::is_unloading() {
        RootScope::Strong
    } else if mmtk::numa::is_young_collection(mmtk) && !*mmtk.get_options().verify {
        // Verification traces the whole heap, and so needs the other roots too.
        RootScope::Young
    } else {
        RootScope::All
    }
}

fn report(mut factory: impl RootsWorkFactory<JavaSlot>, scan: impl FnOnce(SlotSink)) {
    let generations = heap().generations.filter(|_| scope() == RootScope::Young);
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
    let _phase = enter_phase("Thread Roots");
    report(factory, |sink| {
        (hotspot().scan_thread)(thread, scope(), sink)
    });
}

struct ScanRootGroup<F>(RootGroup, F);

impl<F: RootsWorkFactory<JavaSlot>> GCWork<OpenJdk> for ScanRootGroup<F> {
    fn do_work(&mut self, _worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        report(self.1.clone(), |sink| {
            (hotspot().scan_roots)(self.0, scope(), sink)
        });
    }

    fn get_type_name(&self) -> &'static str {
        match self.0 {
            RootGroup::ClassLoaders => "Class Loader Roots",
            RootGroup::CompiledCode => "Code Roots",
            RootGroup::StrongHandles => "Strong Handle Roots",
            RootGroup::WeakHandles => "Weak Handles",
        }
    }
}

/// One packet for each group. The stage stays open, so it serves a second scan too.
pub fn schedule_groups(factory: impl RootsWorkFactory<JavaSlot>) {
    let packets =
        RootGroup::STRONG.map(|group| Box::new(ScanRootGroup(group, factory.clone())) as _);
    memory_manager::add_work_packets(heap().mmtk, WorkBucketStage::Prepare, packets.into());
}

struct ForwardGroup<C>(RootGroup, C);

impl<C: ObjectTracerContext<OpenJdk>> GCWork<OpenJdk> for ForwardGroup<C> {
    fn do_work(&mut self, worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        self.1.with_tracer(worker, |tracer| {
            let mut forward = |slots: &[JavaSlot]| {
                for slot in slots {
                    slot.set(slot.load().map(|object| tracer.trace_object(object)));
                }
            };
            (hotspot().scan_roots)(self.0, RootScope::All, SlotSink::new(&mut forward));
        });
    }

    fn get_type_name(&self) -> &'static str {
        "Updating Roots"
    }
}

/// Updates the weak handles, and the loaders and the code that were not unloaded. Some slots of
/// those were roots too, and the plan leaves a root alone once it has changed.
pub fn schedule_forwarding(context: &impl ObjectTracerContext<OpenJdk>) {
    let mut groups = vec![RootGroup::WeakHandles];
    if pause::is_unloading() {
        groups.extend([RootGroup::ClassLoaders, RootGroup::CompiledCode]);
    }
    let packet = |group| Box::new(ForwardGroup(group, context.clone())) as _;
    let packets = groups.into_iter().map(packet).collect();
    memory_manager::add_work_packets(heap().mmtk, WorkBucketStage::VMRefForwarding, packets);
}
