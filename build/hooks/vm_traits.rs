//! What the VM traits lack. The new items are in `src/vm_extensions.rs`.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "A slot can say where it lies",
        file: "vm/slot.rs",
        anchor: "pub trait Slot: Copy + Send + Sync + Debug + PartialEq + Eq + Hash {",
        edit: After("crate::vm_extensions::slot_items!();"),
    },
    Hook {
        reason: "Objects can have ages, and barriers can mark cards",
        file: "vm/object_model.rs",
        anchor: "pub trait ObjectModel<VM: VMBinding> {",
        edit: After("crate::vm_extensions::object_model_items!();"),
    },
    Hook {
        reason: "Arrays can be scanned in parts, and objects without discovering references",
        file: "vm/scanning.rs",
        anchor: "pub trait Scanning<VM: VMBinding> {",
        edit: After("crate::vm_extensions::scanning_items!();"),
    },
    Hook {
        reason: "A binding can follow a concurrent cycle",
        file: "vm/collection.rs",
        anchor: "pub trait Collection<VM: VMBinding> {",
        edit: After("crate::vm_extensions::collection_items!();"),
    },
];
