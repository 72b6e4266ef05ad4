//! Turns the root slots that HotSpot reports into work packets.
//!
//! In a collection that unloads classes, most loaders and compiled code are no roots. The trace
//! reaches a loader through its objects, and what is left of both is updated as a weak table is.
//! While a concurrent cycle marks, young collections report those roots too.

use crate::abi::{hotspot, RootGroup, RootScope, SlotSink};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::packets::{add_each, run_shares};
use crate::slot::JavaSlot;
use crate::{archive, pause};
use mmtk::numa::enter_phase;
use mmtk::scheduler::{GCWorker, WorkBucketStage};
use mmtk::util::VMThread;
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracer, ObjectTracerContext, RootsWorkFactory};

const SLOTS_PER_PACKET: usize = 2048;

fn scope() -> RootScope {
    let mmtk = heap().mmtk;
    if pause::is_unloading() {
        RootScope::Strong
    } else if pause::is_marking() {
        if pause::may_unload() {
            RootScope::YoungAndStrong
        } else {
            RootScope::All
        }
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
    report(factory, |sink| (hotspot().scan_thread)(thread, sink));
}

/// Has one worker list a group, and any scan its shares.
fn schedule(
    stage: WorkBucketStage,
    phase: &'static str,
    (group, scope): (RootGroup, RootScope),
    scan: impl FnOnce(&mut GCWorker<OpenJdk>, &dyn Fn(SlotSink)) + Clone + Send + 'static,
) {
    add_each(stage, phase, [()], move |worker, ()| {
        let shares = (hotspot().list_roots)(group, scope);
        run_shares(worker, stage, phase, shares, move |worker, share| {
            scan(worker, &|sink| {
                (hotspot().scan_roots)(group, scope, share, sink)
            })
        });
    });
}

/// The stage stays open, so it serves a second scan too, and one during the trace.
pub fn schedule_groups(mut factory: impl RootsWorkFactory<JavaSlot>) {
    let archived = archive::root_slots();
    if !archived.is_empty() {
        factory.create_process_roots_work(archived);
    }
    for (group, phase) in [
        (RootGroup::ClassLoaders, "Class Loader Roots"),
        (RootGroup::CompiledCode, "Code Roots"),
        (RootGroup::StrongHandles, "Strong Handle Roots"),
    ] {
        let factory = factory.clone();
        schedule(
            WorkBucketStage::Prepare,
            phase,
            (group, scope()),
            |_, scan| report(factory, scan),
        );
    }
}

/// Updates the weak handles, and the loaders and the code that were not unloaded. Some slots of
/// those were roots too, and the plan leaves a root alone once it has changed.
pub fn schedule_forwarding(context: &impl ObjectTracerContext<OpenJdk>) {
    let mut groups = vec![RootGroup::WeakHandles];
    if pause::is_unloading() {
        groups.extend([RootGroup::ClassLoaders, RootGroup::CompiledCode]);
    }
    for group in groups {
        let (stage, context) = (WorkBucketStage::VMRefForwarding, context.clone());
        schedule(
            stage,
            "Updating Roots",
            (group, RootScope::All),
            move |worker, scan| {
                context.with_tracer(worker, |tracer| {
                    scan(SlotSink::new(&mut |slots: &[JavaSlot]| {
                        for slot in slots {
                            slot.set(slot.load().map(|object| tracer.trace_object(object)));
                        }
                    }))
                })
            },
        );
    }
}
