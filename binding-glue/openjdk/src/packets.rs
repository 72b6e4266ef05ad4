//! Closures as work packets.

use crate::binding::OpenJdk;
use crate::heap::heap;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::{memory_manager, MMTK};

struct Packet<F> {
    phase: &'static str,
    work: Option<F>,
}

impl<F: FnOnce(&mut GCWorker<OpenJdk>) + Send + 'static> GCWork<OpenJdk> for Packet<F> {
    fn do_work(&mut self, worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        self.work.take().expect("a packet runs once")(worker)
    }

    fn get_type_name(&self) -> &'static str {
        self.phase
    }
}

/// Adds a packet for each item, and returns whether there were any. `phase` is their name in the timeline.
pub fn add_each<T: Send + 'static>(
    stage: WorkBucketStage,
    phase: &'static str,
    items: impl IntoIterator<Item = T>,
    work: impl FnOnce(&mut GCWorker<OpenJdk>, T) + Clone + Send + 'static,
) -> bool {
    let packets = Vec::from_iter(items.into_iter().map(|item| {
        let work = work.clone();
        let work = Some(|worker: &mut GCWorker<OpenJdk>| work(worker, item));
        Box::new(Packet { phase, work }) as _
    }));
    let any = !packets.is_empty();
    memory_manager::add_work_packets(heap().mmtk, stage, packets);
    any
}

/// Runs `work` for each share: at once if there is only one, and else in packets. Returns whether it
/// left them to packets.
pub fn run_shares(
    worker: &mut GCWorker<OpenJdk>,
    stage: WorkBucketStage,
    phase: &'static str,
    shares: usize,
    work: impl FnOnce(&mut GCWorker<OpenJdk>, usize) + Clone + Send + 'static,
) -> bool {
    if shares == 1 {
        let _phase = mmtk::numa::enter_phase(phase);
        work(worker, 0);
        return false;
    }
    add_each(stage, phase, 0..shares, work)
}
