//! `MMTK_VERIFY` catches a binding's faults.

use mmtk::util::Address;
use numagc_test_vm::*;

use crate::{bindings, heap};

/// Calls `fault` with an old object and a young one, neither of which refers to the other.
fn catches(label: &str, words: &[&str], fault: impl Fn(Object, Object)) {
    for (binding, config) in bindings(Config::new("NAPS")) {
        let case = Case::new(format!("{label}, {binding}")).env("MMTK_VERIFY", "true");
        case.stops_with(words, || {
            let thread = &mut config.start();
            let root = thread.root(0);
            root.set(Some(thread.allocate(Shape::record(1, 0))));
            while heap().is_young(root.get().unwrap().address()) {
                thread.collect(Scope::Young);
            }
            thread.collect(Scope::Young);
            let young = thread.allocate(Shape::record(0, 64));
            fault(root.get().unwrap(), young);
            thread.collect(Scope::Young);
        });
    }
}

#[test]
fn verify_catches_a_skipped_write_barrier() {
    catches("skipped", &["MMTK_VERIFY", "barrier"], |old, young| {
        old.field(0).set(Some(young));
    });
}

#[test]
fn verify_catches_a_wild_pointer() {
    catches("outside the heap", &["MMTK_VERIFY", "0x1238"], |old, _| {
        old.field(0).set(Object::at(Address::ZERO + 0x1238usize));
    });
    catches("in free memory", &["MMTK_VERIFY"], |_, _| {
        let reserved = heap().reserved();
        let middle = reserved.start + (reserved.end - reserved.start) / 2;
        shared_root(0).set(Object::at(middle));
    });
    catches("inside an object", &["MMTK_VERIFY"], |_, young| {
        shared_root(0).set(Object::at(young.address() + 16usize));
    });
}
