//! Loads from local and remote memory, counted by the processor.

use std::io;

use anyhow::{anyhow, Result};
use perf_event::events::{Cache, CacheOp, CacheResult, Event, WhichCache};
use perf_event::{Builder, CountAndTime, Counter};
use serde::{Deserialize, Serialize};

/// Of all the JVM's threads, in user mode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeLoads {
    /// perf's `node-loads`: the local loads on some processors, and all loads on others.
    pub loads: u64,
    /// perf's `node-load-misses`: the remote loads.
    pub misses: u64,
}

/// Counts in the next program that this thread starts, and not in this process. They serve no second
/// program: the kernel may swap them with the child's copies, and its `exec` then uses up their trigger.
pub struct Counters([Counter; 2]);

pub struct Reading([CountAndTime; 2]);

/// Fails, with the reason, if runs on this machine can have no counts.
pub fn check() -> Result<()> {
    Counters::open().map(drop).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::PermissionDenied => {
                "set kernel.perf_event_paranoid to 2 or less, and in a container allow perf_event_open"
            }
            _ => "this processor or virtual machine has no node-loads and node-load-misses",
        };
        anyhow!("remote loads cannot be counted in hardware: {cause} ({error})")
    })
}

impl Counters {
    pub fn open() -> io::Result<Self> {
        Self::of([CacheResult::ACCESS, CacheResult::MISS].map(|result| {
            Event::Cache(Cache {
                which: WhichCache::NODE,
                operation: CacheOp::READ,
                result,
            })
        }))
    }

    fn of(events: [Event; 2]) -> io::Result<Self> {
        let [loads, misses] = events.map(|event| {
            let mut builder = Builder::new().kind(event);
            builder.inherit(true).enable_on_exec(true);
            builder.build()
        });
        Ok(Self([loads?, misses?]))
    }

    pub fn read(&mut self) -> Option<Reading> {
        let [loads, misses] = self.0.each_mut().map(Counter::read_count_and_time);
        Some(Reading([loads.ok()?, misses.ok()?]))
    }
}

impl Reading {
    pub const ZERO: Self = Self(
        [const {
            CountAndTime {
                count: 0,
                time_enabled: 0,
                time_running: 0,
            }
        }; 2],
    );

    /// Where events had to take turns on the processor's counters, they are scaled up as by `perf`.
    pub fn since(&self, earlier: &Self) -> Option<NodeLoads> {
        let scaled = |index: usize| {
            let (now, then) = (&self.0[index], &earlier.0[index]);
            let count = u128::from(now.count.checked_sub(then.count)?);
            let enabled = now.time_enabled.checked_sub(then.time_enabled)?;
            let running = now.time_running.checked_sub(then.time_running)?;
            let whole = (count * u128::from(enabled)).checked_div(running.into())?;
            whole.try_into().ok()
        };
        Some(NodeLoads {
            loads: scaled(0)?,
            misses: scaled(1)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use perf_event::events::Software;

    use super::*;

    #[test]
    fn counts_are_scaled_and_one_that_never_ran_is_unknown() {
        let reading = |count, time_enabled, time_running| {
            Reading([count * 10, count].map(|count| CountAndTime {
                count,
                time_enabled,
                time_running,
            }))
        };
        let (loads, misses) = (800, 80);
        assert_eq!(
            reading(50, 300, 200).since(&reading(10, 100, 100)),
            Some(NodeLoads { loads, misses })
        );
        assert_eq!(reading(0, 300, 0).since(&Reading::ZERO), None);
    }

    /// Page faults stand in for loads, which few virtual machines count.
    #[test]
    fn a_programs_children_are_counted_and_this_process_is_not() {
        let open = || Counters::of([Software::PAGE_FAULTS; 2].map(Event::Software));
        if open().is_err() {
            return assert!(check().is_err());
        }
        let count = |script| {
            let mut counters = open().unwrap();
            std::hint::black_box(vec![1u8; 64 << 20]);
            assert_eq!(counters.read().unwrap().0[0].count, 0);
            Command::new("sh").args(["-c", script]).status().unwrap();
            let reading = counters.read().unwrap();
            reading.since(&Reading::ZERO).unwrap().loads
        };
        let (alone, with_children) = (count(":"), count("sh -c :; sh -c :; sh -c :; :"));
        assert!(
            alone > 0 && with_children > 2 * alone,
            "{alone} {with_children}"
        );
    }
}
