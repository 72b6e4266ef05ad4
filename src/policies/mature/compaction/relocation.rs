//! Carries out a defragmentation, on one worker. It only copies: the references are updated already.
//!
//! Pages pass through a buffer outside the heap, and are uncommitted at one place before they are
//! committed at the other. So the budget needs no room to spare.

use super::defragmentation::{Defragmentation, Interval};
use crate::memory::{pieces, Role};
use crate::policies::large_objects::LargeObject;
use crate::policies::mature::old_space::Mature;
use crate::util::Address;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// Pages that are in the heap no longer, and not yet again.
struct Pages {
    /// Each run of committed pages, by its offset.
    runs: Vec<(usize, Vec<u8>)>,
}

/// The same for a whole region.
struct Region {
    pages: Pages,
    starts: Vec<u64>,
    filled: usize,
}

pub(super) fn relocate(mature: &Mature, defragmentation: Defragmentation) {
    for interval in defragmentation.intervals {
        let memory = &mature.memory;
        memory.take_exactly(interval.regions.clone());
        // A free region's tables may be released at any moment.
        set_roles(mature, interval.regions.clone(), Role::Large);
        permute(mature, interval.moves.clone());
        let end = slide_large(mature, &interval).align_up(memory.regions.bytes());
        set_roles(
            mature,
            interval.regions.start..interval.small_end,
            Role::Old,
        );
        mature.cards.clean(interval.regions.start..end);
        mature.cards.clear_log_bits(end..interval.regions.end);
        let free = pieces(end..interval.regions.end, memory.regions.bytes());
        memory.free_regions(free.map(|region| region.start));

        let moved = |(pages, to): (Range<Address>, Address)| LargeObject {
            pages: to..to + (pages.end - pages.start),
            is_movable: true,
        };
        let objects = interval.large.into_iter().map(moved).collect();
        mature.large.relocate(interval.regions, objects);
    }
}

fn set_roles(mature: &Mature, range: Range<Address>, role: Role) {
    let regions = &mature.memory.regions;
    pieces(range, regions.bytes()).for_each(|region| regions.set_role(region.start, role));
}

/// Follows each chain of moves until it reaches a region that is empty.
fn permute(mature: &Mature, mut moves: BTreeMap<Address, Address>) {
    while let Some((from, mut to)) = moves.pop_first() {
        let mut carried = lift_region(mature, from);
        while let Some(next) = moves.remove(&to) {
            let displaced = lift_region(mature, to);
            put_region(mature, carried, to);
            (carried, to) = (displaced, next);
        }
        put_region(mature, carried, to);
    }
}

/// Closes the gaps between the large objects, whose regions have moved. Returns where they end.
fn slide_large(mature: &Mature, interval: &Interval) -> Address {
    let regions = &mature.memory.regions;
    let mut end = interval.small_end;
    for (pages, to) in &interval.large {
        let region = regions.around(pages.start).start;
        let from = *interval.moves.get(&region).unwrap_or(&region) + (pages.start - region);
        end = *to + (pages.end - pages.start);
        if from != *to {
            for piece in pieces(from..from + (end - *to), regions.bytes()) {
                put(
                    mature,
                    lift(mature, piece.clone()),
                    *to + (piece.start - from),
                );
            }
        }
    }
    end
}

fn lift_region(mature: &Mature, region: Address) -> Region {
    let regions = &mature.memory.regions;
    let starts = mature.starts.words().over(regions.around(region));
    let filled = regions.filled(region).end - region;
    regions.set_top(region, region);
    Region {
        // A region of large objects has none, and reading them all costs no page.
        starts: (starts.iter())
            .take(if filled > 0 { usize::MAX } else { 0 })
            .map(|word| word.swap(0, Relaxed))
            .collect(),
        pages: lift(mature, regions.around(region)),
        filled,
    }
}

fn put_region(mature: &Mature, contents: Region, region: Address) {
    let regions = &mature.memory.regions;
    put(mature, contents.pages, region);
    regions.set_top(region, region + contents.filled);
    let starts = mature.starts.words().over(regions.around(region));
    for (word, bits) in starts.iter().zip(contents.starts) {
        word.store(bits, Relaxed);
    }
}

fn lift(mature: &Mature, range: Range<Address>) -> Pages {
    let copy = |run: Range<Address>| {
        // SAFETY: the pages are committed, and no other thread is running.
        let bytes = unsafe { std::slice::from_raw_parts(run.start.to_ptr(), run.end - run.start) };
        (run.start - range.start, bytes.to_vec())
    };
    let runs = mature
        .memory
        .committed_runs(range.clone())
        .map(copy)
        .collect();
    mature.memory.uncommit(range);
    Pages { runs }
}

fn put(mature: &Mature, pages: Pages, start: Address) {
    for (offset, bytes) in pages.runs {
        let run = start + offset..start + offset + bytes.len();
        // Where the kernel's pages are larger than ours, a run can touch one more than it did.
        while !mature.memory.commit(run.clone()) {
            mature.memory.overcommit(bytes.len());
        }
        // SAFETY: the run has just been committed, and nothing else lies in it.
        unsafe {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), run.start.to_mut_ptr(), bytes.len())
        };
    }
}
