//! Chooses the age at which objects are promoted, from how fast each age dies.
//!
//! Let a copy cost 1, and let a promoted byte cost `k` more in later full collections. Promoting now
//! costs `1 + k`. Waiting one collection costs `1 + s(1 + k)`, if a share `s` survives it. So waiting
//! pays while `s < k / (1 + k)`.

use crate::policies::nursery::{AgeTable, AGES};

#[derive(Default)]
pub(super) struct Tenuring {
    /// For objects that were kept young at each age, the share that survived the next collection.
    survival: [f64; AGES],
    last: AgeTable,
}

impl Tenuring {
    pub fn record(&mut self, ages: AgeTable) {
        /// An age that goes unobserved looks a little more mortal each time, until it is tried again.
        const FORGETTING: f64 = 0.97;
        for (age, survival) in self.survival.iter_mut().enumerate().take(AGES - 1) {
            let cohort = self.last.kept_young[age];
            let survivors = ages.kept_young[age + 1] + ages.promoted[age + 1];
            *survival = if cohort == 0 {
                *survival * FORGETTING
            } else {
                0.3 * *survival + 0.7 * (survivors as f64 / cohort as f64).min(1.0)
            };
        }
        self.last = ages;
    }

    /// A full collection has emptied the survivor spaces.
    pub fn forget_survivors(&mut self) {
        self.last = AgeTable::default();
    }

    /// The least age to promote, when a promoted byte later costs `k` copies.
    pub fn age(&self, k: f64) -> usize {
        let lasting = self.survival.iter().position(|&s| s > k / (1.0 + k));
        lasting.unwrap_or(AGES - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The age that is chosen most, when the share `survival[a]` lives from age `a` to the next.
    fn settles_at(survival: &[f64], k: f64) -> usize {
        let mut tenuring = Tenuring::default();
        let mut chosen = [0; AGES];
        for _ in 0..100 {
            let limit = tenuring.age(k);
            chosen[limit] += 1;
            let mut ages = AgeTable::default();
            for age in 0..AGES {
                let bytes = age.checked_sub(1).map_or(1 << 20, |younger| {
                    let share = survival.get(younger).unwrap_or(&1.0);
                    (tenuring.last.kept_young[younger] as f64 * share) as usize
                });
                if age < limit {
                    ages.kept_young[age] = bytes;
                } else {
                    ages.promoted[age] = bytes;
                }
            }
            tenuring.record(ages);
        }
        (0..AGES).max_by_key(|&age| chosen[age]).unwrap()
    }

    #[test]
    fn objects_stay_young_while_they_die_quickly() {
        assert_eq!(settles_at(&[], 1.0), 0);
        assert_eq!(settles_at(&[0.2, 0.4], 1.0), 2);
    }

    #[test]
    fn a_tight_old_generation_keeps_objects_young_for_longer() {
        assert_eq!(settles_at(&[0.2, 0.7, 0.7], 1.0), 1);
        assert_eq!(settles_at(&[0.2, 0.7, 0.7], 4.0), 3);
    }
}
