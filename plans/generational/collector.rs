//! The parts of a generational collector, and how they are put together.

use super::barrier::OutsideSlices;
use super::choices::Choices;
use super::cycle::Cycle;
use super::cycle_workers::CycleWorkers;
use super::heap::GenerationalHeap;
use super::settings;
use crate::collector::{refused_tables, reserve, RegionPlan};
use crate::plan::CreateGeneralPlanArgs;
use crate::policies::concurrent::{Concurrent, OldMarks};
use crate::policies::large_objects::LargeObjects;
use crate::policies::mature::{Compaction, LiveMap, Mature};
use crate::policies::nursery::{Nursery, Scavenge};
use crate::tracing::marking::Marking;
use crate::tracing::workers::Locality;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::vm::{Collection, VMBinding};
use std::sync::Arc;

pub(super) type GenerationalPlan<VM> = RegionPlan<VM, Generational<VM>>;

pub(super) struct Generational<VM: VMBinding> {
    pub heap: GenerationalHeap,
    pub scavenge: Scavenge<VM>,
    pub marking: Marking<LiveMap>,
    pub compaction: Compaction,
    /// None without a pause goal.
    pub concurrent: Option<ConcurrentParts>,
    pub outside_slices: OutsideSlices<VM>,
    /// Those of the object barrier, if that is in use.
    pub log_bits: Option<SideMetadataSpec>,
    pub policies: String,
}

pub(super) struct ConcurrentParts {
    pub workers: CycleWorkers,
    pub remarking: Marking<OldMarks>,
}

impl<VM: VMBinding> Generational<VM> {
    pub fn new(args: &mut CreateGeneralPlanArgs<VM>, choices: Choices) -> Result<Self, String> {
        let choices = choices.overridden_by(&args.options);
        let log_bits = settings::check_binding::<VM>(&args.options)?;
        let locality = |trace| Locality::new(trace, choices.local_roots, &args.options);
        let (young_trace, full_trace) =
            (locality(choices.young_trace())?, locality(choices.trace)?);
        let workers = args.scheduler.numa.workers_for(usize::MAX);
        let goal = settings::pause_goal::<VM>(&args.options, workers)?;
        let (memory, bytes) = reserve(args)?;
        let (options, scheduler) = (&args.options, &args.scheduler);

        let large = LargeObjects::new(memory.clone(), choices.young_policy(), BYTES_IN_PAGE);
        let large = Arc::new(large.map_err(refused_tables)?);
        let mature = Mature::new(memory.clone(), large, choices.old_policy(), log_bits);
        let mature = Arc::new(mature.map_err(refused_tables)?);
        if !*options.card_summary {
            mature.cards.do_without_summary();
        }
        let nursery = Arc::new(Nursery::new(
            mature.clone(),
            choices.young_policy(),
            *options.alloc_buffers,
            scheduler,
        ));
        let rules = settings::young_rules(options, &bytes);
        // Like the spaces, it lasts as long as the process.
        let goal = goal.map(|goal| (goal, &*Box::leak(Box::new(Concurrent::new(mature.clone())))));
        let heap = GenerationalHeap::new(nursery.clone(), bytes, rules, goal);
        let concurrent = goal.map(|(goal, concurrent)| {
            let counts = scheduler.numa.activity.cycles();
            let cycle = Cycle::new(concurrent, goal, VM::VMCollection::on_cycle_event, counts);
            let marks = Arc::new(OldMarks(mature.clone()));
            ConcurrentParts {
                workers: CycleWorkers::new(
                    cycle,
                    goal.concurrent_workers,
                    memory.topology.node_count(),
                ),
                remarking: Marking::new(marks, memory.clone(), scheduler, full_trace),
            }
        });
        let barrier = if log_bits.is_some() { "object" } else { "card" };
        let mut policies = format!("{} barrier={barrier}", choices.describe());
        if let Some((goal, _)) = goal {
            let (length, workers) = (goal.length.as_millis(), goal.concurrent_workers);
            policies += &format!(" pause_goal={length} concurrent_threads={workers}");
        }
        if *options.pretouch {
            heap.pretouch(scheduler.num_workers());
        }
        Ok(Self {
            heap,
            scavenge: Scavenge::new(
                nursery,
                scheduler,
                young_trace,
                choices.local_copy,
                goal.is_some(),
            )
            .map_err(refused_tables)?,
            concurrent,
            marking: Marking::new(mature.live.clone(), memory, scheduler, full_trace),
            compaction: Compaction::new(mature, choices.local_compact),
            outside_slices: OutsideSlices::new(),
            log_bits,
            policies,
        })
    }
}
