//! The threads that have a mutator. HotSpot adds and removes none during a safepoint.

use crate::abi::{hotspot, Mutator, MutatorState};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::{pumps, workers};
use indexmap::IndexMap;
use mmtk::memory_manager;
use mmtk::numa::Pump;
use mmtk::util::{Address, VMMutatorThread, VMThread};
use mmtk::vm::ActivePlan;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

/// From HotSpot's `Thread` to its boxed state. Its entries lie side by side, so one worker can list them quickly.
static MUTATORS: LazyLock<Mutex<IndexMap<Address, Address>>> = LazyLock::new(Mutex::default);
/// Their number, which every scan of a stack asks for. Safepoints order it.
static COUNT: AtomicUsize = AtomicUsize::new(0);

pub extern "C" fn bind(thread: VMThread) -> *mut MutatorState {
    let state = Box::into_raw(Box::new(MutatorState {
        mutator: *memory_manager::bind_mutator(heap().mmtk, VMMutatorThread(thread)),
        pumps: pumps::new(),
        node: 0,
    }));
    MUTATORS
        .lock()
        .unwrap()
        .insert(thread.0.to_address(), Address::from_mut_ptr(state));
    COUNT.fetch_add(1, Relaxed);
    state
}

pub extern "C" fn destroy(thread: VMThread) {
    let state = MUTATORS.lock().unwrap().swap_remove(&thread.0.to_address());
    COUNT.fetch_sub(1, Relaxed);
    // SAFETY: `bind` made the box, and its thread is done with it.
    let mut state =
        unsafe { Box::from_raw(state.expect("bound before").to_mut_ptr::<MutatorState>()) };
    memory_manager::destroy_mutator(&mut state.mutator);
}

/// On the worker that scans its thread: gives up what a mutator allocates from, under our plans.
pub fn retire_buffers(mutator: &mut Mutator) {
    let thread = mutator.mutator_tls.0;
    if heap().ours.is_some() {
        (hotspot().retire_buffer)(thread);
    }
    if let Some(pages) = heap().pages {
        // SAFETY: a mutator is the first field of its state, and its thread is stopped.
        let state = unsafe { Address::from_mut_ptr(mutator).as_mut_ref() };
        pumps::of(state, pages).iter_mut().for_each(Pump::reset);
    }
}

fn mutator_at(mutator: Address) -> &'static mut Mutator {
    // SAFETY: MMTk asks for a mutator only on its own thread or while that thread is stopped.
    unsafe { mutator.as_mut_ref() }
}

impl ActivePlan<OpenJdk> for OpenJdk {
    fn is_mutator(thread: VMThread) -> bool {
        !workers::is_worker(thread)
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator {
        mutator_at(MUTATORS.lock().unwrap()[&thread.0 .0.to_address()])
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator> + 'a> {
        let mutators: Vec<Address> = MUTATORS.lock().unwrap().values().copied().collect();
        Box::new(
            mutators
                .into_iter()
                .map(|mutator| &mut *mutator_at(mutator)),
        )
    }

    fn number_of_mutators() -> usize {
        COUNT.load(Relaxed)
    }
}
