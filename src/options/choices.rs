//! The types of our options.

use std::str::FromStr;
use strum_macros::{EnumString, IntoStaticStr, VariantNames};

/// What counts as a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TopologyChoice {
    /// The kernel's NUMA nodes.
    #[default]
    System,
    /// This many imagined nodes, which threads get in turn. No memory is bound.
    Virtual(usize),
    /// Each last-level cache.
    L3,
}

impl TopologyChoice {
    pub(crate) const VALID: &str = "system, l3, or virtual:N with N from 1 to 64";
}

impl FromStr for TopologyChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "system" => Ok(Self::System),
            "l3" => Ok(Self::L3),
            other => match other.strip_prefix("virtual:").map(str::parse) {
                Some(Ok(nodes @ 1..=64)) => Ok(Self::Virtual(nodes)),
                _ => Err(Self::VALID),
            },
        }
    }
}

/// How our generational plans learn of stores into old objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[non_exhaustive]
pub enum BarrierChoice {
    /// Cards if the binding can mark them, or else the object barrier.
    #[default]
    Auto,
    /// Every store marks a card.
    Card,
    /// MMTk's object barrier: the first store into an object calls the collector.
    Object,
}

/// What hands work packets to the workers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SchedulerChoice {
    /// `NodeLocal` for our plans, and `Stock` for MMTk's.
    #[default]
    Auto,
    /// Ours.
    NodeLocal,
    /// MMTk's.
    Stock,
}

/// The space policy of the young generation (NAPS, section 3.2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum YoungChoice {
    /// A thread is given memory of its own node.
    #[default]
    Fragmented,
    /// Pages go to the nodes in turn.
    Interleaved,
    /// Fragmented, and only a node's own workers touch its objects.
    Segregated,
    /// The kernel's default.
    FirstTouch,
}

/// The space policy of the old generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum OldChoice {
    Fragmented,
    #[default]
    Interleaved,
    FirstTouch,
}

/// Who follows a reference to another node's object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[non_exhaustive]
pub enum TraceChoice {
    /// The worker that finds it.
    #[default]
    Steal,
    /// A worker of that node, to which it is sent.
    Distributed,
    /// As `Distributed`, unless the finder would be idle.
    Adaptive,
}

/// The deepest level of allocation buffers that threads share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, EnumString, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[non_exhaustive]
pub enum BufferDepth {
    Global,
    Node,
    Cache,
    #[default]
    Core,
}
