//! What sets one of our generational plans apart from another. Options override each choice.

use crate::memory::SpacePolicy;
use crate::options::{chosen, OldChoice, TraceChoice, YoungChoice};
use crate::util::options::Options;

#[derive(Clone, Copy)]
pub(in crate::plans) struct Choices {
    pub young: YoungChoice,
    pub old: OldChoice,
    pub trace: TraceChoice,
    /// NumaGiC's placement policies (section 3.2). The fourth, local allocation, is a fragmented eden.
    pub local_roots: bool,
    pub local_copy: bool,
    pub local_compact: bool,
}

impl Choices {
    pub(super) fn overridden_by(self, options: &Options) -> Self {
        Self {
            young: chosen(&options.numa_young, self.young),
            old: chosen(&options.numa_old, self.old),
            trace: chosen(&options.numa_trace, self.trace),
            local_roots: chosen(&options.numa_roots, self.local_roots),
            local_copy: chosen(&options.numa_copy, self.local_copy),
            local_compact: chosen(&options.numa_compact, self.local_compact),
        }
    }

    /// As the options that would choose the same.
    pub(super) fn describe(&self) -> String {
        let [young, old, trace]: [&str; 3] =
            [self.young.into(), self.old.into(), self.trace.into()];
        format!(
            "numa_young={young} numa_old={old} numa_trace={trace} numa_roots={} numa_copy={} numa_compact={}",
            self.local_roots, self.local_copy, self.local_compact
        )
    }

    pub(super) fn young_policy(&self) -> SpacePolicy {
        match self.young {
            YoungChoice::Fragmented | YoungChoice::Segregated => SpacePolicy::Fragmented,
            YoungChoice::Interleaved => SpacePolicy::Interleaved,
            YoungChoice::FirstTouch => SpacePolicy::FirstTouch,
        }
    }

    pub(super) fn old_policy(&self) -> SpacePolicy {
        match self.old {
            OldChoice::Fragmented => SpacePolicy::Fragmented,
            OldChoice::Interleaved => SpacePolicy::Interleaved,
            OldChoice::FirstTouch => SpacePolicy::FirstTouch,
        }
    }

    /// A segregated space is a fragmented one that only its own node's workers touch (NAPS, 3.2.3).
    pub(super) fn young_trace(&self) -> TraceChoice {
        match self.young {
            YoungChoice::Segregated => TraceChoice::Distributed,
            _ => self.trace,
        }
    }
}
