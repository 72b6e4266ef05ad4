//! The papers' figures that an experiment is set beside.

use super::experiments::{Condition, Experiment};
use super::papers::Measure;
use crate::compare::report::traffic::SHARES;

pub struct Claim {
    pub measure: Measure,
    pub paper: String,
    pub source: &'static str,
}

pub fn of(experiment: &Experiment) -> Vec<Claim> {
    let stated = experiment.paper.findings.iter();
    let mut claims = Vec::from_iter(stated.map(|(measure, paper, source)| Claim {
        measure: *measure,
        paper: paper.to_string(),
        source,
    }));
    if experiment.condition == Condition::Counting {
        for (column, name) in SHARES.into_iter().enumerate() {
            claims.extend(experiment.variants.iter().filter_map(|variant| {
                // Section 5.3 is about the policies, and 5.5 about the modes and idleness.
                let is_mode = name == "idle" || ["distributed", "NumaGiC"].contains(&variant.name);
                Some(Claim {
                    measure: Measure::Share(name, variant.name),
                    paper: format!("{:.2}", variant.paper[column]?),
                    source: if is_mode {
                        "NumaGiC, 5.5"
                    } else {
                        "NumaGiC, 5.3"
                    },
                })
            }));
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use crate::compare::study::experiments::ALL;

    #[test]
    fn every_claim_is_about_variants_that_its_experiment_runs() {
        for experiment in &ALL {
            for claim in super::of(experiment) {
                for label in claim.measure.labels() {
                    let is_run = experiment.variants.iter().any(|one| one.name == label);
                    assert!(is_run, "{} has no {label}", experiment.id);
                }
            }
        }
    }
}
