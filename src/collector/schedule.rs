//! The packets that every collection has, around the phases that a plan lists.
//!
//! None is meant for a particular worker, so a pause never waits for an idle one to wake.

use super::plan::{Collector, RegionPlan};
use super::roots::{self, schedule_roots};
use crate::memory::Memory;
use crate::scheduler::gc_work::StopMutators;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::packet;
use crate::statistics::recording::enter_phase;
use crate::tracing::phase::TracePhase;
use crate::tracing::roots::{overlap_trace, schedule_objects};
use crate::tracing::verify::Moment;
use crate::tracing::weak::{schedule_weak, PhaseTrace};
use crate::vm::VMBinding;
use crate::Plan;

/// One step of a collection: its stage, its name in the timeline, and its code, which may add packets.
pub(crate) type Phase<VM, C> = (Stage, &'static str, fn(&'static C, &mut GCWorker<VM>));

/// The regions whose pages one packet gives back.
const RELEASED_REGIONS: usize = 8;

/// A region may have few pages, so a packet that leaves an excess adds another.
fn schedule_release<VM: VMBinding>(memory: &'static Memory, scheduler: &GCWorkScheduler<VM>) {
    let release = move |worker: &mut GCWorker<VM>| {
        if (0..RELEASED_REGIONS).all(|_| memory.release_excess()) {
            schedule_release(memory, worker.scheduler());
        }
    };
    scheduler.work_buckets[Stage::Final].add(packet("Releasing Pages", release));
}

impl<VM: VMBinding, C: Collector<VM>> RegionPlan<VM, C> {
    /// Schedules a collection: it stops the mutators, traces from the roots with `T`, and processes
    /// weak references. Each of `phases` runs in its stage. Those of `Prepare` run one after the
    /// other, before the roots are scanned. Those of `Final` do likewise, after the packets that earlier
    /// phases have left to that stage.
    pub fn run<T: TracePhase<VM>>(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        phases: &[Phase<VM, C>],
    ) {
        let (collector, buckets) = (&self.collector, &scheduler.work_buckets);
        let steps_of = |wanted: Stage| {
            let steps = Vec::from_iter(phases.iter().copied().filter(|step| step.0 == wanted));
            move |worker: &mut GCWorker<VM>| {
                for (_, name, step) in steps {
                    let _phase = enter_phase(name);
                    step(collector, worker);
                }
            }
        };
        let (first, last) = (steps_of(Stage::Prepare), steps_of(Stage::Final));
        let overlap = overlap_trace::<VM>(self.options());
        buckets[Stage::Prepare].add(packet("Preparing", move |worker| {
            first(worker);
            schedule_objects::<VM, T>(worker.mmtk, self.immortal.objects());
            if !overlap {
                schedule_roots::<VM, T>(worker);
            }
        }));
        if overlap {
            buckets[Stage::Closure].add(packet(roots::PHASE, schedule_roots::<VM, T>));
        }
        if *self.options().verify {
            // This stage comes after all roots are known, and before anything is traced.
            let verify = packet("Verifying", |worker| self.verify(worker, Moment::Before));
            buckets[Stage::TPinningClosure].add(verify);
        }
        for &(stage, name, step) in phases {
            if stage != Stage::Prepare && stage != Stage::Final {
                buckets[stage].add(packet(name, move |worker| step(collector, worker)));
            }
        }
        schedule_weak::<VM, T>(scheduler, self.options());
        buckets[Stage::Final].set_sentinel(Box::new(packet("Finishing", move |worker| {
            last(worker);
            self.end(worker);
        })));
        buckets[Stage::Unconstrained].add(StopMutators::<PhaseTrace<VM, T>>::without_roots());
    }

    /// Has the heap verified if that is asked for, forgets the roots, and has
    /// the pages that will not be needed given back.
    fn end(&'static self, worker: &GCWorker<VM>) {
        if *worker.mmtk.options.verify {
            self.verify(worker, Moment::After);
        }
        self.roots.clear();
        let memory = self.collector.heap().memory().0;
        let packets = memory
            .excess_bytes()
            .div_ceil(RELEASED_REGIONS * memory.regions.bytes());
        (0..packets).for_each(|_| schedule_release(memory, worker.scheduler()));
    }

    fn verify(&self, worker: &GCWorker<VM>, moment: Moment) {
        let roots = [self.roots.targets(), self.immortal.objects()].concat();
        self.collector.verify(worker.tls, roots, moment);
    }
}
