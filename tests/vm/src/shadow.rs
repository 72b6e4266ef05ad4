//! The shadow graph: what the heap should hold, kept where no collector can reach it.
//!
//! A mutator changes the heap and the shadow together, under the shadow's lock and with no
//! safepoint between. At the end of each pause the two are walked side by side:
//!
//! 1. From the roots, along strong fields. Each node must be at one address, with its stamp.
//! 2. A weak field found there must still lead to its target if step 1 reached the target.
//!    Otherwise a full collection must have cleared it, and a young one may have.
//! 3. Only objects that step 1 missed may have been finalised; after a full collection, all of them.
//! 4. Whatever else the program can still get at, through a weak field or a finalised object, must
//!    be intact too.
//!
//! The target of a pin must be where it was, and so must all that a transitive pin reaches.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::{Mutex, MutexGuard};

use mmtk::util::Address;
use mmtk::BarrierSelector;

use crate::slot::Fields;
use crate::{
    mmtk, shared_root, weak, world, Kind, Object, Pin, Pinning, Scope, Shape, Slot, Thread, ROOTS,
};

/// An index into `Shadow::nodes`.
type Id = usize;
const NULL: Id = 0;

struct Node {
    shape: Shape,
    edges: Vec<Id>,
    address: Address,
    may_move: bool,
    /// The last check that reached this node.
    reached_in: usize,
}

/// What the checks have seen so far.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub checks: usize,
    pub objects: usize,
    pub moved: usize,
    /// How many of the objects were found in place under a pin.
    pub pinned: usize,
    pub weak_kept: usize,
    pub weak_cleared: usize,
    pub finalised: usize,
    /// The size of what the last check reached.
    pub live_bytes: usize,
}

pub struct Shadow {
    nodes: Vec<Option<Box<Node>>>,
    /// The ids whose entries in `nodes` are filled.
    known: Vec<Id>,
    roots: BTreeMap<Slot, Id>,
    finalisable: Vec<Id>,
    pub tally: Tally,
}

static SHADOW: Mutex<Shadow> = Mutex::new(Shadow {
    nodes: Vec::new(),
    known: Vec::new(),
    roots: BTreeMap::new(),
    finalisable: Vec::new(),
    tally: Tally {
        checks: 0,
        objects: 0,
        moved: 0,
        pinned: 0,
        weak_kept: 0,
        weak_cleared: 0,
        finalised: 0,
        live_bytes: 0,
    },
});

fn id_of(object: Option<Object>) -> Id {
    object.map_or(NULL, Object::id)
}

impl Shadow {
    /// Has the heap checked after every collection. The guard must not be held across a safepoint.
    pub fn lock() -> MutexGuard<'static, Self> {
        world::OBSERVER.get_or_init(|| |scope| Self::lock().check(scope));
        SHADOW.lock().unwrap()
    }

    /// Stamps a new object, and gives it a node.
    pub fn adopt(object: Object, may_move: bool) {
        let shape = object.shape();
        assert!(object.is_blank(), "new {object:?} is not zeroed: {shape:?}");
        let node = Box::new(Node {
            shape,
            edges: vec![NULL; shape.fields],
            address: object.address(),
            may_move,
            reached_in: 0,
        });
        let mut shadow = Self::lock();
        let id = shadow.nodes.len().max(NULL + 1);
        shadow.nodes.resize_with(id, || None);
        shadow.nodes.push(Some(node));
        shadow.known.push(id);
        drop(shadow);
        object.stamp(id);
    }

    pub fn set_root(&mut self, root: Slot, target: Option<Object>) {
        root.set(target);
        self.roots.insert(root, id_of(target));
    }

    pub fn set_pin(&mut self, pin: Pin, target: Option<Object>) {
        pin.announce(target);
        self.set_root(pin.slot(), target);
    }

    /// Writes a field. The barrier runs outside the lock, so that threads race in it.
    pub fn store(thread: &mut Thread, object: Object, index: usize, target: Option<Object>) {
        thread.store_with(object, index, target, |slot| {
            let mut shadow = Self::lock();
            slot.set(target);
            shadow.node(object.id()).edges[index] = id_of(target);
        });
    }

    pub fn copy(&mut self, thread: &mut Thread, from: Fields, to: Fields) {
        let edges = self.node(from.object.id()).edges[from.indices.clone()].to_vec();
        self.node(to.object.id()).edges[to.indices.clone()].copy_from_slice(&edges);
        thread.copy(from, to);
    }

    pub fn add_finaliser(&mut self, object: Object) {
        self.finalisable.push(object.id());
        weak::register_finaliser(object);
    }

    fn node(&mut self, id: Id) -> &mut Node {
        let node = self.nodes.get_mut(id).and_then(Option::as_deref_mut);
        node.unwrap_or_else(|| panic!("object {id} is dead or never existed"))
    }

    fn is_reached(&mut self, id: Id) -> bool {
        self.node(id).reached_in == self.tally.checks
    }

    /// Compares the heap with the shadow. No other thread may be running.
    pub(crate) fn check(&mut self, scope: Scope) {
        // A concurrent collection keeps whatever was alive when it began.
        let concurrent = mmtk().get_plan().constraints().barrier == BarrierSelector::SATBBarrier;
        let exact = scope == Scope::Full && !concurrent;
        self.tally.checks += 1;
        self.tally.live_bytes = 0;

        let pinned = self.pinned_places();
        let mut holders = Vec::new();
        for (root, id) in self.roots.clone() {
            self.walk(root.get(), id, &mut holders);
        }
        for (id, place) in pinned {
            let now = self.node(id).address;
            assert!(
                now == place,
                "pinned object {id} went from {place} to {now}"
            );
            self.tally.pinned += 1;
        }
        for &holder in &holders {
            self.check_weak_field(holder, exact);
        }
        let finalised: Vec<_> = std::iter::from_fn(weak::next_finalised).collect();
        self.check_finalised(&finalised, exact);

        for &object in &finalised {
            self.walk(Some(object), object.id(), &mut holders);
        }
        while let Some(holder) = holders.pop() {
            let edge = &mut self.node(holder.id()).edges[0];
            let referent = holder.field(0).get();
            if referent.is_none() {
                *edge = NULL;
            }
            let id = *edge;
            self.walk(referent, id, &mut holders);
        }
        if let Some(&revived) = finalised.first() {
            self.set_root(shared_root(ROOTS - 1), Some(revived));
        }
        self.forget_the_dead();
    }

    /// The nodes that the pins hold in place, with their addresses before this collection.
    fn pinned_places(&mut self) -> BTreeMap<Id, Address> {
        let targets = |way| Pin::all_of(way).filter_map(|pin| self.roots.get(&pin.slot()).copied());
        let mut pending = Vec::from_iter(targets(Pinning::Transitive));
        let direct = Vec::from_iter(targets(Pinning::Root).chain(targets(Pinning::Call)));
        let mut places = BTreeMap::new();
        while let Some(id) = pending.pop() {
            if id != NULL && places.insert(id, self.node(id).address).is_none() {
                let node = self.node(id);
                let edges = &node.edges[node.shape.strong_fields()];
                pending.extend(edges.iter().filter(|&&edge| edge != NULL));
            }
        }
        for id in direct.into_iter().filter(|&id| id != NULL) {
            places.insert(id, self.node(id).address);
        }
        places
    }

    /// Checks that `start` is node `id`, and so on along strong fields. Collects the weak objects.
    fn walk(&mut self, start: Option<Object>, id: Id, holders: &mut Vec<Object>) {
        let check = self.tally.checks;
        let mut pending = vec![(start, id, None)];
        while let Some((found, id, via)) = pending.pop() {
            let place = || match via {
                Some((holder, index)) => format!("check {check}: field {index} of {holder:?}"),
                None => format!("check {check}: a root, weak field or finaliser"),
            };
            let Some(object) = found.filter(|_| id != NULL) else {
                let agree = found.is_none() && id == NULL;
                assert!(agree, "{} holds {found:?}, not object {id}", place());
                continue;
            };
            let node = self.node(id);
            let moved = node.address != object.address();
            let expected = node.address;
            if node.reached_in == check {
                assert!(!moved, "{} holds {object:?}, not {expected}", place());
                continue;
            }
            let shape = node.shape;
            assert!(
                object.shape() == shape && object.has_stamp(id),
                "{} holds {object:?}, not object {id} intact: {shape:?}, last seen at {expected}",
                place()
            );
            assert!(node.may_move || !moved, "{shape:?} moved from {expected}");
            node.address = object.address();
            node.reached_in = check;
            for index in shape.strong_fields() {
                let (target, edge) = (object.field(index).get(), node.edges[index]);
                if target.is_some() || edge != NULL {
                    pending.push((target, edge, Some((object, index))));
                }
            }
            if shape.kind == Kind::Weak {
                holders.push(object);
            }
            self.tally.objects += 1;
            self.tally.moved += usize::from(moved);
            self.tally.live_bytes += shape.bytes;
        }
    }

    fn check_weak_field(&mut self, holder: Object, exact: bool) {
        let id = self.node(holder.id()).edges[0];
        if id == NULL {
            return;
        }
        let cleared = holder.field(0).get().is_none();
        if self.is_reached(id) {
            assert!(!cleared, "{holder:?} lost its live referent {id}");
            self.tally.weak_kept += 1;
        } else {
            assert!(cleared || !exact, "{holder:?} kept its dead referent {id}");
            self.tally.weak_cleared += usize::from(cleared);
        }
    }

    fn check_finalised(&mut self, finalised: &[Object], exact: bool) {
        for object in finalised {
            let id = object.id();
            let position = self.finalisable.iter().position(|&other| other == id);
            let position = position.unwrap_or_else(|| panic!("{object:?} has no finaliser to run"));
            self.finalisable.swap_remove(position);
            assert!(!self.is_reached(id), "live object {id} was finalised");
            self.tally.finalised += 1;
        }
        if exact {
            for id in self.finalisable.clone() {
                assert!(self.is_reached(id), "dead object {id} was not finalised");
            }
        }
    }

    /// Drops the nodes that were not reached, except those that a finaliser may yet bring back.
    fn forget_the_dead(&mut self) {
        let mut pending = self.finalisable.clone();
        while let Some(id) = pending.pop() {
            if id != NULL && !self.is_reached(id) {
                self.node(id).reached_in = self.tally.checks;
                pending.extend_from_slice(&self.node(id).edges);
            }
        }
        for id in take(&mut self.known) {
            if self.is_reached(id) {
                self.known.push(id);
            } else {
                self.nodes[id] = None;
            }
        }
    }
}
