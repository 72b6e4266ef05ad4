//! Where side metadata lies, and how many addresses upstream's tables take.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "Tables by chunk cover the layout's address space, not all 47 bits (512 MiB)",
        file: "util/heap/layout/vm_layout.rs",
        anchor: "Self::LOG_ARCH_ADDRESS_SPACE - LOG_BYTES_IN_CHUNK",
        edit: Instead("crate::layout::log_chunks(self)"),
    },
    Hook {
        reason: "Bindings written for 0.32 read the side metadata's addresses as constants",
        file: "util/metadata/side_metadata/mod.rs",
        anchor: "pub use layout::*;",
        edit: After("pub use crate::layout::side_metadata::*;"),
    },
    Hook {
        reason: "The side metadata lies where those constants say",
        file: "util/options.rs",
        anchor: "side_metadata_base_address: Address             [always_valid] = Address::ZERO",
        edit: Instead(
            "side_metadata_base_address: Address
                [|base| *base == crate::layout::side_metadata::GLOBAL_SIDE_METADATA_BASE_ADDRESS]
                = crate::layout::side_metadata::GLOBAL_SIDE_METADATA_BASE_ADDRESS",
        ),
    },
    Hook {
        reason: "Our plans map little side metadata or none, and to reserve all of it takes 3 MB",
        file: "util/metadata/side_metadata/mod.rs",
        anchor: "set_vm_side_metadata_specs(&vm_side_metadata_specs);",
        edit: ExitAfter {
            code: "if options.plan_is_ours() {
                return layout::SIDE_METADATA_BASE_ADDRESS.set(*options.side_metadata_base_address).unwrap();
            }",
            checksum: "7a5b007d67cdfdce",
        },
    },
    Hook {
        reason: "Our plans set the side metadata's base themselves",
        file: "util/metadata/side_metadata/layout.rs",
        anchor: "static SIDE_METADATA_BASE_ADDRESS:",
        edit: Before("pub(super)"),
    },
    Hook {
        reason: "Our plans do without the rest of what upstream does when it sets that base",
        file: "util/metadata/side_metadata/layout.rs",
        anchor: "fn initialize_side_metadata_base(",
        edit: Unchanged { checksum: "1b1f5546e0487b38" },
    },
];
