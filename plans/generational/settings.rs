//! What the options and the binding say of a generational heap.

use super::pacing::PauseGoal;
use super::sizing::YoungRules;
use crate::object::Header;
use crate::options::{chosen, BarrierChoice, SchedulerChoice};
use crate::startup::warn;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::metadata::MetadataSpec;
use crate::util::options::{NurserySize, Options};
use crate::vm::{ObjectModel, Scanning, VMBinding};
use std::ops::RangeInclusive;
use std::time::Duration;

/// The least young generation that can hold a few of the largest small objects.
const LEAST_YOUNG_BYTES: usize = 512 << 10;
/// The young generation's default share of the heap.
const YOUNG_DIVISOR: usize = 3;

/// Says why the binding cannot run the plan, if it cannot. Otherwise returns the log bits that the
/// object barrier needs, or none if the card barrier is to be used.
pub(super) fn check_binding<VM: VMBinding>(
    options: &Options,
) -> Result<Option<SideMetadataSpec>, String> {
    if !Header::<VM>::CAN_FORWARD {
        let need =
            "the forwarding pointer at header bit 0, and the forwarding bits at bit 0 or 56 to 62";
        return Err(format!("the binding must have {need}"));
    }
    match (*options.barrier, VM::VMObjectModel::CAN_MARK_CARDS) {
        (BarrierChoice::Auto | BarrierChoice::Card, true) => Ok(None),
        (BarrierChoice::Card, false) => {
            Err("this binding cannot mark cards; barrier takes auto or object".to_owned())
        }
        _ => match *VM::VMObjectModel::GLOBAL_LOG_BIT_SPEC {
            MetadataSpec::OnSide(spec) => Ok(Some(spec)),
            MetadataSpec::InHeader(_) => Err("the log bit must be side metadata".to_owned()),
        },
    }
}

/// The pause goal if there is one, for so many `workers`, or the reason why there cannot be.
pub(super) fn pause_goal<VM: VMBinding>(
    options: &Options,
    workers: usize,
) -> Result<Option<PauseGoal>, String> {
    /// A longer goal would change nothing, and could overflow a time.
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    if *options.pause_goal == 0 {
        return Ok(None);
    }
    if !VM::VMScanning::can_mark_concurrently() {
        let cause = "this binding does not let objects be scanned while the program runs";
        return Err(format!(
            "pause_goal needs concurrent marking, and {cause} (Scanning::can_mark_concurrently)"
        ));
    }
    if options.chosen_scheduler() != SchedulerChoice::NodeLocal {
        return Err("pause_goal needs scheduler=node-local".to_owned());
    }
    Ok(Some(PauseGoal {
        length: Duration::from_millis(*options.pause_goal as u64).min(LONGEST),
        workers,
        concurrent_workers: chosen(&options.concurrent_threads, workers / 4).clamp(1, workers),
    }))
}

/// The young generation ranges over a third of the heap's sizes, unless `nursery` says otherwise.
pub(super) fn young_rules(options: &Options, heap: &RangeInclusive<usize>) -> YoungRules {
    let (&heap_min, &heap_max) = (heap.start(), heap.end());
    let share = |bytes: usize, share: f64| (bytes as f64 * share) as usize;
    let (min, max) = match *options.nursery {
        _ if !options.nursery.was_set() => (heap_min / YOUNG_DIVISOR, heap_max / YOUNG_DIVISOR),
        NurserySize::Fixed(bytes) => (bytes, bytes),
        NurserySize::Bounded { min, max } => (min, max),
        NurserySize::ProportionalBounded { min, max } => {
            (share(heap_min, min), share(heap_max, max))
        }
    };
    let most = YoungRules::most_within(heap_max);
    if min > most {
        let [min, heap, most] = [min, heap_max, most].map(|bytes| bytes >> 10);
        warn(format!(
            "a young generation of {min} KiB leaves no room in a heap of {heap} KiB, so it is {most} KiB"
        ));
    }
    let bound = |bytes: usize| bytes.min(most).max(LEAST_YOUNG_BYTES);
    YoungRules {
        bytes: bound(min)..=bound(max),
        insisted: options.nursery.was_set(),
        survivor_divisor: options.survivor_ratio.saturating_add(2),
        max_tenuring_age: *options.max_tenuring_age,
    }
}
