//! What sets one of our generational plans apart from another. Options override each choice.

use crate::options::{OldChoice, SchedulerChoice, Technique, TraceChoice, YoungChoice};
use crate::spaces::SpacePolicy;
use crate::tracing::routing::Routing;
use crate::tracing::workers::Locality;
use crate::util::options::{MMTKOption, Options};
use std::fmt::Debug;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub(crate) struct Choices {
    pub young: YoungChoice,
    pub old: OldChoice,
    pub trace: TraceChoice,
    /// NumaGiC's placement policies (section 3.2). The fourth, local allocation, is a fragmented eden.
    pub local_roots: bool,
    pub local_copy: bool,
    pub local_compact: bool,
}

impl Choices {
    pub(super) fn overridden_by(self, options: &Options) -> Result<Self, String> {
        fn pick<T: Copy + Debug + FromStr>(option: &MMTKOption<T>, default: T) -> T {
            if option.was_set() {
                **option
            } else {
                default
            }
        }
        let choices = Self {
            young: pick(&options.numa_young, self.young),
            old: pick(&options.numa_old, self.old),
            trace: pick(&options.numa_trace, self.trace),
            local_roots: pick(&options.numa_roots, self.local_roots),
            local_copy: pick(&options.numa_copy, self.local_copy),
            local_compact: pick(&options.numa_compact, self.local_compact),
        };
        let has_node_queues = options.chosen_scheduler() == SchedulerChoice::NodeLocal
            && !options.scheduler_without.contains(Technique::NodeQueues);
        if choices.young_trace() == TraceChoice::Distributed && !has_node_queues {
            let cause = "numa_trace=distributed and numa_young=segregated keep work on its node";
            return Err(format!(
                "{cause}, which needs scheduler=node-local with its node queues"
            ));
        }
        Ok(choices)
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

    pub(super) fn locality(&self, trace: TraceChoice, options: &Options) -> Locality {
        Locality {
            routing: (trace != TraceChoice::Steal).then(|| Routing {
                may_steal: trace == TraceChoice::Adaptive,
                batch_edges: *options.numa_batch,
                channel_batches: *options.numa_channel,
            }),
            local_roots: self.local_roots,
            counted: *options.count_locality,
        }
    }
}
