//! Turns the options into a mapped heap, or into the reason why there can be none.

use super::Choices;
use crate::object::unmet_need;
use crate::options::BarrierChoice;
use crate::plan::CreateGeneralPlanArgs;
use crate::spaces::geometry::{Demands, Geometry, YOUNG_DIVISOR};
use crate::spaces::{GenerationalHeap, HeapSettings};
use crate::topology::memory;
use crate::util::conversions::pages_to_bytes;
use crate::util::heap::vm_layout::{vm_layout, BYTES_IN_CHUNK};
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::metadata::MetadataSpec;
use crate::util::options::{GCTriggerSelector, NurserySize, Options};
use crate::util::os::MmapAnnotation;
use crate::vm::{ObjectModel, VMBinding};
use std::ops::RangeInclusive;

/// Features of upstream's that need spaces or metadata that our plans do not keep.
const UNSUPPORTED_FEATURES: [(&str, bool); 6] = [
    ("code_space", cfg!(feature = "code_space")),
    ("ro_space", cfg!(feature = "ro_space")),
    ("vm_space", cfg!(feature = "vm_space")),
    ("vo_bit", cfg!(feature = "vo_bit")),
    ("object_pinning", cfg!(feature = "object_pinning")),
    ("sanity", cfg!(feature = "sanity")),
];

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
    if let Some(need) = unmet_need::<VM>() {
        return Err(format!("the binding must have {need}"));
    }
    if let Some((feature, _)) = UNSUPPORTED_FEATURES.iter().find(|(_, on)| *on) {
        return Err(format!("the mmtk feature {feature} is not supported"));
    }
    let options = &args.options;
    let max = pages_to_bytes(args.gc_trigger.policy.get_max_heap_size_in_pages());
    let bytes = match *options.gc_trigger {
        GCTriggerSelector::DynamicHeapSize(min, _) => min..=max,
        _ => max..=max,
    };
    let young = young_bounds(options, &bytes);
    let topology = args.scheduler.numa.topology().clone();
    let demands = Demands {
        heap_max: max,
        young_max: *young.end(),
        nodes: topology.node_count(),
        workers: args.scheduler.num_workers(),
        huge_pages: *options.transparent_hugepages,
    };
    let layout = vm_layout();
    let available = if layout.force_use_contiguous_spaces {
        layout.max_space_extent()
    } else {
        // Upstream's map of shared chunks must not be empty.
        layout.available_bytes() - BYTES_IN_CHUNK
    };
    let geometry = Geometry::fit(demands, available)?;

    let extent = geometry.bytes();
    let refused = |cause: &dyn std::fmt::Display| {
        format!(
            "the system refused {} MiB of address space for a heap of {} MiB: {cause}",
            extent >> 20,
            max >> 20
        )
    };
    let huge_pages = options.transparent_hugepages_as_huge_page_support();
    let annotation = MmapAnnotation::Space { name: "numagc" };
    let start = args
        .heap
        .reserve_quarantined(extent, None, false, args.mmapper, huge_pages, &annotation)
        .map_err(|cause| refused(&cause))?;
    // The whole range is mapped now, once: a later `MAP_FIXED` would undo its memory policies.
    // SAFETY: the range was reserved just above, and nothing else uses it.
    unsafe { memory::make_accessible(start..start + extent) }.map_err(|cause| refused(&cause))?;
    args.mmapper.mark_as_mapped(start, extent);

    let settings = HeapSettings {
        geometry,
        young_min: *young.start(),
        bytes,
        young_policy: choices.young_policy(),
        old_policy: choices.old_policy(),
        buffer_depth: *options.alloc_buffers,
        refills: args.scheduler.numa.refills(),
        log_bits,
    };
    GenerationalHeap::new(start, settings, topology).map_err(|cause| refused(&cause))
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
    let bound = |bytes: usize| bytes.min(heap_max / 2).max(LEAST_YOUNG_BYTES);
    bound(min)..=bound(max)
}
