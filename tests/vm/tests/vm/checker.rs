//! The shadow graph's checks can fail: each test here does the damage that a collector might.

use numagc_test_vm::*;

fn tracked(thread: &mut Thread, root: usize, shape: Shape, may_move: bool) -> Object {
    let object = thread.allocate(shape);
    Shadow::adopt(object, may_move);
    Shadow::lock().set_root(thread.root(root), Some(object));
    object
}

/// Calls `damage` with a holder whose field 0 leads to a target, both rooted, and collects.
fn notices(kind: Kind, message: &str, damage: impl FnOnce(&mut Thread, Object, Object)) {
    Case::new(message).stops_with(&[message], || {
        let thread = &mut Config::new("SemiSpace").start();
        let holder = tracked(thread, 0, Shape::new(kind, 1, 0), true);
        let target = tracked(thread, 1, Shape::record(0, 8), true);
        Shadow::store(thread, holder, 0, Some(target));
        damage(thread, holder, target);
        thread.collect(Scope::Full);
    });
}

#[test]
fn the_shadow_notices_a_wrong_edge() {
    notices(Kind::Record, "holds None", |_, holder, _| {
        holder.field(0).set(None);
    });
    notices(Kind::Record, "field 0 of", |_, holder, _| {
        holder.field(0).set(Some(holder));
    });
}

#[test]
fn the_shadow_notices_a_changed_payload() {
    notices(Kind::Record, "intact", |_, _, target| {
        // The target has no fields, so this is its payload.
        target.field(0).set(None);
    });
}

#[test]
fn the_shadow_notices_an_object_copied_twice() {
    // The walk may meet either copy first, so the message may name the root or the field.
    notices(Kind::Record, ", not 0x", |thread, holder, target| {
        let twin = thread.allocate(target.shape());
        twin.stamp(target.id());
        holder.field(0).set(Some(twin));
        Shadow::lock().set_root(shared_root(0), Some(target));
    });
}

#[test]
fn the_shadow_notices_a_fixed_object_that_moved() {
    notices(Kind::Record, "moved from", |thread, _, _| {
        tracked(thread, 2, Shape::record(0, 0), false);
    });
}

#[test]
fn the_shadow_notices_a_pinned_object_that_moved() {
    notices(Kind::Record, "pinned object", |_, _, target| {
        let pin = Pin::all_of(Pinning::Call).next().unwrap();
        Shadow::lock().set_pin(pin, Some(target));
    });
}

#[test]
fn the_shadow_notices_a_weak_field_cleared_too_early_or_too_late() {
    notices(Kind::Weak, "lost its live referent", |_, holder, _| {
        holder.field(0).set(None);
    });
    notices(Kind::Weak, "kept its dead referent", |thread, _, target| {
        Shadow::lock().set_root(thread.root(1), None);
        thread.root(2).set(Some(target));
    });
}
