//! Many threads take buffers from eden at once, and zero them.

use std::sync::Barrier;
use std::time::Duration;

use numagc_test_vm::{mmtk, Scope, Thread, KIB, MIB};

const EDEN_BYTES: usize = 250 * MIB;

pub fn cpu_time(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` can be written.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// No collection can start while the main thread is running, so the others need not be mutators.
pub fn run(main: &mut Thread, iterations: u64, bytes: usize, threads: usize) -> Duration {
    let heap = mmtk::numa::generational_heap(mmtk()).expect("the plan is generational");
    let ready = Barrier::new(threads);
    let take_share = || {
        ready.wait();
        // Waiting for a core is no cost of the buffers.
        let start = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID);
        for _ in 0..EDEN_BYTES / threads / bytes {
            let buffer = heap.allocate_buffer(bytes, bytes).expect("eden has room");
            // SAFETY: the heap has just given this memory to this thread.
            unsafe { buffer.start.to_mut_ptr::<u8>().write_bytes(0, bytes) };
        }
        cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) - start
    };
    let iteration = |_| {
        main.collect(Scope::Young);
        std::thread::scope(|scope| {
            let spawn = |_| {
                std::thread::Builder::new()
                    .stack_size(64 * KIB)
                    .spawn_scoped(scope, take_share)
                    .unwrap()
            };
            let all: Vec<_> = (0..threads).map(spawn).collect();
            all.into_iter()
                .map(|thread| thread.join().unwrap())
                .sum::<Duration>()
        })
    };
    (0..iterations).map(iteration).sum()
}
