//! Where objects lie and who collects them, as `MMTK_COUNT_LOCALITY` counts it on virtual nodes.

use numagc_test_vm::*;
use serde_json::Value;

use crate::heap_size::{assert_list_intact, grow_list};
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
