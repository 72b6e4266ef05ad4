//! Maps the one range that a heap lives in, or says why there can be none.

use crate::plan::CreateGeneralPlanArgs;
use crate::spaces::WORD_BYTES;
use crate::topology::memory;
use crate::util::conversions::pages_to_bytes;
use crate::util::heap::vm_layout::{vm_layout, BYTES_IN_CHUNK};
use crate::util::options::GCTriggerSelector;
use crate::util::os::MmapAnnotation;
use crate::util::Address;
use crate::vm::{ObjectModel, VMBinding};
use std::io;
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

pub(super) struct Site {
    /// The least and the greatest size of the heap.
    pub heap_bytes: RangeInclusive<usize>,
    /// The address space that it may take.
    pub available: usize,
}

impl Site {
    pub fn survey<VM: VMBinding>(args: &CreateGeneralPlanArgs<VM>) -> Result<Self, String> {
        if !VM::VMObjectModel::UNIFIED_OBJECT_REFERENCE_ADDRESS {
            let need =
                "references that point at the start of objects (UNIFIED_OBJECT_REFERENCE_ADDRESS)";
            return Err(format!("the binding must have {need}"));
        }
        if VM::MAX_ALIGNMENT > WORD_BYTES {
            return Err(
                "the binding must have objects aligned to at most 8 bytes (MAX_ALIGNMENT)".into(),
            );
        }
        if let Some((feature, _)) = UNSUPPORTED_FEATURES.iter().find(|(_, on)| *on) {
            return Err(format!("the mmtk feature {feature} is not supported"));
        }
        let max = pages_to_bytes(args.gc_trigger.policy.get_max_heap_size_in_pages());
        let layout = vm_layout();
        Ok(Self {
            heap_bytes: match *args.options.gc_trigger {
                GCTriggerSelector::DynamicHeapSize(min, _) => min.min(max)..=max,
                _ => max..=max,
            },
            available: if layout.force_use_contiguous_spaces {
                layout.max_space_extent()
            } else {
                // Upstream's map of shared chunks must not be empty.
                layout.available_bytes() - BYTES_IN_CHUNK
            },
        })
    }

    /// Maps `extent` bytes, which are whole chunks, and has `heap` build on their start.
    pub fn build<VM: VMBinding, H>(
        &self,
        args: &mut CreateGeneralPlanArgs<VM>,
        extent: usize,
        heap: impl FnOnce(Address) -> io::Result<H>,
    ) -> Result<H, String> {
        let refused = |cause: &dyn std::fmt::Display| {
            format!(
                "the system refused {} MiB of address space for a heap of {} MiB: {cause}",
                extent >> 20,
                self.heap_bytes.end() >> 20
            )
        };
        let huge_pages = args.options.transparent_hugepages_as_huge_page_support();
        let annotation = MmapAnnotation::Space { name: "numagc" };
        let start = args
            .heap
            .reserve_quarantined(extent, None, false, args.mmapper, huge_pages, &annotation)
            .map_err(|cause| refused(&cause))?;
        // The whole range is mapped now, once: a later `MAP_FIXED` would undo its memory policies.
        // Regions are opened as they come into use, but a refusal is better known at the start.
        let range = start..start + extent;
        // SAFETY: the range was reserved just above, and nothing else uses it.
        unsafe { memory::make_accessible(range.clone()).and(memory::make_inaccessible(range)) }
            .map_err(|cause| refused(&cause))?;
        args.mmapper.mark_as_mapped(start, extent);

        heap(start).map_err(|cause| refused(&cause))
    }
}
