//! One thread's share of a walk.

use super::marks::Marks;
use super::tasks::{Task, Tasks};
use crate::abi::Subclasses;
use crate::object;
use crate::slot::{prefetch_object, JavaSlot};
use mmtk::numa::GenerationalHeap;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::Slot;
use mmtk::vm::SlotVisitor;
use std::mem::take;
use std::ops::Range;

/// Objects wait in a queue of this length while they are prefetched.
const PREFETCHED_OBJECTS: usize = 8;
/// A longer array is scanned in parts of this size.
const PART_BYTES: usize = 64 << 10;
/// The objects between two offers of work, so that the waking of a thread costs little beside them.
const SHARING_PERIOD: usize = 4096;

pub struct Walker<'w> {
    marks: &'w Marks,
    tasks: &'w Tasks,
    wanted: Option<&'w Subclasses>,
    /// Some if only the young objects are traced.
    generations: Option<&'w GenerationalHeap>,
    is_vm_thread: bool,
    stack: Vec<ObjectReference>,
    stack_chunks: Vec<ObjectReference>,
    found: Vec<ObjectReference>,
}

impl SlotVisitor<JavaSlot> for Walker<'_> {
    #[inline(always)]
    fn visit_slot(&mut self, slot: JavaSlot) {
        let is_traced = |target: &ObjectReference| {
            (self.generations).is_none_or(|heap| heap.is_young(target.to_raw_address()))
        };
        if let Some(target) = slot.load().filter(is_traced) {
            self.stack.push(target);
        }
    }
}

impl<'w> Walker<'w> {
    pub fn new(
        marks: &'w Marks,
        tasks: &'w Tasks,
        wanted: Option<&'w Subclasses>,
        generations: Option<&'w GenerationalHeap>,
        is_vm_thread: bool,
    ) -> Self {
        Self {
            marks,
            tasks,
            wanted,
            generations,
            is_vm_thread,
            stack: Vec::new(),
            stack_chunks: Vec::new(),
            found: Vec::new(),
        }
    }

    /// Works until the walk ends. Returns the wanted objects that it was the first to reach.
    pub fn run(mut self) -> Vec<ObjectReference> {
        let mut has_finished_one = false;
        loop {
            self.drain();
            if !self.stack_chunks.is_empty() {
                self.tasks
                    .add([Task::StackChunks(take(&mut self.stack_chunks))]);
            }
            match self.tasks.take(self.is_vm_thread, has_finished_one) {
                Some(Task::Objects(objects)) => self.stack.extend(objects),
                Some(Task::Elements(array, part)) => {
                    object::scan_array_part(array, part, &mut self)
                }
                Some(Task::OldObjects(part)) => self.search(part),
                Some(Task::StackChunks(chunks)) => {
                    (chunks.into_iter()).for_each(|chunk| object::scan_strongly(chunk, &mut self))
                }
                None => return self.found,
            }
            has_finished_one = true;
        }
    }

    fn drain(&mut self) {
        let mut queue = [None; PREFETCHED_OBJECTS];
        let (mut queued, mut taken) = (0, 0);
        loop {
            while queued - taken < PREFETCHED_OBJECTS {
                let Some(object) = self.stack.pop() else {
                    break;
                };
                prefetch_object(object);
                queue[queued % PREFETCHED_OBJECTS] = Some(object);
                queued += 1;
            }
            let Some(object) = queue[taken % PREFETCHED_OBJECTS].take() else {
                return;
            };
            taken += 1;
            if self.marks.mark(object) {
                self.note(object);
                self.scan(object);
            }
            if taken % SHARING_PERIOD == 0 && !self.stack.is_empty() && self.tasks.is_wanted() {
                let oldest = self.stack.drain(..self.stack.len().div_ceil(2));
                self.tasks.add([Task::Objects(oldest.collect())]);
            }
        }
    }

    fn search(&mut self, part: Range<Address>) {
        let heap = self.generations.expect("only they have old objects");
        heap.for_each_old_object(part, |object, may_hold_young| {
            self.note(object);
            if may_hold_young {
                self.scan(object);
            }
        })
    }

    #[inline(always)]
    fn note(&mut self, object: ObjectReference) {
        if (self.wanted).is_some_and(|classes| object::is_instance_of(object, classes)) {
            self.found.push(object);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectReference) {
        if object::is_reference_array(object) && object::size(object) > PART_BYTES {
            let start = object.to_raw_address();
            let parts = (0..object::size(object)).step_by(PART_BYTES);
            (self.tasks).add(
                parts.map(|offset| {
                    Task::Elements(object, start + offset..start + offset + PART_BYTES)
                }),
            );
        } else if !self.is_vm_thread && object::is_stack_chunk(object) {
            self.stack_chunks.push(object);
        } else {
            object::scan_strongly(object, self);
        }
    }
}
