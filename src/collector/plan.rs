//! What a collector provides, and upstream's `Plan` made of that.

use super::heap::Heap;
use super::mutator::{assemble, ALLOCATORS};
use super::request::Request;
use crate::memory::Memory;
use crate::plan::barriers::{Barrier, NoBarrier};
use crate::plan::global::{BasePlan, CreateSpecificPlanArgs};
use crate::plan::{CreateGeneralPlanArgs, GenerationalPlan, HasSpaces, PlanConstraints};
use crate::policies::immortal::Immortal;
use crate::policies::space::SpaceList;
use crate::policy::space::Space;
use crate::scheduler::GCWorkScheduler;
use crate::startup::refuse;
use crate::tracing::root_set::RootSet;
use crate::tracing::verify::Moment;
use crate::util::alloc::AllocatorSelector;
use crate::util::conversions::bytes_to_pages_up;
use crate::util::heap::SpaceStats;
use crate::util::metadata::side_metadata::{SideMetadataContext, SideMetadataSpec};
use crate::util::{Address, ObjectReference, VMMutatorThread, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{AllocationSemantics, Mutator, Plan, MMTK};
use enum_map::EnumMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

/// A composition of policies: what a plan provides.
pub(crate) trait Collector<VM: VMBinding>: Sized + Send + Sync + 'static {
    /// Passes the phases of a young or of a full collection to [`RegionPlan::run`].
    fn schedule(plan: &'static RegionPlan<VM, Self>, scheduler: &GCWorkScheduler<VM>, full: bool);

    fn heap(&self) -> &dyn Heap;

    /// For a young collection or a full one. Only the need to forward references may differ.
    fn constraints(&self, full: bool) -> &'static PlanConstraints;

    /// What it has chosen, for a log, as the options that would choose the same.
    fn policies(&self) -> String {
        String::new()
    }

    /// Adds a space for each policy. Returns those of ordinary objects and of objects that never move.
    fn add_spaces(&self, spaces: &mut SpaceList<VM>) -> [&'static dyn Space<VM>; 2];

    /// The log bits, if the plan uses MMTk's object barrier.
    fn log_bits(&self) -> Option<SideMetadataSpec> {
        None
    }

    fn barrier(&'static self) -> Box<dyn Barrier<VM>> {
        Box::new(NoBarrier)
    }

    /// Zeroed room for one object, unless it takes a collection to make any.
    fn allocate(&self, request: Request) -> Option<Address>;

    /// Lets an allocation of `bytes` succeed without a collection.
    fn overcommit(&self, bytes: usize);

    /// Whether every allocation since the last collection has failed, and there was one.
    fn has_refused_all(&self) -> bool;

    /// Whether the next collection should free all that it may, soft references included.
    fn is_starving(&self) -> bool {
        false
    }

    /// Called on a worker once the mutators have resumed, before another collection can begin.
    fn after_pause(_mmtk: &'static MMTK<VM>) {}

    /// `MMTK_VERIFY`: checks all that `roots` reach.
    fn verify(&self, tls: VMWorkerThread, roots: Vec<ObjectReference>, moment: Moment);
}

/// What is asked of a [`RegionPlan`] where its collector's type is not known.
pub trait AnyRegionPlan<VM: VMBinding> {
    fn heap(&self) -> &dyn Heap;

    fn policies(&self) -> String;

    fn create_mutator(&'static self, tls: VMMutatorThread, mmtk: &'static MMTK<VM>) -> Mutator<VM>;

    fn after_pause(&self, mmtk: &'static MMTK<VM>);
}

/// Its flags are relaxed: the scheduler orders a collection after its request.
pub(crate) struct RegionPlan<VM: VMBinding, C> {
    pub collector: C,
    pub roots: RootSet<VM>,
    pub(super) immortal: Arc<Immortal>,
    pub(super) memory: Arc<Memory>,
    /// Those of ordinary, unmoving and immortal objects.
    pub(super) allocator_spaces: [&'static dyn Space<VM>; 3],
    spaces: Vec<&'static dyn Space<VM>>,
    base: BasePlan<VM>,
    full_requested: AtomicBool,
    /// Whether the current collection, or else the last, is full.
    is_full: AtomicBool,
}

impl<VM: VMBinding, C: Collector<VM>> RegionPlan<VM, C> {
    /// A plan of the collector that `build` makes. If it gives a reason instead, the process ends.
    pub fn create(
        mut args: CreateGeneralPlanArgs<VM>,
        build: impl FnOnce(&mut CreateGeneralPlanArgs<VM>) -> Result<C, String>,
    ) -> Box<dyn Plan<VM = VM>> {
        let name = *args.options.plan;
        let collector = build(&mut args)
            .unwrap_or_else(|cause| refuse(format!("{name:?} cannot start: {cause}")));
        let log_bits = collector.log_bits();
        let mut args = CreateSpecificPlanArgs {
            global_args: args,
            constraints: collector.constraints(false),
            global_side_metadata_specs: SideMetadataContext::new_global_specs(log_bits.as_slice()),
        };
        let (memory, immortal) = (
            collector.heap().memory().0.clone(),
            Arc::new(Immortal::default()),
        );
        let mut spaces = SpaceList::new(&mut args, memory.clone());
        let immortal_space = spaces.add(immortal.clone());
        let [ordinary, unmoving] = collector.add_spaces(&mut spaces);
        Box::new(Self {
            allocator_spaces: [ordinary, unmoving, immortal_space],
            spaces: spaces.finish(),
            base: BasePlan::new(args),
            roots: RootSet::new(memory.clone()),
            full_requested: false.into(),
            is_full: false.into(),
            collector,
            immortal,
            memory,
        })
    }

    /// The plan of an instance that runs this collector.
    pub fn of(mmtk: &MMTK<VM>) -> &Self {
        let plan = mmtk.get_plan().downcast_ref();
        plan.expect("the instance runs this collector")
    }
}

impl<VM: VMBinding, C: Collector<VM>> AnyRegionPlan<VM> for RegionPlan<VM, C> {
    fn heap(&self) -> &dyn Heap {
        self.collector.heap()
    }

    fn policies(&self) -> String {
        self.collector.policies()
    }

    fn create_mutator(&'static self, tls: VMMutatorThread, mmtk: &'static MMTK<VM>) -> Mutator<VM> {
        let barrier = self.collector.barrier();
        assemble(tls, mmtk, self.allocator_spaces, barrier, self)
    }

    fn after_pause(&self, mmtk: &'static MMTK<VM>) {
        C::after_pause(mmtk)
    }
}

impl<VM: VMBinding, C: Collector<VM>> HasSpaces for RegionPlan<VM, C> {
    type VM = VM;

    fn for_each_space(&self, visit: &mut dyn FnMut(&dyn Space<VM>)) {
        self.spaces.iter().for_each(|&space| visit(space))
    }

    /// Upstream calls it only to tell spaces where its shared chunks start, and ours use none.
    fn for_each_space_mut(&mut self, _: &mut dyn FnMut(&mut dyn Space<VM>)) {}
}

impl<VM: VMBinding, C: Collector<VM>> Plan for RegionPlan<VM, C> {
    fn as_region_plan(&self) -> Option<&dyn AnyRegionPlan<VM>> {
        Some(self)
    }

    fn constraints(&self) -> &'static PlanConstraints {
        self.collector.constraints(self.is_full.load(Relaxed))
    }

    fn base(&self) -> &BasePlan<VM> {
        &self.base
    }

    fn base_mut(&mut self) -> &mut BasePlan<VM> {
        &mut self.base
    }

    fn generational(&self) -> Option<&dyn GenerationalPlan<VM = VM>> {
        self.constraints().generational.then_some(self)
    }

    fn get_allocator_mapping(&self) -> &'static EnumMap<AllocationSemantics, AllocatorSelector> {
        &ALLOCATORS
    }

    fn schedule_collection(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let state = &self.base.global_state;
        if self.collector.is_starving() {
            state.emergency_collection.store(true, Relaxed);
        }
        let full = self.full_requested.swap(false, Relaxed)
            || self.heap().needs_full_collection()
            || (state.is_user_triggered_collection() && *self.options().full_heap_system_gc);
        self.is_full.store(full, Relaxed);
        C::schedule(self, scheduler, full)
    }

    // The collector's phases take the place of these three.
    fn prepare(&mut self, _: VMWorkerThread) {}
    fn release(&mut self, _: VMWorkerThread) {}
    fn end_of_pause(&mut self, mmtk: &'static MMTK<VM>, _: VMWorkerThread) {
        mmtk.gc_trigger.policy.on_gc_end(mmtk);
    }

    fn collection_required(&self, space_full: bool, _: Option<SpaceStats<VM>>) -> bool {
        self.base.collection_required(self, space_full)
    }

    fn get_used_pages(&self) -> usize {
        let usage = self.heap().usage();
        let bytes = usage.eden.used + usage.survivor.used + usage.old.used;
        bytes_to_pages_up(bytes) + self.base.get_used_pages()
    }

    /// Upstream makes the next collection an emergency, and full, unless its own allocators have
    /// succeeded since. It does not see a binding that allocates from the heap directly.
    fn last_collection_was_exhaustive(&self) -> bool {
        self.is_full.load(Relaxed) && self.collector.has_refused_all()
    }

    fn current_gc_may_move_object(&self) -> bool {
        self.constraints().moves_objects
    }
}

impl<VM: VMBinding, C: Collector<VM>> GenerationalPlan for RegionPlan<VM, C> {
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
        bytes_to_pages_up(self.memory.free_bytes())
    }

    fn get_mature_reserved_pages(&self) -> usize {
        bytes_to_pages_up(self.heap().usage().old.used)
    }

    fn last_collection_full_heap(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    fn force_full_heap_collection(&self) {
        self.full_requested.store(true, Relaxed);
    }
}
