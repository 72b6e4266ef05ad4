//! The plan itself.

use super::Cells;
use crate::collector::mutator::{assemble, ALLOCATORS};
use crate::collector::reservation::Site;
use crate::collector::roots::Roots;
use crate::collector::space::HeapSpace;
use crate::options::{chosen, TraceChoice};
use crate::pages::{Count, PagedHeap, PagedSettings, LARGEST_CELL_BYTES};
use crate::plan::barriers::NoBarrier;
use crate::plan::global::{BasePlan, CreateSpecificPlanArgs};
use crate::plan::{CreateGeneralPlanArgs, HasSpaces, PlanConstraints};
use crate::policy::space::Space;
use crate::scheduler::GCWorkScheduler;
use crate::spaces::geometry::{region_bytes, Span};
use crate::startup::refuse;
use crate::tracing::cell_marking::CellMarking;
use crate::tracing::workers::Locality;
use crate::util::alloc::AllocatorSelector;
use crate::util::heap::vm_layout::BYTES_IN_CHUNK;
use crate::util::heap::SpaceStats;
use crate::util::metadata::side_metadata::SideMetadataContext;
use crate::util::{VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, Mutator, Plan, MMTK};
use enum_map::EnumMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

static CONSTRAINTS: PlanConstraints = PlanConstraints {
    moves_objects: false,
    max_non_los_default_alloc_bytes: LARGEST_CELL_BYTES,
    may_trace_duplicate_edges: true,
    ..PlanConstraints::default()
};

pub(crate) struct PagedCollector<VM: VMBinding> {
    base: BasePlan<VM>,
    spaces: [HeapSpace<VM, Cells>; 3],
    pub(super) cells: Arc<Cells>,
    pub(super) marking: CellMarking,
    pub(super) roots: Roots<VM>,
    /// What the census has found so far.
    pub(super) count: Mutex<Count>,
}

impl<VM: VMBinding> PagedCollector<VM> {
    /// Options override the two choices.
    pub fn new(args: CreateGeneralPlanArgs<VM>, trace: TraceChoice, local_roots: bool) -> Self {
        let name = *args.options.plan;
        Self::try_new(args, trace, local_roots)
            .unwrap_or_else(|cause| refuse(format!("{name:?} cannot start: {cause}")))
    }

    fn try_new(
        mut args: CreateGeneralPlanArgs<VM>,
        trace: TraceChoice,
        local_roots: bool,
    ) -> Result<Self, String> {
        let options = &args.options;
        let locality = Locality::new(
            chosen(&options.numa_trace, trace),
            chosen(&options.numa_roots, local_roots),
            options,
        )?;
        let heap = Arc::new(reserve(&mut args)?);
        if *args.options.pretouch {
            heap.pretouch(args.scheduler.num_workers());
        }
        let marking = CellMarking::new(heap.clone(), &args.scheduler, locality);
        let cells = Arc::new(Cells {
            heap,
            collecting: false.into(),
        });
        let mut args = CreateSpecificPlanArgs {
            global_args: args,
            constraints: &CONSTRAINTS,
            global_side_metadata_specs: SideMetadataContext::new_global_specs(&[]),
        };
        Ok(Self {
            spaces: HeapSpace::all(&mut args, &cells),
            base: BasePlan::new(args),
            cells,
            marking,
            roots: Default::default(),
            count: Default::default(),
        })
    }

    pub(super) fn of(mmtk: &MMTK<VM>) -> &Self {
        mmtk.get_plan().downcast_ref().expect("the plan is BIBOP")
    }

    pub fn create_mutator(tls: VMMutatorThread, mmtk: &'static MMTK<VM>) -> Mutator<VM> {
        assemble(tls, mmtk, &Self::of(mmtk).spaces, Box::new(NoBarrier))
    }

    pub fn heap(&self) -> &PagedHeap {
        &self.cells.heap
    }
}

/// Pages can take the whole heap's worth of addresses. What there is beyond that lets large objects
/// find a gap whatever the small ones do.
fn reserve<VM: VMBinding>(args: &mut CreateGeneralPlanArgs<VM>) -> Result<PagedHeap, String> {
    let site = Site::survey(args)?;
    let topology = args.scheduler.numa.topology().clone();
    let max = *site.heap_bytes.end();
    let region_bytes = region_bytes(max, *args.options.transparent_hugepages)?;
    let (unit, slack) = (
        region_bytes.max(BYTES_IN_CHUNK),
        2 * (topology.node_count() + 2) * region_bytes,
    );
    let available = site.available / unit * unit;
    if max >= available || max + max / 4 + slack > available {
        return Err(format!(
            "a heap of {} MiB does not fit in the {} MiB of address space that it may use; choose a smaller heap",
            max >> 20,
            available >> 20
        ));
    }
    let bytes = available.min((3 * max + slack).next_multiple_of(unit));
    let refills = args.scheduler.numa.refills();
    site.build(args, bytes, |start| {
        let span = Span { start, bytes };
        PagedHeap::new(
            PagedSettings {
                span,
                region_bytes,
                bytes: site.heap_bytes.clone(),
                refills,
            },
            topology,
        )
    })
}

impl<VM: VMBinding> HasSpaces for PagedCollector<VM> {
    type VM = VM;

    fn for_each_space(&self, visit: &mut dyn FnMut(&dyn Space<VM>)) {
        visit(&self.spaces[0])
    }

    fn for_each_space_mut(&mut self, visit: &mut dyn FnMut(&mut dyn Space<VM>)) {
        visit(&mut self.spaces[0])
    }
}

impl<VM: VMBinding> Plan for PagedCollector<VM> {
    fn constraints(&self) -> &'static PlanConstraints {
        &CONSTRAINTS
    }

    fn base(&self) -> &BasePlan<VM> {
        &self.base
    }

    fn base_mut(&mut self) -> &mut BasePlan<VM> {
        &mut self.base
    }

    fn get_allocator_mapping(&self) -> &'static EnumMap<AllocationSemantics, AllocatorSelector> {
        &ALLOCATORS
    }

    fn schedule_collection(&'static self, scheduler: &GCWorkScheduler<VM>) {
        if self.heap().is_starving() {
            self.base
                .global_state
                .emergency_collection
                .store(true, Relaxed);
        }
        self.schedule(scheduler);
    }

    // The schedule has packets of its own for these three.
    fn prepare(&mut self, _: VMWorkerThread) {}
    fn release(&mut self, _: VMWorkerThread) {}
    fn end_of_pause(&mut self, mmtk: &'static MMTK<VM>, _: VMWorkerThread) {
        mmtk.gc_trigger.policy.on_gc_end(mmtk);
    }

    fn collection_required(&self, space_full: bool, _: Option<SpaceStats<VM>>) -> bool {
        self.base.collection_required(self, space_full)
    }

    fn get_used_pages(&self) -> usize {
        self.spaces[0].reserved_pages() + self.base.get_used_pages()
    }

    /// Upstream cannot see that a binding that takes its own pages has had some since.
    fn last_collection_was_exhaustive(&self) -> bool {
        self.heap().has_refused_all()
    }

    fn current_gc_may_move_object(&self) -> bool {
        false
    }
}
