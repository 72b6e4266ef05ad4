//! Concurrent cycles, stepped by hand. `MMTK_VERIFY` and the shadow graph check every pause.

use mmtk::AllocationSemantics::{Default as Ordinary, Immortal, Los};
use numagc_test_vm::*;

use crate::{bindings, heap};

/// Roots: an object that the marker scans at once, a list that it takes many steps to follow, and two for
/// the test's own use.
const SCANNED: usize = 0;
const LIST: usize = 1;
const HELD: usize = 2;
const SCRATCH: usize = 3;

fn config() -> Config {
    let config = Config::new("NAPS").pause_goal(1_000_000);
    config
        .option("verify", true)
        .option("region_bytes", 256 * KIB)
}

fn stepped(label: &str, config: Config, body: impl Fn(&mut Thread)) {
    for (binding, config) in bindings(config) {
        Case::new(format!("{label}, {binding}")).passes(|| {
            let thread = &mut config.start();
            concurrent_cycles().suspend();
            body(thread)
        });
    }
}

fn make(thread: &mut Thread, shape: Shape) -> Object {
    let object = thread.try_allocate(shape, Ordinary).unwrap();
    Shadow::adopt(object, true);
    object
}

fn hold(thread: &Thread, root: usize, object: Option<Object>) {
    Shadow::lock().set_root(thread.root(root), object);
}

fn held(thread: &Thread, root: usize) -> Object {
    thread.root(root).get().unwrap()
}

/// Puts a new object in front of what `root` holds.
fn prepend(thread: &mut Thread, root: usize, shape: Shape) {
    let object = make(thread, shape);
    Shadow::store(thread, object, 0, thread.root(root).get());
    hold(thread, root, Some(object));
}

fn begin_marking(thread: &mut Thread) {
    let before = cycles().markings;
    concurrent_cycles().request();
    thread.step_cycle_until(|cycles| cycles.markings > before);
}

fn finish_sweeping(thread: &mut Thread) {
    let before = cycles().remarks;
    thread.step_cycle_until(|cycles| cycles.remarks > before);
    thread.step_cycle(usize::MAX);
}

fn finish_cycle(thread: &mut Thread) {
    let before = cycles().finished;
    finish_sweeping(thread);
    for _ in 0..20 {
        thread.step_cycle(usize::MAX);
        thread.collect(Scope::Young);
    }
    assert_eq!((cycles().finished, collections().full), (before + 1, 0));
}

/// The last cell of the list. It is an array, whose element is the object to hide.
fn last_cell(thread: &Thread) -> Object {
    let mut cells = std::iter::successors(thread.root(LIST).get(), |cell| cell.field(0).get());
    cells.find(|cell| cell.shape().kind == Kind::Array).unwrap()
}

/// Lets the marker scan an object of some shape, and stops it far from another, which `hide` is then to store
/// somewhere behind it. The only path to that object that the marker has yet to follow is cut.
fn survives_hiding(
    label: &str,
    (kind, fields, payload): (Kind, usize, usize),
    hide: impl Fn(&mut Thread),
) {
    stepped(label, config(), |thread| {
        prepend(thread, LIST, Shape::record(1, 64));
        prepend(thread, LIST, Shape::record(1, 64));
        prepend(thread, LIST, Shape::array(1));
        (0..20_000).for_each(|_| prepend(thread, LIST, Shape::record(1, 0)));
        prepend(thread, SCANNED, Shape::new(kind, fields, payload));
        begin_marking(thread);
        thread.step_cycle(4);
        hide(thread);
        Shadow::store(thread, last_cell(thread), 0, None);
        finish_cycle(thread);
    });
}

fn hidden(thread: &Thread) -> Option<Object> {
    last_cell(thread).field(0).get()
}

#[test]
fn an_object_survives_being_hidden_in_a_root() {
    survives_hiding("root", (Kind::Record, 1, 0), |thread| {
        hold(thread, HELD, hidden(thread))
    });
}

#[test]
fn an_object_survives_being_hidden_in_a_scanned_object() {
    for (label, payload) in [("small", 0), ("large", 200 * KIB)] {
        survives_hiding(label, (Kind::Record, 2, payload), |thread| {
            Shadow::store(thread, held(thread, SCANNED), 1, hidden(thread))
        });
    }
}

#[test]
fn an_object_survives_being_hidden_by_an_array_copy() {
    survives_hiding("copy", (Kind::Array, 100, 0), |thread| {
        let (from, to) = (
            last_cell(thread).fields(0..1),
            held(thread, SCANNED).fields(99..100),
        );
        Shadow::lock().copy(thread, from, to);
    });
}

#[test]
fn an_object_survives_being_hidden_in_a_young_object_whether_or_not_that_is_promoted() {
    for (label, payload, collections) in [
        ("young", 0, 0),
        ("promoted", 0, 16),
        ("large", 200 * KIB, 16),
    ] {
        survives_hiding(label, (Kind::Record, 2, 0), |thread| {
            prepend(thread, HELD, Shape::record(2, payload));
            prepend(thread, HELD, Shape::record(1, 0));
            (0..collections).for_each(|_| thread.collect(Scope::Young));
            let holder = held(thread, HELD).field(0).get().unwrap();
            assert_eq!(heap().is_young(holder.address()), collections == 0);
            Shadow::store(thread, holder, 1, hidden(thread));
        });
    }
}

#[test]
fn an_object_survives_being_hidden_in_an_object_that_is_promoted_by_the_remark() {
    stepped("remark", config().option("max_tenuring_age", 0), |thread| {
        prepend(thread, HELD, Shape::record(1, 0));
        prepend(thread, HELD, Shape::new(Kind::Weak, 1, 0));
        hold(thread, SCANNED, held(thread, HELD).field(0).get());
        thread.collect(Scope::Young);
        hold(thread, SCANNED, None);
        begin_marking(thread);
        thread.step_cycle(usize::MAX);
        thread.step_cycle(usize::MAX);
        let holder = make(thread, Shape::record(1, 0));
        Shadow::store(thread, holder, 0, held(thread, HELD).field(0).get());
        hold(thread, SCRATCH, Some(holder));
        finish_cycle(thread);
    });
}

#[test]
fn an_old_weak_reference_is_cleared_unless_the_program_has_stored_its_referent_meanwhile() {
    for is_rescued in [false, true] {
        stepped(&is_rescued.to_string(), config(), |thread| {
            prepend(thread, SCRATCH, Shape::record(1, 0));
            prepend(thread, SCANNED, Shape::record(1, 0));
            let weak = make(thread, Shape::new(Kind::Weak, 1, 0));
            Shadow::store(thread, weak, 0, thread.root(SCRATCH).get());
            hold(thread, HELD, Some(weak));
            (0..17).for_each(|_| thread.collect(Scope::Young));
            hold(thread, SCRATCH, None);
            begin_marking(thread);
            thread.step_cycle(usize::MAX);
            if is_rescued {
                let referent = thread.load(held(thread, HELD), 0);
                Shadow::store(thread, held(thread, SCANNED), 0, referent);
            }
            finish_cycle(thread);
            assert_eq!(held(thread, HELD).field(0).get().is_some(), is_rescued);
        });
    }
}

#[test]
fn a_cycle_finalises_a_dead_old_object_and_keeps_what_that_reaches() {
    stepped("finaliser", config(), |thread| {
        (0..100).for_each(|_| prepend(thread, HELD, Shape::record(1, 8)));
        Shadow::lock().add_finaliser(held(thread, HELD));
        (0..17).for_each(|_| thread.collect(Scope::Young));
        hold(thread, HELD, None);
        begin_marking(thread);
        finish_cycle(thread);
        assert_eq!(Shadow::lock().tally.finalised, 1);
    });
}

#[test]
fn what_only_an_immortal_object_reaches_survives() {
    stepped("immortal", config(), |thread| {
        let immortal = thread.try_allocate(Shape::record(1, 0), Immortal).unwrap();
        let child = thread.allocate(Shape::record(0, 8));
        thread.store(immortal, 0, Some(child));
        begin_marking(thread);
        finish_cycle(thread);
    });
}

/// Promotes 16 MiB in a large array, and then drops all but one element in `kept_one_in`.
fn promote_and_thin_out(thread: &mut Thread, kept_one_in: usize) {
    const ELEMENTS: usize = 1 << 16;
    let array = make(thread, Shape::array(ELEMENTS));
    hold(thread, LIST, Some(array));
    for index in 0..ELEMENTS {
        let element = make(thread, Shape::record(2, 224));
        Shadow::store(thread, held(thread, LIST), index, Some(element));
    }
    thread.collect(Scope::Young);
    for index in (0..ELEMENTS).filter(|index| index % kept_one_in > 0) {
        Shadow::store(thread, held(thread, LIST), index, None);
    }
}

fn tenuring() -> Config {
    config()
        .option("max_tenuring_age", 0)
        .heap(128 * MIB, 128 * MIB)
}

#[test]
fn empty_regions_and_dead_large_objects_are_freed_by_the_sweep_with_no_further_pause() {
    stepped("empty", tenuring(), |thread| {
        promote_and_thin_out(thread, 1);
        prepend(thread, LIST, Shape::record(1, 8 * MIB));
        thread.collect(Scope::Young);
        hold(thread, LIST, None);
        begin_marking(thread);
        assert!(heap().usage().old.used > 23 * MIB);
        finish_sweeping(thread);
        assert!(heap().usage().old.used < MIB, "{:?}", heap().usage());
    });
}

#[test]
fn sparse_regions_are_evacuated_a_few_at_a_time_while_the_program_stores_references_into_them() {
    stepped(
        "sparse",
        tenuring().option("numa_topology", "virtual:2"),
        |thread| {
            promote_and_thin_out(thread, 8);
            prepend(thread, SCANNED, Shape::record(1, 0));
            begin_marking(thread);
            finish_sweeping(thread);
            assert!(heap().usage().old.used > 15 * MIB);
            let element =
                |thread: &Thread, index: usize| held(thread, LIST).field(index * 512).get();
            for round in 0..8 {
                thread.step_cycle(usize::MAX);
                for index in 0..64 {
                    // One reference from an old object, and one from an object that is about to be.
                    Shadow::store(
                        thread,
                        element(thread, index).unwrap(),
                        round % 2,
                        element(thread, 127 - index),
                    );
                    prepend(thread, HELD, Shape::record(2, 0));
                    Shadow::store(thread, held(thread, HELD), 1, element(thread, 2 * index));
                }
                thread.collect(Scope::Young);
            }
            assert!(
                cycles().mixed >= 4 && cycles().finished == 1,
                "{:?}",
                cycles()
            );
            assert!(heap().usage().old.used < 4 * MIB, "{:?}", heap().usage());
        },
    );
}

#[test]
fn a_slot_outside_the_heap_that_has_no_card_never_refers_to_an_evacuated_object() {
    stepped("outside", tenuring(), |thread| {
        promote_and_thin_out(thread, 8);
        // It is large, since a copy of it would be scanned.
        let owner = thread.allocate(Shape::new(Kind::Owner, 0, 200 * KIB));
        thread.root(HELD).set(Some(owner));
        begin_marking(thread);
        finish_sweeping(thread);
        thread.step_cycle(usize::MAX);
        let samples = thread.allocate(Shape::array(OUTSIDE_SLOTS));
        let element = |thread: &Thread, index| {
            held(thread, LIST)
                .field((1 << 16) / OUTSIDE_SLOTS * index)
                .get()
        };
        (0..OUTSIDE_SLOTS).for_each(|index| thread.store(samples, index, element(thread, index)));
        thread.copy_outside(samples, None);
        (0..8).for_each(|_| thread.collect(Scope::Young));
        assert!((0..OUTSIDE_SLOTS).all(|index| outside_slot(index).get() == element(thread, index)));
    });
}

#[test]
fn an_object_that_is_promoted_during_the_sweep_survives_it() {
    for (label, payload) in [("small", 0), ("large", 60 * KIB)] {
        stepped(label, tenuring(), |thread| {
            let promote = |thread: &mut Thread| {
                let object = thread
                    .try_allocate(
                        Shape::record(1, payload),
                        if payload > 0 { Los } else { Ordinary },
                    )
                    .unwrap();
                Shadow::adopt(object, true);
                Shadow::store(thread, object, 0, thread.root(HELD).get());
                hold(thread, HELD, Some(object));
                thread.collect(Scope::Young);
            };
            promote(thread);
            begin_marking(thread);
            thread.step_cycle_until(|cycles| cycles.remarks == 1);
            // It would fit beside the first.
            promote(thread);
            thread.step_cycle(usize::MAX);
            thread.collect(Scope::Young);
        });
    }
}

#[test]
fn a_dirty_card_never_leads_to_a_dead_object_that_has_yet_to_be_swept() {
    for (label, payload) in [("small", 0), ("large", 200 * KIB)] {
        stepped(label, tenuring(), |thread| {
            let dead = thread.allocate(Shape::record(1, payload));
            thread.root(HELD).set(Some(dead));
            thread.collect(Scope::Young);
            let dead = held(thread, HELD);
            thread.root(HELD).set(None);
            begin_marking(thread);
            thread.step_cycle_until(|cycles| cycles.remarks == 1);
            // As a neighbour's store would, this dirties its card. What it holds may be anything by now.
            let bait = thread.allocate(Shape::record(0, 100 * KIB));
            thread.store(dead, 0, Some(bait));
            let before = heap().usage().old.used;
            thread.collect(Scope::Young);
            assert_eq!(heap().usage().old.used, before);
        });
    }
}

#[test]
fn a_full_collection_may_come_at_any_step_of_a_cycle_and_serves_its_request() {
    stepped("full", tenuring().option("verify", false), |thread| {
        for pauses in 0.. {
            promote_and_thin_out(thread, 8);
            let number = concurrent_cycles().request();
            for pause in 0..pauses {
                thread.step_cycle(20 + pause * pause);
                thread.collect(Scope::Young);
            }
            thread.step_cycle(3);
            thread.collect(Scope::Full);
            concurrent_cycles().wait(number);
            if cycles().mixed > 0 {
                break;
            }
        }
        assert!(cycles().abandoned > 3);
    });
}

#[test]
fn a_program_that_outruns_the_workers_has_pauses_do_their_work_and_needs_no_full_collection() {
    stepped("outrun", config().option("verify", false), |thread| {
        // No step is ever taken.
        for index in 0..300 {
            thread.root(index % 8).set(None);
            for _ in 0..1000 {
                let cell = thread.allocate(Shape::record(1, 1000));
                thread.store(cell, 0, thread.root(index % 8).get());
                thread.root(index % 8).set(Some(cell));
            }
        }
        let Cycles {
            outrun, finished, ..
        } = cycles();
        assert!(
            outrun > 0 && finished > 0 && collections().full == 0,
            "{:?} {:?}",
            cycles(),
            collections()
        );
    });
}

#[test]
fn a_pause_goal_is_refused_where_it_cannot_be_kept() {
    let refused = |label: &str, words: &[&str], config: Config| {
        Case::new(label).stops_with(words, || drop(config.start()));
    };
    let unsupported = Config::new("NumaGiC").option("pause_goal", 20);
    refused(
        "binding",
        &["pause_goal", "this binding does not"],
        unsupported,
    );
    refused(
        "scheduler",
        &["pause_goal", "node-local"],
        config().option("scheduler", "stock"),
    );
}
