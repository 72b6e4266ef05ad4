//! Corrections to upstream's use of the address space.

use crate::util::heap::vm_layout::{VMLayout, LOG_BYTES_IN_CHUNK};

/// The size of upstream's tables by chunk. They reach past the heap's end, because upstream blocks
/// off the chunks behind the heap and needs at least one.
pub(crate) const fn log_chunks(layout: &VMLayout) -> usize {
    let heap_bits = layout.heap_end.as_usize().ilog2() as usize + 1;
    if heap_bits > layout.log_address_space {
        heap_bits - LOG_BYTES_IN_CHUNK
    } else {
        layout.log_address_space - LOG_BYTES_IN_CHUNK
    }
}

/// The addresses that MMTk 0.32 had as constants, and 0.33 chooses at run time.
pub(crate) mod side_metadata {
    use crate::util::metadata::side_metadata::{spec_defs, GLOBAL_SIDE_METADATA_VM_BASE_OFFSET};
    use crate::util::Address;

    /// Where all side metadata starts: above the default heap range, and far below the program.
    pub const GLOBAL_SIDE_METADATA_BASE_ADDRESS: Address = Address::ZERO.add(0x2400_0000_0000);

    /// Where the binding's own global side metadata starts.
    pub const GLOBAL_SIDE_METADATA_VM_BASE_ADDRESS: Address =
        GLOBAL_SIDE_METADATA_BASE_ADDRESS.add(GLOBAL_SIDE_METADATA_VM_BASE_OFFSET);

    /// Where the valid-object bits start.
    pub const VO_BIT_SIDE_METADATA_ADDR: Address =
        GLOBAL_SIDE_METADATA_BASE_ADDRESS.add(spec_defs::VO_BIT.offset);
}
