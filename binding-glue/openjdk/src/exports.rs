//! The library's symbols. All but the first are named as benchmark harnesses expect of mmtk-openjdk.

use crate::abi::{hotspot, Calls, Upcalls, UPCALLS};
use crate::heap::{self, heap};
use crate::{
    allocation, archive, barrier, collection, cycles, heap_walk, monitoring, mutators,
    native_memory, object, options, pause, phases, references, startup, workers,
};
use mmtk::util::{VMMutatorThread, VMThread};
use std::ffi::CString;

static CALLS: Calls = Calls {
    configure: options::configure,
    create_heap: startup::create_heap,
    start_workers: workers::start,
    describe_objects: object::describe,
    bind_mutator: mutators::bind,
    destroy_mutator: mutators::destroy,
    allocate_buffer: allocation::allocate_buffer,
    allocate: allocation::allocate,
    allocate_for: allocation::allocate_for,
    allocate_archive: archive::allocate,
    add_archived_object: archive::add_object,
    pin: heap::pin,
    unpin: heap::unpin,
    object_written: barrier::object_written,
    slots_written: barrier::slots_written,
    forecast: collection::forecast,
    begin_pause: phases::begin_pause,
    end_pause: phases::end_pause,
    collect: collection::collect,
    enqueue_references: references::enqueue,
    may_be_young: pause::may_be_young,
    may_move: pause::may_move,
    request_cycle: cycles::request,
    await_cycle: cycles::wait,
    is_marking: cycles::is_marking,
    cycle_wants_pause: cycles::wants_pause,
    suspend_cycle: cycles::suspend,
    resume_cycle: cycles::resume,
    usage: monitoring::usage,
    ages: monitoring::ages,
    native_memory: native_memory::measure,
    describe: monitoring::describe,
    statistics: monitoring::statistics,
    set_sizing_flags: heap::set_sizing_flags,
    release_unused: heap::release_unused,
    walk_heap: heap_walk::walk,
};

/// Exchanges the two tables of functions.
#[no_mangle]
extern "C" fn numagc_openjdk_connect(upcalls: &'static Upcalls) -> &'static Calls {
    UPCALLS.get_or_init(|| upcalls);
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        let cause = CString::new(panic.to_string()).unwrap_or_default();
        // SAFETY: `cause` is a C string that outlives the call.
        unsafe { (hotspot().crash)(cause.as_ptr()) }
    }));
    &CALLS
}

/// Whether the JVM runs on an MMTk heap.
#[no_mangle]
extern "C" fn openjdk_is_gc_initialized() -> bool {
    heap::exists()
}

/// Collects in full and starts MMTk's statistics. Called from native code on a Java thread.
#[no_mangle]
extern "C" fn harness_begin(_id: usize) {
    extern "C" fn begin(thread: VMThread) {
        heap().mmtk.harness_begin(VMMutatorThread(thread));
    }
    (hotspot().run_in_vm)(begin);
}

/// Prints MMTk's statistics. Called from native code on a Java thread.
#[no_mangle]
extern "C" fn harness_end(_id: usize) {
    extern "C" fn end(_thread: VMThread) {
        heap().mmtk.harness_end();
    }
    (hotspot().run_in_vm)(end);
}
