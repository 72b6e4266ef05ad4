//! How busy the CPUs that a JVM may run on are with other work, by the kernel's counts.

use std::fs;

/// The kernel reports in hundredths of a second on every architecture that the JDK runs on.
const TICK_MS: f64 = 10.0;
/// Over fewer ticks of each CPU, rounding would pass for load.
const FEWEST_TICKS: u64 = 30;

pub struct Ticks {
    cpus: u64,
    all: u64,
    idle: u64,
}

impl Ticks {
    pub fn now(cpus: &[usize]) -> Option<Self> {
        Self::parse(&fs::read_to_string("/proc/stat").ok()?, cpus)
    }

    fn parse(stat: &str, cpus: &[usize]) -> Option<Self> {
        let mut ticks = Self {
            cpus: 0,
            all: 0,
            idle: 0,
        };
        for line in stat.lines() {
            let mut words = line.split_whitespace();
            let cpu = words
                .next()
                .and_then(|name| name.strip_prefix("cpu")?.parse().ok());
            if cpu.is_some_and(|cpu| cpus.contains(&cpu)) {
                // The eighth is time stolen by a hypervisor. Guests' time, after it, is also in the first.
                let counts: Vec<u64> = words
                    .take(8)
                    .map(|word| word.parse().ok())
                    .collect::<Option<_>>()?;
                ticks.cpus += 1;
                ticks.all += counts.iter().sum::<u64>();
                ticks.idle += counts.get(3)? + counts.get(4)?;
            }
        }
        Some(ticks)
    }

    /// The share of the time since `earlier` that was neither idle nor among our `own_ms`.
    pub fn other_load_since(&self, earlier: &Self, own_ms: f64) -> Option<f64> {
        let all = self.all.checked_sub(earlier.all)?;
        let idle = self.idle.saturating_sub(earlier.idle);
        let others = (all.saturating_sub(idle) as f64 - own_ms / TICK_MS).max(0.0);
        (all > FEWEST_TICKS * self.cpus).then(|| (others / all as f64 * 1e3).round() / 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_is_what_others_used_or_stole_of_the_allowed_cpus() {
        let ticks = |stat| Ticks::parse(stat, &[0, 2, 3]).unwrap();
        let before = ticks("cpu0 0 0 0 0 0 0 0 0 0 0\ncpu2 0 0 0 0 0 0 0 0 0 0");
        let after = ticks(
            "cpu 999 0 0 0 0 0 0 0 0 0\n\
             cpu0 60 0 20 10 10 0 0 0 60 0\n\
             cpu1 100 0 0 0 0 0 0 0 0 0\n\
             cpu2 40 0 0 40 0 0 0 20 0 0\n\
             intr 5",
        );
        assert_eq!(after.other_load_since(&before, 900.0), Some(0.25));
        assert_eq!(before.other_load_since(&before, 0.0), None);
    }
}
