//! The plan itself.

use super::barrier::CardMarker;
use super::{reserving, Choices, Liveness};
use crate::collector::mutator::{assemble, ALLOCATORS};
use crate::collector::roots::Roots;
use crate::collector::space::HeapSpace;
use crate::plan::barriers::{Barrier, ObjectBarrier};
use crate::plan::global::{BasePlan, CreateSpecificPlanArgs};
use crate::plan::{CreateGeneralPlanArgs, GenerationalPlan, HasSpaces, PlanConstraints};
use crate::policy::space::Space;
use crate::scheduler::GCWorkScheduler;
use crate::spaces::live_map::LiveMap;
use crate::spaces::{GenerationalHeap, LARGE_OBJECT_BYTES};
use crate::startup::refuse;
use crate::tracing::marking::Marking;
use crate::tracing::scavenge::Scavenge;
use crate::tracing::workers::Locality;
use crate::util::alloc::AllocatorSelector;
use crate::util::conversions::bytes_to_pages_up;
use crate::util::heap::SpaceStats;
use crate::util::metadata::side_metadata::SideMetadataContext;
use crate::util::{Address, ObjectReference, VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, BarrierSelector, Mutator, Plan, MMTK};
use enum_map::EnumMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

/// By whether the object barrier is in use, and then by whether the collection is full. Only full
/// collections forward weak references in a pass of their own.
static CONSTRAINTS: [[PlanConstraints; 2]; 2] = [
    [constraints(false, false), constraints(false, true)],
    [constraints(true, false), constraints(true, true)],
];

const fn constraints(object_barrier: bool, full: bool) -> PlanConstraints {
    PlanConstraints {
        moves_objects: true,
        generational: true,
        max_non_los_default_alloc_bytes: LARGE_OBJECT_BYTES,
        max_non_los_copy_bytes: LARGE_OBJECT_BYTES,
        needs_log_bit: object_barrier,
        barrier: if object_barrier {
            BarrierSelector::ObjectBarrier
        } else {
            BarrierSelector::NoBarrier
        },
        may_trace_duplicate_edges: true,
        needs_forward_after_liveness: full,
        ..PlanConstraints::default()
    }
}

pub(crate) struct Collector<VM: VMBinding> {
    base: BasePlan<VM>,
    constraints: &'static [PlanConstraints; 2],
    full_requested: AtomicBool,
    spaces: [HeapSpace<VM, Liveness>; 3],
    pub(super) liveness: Arc<Liveness>,
    pub(super) scavenge: Scavenge<VM>,
    pub(super) marking: Marking,
    pub(super) roots: Roots<VM>,
}

impl<VM: VMBinding> Collector<VM> {
    pub fn new(args: CreateGeneralPlanArgs<VM>, choices: Choices) -> Self {
        let name = *args.options.plan;
        Self::try_new(args, choices)
            .unwrap_or_else(|cause| refuse(format!("{name:?} cannot start: {cause}")))
    }

    fn try_new(mut args: CreateGeneralPlanArgs<VM>, choices: Choices) -> Result<Self, String> {
        let choices = choices.overridden_by(&args.options);
        let log_bits = reserving::log_bits::<VM>(&args.options)?;
        let heap = Arc::new(reserving::reserve(&mut args, choices, log_bits)?);
        let live = LiveMap::new(heap.reserved())
            .map_err(|cause| format!("the system refused address space for the marks: {cause}"))?;
        let live = Arc::new(live);
        let liveness = Arc::new(Liveness::new(
            heap.clone(),
            live.clone(),
            choices.local_compact,
        ));
        let locality = |trace| Locality::new(trace, choices.local_roots, &args.options);
        let (young, full) = (locality(choices.young_trace())?, locality(choices.trace)?);
        let marking = Marking::new(live, heap.regions.clone(), &args.scheduler, full);
        let scavenge = Scavenge::new(heap, &args.scheduler, young, choices.local_copy);

        let constraints = &CONSTRAINTS[usize::from(log_bits.is_some())];
        let mut args = CreateSpecificPlanArgs {
            global_args: args,
            constraints: &constraints[0],
            global_side_metadata_specs: SideMetadataContext::new_global_specs(log_bits.as_slice()),
        };
        let spaces = HeapSpace::all(&mut args, &liveness);
        Ok(Self {
            base: BasePlan::new(args),
            constraints,
            full_requested: false.into(),
            spaces,
            liveness,
            scavenge,
            marking,
            roots: Default::default(),
        })
    }

    /// The plan of an instance that runs one of ours.
    pub(super) fn of(mmtk: &MMTK<VM>) -> &Self {
        mmtk.get_plan()
            .downcast_ref()
            .expect("one of our generational plans")
    }

    pub fn create_mutator(tls: VMMutatorThread, mmtk: &'static MMTK<VM>) -> Mutator<VM> {
        let collector = Self::of(mmtk);
        let marker = CardMarker::new(collector.heap());
        let barrier: Box<dyn Barrier<VM>> = match collector.heap().card_table_base() {
            Some(_) => Box::new(marker),
            None => Box::new(ObjectBarrier::new(marker)),
        };
        assemble(tls, mmtk, &collector.spaces, barrier)
    }

    pub fn heap(&self) -> &GenerationalHeap {
        &self.liveness.heap
    }
}

impl<VM: VMBinding> HasSpaces for Collector<VM> {
    type VM = VM;

    fn for_each_space(&self, visit: &mut dyn FnMut(&dyn Space<VM>)) {
        visit(&self.spaces[0])
    }

    fn for_each_space_mut(&mut self, visit: &mut dyn FnMut(&mut dyn Space<VM>)) {
        visit(&mut self.spaces[0])
    }
}

impl<VM: VMBinding> Plan for Collector<VM> {
    fn constraints(&self) -> &'static PlanConstraints {
        &self.constraints[usize::from(self.last_collection_full_heap())]
    }

    fn base(&self) -> &BasePlan<VM> {
        &self.base
    }

    fn base_mut(&mut self) -> &mut BasePlan<VM> {
        &mut self.base
    }

    fn generational(&self) -> Option<&dyn GenerationalPlan<VM = VM>> {
        Some(self)
    }

    fn get_allocator_mapping(&self) -> &'static EnumMap<AllocationSemantics, AllocatorSelector> {
        &ALLOCATORS
    }

    fn schedule_collection(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let state = &self.base.global_state;
        if self.heap().is_starving() {
            state.emergency_collection.store(true, Relaxed);
        }
        let full = self.full_requested.swap(false, Relaxed)
            || self.heap().needs_full_collection()
            || (state.is_user_triggered_collection() && *self.options().full_heap_system_gc);
        self.liveness.set_young(!full);
        if full {
            self.schedule_full(scheduler)
        } else {
            self.schedule_young(scheduler)
        }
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

    /// Upstream makes the next collection an emergency, and full, unless its own allocators have
    /// succeeded since. It does not see a binding that allocates from the heap directly.
    fn last_collection_was_exhaustive(&self) -> bool {
        self.last_collection_full_heap() && self.heap().has_refused_all()
    }

    fn current_gc_may_move_object(&self) -> bool {
        true
    }
}

impl<VM: VMBinding> GenerationalPlan for Collector<VM> {
    /// Upstream's nursery collections move only what was allocated since the last collection, so
    /// those who are told of one skip the roots and tables that they have reported before. Our young
    /// collections move survivors again.
    fn is_current_gc_nursery(&self) -> bool {
        false
    }

    fn is_object_in_nursery(&self, object: ObjectReference) -> bool {
        self.heap().is_young(object.to_raw_address())
    }

    fn is_address_in_nursery(&self, address: Address) -> bool {
        self.heap().is_young(address)
    }

    fn get_mature_physical_pages_available(&self) -> usize {
        self.spaces[0].available_physical_pages()
    }

    fn get_mature_reserved_pages(&self) -> usize {
        bytes_to_pages_up(self.heap().usage().old.used)
    }

    fn last_collection_full_heap(&self) -> bool {
        !self.liveness.is_young_collection()
    }

    fn force_full_heap_collection(&self) {
        self.full_requested.store(true, Relaxed);
    }
}
