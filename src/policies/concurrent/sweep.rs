//! After the remark: frees what is dead, and clears the marks. It reads no object.

use super::state::Concurrent;
use crate::memory::{Role, WORD_BYTES};
use crate::policies::mature::Mature;
use crate::util::Address;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// Sweeps whole regions.
pub(super) fn sweep(cycle: &Concurrent, range: Range<Address>) {
    let (mature, regions) = (&*cycle.mature, &cycle.mature.memory.regions);
    for region in regions.indices(range).map(|index| regions.start(index)) {
        if regions.is_unswept(region, Role::Old) {
            let committed = mature.memory.committed_in(regions.around(region));
            let live = sweep_small(mature, region);
            let mut swept = cycle.swept.lock().unwrap();
            swept.add(region, live, committed, regions.bytes());
        } else if regions.is_unswept(region, Role::Large) {
            let [live, freed] = sweep_large(mature, region);
            let mut swept = cycle.swept.lock().unwrap();
            (swept.live, swept.freed) = (swept.live + live, swept.freed + freed);
        }
        regions.set_unswept(region, None);
    }
}

/// Returns the live bytes. A dead object loses its start, so no card leads to it again.
fn sweep_small(mature: &Mature, region: Address) -> usize {
    let regions = &mature.memory.regions;
    let [starts, marks] =
        [&mature.starts, &mature.live.marks].map(|bits| bits.words().over(regions.filled(region)));
    let mut live = 0;
    for (starts, marks) in starts.iter().zip(marks) {
        let marked = marks.load(Relaxed);
        starts.store(starts.load(Relaxed) & marked, Relaxed);
        marks.store(0, Relaxed);
        live += marked.count_ones() as usize * WORD_BYTES;
    }
    regions.set_live_bytes(region, live);
    if live == 0 {
        mature.free(&[region]);
    }
    live
}

/// Returns the live and the freed bytes of the objects that start in the region.
fn sweep_large(mature: &Mature, region: Address) -> [usize; 2] {
    let mut bytes = [0; 2];
    (mature.large).sweep_old(mature.memory.regions.around(region), |pages| {
        let is_live = mature.live.is_live(pages.start);
        if is_live {
            mature.live.unmark_large(pages.clone());
        } else {
            mature.cards.clear_log_bits(pages.clone());
        }
        bytes[usize::from(!is_live)] += pages.end - pages.start;
        is_live
    });
    bytes
}
