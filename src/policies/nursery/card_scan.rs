//! Finds a young collection's roots in the old generation, from the dirty cards.
//!
//! The old generation is cut into areas that share no card and no scanned object. All dirty cards
//! of an area are cleaned before any of its slots is visited, so a card that the trace dirties again
//! stays dirty. What this collection promotes lies outside every area.

use super::scavenge::Scavenge;
use crate::memory::{pieces, Role, LARGE_OBJECT_BYTES, WORD_BYTES};
use crate::object::{bytes_of, object_at};
use crate::policies::large_objects::LargeObject;
use crate::scheduler::{GCWorkScheduler, WorkBucketStage};
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::{Address, ObjectReference};
use crate::vm::{Scanning, VMBinding};
use itertools::Itertools;
use std::ops::Range;

/// The heap that one packet covers: clean cards cost so little that it can be large.
const PACKET_BYTES: usize = 8 << 20;

struct Area {
    cards: Range<Address>,
    /// The large object that it is part of; none for a region of small objects.
    large: Option<ObjectReference>,
}

impl<VM: VMBinding> Scavenge<VM> {
    /// Adds the packets that scan the cards. Nothing may have been promoted yet.
    pub fn schedule_card_scan(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let regions = &self.mature.memory.regions;
        let old = regions.with_role(|role| role == Role::Old);
        let mut areas = (old.map(|region| regions.filled(region)))
            .map(|cards| Area { cards, large: None })
            .collect_vec();
        for LargeObject { pages, .. } in self.mature.large.old_objects() {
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
