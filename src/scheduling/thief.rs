//! Choosing whose deque to steal from (Suo et al., algorithm 2).

use super::dispatcher::Dispatcher;
use crate::options::Technique;
use crate::statistics::WorkerTallies;
use crossbeam::deque::Stealer;

/// What one worker remembers between steals.
pub(super) struct Thief {
    me: usize,
    random: fastrand::Rng,
    /// The last deque that was seen to hold packets.
    pub last_victim: Option<usize>,
    /// Kept only for its capacity.
    victims: Vec<usize>,
}

impl Thief {
    pub fn new(me: usize) -> Self {
        Self {
            me,
            random: fastrand::Rng::with_seed(me as u64),
            last_victim: None,
            victims: Vec::new(),
        }
    }

    /// Makes two attempts for each possible victim in `candidates`. An attempt picks two deques and steals
    /// from the longer. Returns the packet and whose it was.
    pub fn steal<T>(
        &mut self,
        candidates: impl Iterator<Item = usize>,
        deques: &[Stealer<T>],
        dispatcher: &Dispatcher,
        tallies: Option<&WorkerTallies>,
    ) -> Option<(T, usize)> {
        // Only deques that may have packets count, so the attempts dwindle as a stage comes to its end.
        let adaptive = dispatcher.uses(Technique::AdaptiveTermination);
        let may_have_work = |worker| !adaptive || dispatcher.offers.may_have_packets(worker);
        self.victims.clear();
        self.victims
            .extend(candidates.filter(|&worker| worker != self.me && may_have_work(worker)));
        let mut preferred = self
            .last_victim
            .filter(|last| dispatcher.uses(Technique::LastVictim) && self.victims.contains(last));

        for _ in 0..2 * self.victims.len() {
            let mut at_random = || self.victims[self.random.usize(..self.victims.len())];
            preferred = preferred.filter(|&last| !deques[last].is_empty());
            let (first, second) = (at_random(), preferred.unwrap_or_else(at_random));
            let victim = std::cmp::max_by_key(first, second, |&worker| deques[worker].len());
            let packet = deques[victim].steal().success();
            if let Some(tallies) = tallies {
                tallies.steal_attempts.add(1);
                tallies.failed_steals.add(packet.is_none().into());
            }
            if let Some(packet) = packet {
                self.last_victim = Some(victim);
                return Some((packet, victim));
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::System;
    use crate::scheduling::worker_map::WorkerMap;
    use crate::topology::fake::Fake;
    use crossbeam::deque::Worker;
    use std::sync::Arc;

    const WORKERS: usize = 32;
    const PACKETS: u64 = 100;

    /// The attempts that it takes to steal all packets of the only worker that has any.
    fn attempts_without(techniques: &str) -> u64 {
        let topology = Arc::new(Fake::new(&[0], WORKERS).topology(System));
        let worker_map = Arc::new(WorkerMap::new(&topology, WORKERS, true));
        let without = techniques.parse().unwrap();
        let dispatcher = Dispatcher::new(&topology, &worker_map, without, false, false);
        let owned = Vec::from_iter((0..WORKERS).map(|_| Worker::new_lifo()));
        let deques = Vec::from_iter(owned.iter().map(Worker::stealer));
        (0..PACKETS).for_each(|packet| owned[7].push(packet));
        dispatcher.offers.announce(7);
        let (mut thief, tallies) = (Thief::new(0), WorkerTallies::default());
        while !owned[7].is_empty() {
            thief.steal(0..WORKERS, &deques, &dispatcher, Some(&tallies));
        }
        tallies.steal_attempts.get()
    }

    #[test]
    fn either_technique_spares_a_thief_nearly_all_failed_attempts() {
        assert_eq!(attempts_without("last-victim"), PACKETS);
        assert!(attempts_without("adaptive-termination") < 2 * PACKETS);
        assert!(attempts_without("last-victim+adaptive-termination") > 8 * PACKETS);
    }
}
