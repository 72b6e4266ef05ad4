//! Finding pointers, in objects and in roots. Every word that may be one is looked up in the page
//! table, so a tag, an integer or a pointer to other memory does no harm.

use crate::binding::{Found, Runtime};
use crate::heap::{cell_of, started};
use crate::kind::{Data, Visitor, ALL_WORDS};
use crate::roots::SNAPSHOT;
use crate::thread_record::Record;
use crate::weak;
use mmtk::numa::{Cell, PagedHeap};
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::constants::BYTES_IN_WORD;
use mmtk::util::{Address, ObjectReference, VMWorkerThread};
use mmtk::vm::{ObjectTracerContext, RootsWorkFactory, Scanning, SlotVisitor};
use mmtk::{memory_manager, Mutator, MMTK};
use std::ops::Range;
use std::sync::Arc;

/// The part of a range of roots that one packet scans.
const PACKET_BYTES: usize = 64 << 10;

#[inline(always)]
fn visit_word(pages: &PagedHeap, word: Address, visitor: &mut impl SlotVisitor<Found>) {
    // SAFETY: it is an aligned word of an object or a root, and no registered thread is running.
    if let Some(cell) = pages.find(unsafe { word.to_ptr::<Address>().read_volatile() }) {
        visitor.visit_slot(Found::at(cell.start));
    }
}

#[inline(always)]
fn visit_words(pages: &PagedHeap, range: Range<Address>, visitor: &mut impl SlotVisitor<Found>) {
    let (mut word, end) = (
        range.start.align_up(BYTES_IN_WORD),
        range.end.align_down(BYTES_IN_WORD),
    );
    while word < end {
        visit_word(pages, word, visitor);
        word += BYTES_IN_WORD;
    }
}

impl Scanning<Runtime> for Runtime {
    #[inline(always)]
    fn scan_object<V: SlotVisitor<Found>>(
        _: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        let (
            pages,
            Cell {
                start, bytes, kind, ..
            },
        ) = (started().pages, cell_of(object));
        let Data {
            mut pointers,
            tracer,
            ..
        } = Data::of(kind);
        if pointers == ALL_WORDS {
            return visit_words(pages, start..start + bytes, visitor);
        }
        // The last pushed is the first followed, so this marks in the order of the fields.
        while pointers != 0 {
            let index = pointers.ilog2() as usize;
            visit_word(pages, start + index * BYTES_IN_WORD, visitor);
            pointers ^= 1 << index;
        }
        if let Some(tracer) = tracer {
            let mut visit = |pointer| {
                if let Some(cell) = pages.find(pointer) {
                    visitor.visit_slot(Found::at(cell.start));
                }
            };
            // SAFETY: whoever made the source vouched for the tracer.
            unsafe { tracer(start.to_mut_ptr(), &mut Visitor(&mut visit)) };
        }
    }

    fn is_reference_array(object: ObjectReference) -> bool {
        Data::of(cell_of(object).kind).pointers == ALL_WORDS
    }

    fn scan_array_part<V: SlotVisitor<Found>>(
        _: VMWorkerThread,
        object: ObjectReference,
        part: Range<Address>,
        visitor: &mut V,
    ) {
        let Cell { start, bytes, .. } = cell_of(object);
        visit_words(
            started().pages,
            part.start.max(start)..part.end.min(start + bytes),
            visitor,
        );
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Found>) {
        let roots = SNAPSHOT.lock().unwrap();
        let stacks = roots.threads.iter().map(|thread| stack_of(thread));
        let ranges = roots
            .ranges
            .iter()
            .map(|(&start, &end)| start..end)
            .chain(stacks);
        let parts = ranges.flat_map(|Range { start, end }| {
            let start = start.align_up(BYTES_IN_WORD).min(end);
            let offsets = (0..end - start).step_by(PACKET_BYTES);
            offsets.map(move |offset| {
                Root::Words(start + offset..end.min(start + offset + PACKET_BYTES))
            })
        });
        let all = parts.chain(roots.threads.iter().cloned().map(Root::Pumps));
        let packets = all.map(|root| Box::new(ScanRoot(root, factory.clone())) as _);
        memory_manager::add_work_packets(
            started().mmtk,
            WorkBucketStage::Prepare,
            packets.collect(),
        );
        factory.create_process_roots_work(weak::awaiting_finalization());
    }

    fn process_weak_refs(
        worker: &mut GCWorker<Runtime>,
        context: impl ObjectTracerContext<Runtime>,
    ) -> bool {
        context.with_tracer(worker, weak::process);
        false
    }

    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut Mutator<Runtime>,
        _: impl RootsWorkFactory<Found>,
    ) {
        unreachable!("threads allocate from pumps, and have no mutators")
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}

fn stack_of(thread: &Record) -> Range<Address> {
    let pointer = thread.stoppable.stack_pointer();
    assert!(
        thread.stack.contains(&pointer),
        "a registered thread is not on its own stack, so its roots cannot be found"
    );
    pointer..thread.stack.end
}

fn words_of(stack: Range<Address>) -> impl Iterator<Item = Address> {
    let start = stack.start.align_up(BYTES_IN_WORD);
    (0..(stack.end - start) / BYTES_IN_WORD).map(move |index| {
        // SAFETY: it is an aligned word of the stack of a thread that is stopped.
        unsafe { start.to_ptr::<Address>().add(index).read_volatile() }
    })
}

enum Root {
    Words(Range<Address>),
    Pumps(Arc<Record>),
}

struct ScanRoot<F>(Root, F);

impl<F: RootsWorkFactory<Found>> GCWork<Runtime> for ScanRoot<F> {
    fn do_work(&mut self, _: &mut GCWorker<Runtime>, _: &'static MMTK<Runtime>) {
        let mut found = Vec::new();
        match &self.0 {
            Root::Words(range) => {
                visit_words(started().pages, range.clone(), &mut |slot| found.push(slot))
            }
            Root::Pumps(thread) => {
                let heap = started().pages.reserved();
                let in_heap = |word: &Address| (heap.start..=heap.end).contains(word);
                let words = words_of(stack_of(thread)).filter(in_heap).collect();
                // SAFETY: roots are scanned while every registered thread is stopped, and the
                // kernel has saved a stopped thread's registers on its stack.
                let cells = unsafe { thread.held_cells(words) };
                found.extend(cells.into_iter().map(Found::at))
            }
        }
        if !found.is_empty() {
            self.1.create_process_roots_work(found);
        }
    }
}
