//! The parts of the node-local scheduler that can be switched off, to measure what each is worth.

use std::str::FromStr;
use strum_macros::{EnumString, VariantNames};

/// docs/scheduler.md says what each does.
#[derive(Clone, Copy, Debug, EnumString, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
pub(crate) enum Technique {
    NodeQueues,
    LazyParking,
    WorkerLimit,
    Binding,
    Rebinding,
    RootAffinity,
    LastVictim,
    AdaptiveTermination,
    DepthFirst,
}

/// Some of the node-local scheduler's techniques, parsed from names such as `binding+last-victim`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Techniques(u16);

impl Techniques {
    pub(crate) fn contains(self, technique: Technique) -> bool {
        self.0 >> technique as u16 & 1 != 0
    }
}

impl FromStr for Techniques {
    type Err = strum::ParseError;

    /// A `+` works where a comma or a blank would end the option.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut names = text.split(['+', ',', ' ']).filter(|name| !name.is_empty());
        names.try_fold(Self(0), |set, name| {
            Ok(Self(set.0 | 1 << name.parse::<Technique>()? as u16))
        })
    }
}
