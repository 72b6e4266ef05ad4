//! Finds a young collection's roots in the old generation, from the dirty cards.
//!
//! The parts of the old generation that may have any are cut into areas that share no card and no scanned object. All dirty cards
//! of an area are cleaned before any of its slots is visited, so a card that the trace dirties again
//! stays dirty. What this collection promotes lies outside every area.

use super::scavenge::Scavenge;
use crate::memory::{pieces, Role};
use crate::object::object_at;
use crate::scheduler::{GCWorkScheduler, WorkBucketStage};
use crate::scheduling::packet;
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::{Address, ObjectReference};
use crate::vm::{Scanning, VMBinding};
use itertools::Itertools;
use std::ops::Range;
use std::sync::Arc;

/// The heap that one packet covers: clean cards cost so little that it can be large.
const PACKET_BYTES: usize = 8 << 20;

/// The regions whose areas one packet lists.
const LISTED_REGIONS: usize = 512;

struct Area {
    cards: Range<Address>,
    /// The large object that it is part of; none for a region of small objects.
    large: Option<ObjectReference>,
}

/// The runs of regions that may have dirty cards, in order.
#[derive(Clone)]
struct Candidates(Arc<[Range<Address>]>);

impl Candidates {
    fn within(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> + '_ {
        let runs = &self.0[self.0.partition_point(|run| run.end <= range.start)..];
        let parts =
            (runs.iter()).map(move |run| run.start.max(range.start)..run.end.min(range.end));
        parts.take_while(|part| !part.is_empty())
    }

    /// Ranges that together hold all runs, and each about `bytes` of them.
    fn shares(&self, bytes: usize) -> Vec<Range<Address>> {
        let parts = self.0.iter().flat_map(|run| pieces(run.clone(), bytes));
        let shares = parts
            .map(|part| (part.end - part.start, part))
            .coalesce(|low, high| {
                if low.0 + high.0 <= bytes {
                    Ok((low.0 + high.0, low.1.start..high.1.end))
                } else {
                    Err((low, high))
                }
            });
        shares.map(|(_, share)| share).collect()
    }
}

impl<VM: VMBinding> Scavenge<VM> {
    /// Has the areas listed in this stage, before anything is promoted, and scanned in the trace.
    pub fn schedule_card_scan(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let memory = &self.mature.memory;
        let candidates = Candidates(self.mature.cards.possibly_dirty(memory).into());
        let shares = candidates.shares(LISTED_REGIONS * memory.regions.bytes());
        let are_few = shares.len() <= 1;
        for share in shares {
            let candidates = candidates.clone();
            let list = move |scheduler: &GCWorkScheduler<VM>| {
                self.schedule_areas(scheduler, self.areas(&candidates, share), candidates)
            };
            if are_few {
                list(scheduler);
            } else {
                let list = packet("Preparing", |worker| list(worker.scheduler()));
                scheduler.work_buckets[WorkBucketStage::Prepare].add(list);
            }
        }
    }

    fn areas(&self, candidates: &Candidates, share: Range<Address>) -> Vec<Area> {
        let regions = &self.mature.memory.regions;
        let runs = candidates.within(share.clone()).collect_vec();
        let old = (runs.iter()).flat_map(|run| {
            regions.with_role_among(regions.indices(run.clone()), |role| role == Role::Old)
        });
        let small = old.map(|region| regions.filled(region));
        let mut areas = small.map(|cards| Area { cards, large: None }).collect_vec();
        let large = self.mature.large.old_objects_touching(&runs).into_iter();
        for pages in large.filter(|pages| !self.mature.is_dead(pages.start)) {
            let object = object_at(pages.start);
            let area = |cards| Area {
                cards,
                large: Some(object),
            };
            if pages.end - pages.start > PACKET_BYTES && VM::VMScanning::is_reference_array(object)
            {
                let own = pages.start.max(share.start)..pages.end.min(share.end);
                let parts = candidates
                    .within(own)
                    .flat_map(|run| pieces(run, PACKET_BYTES));
                areas.extend(parts.map(area));
            } else if (candidates.within(pages.clone()).next())
                .is_some_and(|first| share.contains(&first.start))
            {
                areas.push(area(pages));
            }
        }
        areas
    }

    fn schedule_areas(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        areas: Vec<Area>,
        candidates: Candidates,
    ) {
        let regions = &self.mature.memory.regions;
        let extent = |area: &Area| area.cards.clone();
        for (home, batch) in regions.batches(areas, PACKET_BYTES, extent) {
            let candidates = candidates.clone();
            let home = home.filter(|_| self.workers().has_local_roots());
            Tracer::schedule(
                "Cards",
                self,
                scheduler,
                WorkBucketStage::Closure,
                home,
                move |tracer| tracer.scan_areas(&batch, &candidates),
            );
        }
    }
}

impl<VM: VMBinding> Tracer<'_, VM, Scavenge<VM>> {
    fn scan_areas(&mut self, areas: &[Area], candidates: &Candidates) {
        let (mature, mut runs) = (&*self.closure.mature, Vec::new());
        for area in areas {
            runs.clear();
            for cards in candidates.within(area.cards.clone()) {
                mature.cards.take_dirty(cards, &mut runs);
            }
            if runs.is_empty() {
                continue;
            }
            self.local.note_cards(area.large, &runs);
            match area.large {
                None => mature.for_each_on_cards::<VM>(&runs, |object, elements| match elements {
                    Some(elements) => self.trace_array(object, elements),
                    None => {
                        self.scan_strongly(object);
                        self.drain_if_deep();
                    }
                }),
                Some(array) if VM::VMScanning::is_reference_array(array) => {
                    for run in &runs {
                        self.trace_array(array, run.clone());
                    }
                }
                Some(object) => self.scan_strongly(object),
            }
        }
    }
}
