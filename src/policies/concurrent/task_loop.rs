//! Takes tasks and does them: those of the worker's own node first, and another's only when it has none.

use super::collection_set::CardBuffer;
use super::marker::Marker;
use super::state::Concurrent;
use super::task::{Poll, Step, Task, Work, TASK_REGIONS};
use super::{rebuild, sweep};
use crate::memory::{adjoining, pieces, Role};
use crate::topology::NodeId;
use crate::util::{Address, VMWorkerThread};
use crate::vm::VMBinding;
use std::mem::replace;
use std::ops::Range;

/// The rebuild polls after so many bytes, and the other steps after a whole task.
const REBUILT_BYTES: usize = 64 << 10;

impl Concurrent {
    /// Works until `poll` says to stop or no task is waiting. Returns true if it finished the last one.
    /// A caller that is `alone` knows that no other thread is marking.
    pub fn work<VM: VMBinding>(
        &self,
        tls: VMWorkerThread,
        own: NodeId,
        alone: bool,
        poll: &mut dyn FnMut() -> Poll,
    ) -> bool {
        let nearest = self.mature.memory.topology.nearest_first(own);
        let (mut marker, mut cards) = (
            Marker::<VM>::new(self, tls, own, alone),
            CardBuffer::default(),
        );
        let mut taken = 0;
        'tasks: while marker.drain(poll) {
            let take_task = |node: NodeId| Some((node, self.tasks.take(node.index())?));
            if marker.take_outbox(own) {
                continue;
            }
            let mut found = take_task(own);
            if found.is_none() && nearest.iter().any(|&node| marker.take_outbox(node)) {
                continue;
            }
            found = found.or_else(|| nearest.iter().copied().find_map(take_task));
            let Some((node, Task(work))) = found else {
                break;
            };
            (marker.node, taken) = (node, taken + 1);
            match work {
                Work::Grey(objects) => objects.into_iter().for_each(|object| marker.push(object)),
                Work::Parts(parts) => marker.push_parts(parts),
                Work::Preclean(objects) => {
                    objects.into_iter().for_each(|object| marker.scan(object))
                }
                Work::Regions(step, range) => match (step, self.cut(step, range)) {
                    (Step::Prepare, regions) => self.populate_marks(regions),
                    (Step::Sweep, regions) => sweep::sweep(self, regions),
                    (Step::Rebuild, range) => {
                        for piece in pieces(range.clone(), REBUILT_BYTES) {
                            if piece.start > range.start && poll() == Poll::Stop {
                                self.add(node, Work::Regions(step, piece.start..range.end));
                                break 'tasks;
                            }
                            rebuild::scan::<VM>(self, tls, piece, &mut cards);
                        }
                    }
                },
            }
            if marker.is_idle() && poll() == Poll::Stop {
                break;
            }
        }
        marker.leave();
        self.collection_set.remember(&mut cards);
        self.tasks.finish(taken)
    }

    /// Halves a range until it is that of one task, and leaves the rest as tasks.
    fn cut(&self, step: Step, mut range: Range<Address>) -> Range<Address> {
        let unit = TASK_REGIONS * self.mature.memory.regions.bytes();
        while range.end - range.start > unit {
            let middle = range.start + (range.end - range.start).div_ceil(unit) / 2 * unit;
            let rest = middle..replace(&mut range.end, middle);
            self.add_near(middle, Work::Regions(step, rest));
        }
        range
    }

    fn populate_marks(&self, range: Range<Address>) {
        let regions = &self.mature.memory.regions;
        let old = regions.with_role_among(regions.indices(range), |role| role == Role::Old);
        for run in adjoining(old.map(|region| regions.around(region))) {
            self.mature.live.marks.words().populate(run);
        }
    }
}
