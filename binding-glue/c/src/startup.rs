//! Starting the heap.

use crate::binding::Runtime;
use crate::error::{require, Error};
use crate::heap::{self, Config, Heap};
use crate::kind::Contents;
use crate::{fork, suspension, workers};
use mmtk::util::options::{GCTriggerSelector, PlanSelector};
use mmtk::util::VMThread;
use mmtk::{memory_manager, numa, MMTKBuilder};
use std::sync::Mutex;

const LEAST_BYTES: usize = 2 << 20;
const MOST_BYTES: usize = 1 << 40;

/// Makes the heap and its workers, once. `MMTK_*` variables apply, except that `config` wins.
pub fn start(config: Config) -> Result<(), Error> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _guard = STARTING.lock().unwrap();
    require(heap::try_heap().is_none(), || {
        "the heap has been started already".into()
    })?;
    let builder = configured(config)?;
    let mmtk = &*Box::leak(memory_manager::mmtk_init::<Runtime>(&builder));
    let pages = numa::paged_heap(mmtk).expect("the plan is BIBOP");
    suspension::install_handler();
    memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED);
    workers::run_all(mmtk);
    let classes = [Contents::Pointers, Contents::NoPointers]
        .map(|contents| pages.add_size_classes(contents.data()));
    heap::install(Heap {
        mmtk,
        pages,
        classes,
        config,
    });
    fork::install_handlers();
    Ok(())
}

fn configured(config: Config) -> Result<MMTKBuilder, Error> {
    let mut builder = MMTKBuilder::new();
    let options = &mut builder.options;
    options.plan.set(PlanSelector::BIBOP);
    options.no_reference_types.set(true);
    options.no_finalizer.set(true);
    require(config.workers <= numa::MOST_WORKERS, || {
        format!(
            "there can be up to {} workers, not {}",
            numa::MOST_WORKERS,
            config.workers
        )
    })?;
    if config.workers > 0 {
        options.threads.set(config.workers);
    }
    let (mut min, mut max) = match *options.gc_trigger {
        GCTriggerSelector::DynamicHeapSize(min, max) => (min, max),
        GCTriggerSelector::FixedHeapSize(bytes) if options.gc_trigger.was_set() => (bytes, bytes),
        GCTriggerSelector::FixedHeapSize(bytes) => (LEAST_BYTES, bytes.min(MOST_BYTES)),
        GCTriggerSelector::Delegated => {
            return Err(Error::Misuse("gc_trigger cannot be delegated".into()))
        }
    };
    if config.max_bytes > 0 {
        (min, max) = (min.min(config.max_bytes), config.max_bytes);
    }
    min = min.max(config.min_bytes);
    require(
        (LEAST_BYTES..=MOST_BYTES).contains(&max) && min <= max,
        || {
            format!("a heap cannot range from {min} to {max} bytes; max_bytes is from 2 MiB to 1 TiB, and at least min_bytes")
        },
    )?;
    if !options.threads.was_set() {
        let workers = numa::affordable_workers(*options.threads, max);
        options.threads.set(workers);
    }
    options
        .gc_trigger
        .set(GCTriggerSelector::DynamicHeapSize(min, max));
    Ok(builder)
}
