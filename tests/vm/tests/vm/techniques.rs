//! Each technique of the node-local scheduler makes a difference. Those of a thief's choice of victim
//! are tested in `src/scheduling/thief.rs`.

use crate::scheduler::{allowed_cpus, node_local, pin_to, set_allowed_cpus, Call};
use mmtk::memory_manager::add_work_packets;
use mmtk::scheduler::{GCWorker, WorkBucketStage as Stage};
use numagc_test_vm::{mmtk, Case, Config, Scope, TestVm, Thread};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{mpsc, Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

type Worker = GCWorker<TestVm>;

/// `shows` must say true with the technique and false without it. It is told which to expect only so that
/// it need not wait long for what will not come.
fn makes_a_difference(
    technique: &str,
    config: impl Fn(&str) -> Config,
    shows: impl Fn(&mut Thread, bool) -> bool,
) {
    for (without, expected) in [("", true), (technique, false)] {
        Case::new(format!("without [{without}]")).passes(|| {
            pin_to(2);
            assert_eq!(shows(&mut config(without).start(), expected), expected);
        });
    }
}

/// Runs a collection with `count` packets in `stage`, and returns their results in the order of their ends.
fn in_a_collection<R: Send + 'static>(
    mutator: &mut Thread,
    (stage, count): (Stage, usize),
    work: impl FnOnce(&mut Worker) -> R + Clone + Send + 'static,
) -> Vec<R> {
    let (sender, results) = mpsc::channel();
    let packets = (0..count).map(|_| {
        let (sender, work) = (sender.clone(), work.clone());
        Box::new(Call(Some(move |worker: &mut Worker| {
            sender.send(work(worker)).unwrap()
        }))) as _
    });
    add_work_packets(mmtk(), stage, packets.collect());
    mutator.collect(Scope::Young);
    results.try_iter().collect()
}

fn has_two_cpus() -> bool {
    thread::available_parallelism().unwrap().get() >= 2
}

#[test]
fn depth_first_runs_the_newest_packet_first() {
    let config = |without: &str| node_local("NAPS", 1, without);
    makes_a_difference("depth-first", config, |mutator, _| {
        let (sender, order) = mpsc::channel();
        in_a_collection(mutator, (Stage::Closure, 1), move |worker| {
            for index in 0..4 {
                let sender = sender.clone();
                let tell = move |_: &mut Worker| sender.send(index).unwrap();
                worker.add_work(Stage::Closure, Call(Some(tell)));
            }
        });
        order.try_iter().eq([3, 2, 1, 0])
    });
}

#[test]
fn the_worker_limit_keeps_packets_from_workers_that_have_no_cpu() {
    let config = |without: &str| node_local("NAPS", 8, without);
    makes_a_difference("worker-limit", config, |mutator, _| {
        let ordinals = in_a_collection(mutator, (Stage::Closure, 200), |worker| {
            thread::sleep(Duration::from_millis(1));
            worker.ordinal
        });
        ordinals.iter().all(|&ordinal| ordinal < 2)
    });
}

#[test]
fn lazy_parking_leaves_most_workers_asleep_in_an_empty_pause() {
    const WORKERS: i64 = 64;
    const PAUSES: i64 = 100;
    let config =
        |without: &str| node_local("NAPS", WORKERS as usize, &format!("worker-limit+{without}"));
    let sleeps = || {
        // SAFETY: zeros are a valid `rusage`, which the call fills.
        unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage.ru_nvcsw
        }
    };
    makes_a_difference("lazy-parking", config, |mutator, _| {
        let before = sleeps();
        for _ in 0..PAUSES {
            mutator.collect(Scope::Young);
            // Lets those that were woken get back to sleep.
            thread::sleep(Duration::from_millis(3));
        }
        sleeps() - before < PAUSES * WORKERS / 2
    });
}

#[test]
fn root_affinity_takes_root_packets_off_the_deque_of_the_worker_that_found_them() {
    let config = |without: &str| node_local("NAPS", 2, without);
    makes_a_difference("root-affinity", config, |mutator, _| {
        let waiting = in_a_collection(mutator, (Stage::Prepare, 100), |worker| {
            worker.local_work_buffer.len()
        });
        waiting.iter().all(|&packets| packets == 0)
    });
}

#[test]
fn binding_gives_each_worker_a_cpu_of_its_own() {
    let config = |without: &str| node_local("NAPS", 2, without);
    if has_two_cpus() {
        makes_a_difference("binding", config, |mutator, _| {
            in_a_collection(mutator, (Stage::Closure, 1), |_| allowed_cpus().len()) == [1]
        });
    }
}

/// Whether a worker that holds a packet, and whose CPU another thread takes, is moved within `patience`.
fn stalled_worker_moves(mutator: &mut Thread, patience: Duration) -> bool {
    let moved = in_a_collection(mutator, (Stage::Closure, 1), move |worker| {
        let (own, is_over) = (allowed_cpus(), AtomicBool::new(false));
        thread::scope(|scope| {
            // It inherits the worker's CPU.
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
            let (deadline, mut has_moved) = (Instant::now() + patience, false);
            while !has_moved && Instant::now() < deadline {
                // These wake the other worker, which then becomes the stall monitor.
                (0..2)
                    .for_each(|_| worker.add_work(Stage::Closure, Call(Some(|_: &mut Worker| ()))));
                thread::yield_now();
                has_moved = allowed_cpus() != own;
            }
            is_over.store(true, Relaxed);
            has_moved
        })
    });
    moved == [true]
}

#[test]
fn rebinding_moves_a_worker_whose_cpu_is_taken() {
    let config = |without: &str| node_local("NAPS", 2, without);
    if has_two_cpus() {
        makes_a_difference("rebinding", config, |mutator, expected| {
            stalled_worker_moves(mutator, Duration::from_secs(if expected { 60 } else { 1 }))
        });
    }
}

#[test]
fn no_worker_moves_to_a_cpu_that_the_process_has_lost() {
    if has_two_cpus() {
        Case::new("taskset").passes(|| {
            pin_to(2);
            let mutator = &mut node_local("NAPS", 2, "").start();
            in_a_collection(mutator, (Stage::Closure, 1), |_| ());
            set_allowed_cpus(std::process::id(), &allowed_cpus()[..1]);
            assert!(!stalled_worker_moves(mutator, Duration::from_secs(1)));
        });
    }
}

#[test]
fn node_queues_have_a_thief_try_its_own_node_first() {
    const WORKERS: usize = 6;
    const NODES: usize = 3;
    let config = |without: &str| {
        node_local(
            "NAPS",
            WORKERS,
            &format!("worker-limit+lazy-parking+last-victim+{without}"),
        )
        .option("numa_topology", format!("virtual:{NODES}"))
    };
    makes_a_difference("node-queues", config, |mutator, _| {
        (0..30).all(|round| {
            // Every worker gets one packet. All but the thief offer another, and wait until it has stolen one.
            let (all_hold, stolen) = (
                Arc::new(Barrier::new(WORKERS)),
                Arc::new(Barrier::new(WORKERS)),
            );
            let (thief, is_first) = (round % WORKERS, Arc::new(AtomicBool::new(true)));
            let (tell, told) = mpsc::channel();
            in_a_collection(mutator, (Stage::Closure, WORKERS), move |worker| {
                all_hold.wait();
                let (owner, signal) = (worker.ordinal, stolen.clone());
                if owner == thief {
                    all_hold.wait();
                    return;
                }
                let offer = move |_: &mut Worker| {
                    if is_first.swap(false, Relaxed) {
                        tell.send(owner).unwrap();
                        signal.wait();
                    }
                };
                worker.add_work(Stage::Closure, Call(Some(offer)));
                // A worker keeps its newest packet from thieves.
                worker.add_work(Stage::Closure, Call(Some(|_: &mut Worker| ())));
                all_hold.wait();
                stolen.wait();
            });
            told.recv().unwrap() % NODES == thief % NODES
        })
    });
}
