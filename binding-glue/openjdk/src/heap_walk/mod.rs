//! Lists objects for heap dumps, histograms, thread dumps and JVMTI. No heap here can be walked by address
//! in whole, so this traces from the roots, with marks of its own and through every kind of reference.
//!
//! A search for the instances of a class may find dead ones too, as under Parallel. So under NAPS and
//! NumaGiC it takes the old objects by address, which is several times quicker, and traces only the young.
//!
//! It is no collection, and may come while one has been requested. So the VM thread does not use MMTk's
//! workers, but starts helpers of its own.

mod marks;
mod tasks;
mod walker;

use crate::abi::{hotspot, SlotSink, Subclasses};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::slot::JavaSlot;
use marks::Marks;
use mmtk::memory_manager;
use mmtk::util::ObjectReference;
use mmtk::vm::{ActivePlan, SlotVisitor};
use std::ffi::c_void;
use std::thread;
use tasks::{Task, Tasks};
use walker::Walker;

/// Less is walked in the time that it takes to start a helper.
const BYTES_PER_HELPER: usize = 8 << 20;
/// All take their tasks under one lock.
const MOST_WALKERS: usize = 64;

/// Runs on the VM thread, at a safepoint.
pub extern "C" fn walk(
    wanted: Option<&Subclasses>,
    visit: extern "C" fn(*mut c_void, ObjectReference),
    context: *mut c_void,
) {
    let (marks, tasks, mmtk) = (Marks::new(), Tasks::default(), heap().mmtk);
    let generations = heap().generations.filter(|_| wanted.is_some());
    tasks.add(
        generations
            .iter()
            .flat_map(|heap| heap.old_parts())
            .map(Task::OldObjects),
    );
    let walker = |is_vm_thread| Walker::new(&marks, &tasks, wanted, generations, is_vm_thread);
    let mut own = walker(true);
    let mut reach_all = |slots: &[JavaSlot]| slots.iter().for_each(|&slot| own.visit_slot(slot));
    for mutator in OpenJdk::mutators() {
        (hotspot().scan_thread)(mutator.mutator_tls.0, SlotSink::new(&mut reach_all));
    }
    (hotspot().scan_all_roots)(SlotSink::new(&mut reach_all));

    let walkers = memory_manager::num_of_workers(mmtk).min(MOST_WALKERS);
    let helpers = (memory_manager::used_bytes(mmtk) / BYTES_PER_HELPER).min(walkers - 1);
    let found = thread::scope(|scope| {
        let help = || walker(false).run();
        // Under a limit on threads there are fewer.
        let start = |_| thread::Builder::new().spawn_scoped(scope, help).ok();
        let helpers = Vec::from_iter((0..helpers).map_while(start));
        let mut found = own.run();
        found.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap()),
        );
        found
    });
    match wanted {
        Some(_) => found.into_iter().for_each(|object| visit(context, object)),
        None => marks.for_each(|object| visit(context, object)),
    }
}
