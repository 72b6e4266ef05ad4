//! The plans: each is a short list of choices among what `src/` offers.

pub(crate) mod naps;

use crate::util::options::PlanSelector;

/// Whether the plan is one of ours, with survivor spaces and its own heap sizing.
pub(crate) fn is_generational(plan: PlanSelector) -> bool {
    plan == PlanSelector::NAPS
}
