//! The plans: each is a short list of choices among what `src/` offers.

pub(crate) mod bibop;
pub(crate) mod naps;
pub(crate) mod numagic;

use crate::util::options::PlanSelector;

/// Whether the plan is one of ours that has survivor spaces.
pub(crate) fn is_generational(plan: PlanSelector) -> bool {
    matches!(plan, PlanSelector::NAPS | PlanSelector::NumaGiC)
}
