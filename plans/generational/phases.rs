//! How a generational plan collects, and what else it tells `RegionPlan`.

use super::barrier::CardMarker;
use super::choices::Choices;
use super::collector::{Generational, GenerationalPlan};
use super::cycle::{Cycle, Duties};
use super::cycle_phases::{driver, REMARK_STAGE};
use super::prediction::Costs;
use super::weak::remember_enqueued;
use crate::collector::{Collector, Heap, Phase, RegionPlan, Request};
use crate::memory::LARGE_OBJECT_BYTES;
use crate::plan::barriers::{Barrier, ObjectBarrier};
use crate::plan::{CreateGeneralPlanArgs, Plan, PlanConstraints};
use crate::policies::mature::{LiveMap, RegionRules};
use crate::policies::nursery::Scavenge;
use crate::policies::space::SpaceList;
use crate::policy::space::Space;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::tracing::marking::Marking;
use crate::tracing::phase::TracePhase;
use crate::tracing::root_set::RootSet;
use crate::tracing::roots::schedule_slots;
use crate::tracing::verify::{verify, Moment};
use crate::tracing::weak::schedule_forwarding;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::VMBinding;
use crate::{BarrierSelector, MMTK};

pub(in crate::plans) fn create<VM: VMBinding>(
    args: CreateGeneralPlanArgs<VM>,
    choices: Choices,
) -> Box<dyn Plan<VM = VM>> {
    RegionPlan::create(args, |args| Generational::new(args, choices))
}

impl<VM: VMBinding> Generational<VM> {
    /// The roots and the dirty cards lead to the young objects, which are copied as they are found.
    fn schedule_young(plan: &'static GenerationalPlan<VM>, scheduler: &GCWorkScheduler<VM>) {
        if !*plan.options().no_reference_types {
            remember_enqueued(scheduler, &plan.collector.heap.mature().cards);
        }
        let mut phases: Vec<Phase<VM, Self>> = vec![
            (Stage::Prepare, "Preparing", Self::begin_young),
            (Stage::Release, "Freeing", Self::free_young),
            (Stage::Final, "Finishing", Self::finish_young),
        ];
        if plan.collector.concurrent.is_some() {
            phases.push((REMARK_STAGE, "Handing Over", Self::hand_over));
            phases.push((Stage::Final, "Finishing", Self::advance_cycle));
        }
        plan.run::<Young>(scheduler, &phases)
    }

    /// Everything live is marked, given a new address, and then moved.
    fn schedule_full(plan: &'static GenerationalPlan<VM>, scheduler: &GCWorkScheduler<VM>) {
        schedule_forwarding(scheduler, plan.options());
        plan.run::<Full>(
            scheduler,
            &[
                (Stage::Prepare, "Preparing", Self::begin_full),
                (Stage::CalculateForwarding, "Counting", Self::compact),
                (Stage::Compact, "Updating Roots", Self::update_roots),
                (Stage::Final, "Finishing", Self::finish_full),
            ],
        )
    }

    fn begin_young(&'static self, worker: &mut GCWorker<VM>) {
        self.heap.begin_collection();
        let slots = self.outside_slices.take_slots();
        let cycle = self.cycle();
        let duties = cycle.map(|cycle| cycle.begin_young(&self.heap, !slots.is_empty()));
        let Duties {
            need,
            tenures_all,
            selection,
        } = duties.unwrap_or_default();
        // Such slots are known for one collection only, so it leaves nothing young for them to hold.
        let tenuring_age = if slots.is_empty() && !tenures_all {
            self.heap.tenuring_age()
        } else {
            0
        };
        let concurrent = cycle.map(|cycle| cycle.concurrent);
        self.scavenge.begin(tenuring_age, concurrent.zip(need));
        match concurrent.filter(|_| !selection.regions.is_empty()) {
            Some(concurrent) => self.prepare_old_regions(worker, concurrent, selection),
            None => self.scavenge.schedule_card_scan(worker.scheduler()),
        }
        if !slots.is_empty() {
            schedule_slots::<VM, Young>(worker.mmtk, slots);
        }
    }

    fn free_young(&'static self, worker: &mut GCWorker<VM>) {
        self.scavenge.schedule_freeing(worker.scheduler());
    }

    fn finish_young(&self, _: &mut GCWorker<VM>) {
        let (tally, tracing) = self.scavenge.finish();
        let (remembered_cards, has_assisted) =
            self.cycle().map(Cycle::extra_costs).unwrap_or_default();
        (self.heap).finish_collection(Some(Costs {
            tally,
            remembered_cards,
            tracing,
            has_assisted,
        }));
    }

    fn begin_full(&'static self, worker: &mut GCWorker<VM>) {
        self.heap.begin_collection();
        // The trace finds these slots through their objects.
        self.outside_slices.take_slots();
        if let Some(cycle) = self.cycle().filter(|cycle| cycle.begin_full(&self.heap)) {
            cycle.concurrent.abandon(worker.scheduler());
        }
        self.compaction.prepare(worker.scheduler());
    }

    fn compact(&'static self, worker: &mut GCWorker<VM>) {
        let wanted = self.heap.failures.wanted();
        self.compaction.start(worker.scheduler(), wanted);
    }

    fn update_roots(&'static self, worker: &mut GCWorker<VM>) {
        let forward = |object| self.heap.mature().forwarding.of(object);
        Full::roots(worker.mmtk).schedule_updates(worker, Stage::Compact, forward);
    }

    fn finish_full(&'static self, worker: &mut GCWorker<VM>) {
        self.compaction.finish(worker.scheduler());
        self.heap.finish_collection(None);
        self.cycle().into_iter().for_each(Cycle::finish_full);
    }
}

struct Young;

impl<VM: VMBinding> TracePhase<VM> for Young {
    type Plan = GenerationalPlan<VM>;
    type Closure = Scavenge<VM>;
    const MOVES: bool = true;

    fn closure(mmtk: &MMTK<VM>) -> &Scavenge<VM> {
        &GenerationalPlan::of(mmtk).collector.scavenge
    }

    fn roots(mmtk: &MMTK<VM>) -> &RootSet<VM> {
        &GenerationalPlan::of(mmtk).roots
    }

    fn pinned(mmtk: &MMTK<VM>, object: ObjectReference) {
        let nursery = &GenerationalPlan::of(mmtk).collector.heap.nursery;
        nursery.retain(object.to_raw_address());
    }
}

struct Full;

impl<VM: VMBinding> TracePhase<VM> for Full {
    type Plan = GenerationalPlan<VM>;
    type Closure = Marking<LiveMap>;
    const MOVES: bool = true;

    fn closure(mmtk: &MMTK<VM>) -> &Marking<LiveMap> {
        &GenerationalPlan::of(mmtk).collector.marking
    }

    fn roots(mmtk: &MMTK<VM>) -> &RootSet<VM> {
        &GenerationalPlan::of(mmtk).roots
    }
}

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

impl<VM: VMBinding> Collector<VM> for Generational<VM> {
    fn schedule(plan: &'static GenerationalPlan<VM>, scheduler: &GCWorkScheduler<VM>, full: bool) {
        if full {
            Self::schedule_full(plan, scheduler)
        } else {
            Self::schedule_young(plan, scheduler)
        }
    }

    fn heap(&self) -> &dyn Heap {
        &self.heap
    }

    fn constraints(&self, full: bool) -> &'static PlanConstraints {
        &CONSTRAINTS[usize::from(self.log_bits.is_some())][usize::from(full)]
    }

    fn policies(&self) -> String {
        self.policies.clone()
    }

    fn add_spaces(&self, spaces: &mut SpaceList<VM>) -> [&'static dyn Space<VM>; 2] {
        let large = spaces.add(self.heap.mature().large.clone());
        spaces.add(self.heap.nursery.mature.clone());
        [spaces.add(self.heap.nursery.clone()), large]
    }

    fn log_bits(&self) -> Option<SideMetadataSpec> {
        self.log_bits
    }

    fn barrier(&'static self) -> Box<dyn Barrier<VM>> {
        let marker = CardMarker::new(self.heap.mature(), &self.outside_slices);
        match self.log_bits {
            None => Box::new(marker),
            Some(_) => Box::new(ObjectBarrier::new(marker)),
        }
    }

    fn allocate(&self, request: Request) -> Option<Address> {
        let heap = &self.heap;
        request.serve(
            |least, desired| heap.allocate_buffer(least, desired),
            |bytes| heap.allocate_pages(bytes, false),
        )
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

    fn after_pause(mmtk: &'static MMTK<VM>) {
        if let Some(driver) = driver(mmtk) {
            driver.launch();
            driver.workers.cycle.ask_for_pause();
        }
    }

    fn verify(&self, tls: VMWorkerThread, roots: Vec<ObjectReference>, moment: Moment) {
        let rules = RegionRules::new(self.heap.mature());
        let rules = rules.with_cards(self.outside_slices.were_taken());
        verify::<VM>(&rules, tls, roots.into_iter(), moment);
    }
}
