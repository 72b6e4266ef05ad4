//! What upstream's source needs in order to compile inside `include!`.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[Hook {
    reason: "An exported macro in included code cannot be reached by path",
    file: "util/os/memory.rs",
    anchor: "pub use mmap_anno_test;",
    edit: Instead(""),
}];
