//! One binary for all tests on the VM, since each would compile every plan again.

mod capacity;
mod checker;
mod concurrent;
mod drop_in;
mod evacuation;
mod generations;
mod heap_size;
mod locality;
mod outside_slots;
mod pages;
mod random;
mod residency;
mod scheduler;
mod start_up;
mod statistics;
mod techniques;
mod timeline;
mod verify;

use numagc_test_vm::{Case, Config, Flavour, Thread};

const OUR_PLANS: [&str; 3] = ["NAPS", "NumaGiC", "BIBOP"];

/// Runs `body` under NAPS once for each way that a binding can use it.
fn for_each_binding(config: Config, body: impl Fn(&mut Thread)) {
    for (label, config) in bindings(config) {
        Case::new(label).passes(|| body(&mut config.start()));
    }
}

fn bindings(config: Config) -> [(&'static str, Config); 3] {
    let extended = config.clone().flavour(Flavour::Extended);
    [
        ("plain", config),
        ("object", extended.clone().option("barrier", "object")),
        ("card", extended.option("barrier", "card")),
    ]
}

fn heap() -> &'static mmtk::numa::GenerationalHeap {
    mmtk::numa::generational_heap(numagc_test_vm::mmtk()).expect("the plan is NAPS")
}
