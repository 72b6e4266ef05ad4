//! The plans. Each composes policies from `src/policies`, and lists the phases of its collections.
//!
//! A plan's folder gives `create`, and `IS_GENERATIONAL`, which says whether it reads the options of
//! the young generation. `docs/adding-a-plan.md` goes through an example.

mod bibop;
pub(crate) mod generational;
mod idle_options;
mod naps;
mod numagic;

use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::startup::warn;
use crate::util::options::{Options, PlanSelector};
use crate::vm::VMBinding;

macro_rules! plans {
    ($($(#[$doc:meta])* $name:ident in $folder:ident,)*) => {
        /// Makes one of our plans.
        pub(crate) fn create<VM: VMBinding>(
            plan: PlanSelector,
            args: CreateGeneralPlanArgs<VM>,
        ) -> Box<dyn Plan<VM = VM>> {
            match plan {
                $(PlanSelector::$name => $folder::create(args),)*
                _ => unreachable!("upstream makes its own plans"),
            }
        }

        /// None for upstream's plans.
        pub(crate) fn is_generational(plan: PlanSelector) -> Option<bool> {
            match plan {
                $(PlanSelector::$name => Some($folder::IS_GENERATIONAL),)*
                _ => None,
            }
        }
    };
}

include!("list.rs");

/// Warns of each option that is set, but that the plan does not read.
pub(crate) fn warn_of_idle_options(options: &Options) {
    for name in idle_options::idle_options(options, is_generational(*options.plan)) {
        warn(format!("{name} has no effect under {:?}", *options.plan));
    }
}
