//! Fixes for faults in upstream's own plans.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason:
            "A young large object that is about to be freed is not live, or weak references dangle",
        file: "policy/largeobjectspace.rs",
        anchor: "fn is_live(&self, object: ObjectReference) -> bool {",
        edit: ExitAfter {
            code: "if self.in_nursery_gc && self.is_in_nursery(object) { return false; }",
            checksum: "ee70b671c9c44dec",
        },
    },
    Hook {
        reason: "Between collections, young large objects are live",
        file: "policy/largeobjectspace.rs",
        anchor: "self.sweep_large_pages(true);",
        edit: After("self.in_nursery_gc = false;"),
    },
];
