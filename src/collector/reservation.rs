//! Maps the one range that a heap lives in, or says why there can be none.

use crate::memory::{address_space_for, Memory, MemorySettings, Span, MIB, WORD_BYTES};
use crate::plan::CreateGeneralPlanArgs;
use crate::topology::memory;
use crate::util::conversions::pages_to_bytes;
use crate::util::heap::vm_layout::{vm_layout, BYTES_IN_CHUNK};
use crate::util::options::GCTriggerSelector;
use crate::util::os::MmapAnnotation;
use crate::vm::{ObjectModel, VMBinding};
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

const LEAST_HEAP_BYTES: usize = 2 * MIB;

/// Features of upstream's that need spaces or metadata that our plans do not keep.
const UNSUPPORTED_FEATURES: [(&str, bool); 6] = [
    ("code_space", cfg!(feature = "code_space")),
    ("ro_space", cfg!(feature = "ro_space")),
    ("vm_space", cfg!(feature = "vm_space")),
    ("vo_bit", cfg!(feature = "vo_bit")),
    ("object_pinning", cfg!(feature = "object_pinning")),
    ("sanity", cfg!(feature = "sanity")),
];

fn check_binding<VM: VMBinding>() -> Result<(), String> {
    let need = if !VM::VMObjectModel::UNIFIED_OBJECT_REFERENCE_ADDRESS {
        "references that point at the start of objects (UNIFIED_OBJECT_REFERENCE_ADDRESS)"
    } else if VM::MAX_ALIGNMENT > WORD_BYTES {
        "objects aligned to at most 8 bytes (MAX_ALIGNMENT)"
    } else if let Some((feature, _)) = UNSUPPORTED_FEATURES.iter().find(|(_, on)| *on) {
        return Err(format!("the mmtk feature {feature} is not supported"));
    } else {
        return Ok(());
    };
    Err(format!("the binding must have {need}"))
}

/// The size of the reservation for a heap of at most `max` bytes.
fn extent_for(max: usize) -> Result<usize, String> {
    if max < LEAST_HEAP_BYTES {
        let least = LEAST_HEAP_BYTES / MIB;
        return Err(format!(
            "a heap of {max} bytes is too small; the least is {least} MiB"
        ));
    }
    let layout = vm_layout();
    let (whole, available) = if layout.force_use_contiguous_spaces {
        (layout.max_space_extent(), layout.max_space_extent())
    } else {
        // Upstream's map of shared chunks must not be empty.
        let whole = layout.available_bytes();
        (whole, whole.saturating_sub(BYTES_IN_CHUNK))
    };
    if max > whole || available < LEAST_HEAP_BYTES {
        return Err(format!(
            "a heap of {} MiB does not fit in the {} MiB of address space that it may use; \
             choose a smaller heap",
            max / MIB,
            whole / MIB
        ));
    }
    Ok(available.min(*address_space_for(max).end()))
}

/// The heap's memory, and the least and the greatest size that the options give it.
pub(crate) fn reserve<VM: VMBinding>(
    args: &mut CreateGeneralPlanArgs<VM>,
) -> Result<(Arc<Memory>, RangeInclusive<usize>), String> {
    check_binding::<VM>()?;
    let asked = pages_to_bytes(args.gc_trigger.policy.get_max_heap_size_in_pages());
    let bytes = extent_for(asked)?;
    let huge_pages = args.options.transparent_hugepages_as_huge_page_support();
    let annotation = MmapAnnotation::Space { name: "numagc" };
    let start = (args.heap)
        .reserve_quarantined(bytes, None, false, args.mmapper, huge_pages, &annotation)
        .map_err(|cause| {
            let [extent, heap] = [bytes / MIB, asked / MIB];
            format!("the system refused {extent} MiB of address space for a heap of {heap} MiB: {cause}")
        })?;
    // The memory layer opens the range itself. Upstream's `MAP_FIXED` would undo its memory policies.
    args.mmapper.mark_as_mapped(start, bytes);

    let max = asked.min(bytes);
    let settings = MemorySettings {
        span: Span { start, bytes },
        max_bytes: max,
        region_bytes: *args.options.region_bytes,
        page_bytes: memory::page_bytes(),
        huge_page_bytes: memory::huge_page_bytes(*args.options.transparent_hugepages),
    };
    let memory = Memory::new(settings, args.scheduler.numa.topology().clone());
    let min = match *args.options.gc_trigger {
        GCTriggerSelector::DynamicHeapSize(min, _) => min.min(max),
        _ => max,
    };
    Ok((Arc::new(memory.map_err(refused_tables)?), min..=max))
}

/// The reason not to start, when a policy could not map its side tables.
pub(crate) fn refused_tables(cause: io::Error) -> String {
    format!("the system refused address space for the heap's tables: {cause}")
}
