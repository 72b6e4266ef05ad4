//! Random mutators. A seed fixes each thread's choices, but not how the threads interleave.

use fastrand::Rng;
use mmtk::numa::{LARGE_OBJECT_BYTES, LOG_CARD_BYTES};
use mmtk::AllocationSemantics::{self, Default as Ordinary, Immortal, Los, NonMoving};

use crate::config::{has_scarce_fixed_addresses, max_heap};
use crate::object::{HEADER_BYTES, WORD};
use crate::slot::field_bytes;
use crate::{collections, concurrent_cycles, mmtk, shared_root};
use crate::{
    Kind, Object, Pin, Pinning, Scope, Shadow, Shape, Slot, Tally, Thread, KIB, MIB, ROOTS,
};

/// Holds the object under construction. The roots above it are picked at random.
const SCRATCH: usize = 0;
/// The shared root that lists the immortal objects, which upstream traces only if reachable.
const IMMORTALS: usize = 0;
const SUCCESSIVE_THREADS: usize = 3;

/// Who does the concurrent work of a pause goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Workers,
    /// The program, between its actions. With one thread and one worker, a seed then replays exactly.
    Stepped,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    /// How many threads run at once.
    pub threads: usize,
    /// How many actions all the threads take together.
    pub steps: usize,
    /// The size of live data at which threads start to drop their roots. Bulk actions scale with it.
    pub live_bytes: usize,
    /// The unusual ways to allocate that the program uses now and then.
    pub semantics: &'static [AllocationSemantics],
    /// The ways in which the program pins objects now and then.
    pub pinning: &'static [Pinning],
    /// Under a pause goal: the program then asks for cycles, and seldom for a full collection.
    pub marker: Option<Marker>,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            threads: Rng::with_seed(seed).usize(1..=4),
            steps: 3000,
            live_bytes: 8 * MIB,
            semantics: &[Los, NonMoving, Immortal],
            pinning: &[],
            marker: None,
        }
    }

    /// Runs to the end, and panics as soon as the heap differs from the shadow.
    pub fn run(&self, main: &mut Thread) -> Tally {
        let mut rng = Rng::with_seed(self.seed);
        if self.marker == Some(Marker::Stepped) {
            concurrent_cycles().suspend();
        }
        // An empty heap trips a debug assertion in upstream's MarkCompact.
        let list_end = main.allocate(Shape::record(0, 0));
        Shadow::adopt(list_end, true);
        Shadow::lock().set_root(shared_root(IMMORTALS), Some(list_end));
        main.blocking(|| {
            std::thread::scope(|scope| {
                for _ in 0..self.threads {
                    let rng = rng.fork();
                    scope.spawn(|| self.run_successive_threads(rng));
                }
            })
        });
        main.collect(Scope::Full);
        let mut shadow = Shadow::lock();
        if !mmtk().get_plan().constraints().collects_garbage {
            shadow.check(Scope::Young);
        }
        eprintln!("{:?} {:?}", collections(), shadow.tally);
        shadow.tally
    }

    fn run_successive_threads(&self, mut rng: Rng) {
        for _ in 0..SUCCESSIVE_THREADS {
            let rng = rng.fork();
            let life = || {
                let mut actor = Actor {
                    program: self,
                    thread: Thread::attach(),
                    rng,
                    last_check: 0,
                };
                actor.live(self.steps / self.threads / SUCCESSIVE_THREADS);
            };
            std::thread::scope(|scope| drop(scope.spawn(life)));
        }
    }
}

struct Actor<'a> {
    program: &'a Program,
    thread: Thread,
    rng: Rng,
    /// The last check whose size of live data this thread has acted on.
    last_check: usize,
}

/// An action gives up, with `None`, if memory is full or it finds nothing to work on.
type Action = Option<()>;

impl Actor<'_> {
    fn live(&mut self, steps: usize) {
        for _ in 0..steps {
            self.limit_live_data();
            self.act();
            if self.program.marker == Some(Marker::Stepped) && self.rng.u32(..3) == 0 {
                self.thread.step_cycle(self.rng.usize(1..4));
            }
            self.thread.poll();
        }
        for index in 0..ROOTS {
            Shadow::lock().set_root(self.thread.root(index), None);
        }
    }

    fn act(&mut self) -> Action {
        match self.rng.u32(..1000) {
            0..300 => self.add_object(),
            300..550 => self.relink(),
            550..620 => self.change_root(),
            620..690 => self.add_weak_reference(),
            690..730 => self.add_finalisable(),
            730..800 => self.fill_array(),
            800..870 => self.copy_elements(),
            870..890 => self.add_unusual_object(),
            890..900 => self.add_list(self.program.live_bytes / 64, 0),
            900..903 => self.add_list(self.program.live_bytes / 2, 4 * KIB),
            903..933 if !self.program.pinning.is_empty() => self.change_pin(),
            950..999 if self.program.marker.is_some() => self.advance_cycle(),
            903..985 => self.make_garbage(),
            roll => {
                let scope = if roll < 996 {
                    Scope::Young
                } else {
                    Scope::Full
                };
                self.thread.collect(scope);
                Some(())
            }
        }
    }

    fn advance_cycle(&mut self) -> Action {
        if self.rng.u32(..6) == 0 {
            concurrent_cycles().request();
        }
        // Pauses come so fast here that the kernel may never run a marker between two of them.
        if self.program.marker == Some(Marker::Workers) && self.rng.u32(..4) == 0 {
            self.thread.blocking(|| {
                while concurrent_cycles().is_marking() && !concurrent_cycles().wants_pause() {
                    std::thread::sleep(std::time::Duration::from_micros(100));
                }
            });
        }
        self.thread.collect(Scope::Young);
        Some(())
    }

    fn limit_live_data(&mut self) {
        let tally = Shadow::lock().tally;
        if tally.checks > self.last_check && tally.live_bytes > self.program.live_bytes {
            self.drop_roots(ROOTS);
        }
        self.last_check = tally.checks;
    }

    fn drop_roots(&mut self, count: usize) {
        for _ in 0..count {
            let index = self.rng.usize(1..ROOTS);
            let mut shadow = Shadow::lock();
            shadow.set_root(self.thread.root(index), None);
            shadow.set_root(shared_root(index), None);
        }
        Pin::all().for_each(|pin| Shadow::lock().set_pin(pin, None));
    }

    fn random_shape(&mut self) -> Shape {
        let rng = &mut self.rng;
        let around = |rng: &mut Rng, bytes: usize| bytes - 3 * WORD + rng.usize(..=6) * WORD;
        let bytes = match rng.u32(..1000) {
            0..700 => HEADER_BYTES + rng.usize(..8) * WORD,
            700..850 => around(rng, 1 << LOG_CARD_BYTES),
            850..965 => rng.usize(8..2 * KIB) * WORD,
            965..997 => around(rng, LARGE_OBJECT_BYTES),
            _ => rng.usize(self.program.live_bytes / 8..self.program.live_bytes / 2),
        };
        let bytes = bytes.next_multiple_of(WORD);
        let room = (bytes - HEADER_BYTES) / field_bytes();
        let (kind, fields) = match rng.u32(..10) {
            0..3 => (Kind::Array, room.saturating_sub(rng.usize(..2))),
            3 => (Kind::Locked, rng.usize(..=room.min(8))),
            // A record can span cards too.
            4 => (Kind::Record, room.min(KIB)),
            _ => (Kind::Record, rng.usize(..=room.min(8))),
        };
        Shape {
            kind,
            fields,
            bytes,
        }
    }

    /// Low indices come up more often, so the high ones hold objects long enough to grow old.
    fn random_root(&mut self) -> Slot {
        let limit = self.rng.usize(1..ROOTS);
        let index = self.rng.usize(1..=limit);
        if self.rng.u32(..3) == 0 {
            shared_root(index)
        } else {
            self.thread.root(index)
        }
    }

    /// Favours both ends of an object, so that large ones get followed and their edges tested.
    fn random_field(&mut self, object: Object) -> Option<usize> {
        let fields = object.shape().fields;
        let index = self.rng.choice(0..fields)?;
        Some(match self.rng.u32(..3) {
            0 => index % 4,
            1 => fields - 1 - index % 4,
            _ => index,
        })
    }

    /// An object at the end of a short walk from a root.
    fn pick(&mut self) -> Option<Object> {
        let mut object = (0..8).find_map(|_| {
            let index = self.rng.usize(..ROOTS);
            let shared = index != IMMORTALS && self.rng.bool();
            let own = self.thread.root(index);
            (if shared { shared_root(index) } else { own }).get()
        })?;
        for _ in 0..self.rng.u32(..5) {
            let index = self.random_field(object);
            let next = index.and_then(|index| self.thread.load(object, index));
            object = next.unwrap_or(object);
        }
        Some(object)
    }

    fn pick_array(&mut self) -> Option<Object> {
        let usable = |shape: Shape| shape.kind == Kind::Array && shape.fields > 0;
        (0..16).find_map(|_| self.pick().filter(|object| usable(object.shape())))
    }

    fn allocate_untracked(&mut self, shape: Shape, how: AllocationSemantics) -> Option<Object> {
        let object = self.thread.try_allocate(shape, how);
        if object.is_none() {
            let needed = Shadow::lock().tally.live_bytes + shape.bytes;
            let may_lack_a_run = shape.bytes > 1 << 20 && has_scarce_fixed_addresses();
            assert!(
                needed > max_heap() / 3 || may_lack_a_run,
                "out of memory for {shape:?}, with only {needed} bytes needed in all"
            );
            self.drop_roots(4 * ROOTS);
        }
        object
    }

    fn allocate(&mut self, shape: Shape, how: AllocationSemantics) -> Option<Object> {
        let object = self.allocate_untracked(shape, how)?;
        Shadow::adopt(object, self.thread.may_move(shape, how));
        Some(object)
    }

    fn store(&mut self, object: Object, index: usize, target: Option<Object>) {
        Shadow::store(&mut self.thread, object, index, target);
    }

    fn store_anywhere(&mut self, object: Object, target: Option<Object>) -> Action {
        let index = self.random_field(object)?;
        let is_weak = object.shape().kind == Kind::Weak && index == 0;
        (!is_weak).then(|| self.store(object, index, target))
    }

    /// Points a new object at others, and a root or another object at it.
    fn publish(&mut self, object: Object) -> Action {
        for _ in 0..self.rng.u32(..3) {
            let target = self.pick();
            self.store_anywhere(object, target);
        }
        if self.rng.u32(..4) == 0 {
            let root = self.random_root();
            Shadow::lock().set_root(root, Some(object));
            return Some(());
        }
        let holder = self.pick()?;
        self.store_anywhere(holder, Some(object))
    }

    fn hold(&mut self, object: Option<Object>) {
        Shadow::lock().set_root(self.thread.root(SCRATCH), object);
    }

    fn held(&self) -> Option<Object> {
        self.thread.root(SCRATCH).get()
    }

    fn add_object(&mut self) -> Action {
        let shape = self.random_shape();
        let object = self.allocate(shape, Ordinary)?;
        self.publish(object)
    }

    fn add_unusual_object(&mut self) -> Action {
        let how = *self.rng.choice(self.program.semantics)?;
        let shape = Shape::record(self.rng.usize(1..5), self.rng.usize(..2 * KIB));
        let object = self.allocate(shape, how)?;
        if how == Immortal {
            // The list's cells are never picked, so nothing cuts it.
            self.hold(Some(object));
            let cell = self.allocate(Shape::record(2, 0), Ordinary)?;
            self.store(cell, 0, self.held());
            let mut shadow = Shadow::lock();
            let rest = shared_root(IMMORTALS).get();
            shadow.set_root(shared_root(IMMORTALS), Some(cell));
            drop(shadow);
            self.store(cell, 1, rest);
            return self.publish(self.held()?);
        }
        self.publish(object)
    }

    fn relink(&mut self) -> Action {
        let object = self.pick()?;
        let target = self.pick().filter(|_| self.rng.u32(..8) > 0);
        self.store_anywhere(object, target)
    }

    fn change_root(&mut self) -> Action {
        let (root, target) = (self.random_root(), self.pick());
        Shadow::lock().set_root(root, target.filter(|_| self.rng.u32(..4) > 0));
        Some(())
    }

    fn change_pin(&mut self) -> Action {
        let way = *self.rng.choice(self.program.pinning)?;
        let pin = self.rng.choice(Vec::from_iter(Pin::all_of(way)))?;
        // A transitive pin holds much of the heap still, so most collections should have none.
        let released = way == Pinning::Transitive && self.rng.bool();
        let target = match self.rng.u32(..5) {
            _ if released => None,
            0 => None,
            // Pins nest.
            1 => self.rng.choice(Pin::all())?.slot().get(),
            // Nothing but the pin keeps this one alive.
            2 => {
                let shape = self.random_shape();
                let object = self.allocate(shape, Ordinary)?;
                let child = self.pick();
                self.store_anywhere(object, child);
                Some(object)
            }
            _ => self.pick(),
        };
        Shadow::lock().set_pin(pin, target);
        Some(())
    }

    fn add_weak_reference(&mut self) -> Action {
        let referent = if self.rng.bool() {
            self.pick()
        } else {
            self.allocate(Shape::record(1, 8), Ordinary)
        };
        self.hold(referent);
        let holder = self.allocate(Shape::new(Kind::Weak, 2, 8), Ordinary)?;
        self.store(holder, 0, self.held());
        self.hold(None);
        self.publish(holder)
    }

    fn add_finalisable(&mut self) -> Action {
        let object = self.allocate(Shape::record(2, 16), Ordinary)?;
        Shadow::lock().add_finaliser(object);
        self.publish(object)
    }

    /// Scatters new objects over an array, which is often old.
    fn fill_array(&mut self) -> Action {
        let array = self.pick_array()?;
        self.hold(Some(array));
        for _ in 0..self.rng.usize(..=array.shape().fields.min(100)) {
            let element = self.allocate(Shape::record(1, 8), Ordinary);
            self.store_anywhere(self.held()?, element);
        }
        Some(())
    }

    fn copy_elements(&mut self) -> Action {
        let (from, to) = (self.pick_array()?, self.pick_array()?);
        let (source, target) = (self.random_field(from)?, self.random_field(to)?);
        let room = (from.shape().fields - source).min(to.shape().fields - target);
        let count = self.rng.usize(..=room);
        Shadow::lock().copy(
            &mut self.thread,
            from.fields(source..source + count),
            to.fields(target..target + count),
        );
        Some(())
    }

    /// Builds a list of up to `bytes`, all of which survives meanwhile, and may close it as a ring.
    fn add_list(&mut self, bytes: usize, max_payload: usize) -> Action {
        self.hold(None);
        let mut left = self.rng.usize(bytes / 4..bytes);
        while left > 0 {
            let shape = Shape::record(1, self.rng.usize(..=max_payload));
            let cell = self.allocate(shape, Ordinary)?;
            self.store(cell, 0, self.held());
            self.hold(Some(cell));
            left = left.saturating_sub(shape.bytes);
        }
        let head = self.held()?;
        if self.rng.bool() {
            // No other thread can see the list yet.
            let tail = std::iter::successors(Some(head), |cell| cell.field(0).get()).last()?;
            self.store(tail, 0, Some(head));
        }
        let root = self.random_root();
        Shadow::lock().set_root(root, Some(head));
        Some(())
    }

    /// Fills memory with non-zero words, which a later allocation must not see.
    fn make_garbage(&mut self) -> Action {
        for _ in 0..self.rng.usize(..self.program.live_bytes / (32 * KIB)) {
            let shape = Shape::record(0, self.rng.usize(..4 * KIB));
            let object = self.allocate_untracked(shape, Ordinary)?;
            assert!(object.is_blank(), "new {object:?} is not zeroed");
            object.stamp(0);
        }
        Some(())
    }
}
