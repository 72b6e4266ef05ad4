//! One thread's row in the timeline of a pause.
//!
//! A trace changes phase every few microseconds, which no viewer could show and no memory could
//! hold. So a slice lasts for at least a small part of the pause so far, and is named after the
//! longest phase in it. A row then has a few thousand slices at most, however long the pause.

/// A slice lasts at least the time before it, divided by this.
const RESOLUTION: u64 = 128;

/// Times are in nanoseconds since the recorder was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slice {
    pub phase: &'static str,
    pub start: u64,
    pub end: u64,
}

impl Slice {
    fn length(&self) -> u64 {
        self.end - self.start
    }
}

#[derive(Default)]
pub(super) struct Slices {
    done: Vec<Slice>,
    /// The length of the phase that the last of `done` is named after.
    named_for: u64,
    /// The phase that is still going on.
    current: Option<Slice>,
    pause_began: u64,
}

impl Slices {
    pub fn add(&mut self, slice: Slice, pause_began: u64) {
        self.pause_began = pause_began;
        match &mut self.current {
            Some(current) if current.phase == slice.phase && current.end == slice.start => {
                current.end = slice.end
            }
            _ => {
                self.close();
                self.current = Some(slice);
            }
        }
    }

    fn close(&mut self) {
        let Some(slice) = self.current.take() else {
            return;
        };
        let least = |last: &Slice| last.start.saturating_sub(self.pause_began) / RESOLUTION;
        let adjoining = self.done.last().filter(|last| last.end == slice.start);
        let merges = adjoining.is_some_and(|last| last.length() < least(last));
        match self.done.last_mut().filter(|_| merges) {
            Some(last) => {
                last.end = slice.end;
                if slice.length() > self.named_for {
                    (last.phase, self.named_for) = (slice.phase, slice.length());
                }
            }
            None => {
                self.done.push(slice);
                self.named_for = slice.length();
            }
        }
    }

    pub fn take(&mut self) -> Vec<Slice> {
        self.close();
        std::mem::take(&mut self.done)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_changes_of_phase_make_few_slices_that_cover_the_pause() {
        let (mut slices, mut start) = (Slices::default(), 0);
        let turns = [("Cards", 100), ("Copying", 900)].into_iter().cycle();
        for (phase, length) in turns.take(1_000_000).chain([("Sweeping", 10_000_000)]) {
            let end = start + length;
            slices.add(Slice { phase, start, end }, 0);
            start = end;
        }
        let row = slices.take();
        assert!((100..2000).contains(&row.len()), "{}", row.len());
        assert_eq!(row.iter().map(Slice::length).sum::<u64>(), start);
        let phases = |slices: &[Slice]| Vec::from_iter(slices.iter().map(|slice| slice.phase));
        assert_eq!(phases(&row[..2]), ["Cards", "Copying"]);
        assert_eq!(phases(&row[row.len() - 2..]), ["Copying", "Sweeping"]);
    }
}
