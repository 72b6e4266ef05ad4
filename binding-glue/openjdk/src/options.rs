//! MMTk's options. `-XX:ThirdPartyHeapOptions` wins over `MMTK_*`, which wins over the JVM's flags.

use crate::abi::{Flags, Settings};
use crate::fatal::refuse;
use crate::{generation_flags, native_memory};
use mmtk::numa::{BarrierChoice, MOST_WORKERS};
use mmtk::util::heap::vm_layout::VMLayout;
use mmtk::util::options::{GCTriggerSelector, Options, PlanSelector};
use mmtk::MMTKBuilder;
use std::ffi::{CStr, CString};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

const PLANS: [PlanSelector; 12] = {
    use PlanSelector::*;
    [
        NAPS,
        NumaGiC,
        BIBOP,
        NoGC,
        SemiSpace,
        GenCopy,
        GenImmix,
        Immix,
        StickyImmix,
        MarkSweep,
        MarkCompact,
        Compressor,
    ]
};

/// HotSpot's own least heap.
const LEAST_HEAP_BYTES: usize = 2 << 20;

static OPTIONS: OnceLock<Options> = OnceLock::new();

pub fn builder() -> MMTKBuilder {
    let mut options = OPTIONS.get().expect("configured first").clone();
    if *options.plan == PlanSelector::BIBOP {
        leave_room_for_marks(&mut options);
    }
    MMTKBuilder { options }
}

/// BIBOP's side tables are larger than G1's. A part of them is paid for out of `-Xmx`, so that a
/// container that suits G1 suits it too.
fn leave_room_for_marks(options: &mut Options) {
    let bytes = heap_bytes(options).expect("checked by configure");
    let max = (bytes.end() - bytes.end() / 64).max(LEAST_HEAP_BYTES);
    options.gc_trigger.set(trigger(*bytes.start(), max));
}

fn trigger(initial_bytes: usize, max_bytes: usize) -> GCTriggerSelector {
    if initial_bytes < max_bytes {
        GCTriggerSelector::DynamicHeapSize(initial_bytes, max_bytes)
    } else {
        GCTriggerSelector::FixedHeapSize(max_bytes)
    }
}

/// # Safety
/// `flags.options` is a C string.
pub unsafe extern "C" fn configure(flags: &Flags) -> Settings {
    if flags.tracks_memory {
        native_memory::start_tracking();
    }
    let mut options = from_flags(flags);
    options.read_env_var_settings();
    apply(
        &mut options,
        &CStr::from_ptr(flags.options).to_string_lossy(),
    )
    .unwrap_or_else(|cause| refuse(format!("-XX:ThirdPartyHeapOptions: {cause}")));
    let heap = heap_bytes(&options).unwrap_or_else(|cause| refuse(cause));
    generation_flags::apply(flags, &heap, &mut options);
    limit_workers(flags, *heap.end(), &mut options);
    settings(OPTIONS.get_or_init(|| options)).unwrap_or_else(|cause| refuse(cause))
}

fn from_flags(flags: &Flags) -> Options {
    let mut options = Options::default();
    options.plan.set(PlanSelector::NAPS);
    // Java's semantics are in `references`, so MMTk's own processors would only cost phases.
    options.no_reference_types.set(true);
    options.no_finalizer.set(true);
    options.transparent_hugepages.set(flags.huge_pages);
    (options.gc_trigger).set(trigger(flags.initial_bytes, flags.max_bytes));
    options.threads.set(flags.workers);
    options
}

/// Applies `name=value` pairs that commas or blanks separate. A piece without `=` continues the
/// value before it, since values such as `DynamicHeapSize:1g,2g` have commas of their own.
fn apply(options: &mut Options, text: &str) -> Result<(), String> {
    let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let mut pairs: Vec<(&str, String)> = Vec::new();
    let pieces = text.split(|c: char| c == ',' || c.is_whitespace());
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        match (piece.split_once('='), pairs.last_mut()) {
            (Some((name, value)), _) => pairs.push((name, value.to_owned())),
            (None, Some((_, value))) if value.ends_with(':') => value.push_str(piece),
            (None, Some((_, value))) => *value = format!("{value},{piece}"),
            (None, None) => return Err(format!("{piece:?} is not of the form name=value")),
        }
    }
    pairs
        .iter()
        .try_for_each(|(name, value)| options.try_set(name, value))
}

/// The initial and the greatest size of the heap.
pub fn heap_bytes(options: &Options) -> Result<RangeInclusive<usize>, String> {
    let (initial, max) = match *options.gc_trigger {
        GCTriggerSelector::FixedHeapSize(bytes) => (bytes, bytes),
        GCTriggerSelector::DynamicHeapSize(initial, max) => (initial, max),
        GCTriggerSelector::Delegated => {
            return Err("the JVM has no trigger to delegate to; gc_trigger takes \
                        FixedHeapSize:SIZE or DynamicHeapSize:MIN,MAX"
                .to_owned())
        }
    };
    let greatest = VMLayout::default().max_space_extent() / 2;
    match [initial, max]
        .into_iter()
        .find(|bytes| !(LEAST_HEAP_BYTES..=greatest).contains(bytes))
    {
        Some(bytes) => Err(format!(
            "a heap of {bytes} bytes is too small, or too large for the address space; \
             the size is from {}m to {}g",
            LEAST_HEAP_BYTES >> 20,
            greatest >> 30
        )),
        None => Ok(initial..=max),
    }
}

/// The least and the preferred. MMTk's own plans need more than ours, since each of their spaces
/// keeps its addresses.
fn address_space(plan: PlanSelector, max_bytes: usize) -> RangeInclusive<usize> {
    let (least, preferred) = mmtk::numa::address_space_for(max_bytes).into_inner();
    if generation_flags::is_ours(plan) {
        return least..=preferred;
    }
    let least = max_bytes / 100 * 138 + (512 << 20);
    least..=preferred.max(least)
}

/// Parallel starts its threads only as it needs them, so it runs under limits that all of ours would pass.
fn limit_workers(flags: &Flags, max_bytes: usize, options: &mut Options) {
    let wanted = *options.threads;
    let workers = mmtk::numa::affordable_workers(wanted, max_bytes);
    if workers < wanted && (flags.workers_given || wanted != flags.workers) {
        let whose = if workers == MOST_WORKERS {
            "our"
        } else {
            "the process's"
        };
        eprintln!("numagc: warning: {whose} limits leave room for {workers} of {wanted} workers");
    }
    options.threads.set(workers);
}

fn settings(options: &Options) -> Result<Settings, String> {
    let plan = *options.plan;
    if !PLANS.contains(&plan) && !generation_flags::is_ours(plan) {
        let plans = PLANS.map(|plan| format!("{plan:?}")).join(", ");
        return Err(format!(
            "the JVM cannot run the plan {plan:?}; it runs {plans}"
        ));
    }
    let (initial_bytes, max_bytes) = heap_bytes(options)?.into_inner();
    let address_space = address_space(plan, max_bytes);
    let name = CString::new(format!("MMTk {plan:?}")).expect("a plan's name has no NUL");
    Ok(Settings {
        plan: name.into_raw(),
        initial_bytes,
        max_bytes,
        workers: *options.threads,
        least_address_space: *address_space.start(),
        preferred_address_space: *address_space.end(),
        is_ours: generation_flags::is_ours(plan),
        has_nursery: generation_flags::has_nursery(plan),
        // It marks an object's first and last word in one bitmap.
        needs_two_words: plan == PlanSelector::Compressor,
        has_pause_goal: *options.pause_goal > 0 && mmtk::numa::is_generational(plan) == Some(true),
        can_deduplicate: generation_flags::is_ours(plan)
            && *options.barrier != BarrierChoice::Object,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(text: &str) -> Result<Options, String> {
        let mut options = Options::default();
        apply(&mut options, text).map(|()| options)
    }

    #[test]
    fn commas_separate_options_but_may_also_lie_in_a_value() {
        for text in [
            "plan=Immix,gc_trigger=DynamicHeapSize:8m,1g,threads=3",
            " plan = immix,\ngc_trigger=dynamicheapsize: 8M, 1G threads=3,",
        ] {
            let options = applied(text).unwrap();
            assert_eq!(*options.plan, PlanSelector::Immix);
            assert_eq!(heap_bytes(&options), Ok(8 << 20..=1 << 30));
            assert_eq!(*options.threads, 3);
        }
    }

    #[test]
    fn what_the_jvm_cannot_run_is_refused_by_name() {
        for (text, cause) in [
            ("Immix", "name=value"),
            ("plan=Immix,verify", "Immix,verify"),
            ("plan=PageProtect", "PageProtect; it runs NAPS"),
            ("plan=ConcurrentImmix", "ConcurrentImmix; it runs NAPS"),
            ("gc_trigger=Delegated", "FixedHeapSize"),
            ("gc_trigger=FixedHeapSize:1k", "1024 bytes"),
            ("gc_trigger=DynamicHeapSize:8m,100t", "to 1024g"),
        ] {
            let error = applied(text)
                .and_then(|options| settings(&options))
                .err()
                .unwrap();
            assert!(error.contains(cause), "{error}");
        }
    }
}
