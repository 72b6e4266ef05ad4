//! BIBOP, the parallel mark-sweep collector over a big bag of pages (Saiu).
//!
//! It composes the segregated policy with that of large objects. The paper's machines have one node.
//! Here a page is allocated and swept on its own node, and any worker marks any object.

use crate::allocation::{HeapUsage, SizingGoals};
use crate::collector::{refused_tables, reserve, Collector, Heap, MemoryOf, RegionPlan, Request};
use crate::options::{chosen, TraceChoice};
use crate::plan::{CreateGeneralPlanArgs, Plan, PlanConstraints};
use crate::policies::segregated::{PagedHeap, SizeClasses, LARGEST_CELL_BYTES};
use crate::policies::space::SpaceList;
use crate::policy::space::Space;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::tracing::marking::Marking;
use crate::tracing::phase::TracePhase;
use crate::tracing::root_set::RootSet;
use crate::tracing::verify::{verify, Moment};
use crate::tracing::workers::Locality;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::VMBinding;
use crate::MMTK;
use std::ops::Range;
use std::sync::Arc;

pub(super) const IS_GENERATIONAL: bool = false;

static CONSTRAINTS: PlanConstraints = PlanConstraints {
    moves_objects: false,
    max_non_los_default_alloc_bytes: LARGEST_CELL_BYTES,
    may_trace_duplicate_edges: true,
    ..PlanConstraints::default()
};

pub(super) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    RegionPlan::create(args, |args| {
        let trace = chosen(&args.options.numa_trace, TraceChoice::Steal);
        let locality = Locality::new(
            trace,
            chosen(&args.options.numa_roots, false),
            &args.options,
        )?;
        let (memory, bytes) = reserve(args)?;
        let heap = PagedHeap::new(memory.clone(), bytes, args.scheduler.numa.refills());
        let heap = Arc::new(heap.map_err(refused_tables)?);
        if *args.options.pretouch {
            heap.pretouch(args.scheduler.num_workers());
        }
        let marking = Marking::new(heap.clone(), memory, &args.scheduler, locality);
        Ok(Bibop {
            heap,
            marking,
            trace,
        })
    })
}

struct Bibop {
    heap: Arc<PagedHeap>,
    marking: Marking<PagedHeap>,
    trace: TraceChoice,
}

impl Bibop {
    fn begin<VM: VMBinding>(&'static self, worker: &mut GCWorker<VM>) {
        self.heap.begin_collection(worker.scheduler());
        self.marking.begin();
    }

    fn sweep<VM: VMBinding>(&'static self, worker: &mut GCWorker<VM>) {
        self.heap.schedule_sweep(worker.scheduler(), Stage::Release);
    }

    fn finish<VM: VMBinding>(&self, _: &mut GCWorker<VM>) {
        self.heap.finish_collection();
    }
}

impl<VM: VMBinding> Collector<VM> for Bibop {
    fn schedule(plan: &'static RegionPlan<VM, Self>, scheduler: &GCWorkScheduler<VM>, _: bool) {
        plan.run::<Self>(
            scheduler,
            &[
                (Stage::Prepare, "Preparing", Self::begin),
                (Stage::Release, "Sweeping", Self::sweep),
                (Stage::Final, "Finishing", Self::finish),
            ],
        )
    }

    fn heap(&self) -> &dyn Heap {
        &*self.heap
    }

    fn constraints(&self, _: bool) -> &'static PlanConstraints {
        &CONSTRAINTS
    }

    fn policies(&self) -> String {
        format!("numa_trace={}", <&str>::from(self.trace))
    }

    fn add_spaces(&self, spaces: &mut SpaceList<VM>) -> [&'static dyn Space<VM>; 2] {
        let large = spaces.add(self.heap.large.clone());
        [spaces.add(self.heap.clone()), large]
    }

    /// One bump pointer cannot serve every size, so the mutator gets no buffer and each object comes here.
    fn allocate(&self, Request { bytes, pumps, .. }: Request) -> Option<Address> {
        let heap = &self.heap;
        match SizeClasses::class_of(bytes) {
            Some(class) => pumps.allocate(heap, class),
            None => (heap.allocate_large(heap.size_classes().0[0], bytes))
                .inspect(|&start| crate::util::memory::zero(start, bytes)),
        }
    }

    fn overcommit(&self, bytes: usize) {
        self.heap.overcommit(bytes);
    }

    fn has_refused_all(&self) -> bool {
        self.heap.has_refused_all()
    }

    fn is_starving(&self) -> bool {
        self.heap.is_starving()
    }

    fn verify(&self, tls: VMWorkerThread, roots: Vec<ObjectReference>, moment: Moment) {
        verify::<VM>(&*self.heap, tls, roots.into_iter(), moment);
    }
}

impl<VM: VMBinding> TracePhase<VM> for Bibop {
    type Plan = RegionPlan<VM, Self>;
    type Closure = Marking<PagedHeap>;
    const MOVES: bool = false;

    fn closure(mmtk: &MMTK<VM>) -> &Self::Closure {
        &RegionPlan::<VM, Self>::of(mmtk).collector.marking
    }

    fn roots(mmtk: &MMTK<VM>) -> &RootSet<VM> {
        &RegionPlan::<VM, Self>::of(mmtk).roots
    }
}

impl Heap for PagedHeap {
    fn memory(&self) -> MemoryOf<'_> {
        MemoryOf(&self.memory)
    }

    fn usage(&self) -> HeapUsage {
        HeapUsage {
            old: PagedHeap::usage(self),
            ..HeapUsage::default()
        }
    }

    fn room(&self) -> usize {
        PagedHeap::room(self)
    }

    fn overhead_limit_exceeded(&self) -> bool {
        PagedHeap::overhead_limit_exceeded(self)
    }

    fn set_sizing_goals(&self, goals: &SizingGoals) {
        PagedHeap::set_sizing_goals(self, goals)
    }

    fn allocate_archive(&self, bytes: usize) -> Option<Address> {
        PagedHeap::allocate_archive(self, bytes)
    }

    fn add_archived_object(&self, object: Range<Address>) -> bool {
        PagedHeap::add_archived_object(self, object)
    }
}
