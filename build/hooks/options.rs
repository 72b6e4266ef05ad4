//! Our options, and strict reading of all options.

use crate::hook::{Edit::*, Hook};

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "Our options join upstream's",
        file: "util/options.rs",
        anchor: "\noptions! {",
        edit: Instead("\ncrate::options::with_our_options! {"),
    },
    Hook {
        reason: "An error can list the options",
        file: "util/options.rs",
        anchor: "fn new() -> Self {\n                Options {",
        edit: Before(
            "pub(crate) const NAMES: &'static [&'static str] = &[$(stringify!($name)),*];",
        ),
    },
    Hook {
        reason: "Values ignore letter case and outer blanks",
        file: "util/options.rs",
        anchor: "-> Result<(), SetOptionByStringError> {",
        edit: After("let val = crate::options::canonical(s, val);"),
    },
    Hook {
        reason: "A mistyped variable stops start-up",
        file: "util/options.rs",
        anchor: "pub fn read_env_var_settings(&mut self) {",
        edit: ExitAfter {
            code: "return crate::options::read_environment(self);",
            checksum: "4038baff8212ae65",
        },
    },
];
