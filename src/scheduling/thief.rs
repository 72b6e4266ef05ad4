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
        // An idle worker's deque is empty, so the attempts dwindle as a stage comes to its end.
        let adaptive = dispatcher.uses(Technique::AdaptiveTermination);
        let may_have_work = |worker| !adaptive || dispatcher.working.contains(worker);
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
