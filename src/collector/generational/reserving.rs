//! Turns the options into a generational heap, or into the reason why there can be none.

use super::Choices;
use crate::collector::reservation::Site;
use crate::object::Header;
use crate::options::BarrierChoice;
use crate::plan::CreateGeneralPlanArgs;
use crate::spaces::geometry::{Demands, Geometry, YOUNG_DIVISOR};
use crate::spaces::sizing::YoungRules;
use crate::spaces::{GenerationalHeap, HeapSettings};
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::metadata::MetadataSpec;
use crate::util::options::{NurserySize, Options};
use crate::vm::{ObjectModel, VMBinding};
use std::ops::RangeInclusive;

/// The least young generation that can hold a few of the largest small objects.
const LEAST_YOUNG_BYTES: usize = 512 << 10;

/// The log bits that the object barrier needs, or none if the card barrier is to be used.
pub(super) fn log_bits<VM: VMBinding>(
    options: &Options,
) -> Result<Option<SideMetadataSpec>, String> {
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

pub(super) fn reserve<VM: VMBinding>(
    args: &mut CreateGeneralPlanArgs<VM>,
    choices: Choices,
    log_bits: Option<SideMetadataSpec>,
) -> Result<GenerationalHeap, String> {
    if !Header::<VM>::CAN_FORWARD {
        let need =
            "the forwarding pointer at header bit 0, and the forwarding bits at bit 0 or 56 to 62";
        return Err(format!("the binding must have {need}"));
    }
    let site = Site::survey(args)?;
    let young = YoungRules {
        bytes: young_bounds(&args.options, &site.heap_bytes),
        insisted: args.options.nursery.was_set(),
        survivor_divisor: args.options.survivor_ratio.saturating_add(2),
        max_tenuring_age: *args.options.max_tenuring_age,
    };
    let topology = args.scheduler.numa.topology().clone();
    let demands = Demands {
        heap_max: *site.heap_bytes.end(),
        young_max: *young.bytes.end(),
        survivor_divisor: young.survivor_divisor,
        nodes: topology.node_count(),
        workers: args.scheduler.num_workers(),
        huge_pages: *args.options.transparent_hugepages,
    };
    let geometry = Geometry::fit(demands, site.available)?;
    let settings = HeapSettings {
        geometry,
        young,
        bytes: site.heap_bytes.clone(),
        young_policy: choices.young_policy(),
        old_policy: choices.old_policy(),
        buffer_depth: *args.options.alloc_buffers,
        refills: args.scheduler.numa.refills(),
        log_bits,
    };
    let heap = site.build(args, geometry.bytes(), |start| {
        GenerationalHeap::new(start, settings, topology)
    })?;
    if *args.options.pretouch {
        heap.pretouch(demands.workers);
    }
    Ok(heap)
}

/// The young generation's range of sizes: a third of the heap's, unless `nursery` says otherwise.
fn young_bounds(options: &Options, heap: &RangeInclusive<usize>) -> RangeInclusive<usize> {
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
    let bound = |bytes: usize| bytes.min(heap_max / 16 * 15).max(LEAST_YOUNG_BYTES);
    bound(min)..=bound(max)
}
