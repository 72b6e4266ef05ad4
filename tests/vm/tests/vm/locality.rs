//! Where objects lie and who collects them, as `MMTK_COUNT_LOCALITY` counts it on virtual nodes.

use std::sync::Barrier;

use numagc_test_vm::*;
use serde_json::Value;

use crate::heap_size::{assert_list_intact, grow_list};
use crate::scheduler::pin_to;
use crate::statistics::statistics_of;

const NODES: usize = 4;

fn numagic() -> Config {
    Config::new("NumaGiC")
        .flavour(Flavour::Extended)
        .option("numa_topology", format!("virtual:{NODES}"))
        .option("threads", NODES)
        .option("count_locality", true)
}

/// One thread for each node makes a stretch of one list, which is then collected in both ways.
fn list_over_all_nodes(thread: &mut Thread) {
    let mut length = grow_list(thread, 0, MIB / 2);
    for _ in 1..NODES {
        shared_root(0).set(thread.root(0).get());
        let extend = move || {
            let thread = &mut Thread::attach();
            thread.root(0).set(shared_root(0).get());
            let added = grow_list(thread, length, MIB / 2);
            shared_root(0).set(thread.root(0).get());
            added
        };
        length += thread.blocking(|| std::thread::spawn(extend).join().unwrap());
        thread.root(0).set(shared_root(0).get());
    }
    for scope in [Scope::Young, Scope::Full, Scope::Full] {
        thread.collect(scope);
    }
    assert_list_intact(thread, length);
}

fn counts(config: Config, name: &str) -> Option<(impl Fn(&str) -> f64, Value)> {
    let file = statistics_of(config, name, list_over_all_nodes)?;
    let locality = file["locality"].clone();
    Some((move |name: &str| locality[name].as_f64().unwrap(), file))
}

#[test]
fn a_distributed_trace_touches_and_leaves_every_object_on_its_own_node() {
    let config = numagic().option("numa_trace", "distributed");
    let Some((locality, file)) = counts(config, "distributed") else {
        return;
    };
    assert_eq!((locality("gc_access"), locality("copy")), (1.0, 1.0));
    assert!(
        locality("spatial") > 0.99 && locality("imbalance") < 0.01,
        "{file}"
    );
    // The list crosses three borders in each of three collections.
    assert!(file["messages"]["sent"].as_u64().unwrap() >= 9, "{file}");
    assert_eq!(file["messages"]["sent"], file["messages"]["received"]);
}

#[test]
fn interleaved_spaces_leave_a_worker_its_share_of_the_objects_by_chance() {
    let config = numagic()
        .option("numa_young", "interleaved")
        .option("numa_old", "interleaved")
        .option("numa_trace", "steal");
    let Some((locality, file)) = counts(config, "interleaved") else {
        return;
    };
    for share in ["gc_access", "copy"] {
        assert!(
            (locality(share) - 1.0 / NODES as f64).abs() < 0.05,
            "{file}"
        );
    }
    assert!(file["messages"]["sent"].is_null(), "{file}");
}

#[test]
fn without_local_copying_a_workers_copies_go_to_every_node() {
    let config = numagic()
        .option("numa_trace", "distributed")
        .option("numa_copy", false);
    let Some((locality, file)) = counts(config, "wandering") else {
        return;
    };
    assert!((0.1..0.4).contains(&locality("copy")), "{file}");
}

#[test]
fn one_thread_can_fill_the_whole_heap() {
    Case::new("one thread").passes(|| {
        let thread = &mut numagic().start();
        let length = grow_list(thread, 0, 128 * MIB);
        assert!(length * KIB > 58 * MIB, "{length} KiB of 64 MiB");
        assert_list_intact(thread, length);
    });
}

#[test]
fn one_worker_collects_the_nodes_that_have_none() {
    let config = numagic()
        .option("numa_trace", "distributed")
        .option("threads", 1);
    let Some((_, file)) = counts(config, "alone") else {
        return;
    };
    assert_eq!(file["messages"]["sent"], 0);
}

#[test]
fn a_distributed_trace_is_refused_under_the_stock_scheduler() {
    Case::new("stock").stops_with(&["numa_trace=distributed", "scheduler=node-local"], || {
        numagic()
            .option("numa_trace", "distributed")
            .option("scheduler", "stock")
            .start();
    });
}

/// Trees of 64 KiB, made on all nodes in turn, hang from one array, so the roots say nothing of nodes.
fn trees_of_all_nodes(thread: &mut Thread) {
    const TREES: usize = 512;
    shared_root(0).set(Some(thread.allocate(Shape::array(TREES))));
    for node in 0..NODES {
        let plant = move || {
            let thread = &mut Thread::attach();
            for index in (node..TREES).step_by(NODES) {
                let cells =
                    Vec::from_iter((0..1024).map(|_| thread.allocate(Shape::record(2, 32))));
                for child in 1..cells.len() {
                    thread.store(cells[(child - 1) / 2], child % 2, Some(cells[child]));
                }
                thread.store(shared_root(0).get().unwrap(), index, Some(cells[0]));
            }
        };
        thread.blocking(|| std::thread::spawn(plant).join().unwrap());
    }
    assert_eq!(collections().total(), 0, "the cells would have moved");
    thread.collect(Scope::Young);
    thread.collect(Scope::Full);
}

/// With more workers than CPUs, so that they advance in lock step.
fn on_two_cpus(config: Config) -> Config {
    if !Case::is_parent() {
        pin_to(2);
    }
    let config = config.heap(256 * MIB, 256 * MIB);
    config.option("nursery", format!("Fixed:{}", 128 * MIB))
}

#[test]
fn the_default_trace_keeps_to_its_node_and_its_workers_busy_where_plain_stealing_does_not() {
    for (name, config, expected) in [
        ("adaptive", numagic(), 0.85..1.0),
        ("steal", numagic().option("numa_trace", "steal"), 0.0..0.7),
    ] {
        let Some(file) = statistics_of(on_two_cpus(config), name, trees_of_all_nodes) else {
            continue;
        };
        let gc_access = file["locality"]["gc_access"].as_f64().unwrap();
        assert!(
            expected.start <= gc_access && gc_access <= expected.end,
            "{name}: {gc_access}"
        );
        let workers = file["worker_ms"].as_array().unwrap();
        let busy = Vec::from_iter(
            workers
                .iter()
                .map(|worker| worker["busy"].as_f64().unwrap()),
        );
        let mean = busy.iter().sum::<f64>() / NODES as f64;
        assert!(
            busy.iter().all(|&busy| busy > mean / 2.0),
            "{name}: {busy:?}"
        );
    }
}

#[test]
fn a_threads_roots_are_scanned_on_its_own_node() {
    const THREADS: usize = 400;
    for (flavour, local_roots) in [
        (Flavour::Plain, true),
        (Flavour::Extended, true),
        (Flavour::Extended, false),
    ] {
        Case::new(format!("{flavour:?} {local_roots}")).passes(|| {
            let config = numagic().flavour(flavour).option("numa_roots", local_roots);
            let main = &mut on_two_cpus(config).start();
            let barrier = Barrier::new(THREADS + 1);
            let is_scanned_at_home = || {
                let thread = &mut Thread::attach();
                thread.allocate(Shape::record(1, 8));
                thread.blocking(|| [(); 2].map(|()| barrier.wait()));
                thread.scanned_by() % NODES == our_heap().unwrap().current_node()
            };
            let at_home = std::thread::scope(|scope| {
                let threads = Vec::from_iter((0..THREADS).map(|_| scope.spawn(is_scanned_at_home)));
                main.blocking(|| barrier.wait());
                main.collect(Scope::Young);
                barrier.wait();
                threads
                    .into_iter()
                    .filter_map(|thread| thread.join().unwrap().then_some(()))
                    .count()
            });
            assert_eq!(at_home > THREADS / 2, local_roots, "{at_home}");
        });
    }
}

#[test]
fn a_long_trace_takes_few_locks_and_writes_to_few_shared_words() {
    const LIVE_MIB: usize = 200;
    for plan in ["NAPS", "NumaGiC"] {
        let config = numagic()
            .option("plan", plan)
            .option("numa_topology", "virtual:2")
            .option("threads", 2)
            .option("count_locality", false)
            .option("pretouch", true)
            .option("max_tenuring_age", 0)
            .option("nursery", format!("Fixed:{}", 450 * MIB));
        // Either node has pages for the list and for its copy. A fresh page would take more locks.
        let Some(file) = statistics_of(config.heap(1000 * MIB, 1000 * MIB), plan, |thread| {
            grow_list(thread, 0, LIVE_MIB * MIB);
            assert_eq!(collections().total(), 0);
            thread.collect(Scope::Young);
        }) else {
            continue;
        };
        let phases = file["records"][0]["phases"].as_array().unwrap();
        let copying = phases
            .iter()
            .find(|phase| phase["name"] == "Copying")
            .unwrap();
        let writes = copying["shared_writes"].as_u64().unwrap() as usize;
        assert!(
            (LIVE_MIB / 4..=LIVE_MIB).contains(&writes),
            "{plan}: {writes}"
        );
    }
}
