//! Stages in which every worker takes part, and has next to nothing to do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use mmtk::memory_manager::{add_work_packet, num_of_workers};
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::MMTK;
use numagc_test_vm::{mmtk, Scope, TestVm, Thread};

use crate::refills::cpu_time;

/// The CPU time inside the packets, in nanoseconds.
static IN_PACKETS: AtomicU64 = AtomicU64::new(0);

/// Holds its worker until every worker has one, so that they all run out of work at once.
struct Meeting(Arc<Barrier>);

impl GCWork<TestVm> for Meeting {
    fn do_work(&mut self, _: &mut GCWorker<TestVm>, _: &'static MMTK<TestVm>) {
        let start = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID);
        self.0.wait();
        let spent = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) - start;
        IN_PACKETS.fetch_add(spent.as_nanos() as u64, Relaxed);
    }
}

/// The process's CPU time outside those packets: to wake the workers, to find the packets, to find no
/// more, to end the stage, and to park.
pub fn run(main: &mut Thread, iterations: u64) -> Duration {
    let workers = num_of_workers(mmtk());
    let start = cpu_time(libc::CLOCK_PROCESS_CPUTIME_ID);
    for _ in 0..iterations {
        for stage in [WorkBucketStage::Closure, WorkBucketStage::Release] {
            let barrier = Arc::new(Barrier::new(workers));
            (0..workers).for_each(|_| add_work_packet(mmtk(), stage, Meeting(barrier.clone())));
        }
        main.collect(Scope::Young);
    }
    let all = cpu_time(libc::CLOCK_PROCESS_CPUTIME_ID) - start;
    all.saturating_sub(Duration::from_nanos(IN_PACKETS.swap(0, Relaxed)))
}
