//! Finds a young collection's roots in the old generation, from the dirty cards.
//!
//! The old generation is cut into areas that share no card and no scanned object. All dirty cards
//! of an area are cleaned before any of its slots is visited, so a card that the trace dirties again
//! stays dirty. What this collection promotes lies outside every area.

use super::scavenge::Scavenge;
use crate::memory::{pieces, Role, LARGE_OBJECT_BYTES, WORD_BYTES};
use crate::object::{bytes_of, object_at};
use crate::policies::large_objects::{LargeObject, Share};
use crate::scheduler::{GCWorkScheduler, WorkBucketStage};
use crate::scheduling::packet;
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::{Address, ObjectReference};
use crate::vm::{Scanning, VMBinding};
use itertools::Either::{Left, Right};
use itertools::Itertools;
use std::ops::Range;

/// The heap that one packet covers: clean cards cost so little that it can be large.
const PACKET_BYTES: usize = 8 << 20;

/// The regions or the large objects that one packet lists.
const LISTED: usize = 1024;

struct Area {
    cards: Range<Address>,
    /// The large object that it is part of; none for a region of small objects.
    large: Option<ObjectReference>,
}

impl<VM: VMBinding> Scavenge<VM> {
    /// Has the areas listed in this stage, before anything is promoted, and scanned in the trace.
    pub fn schedule_card_scan(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let used = self.mature.memory.regions.used().end;
        let small = (0..used)
            .step_by(LISTED)
            .map(|first| Left(first..used.min(first + LISTED)));
        let large = self.mature.large.old_shares(LISTED).into_iter().map(Right);
        let shares = small.chain(large).collect_vec();
        let are_few = shares.len() <= 2;
        for share in shares {
            let list = move |scheduler: &GCWorkScheduler<VM>| {
                let areas = share.either(
                    |small| self.small_areas(small),
                    |large| self.large_areas(large),
                );
                self.schedule_areas(scheduler, areas)
            };
            if are_few {
                list(scheduler);
            } else {
                let list = packet("Preparing", |worker| list(worker.scheduler()));
                scheduler.work_buckets[WorkBucketStage::Prepare].add(list);
            }
        }
    }

    fn small_areas(&self, indices: Range<usize>) -> Vec<Area> {
        let regions = &self.mature.memory.regions;
        let old = regions.with_role_among(indices, |role| role == Role::Old);
        (old.map(|region| regions.filled(region)))
            .map(|cards| Area { cards, large: None })
            .collect()
    }

    fn large_areas(&self, share: Share) -> Vec<Area> {
        let mut areas = Vec::new();
        for LargeObject { pages, .. } in self.mature.large.objects_of(share) {
            let large = Some(object_at(pages.start));
            let in_parts = pages.end - pages.start > PACKET_BYTES
                && VM::VMScanning::is_reference_array(object_at(pages.start));
            if in_parts {
                areas.extend(pieces(pages, PACKET_BYTES).map(|cards| Area { cards, large }));
            } else {
                areas.push(Area {
                    cards: pages,
                    large,
                });
            }
        }
        areas
    }

    fn schedule_areas(&'static self, scheduler: &GCWorkScheduler<VM>, areas: Vec<Area>) {
        let regions = &self.mature.memory.regions;
        let extent = |area: &Area| area.cards.clone();
        for (home, batch) in regions.batches(areas, PACKET_BYTES, extent) {
            let home = home.filter(|_| self.workers().has_local_roots());
            Tracer::schedule(
                "Cards",
                self,
                scheduler,
                WorkBucketStage::Closure,
                home,
                move |tracer| tracer.scan_areas(&batch),
            );
        }
    }
}

impl<VM: VMBinding> Tracer<'_, VM, Scavenge<VM>> {
    fn scan_areas(&mut self, areas: &[Area]) {
        let mut runs = Vec::new();
        for area in areas {
            self.closure
                .mature
                .cards
                .take_dirty(area.cards.clone(), &mut runs);
            match area.large {
                None => self.scan_region(area.cards.start, &runs),
                Some(_) if runs.is_empty() => {}
                Some(array) if VM::VMScanning::is_reference_array(array) => {
                    for run in &runs {
                        self.trace_array(array, run.clone());
                    }
                }
                Some(object) => self.scan_strongly(object),
            }
        }
    }

    /// Scans arrays where they lie on a dirty run, and other objects whole and once.
    fn scan_region(&mut self, region: Address, runs: &[Range<Address>]) {
        let starts = &self.closure.mature.starts;
        let mut scanned_to = region;
        for run in runs {
            let reach = region.max(run.start.saturating_sub(LARGE_OBJECT_BYTES));
            let overhanging = starts.last_set(reach..run.start);
            let mut next = scanned_to.max(overhanging.unwrap_or(run.start));
            loop {
                let start = starts.find(true, next..run.end);
                if start == run.end {
                    break;
                }
                next = start + WORD_BYTES;
                let object = object_at(start);
                if VM::VMScanning::is_reference_array(object) {
                    let end = start + bytes_of::<VM>(object);
                    self.trace_array(object, start.max(run.start)..end.min(run.end));
                } else if start >= run.start || start + bytes_of::<VM>(object) > run.start {
                    self.scan_strongly(object);
                    scanned_to = next;
                    self.drain_if_deep();
                }
            }
        }
    }
}
