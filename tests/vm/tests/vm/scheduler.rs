//! The node-local scheduler keeps upstream's contract, and never hangs.

use mmtk::memory_manager::add_work_packet;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::VMThread;
use mmtk::AllocationSemantics::{Immortal, Los};
use mmtk::MMTK;
use numagc_test_vm::{collections, mmtk, Case, Config, Program, Scope, TestVm, MIB};
use std::sync::{mpsc, Arc, Barrier};
use std::{fs, thread};

const TECHNIQUES: [&str; 9] = [
    "node-queues",
    "lazy-parking",
    "worker-limit",
    "binding",
    "rebinding",
    "root-affinity",
    "last-victim",
    "adaptive-termination",
    "depth-first",
];

pub fn node_local(plan: &str, workers: usize, without: &str) -> Config {
    Config::new(plan)
        .option("scheduler", "node-local")
        .option("threads", workers)
        .option("scheduler_without", without)
}

pub struct Call<F>(pub Option<F>);

impl<F: FnOnce(&mut GCWorker<TestVm>) + Send + 'static> GCWork<TestVm> for Call<F> {
    fn do_work(&mut self, worker: &mut GCWorker<TestVm>, _: &'static MMTK<TestVm>) {
        self.0.take().unwrap()(worker);
    }
}

fn on_a_worker(call: impl FnOnce(&mut GCWorker<TestVm>) + Send + 'static) {
    add_work_packet(mmtk(), WorkBucketStage::Unconstrained, Call(Some(call)));
}

pub fn allowed_cpus() -> Vec<usize> {
    // SAFETY: zeros are an empty set, and the calls keep within its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        Vec::from_iter((0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)))
    }
}

/// Thread 0 is the calling one.
pub fn set_allowed_cpus(thread: u32, cpus: &[usize]) {
    // SAFETY: as above.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        assert_eq!(
            libc::sched_setaffinity(thread as _, size_of_val(&set), &set),
            0
        );
    }
}

/// Keeps this thread, and those that it starts, to the first `count` allowed CPUs.
pub fn pin_to(count: usize) {
    let cpus = allowed_cpus();
    set_allowed_cpus(0, &cpus[..count.min(cpus.len())]);
}

fn collect_in_a_row(plan: &str, count: usize, crews: &[(usize, &str)]) {
    for &(workers, without) in crews {
        for cpus in [1, 2] {
            Case::new(format!(
                "{workers} workers, {cpus} CPUs, without [{without}]"
            ))
            .passes(|| {
                pin_to(cpus);
                let mut thread = node_local(plan, workers, without)
                    .heap(16 * MIB, 16 * MIB)
                    .start();
                (0..count).for_each(|_| thread.collect(Scope::Young));
                assert_eq!(collections().total(), count);
            });
        }
    }
}

#[test]
fn a_hundred_thousand_collections_in_a_row_end() {
    // With the limit, no more than two workers would ever be awake.
    let crews = [(1, ""), (2, ""), (7, "worker-limit"), (32, "worker-limit")];
    collect_in_a_row("NAPS", 100_000, &crews);
}

#[test]
fn collections_that_have_packets_for_every_worker_end() {
    let crews = [(2, ""), (32, ""), (7, "worker-limit"), (7, "lazy-parking")];
    collect_in_a_row("SemiSpace", 1_000, &crews);
}

#[test]
fn the_heap_stays_right_without_any_one_technique_or_all() {
    let all = TECHNIQUES.join("+");
    for (seed, without) in (0..).zip(TECHNIQUES.into_iter().chain([all.as_str()])) {
        for plan in ["NAPS", "GenImmix"] {
            Case::new(format!("{plan} without {without}")).passes(|| {
                let nodes = format!("virtual:{}", 2 + seed % 2);
                let config = node_local(plan, 5, without).option("numa_topology", nodes);
                // Upstream's young collections mishandle its non-moving space.
                let program = Program {
                    semantics: &[Los, Immortal],
                    ..Program::new(seed)
                };
                program.run(&mut config.start());
            });
        }
    }
}

#[test]
fn a_bindings_designated_packet_runs_on_its_workers_own_thread() {
    const WORKERS: usize = 4;
    Case::new("designated").passes(|| {
        let mut mutator = node_local("SemiSpace", WORKERS, "worker-limit").start();
        // Each packet holds its worker until the last has found one.
        let all_have_one = Arc::new(Barrier::new(WORKERS));
        let meet_a_worker = |_| {
            let (sender, receiver) = mpsc::channel();
            let all_have_one = all_have_one.clone();
            on_a_worker(move |worker| {
                sender
                    .send((worker.shared.clone(), thread::current().id()))
                    .unwrap();
                all_have_one.wait();
            });
            receiver.recv().unwrap()
        };
        let workers: Vec<_> = (0..WORKERS).map(meet_a_worker).collect();

        for (shared, owner) in workers.iter().cycle().take(50 * WORKERS) {
            let (sender, receiver) = mpsc::channel();
            let tell = move |_: &mut GCWorker<TestVm>| sender.send(thread::current().id()).unwrap();
            assert!(shared
                .designated_work
                .push(Box::new(Call(Some(tell))))
                .is_ok());
            mutator.collect(Scope::Full);
            assert_eq!(receiver.try_recv(), Ok(*owner));
        }
    });
}

#[test]
fn workers_exit_for_a_fork_and_come_back_and_exit_for_good() {
    for (plan, without) in [("NAPS", ""), ("ConcurrentImmix", "worker-limit")] {
        Case::new(plan).passes(|| {
            // A listing of /proc/self/task can miss threads while others exit.
            let threads = || -> usize {
                let status = fs::read_to_string("/proc/self/status").unwrap();
                let count = status
                    .lines()
                    .find_map(|line| line.strip_prefix("Threads:"));
                count.unwrap().trim().parse().unwrap()
            };
            let without_workers = threads();
            let await_exits = || {
                while threads() > without_workers {
                    thread::yield_now();
                }
            };
            let mut mutator = node_local(plan, 7, without).start();
            for _ in 0..50 {
                mutator.collect(Scope::Full);
                mmtk().prepare_to_fork();
                await_exits();
                mmtk().after_fork(VMThread::UNINITIALIZED);
            }
            mutator.collect(Scope::Full);
            assert_eq!(collections().total(), 51);
            drop(mutator);
            mmtk().shutdown();
            await_exits();
        });
    }
}

#[test]
fn a_worker_that_panics_ends_the_process_with_a_message() {
    for scheduler in ["node-local", "stock"] {
        Case::new(scheduler).stops_with(&["a bad packet", "GC worker", "process ends"], || {
            // The case's own hook would end the process first.
            drop(std::panic::take_hook());
            let _mutator = Config::new("SemiSpace")
                .option("scheduler", scheduler)
                .start();
            on_a_worker(|_| panic!("a bad packet"));
            loop {
                thread::park();
            }
        });
    }
}

#[test]
fn switching_off_a_technique_of_the_stock_scheduler_is_refused() {
    Case::new("stock").stops_with(&["scheduler_without", "node-local"], || {
        Config::new("SemiSpace")
            .option("scheduler_without", "binding")
            .start();
    });
}
