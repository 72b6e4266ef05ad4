//! What the workers of one closure share, and what each keeps from one packet to the next.

use super::forks::Forks;
use super::router::{Outboxes, Router, Routing};
use super::walks::Walks;
use crate::memory::Memory;
use crate::options::{SchedulerChoice, Technique, TraceChoice};
use crate::scheduler::GCWorkScheduler;
use crate::statistics::Traffic;
use crate::topology::NodeId;
use crate::util::options::Options;
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use atomic_refcell::AtomicRefCell;
use crossbeam::utils::CachePadded;
use std::sync::Arc;
use std::time::Duration;

/// The capacity of a worker's stack.
const STACK_EDGES: usize = 16 << 10;

/// How a closure minds nodes.
#[derive(Clone, Copy)]
pub(crate) struct Locality {
    /// None for plain work stealing.
    routing: Option<Routing>,
    /// Whether roots go to a worker of the node that they lead to.
    pub local_roots: bool,
    pub counted: bool,
}

impl Locality {
    pub fn new(trace: TraceChoice, local_roots: bool, options: &Options) -> Result<Self, String> {
        let has_node_queues = options.chosen_scheduler() == SchedulerChoice::NodeLocal
            && !options.scheduler_without.contains(Technique::NodeQueues);
        if trace == TraceChoice::Distributed && !has_node_queues {
            let cause = "numa_trace=distributed and numa_young=segregated keep work on its node";
            return Err(format!(
                "{cause}, which needs scheduler=node-local with its node queues"
            ));
        }
        Ok(Self {
            routing: (trace != TraceChoice::Steal).then(|| Routing {
                may_steal: trace == TraceChoice::Adaptive,
                batch_edges: *options.numa_batch,
                channel_batches: *options.numa_channel,
            }),
            local_roots,
            counted: *options.count_locality,
        })
    }
}

pub(crate) struct Workers<E, L> {
    pub(super) states: Box<[StateCell<E, L>]>,
    /// None if no edge is ever sent to another node.
    pub(super) router: Option<Router<E>>,
    pub(super) memory: Arc<Memory>,
    pub(super) traffic: Arc<Traffic>,
    pub(super) counted: bool,
    pub(super) is_timed: bool,
    local_roots: bool,
}

type StateCell<E, L> = CachePadded<AtomicRefCell<TracerState<E, L>>>;

pub(super) struct TracerState<E, L> {
    pub node: NodeId,
    pub stack: Vec<E>,
    pub walks: Walks<E>,
    pub outboxes: Outboxes<E>,
    pub forks: Forks<E>,
    /// None while a tracer has it.
    pub local: Option<L>,
    pub busy: Duration,
}

impl<E, L> Workers<E, L> {
    pub fn new<VM: VMBinding>(
        scheduler: &GCWorkScheduler<VM>,
        memory: Arc<Memory>,
        locality: Locality,
        local: impl Fn(NodeId) -> L,
    ) -> Self {
        let nodes = memory.topology.node_count();
        if locality.routing.is_some() {
            scheduler.numa.traffic().expect_messages();
        }
        let routing = locality.routing.filter(|_| nodes > 1);
        let states = (0..scheduler.num_workers()).map(|worker| {
            let node = scheduler.numa.node_of_worker(worker);
            CachePadded::new(AtomicRefCell::new(TracerState {
                node,
                stack: Vec::with_capacity(STACK_EDGES),
                walks: Walks::default(),
                outboxes: Outboxes::new(routing.map_or(0, |_| nodes)),
                forks: Forks::default(),
                local: Some(local(node)),
                busy: Duration::ZERO,
            }))
        });
        Self {
            states: states.collect(),
            router: routing.map(|routing| Router::new(scheduler, routing)),
            memory,
            traffic: scheduler.numa.traffic().clone(),
            counted: locality.counted,
            is_timed: false,
            local_roots: locality.local_roots && nodes > 1,
        }
    }

    /// The node of an object, if it lies in a fragmented space.
    pub fn home_of(&self, object: ObjectReference) -> Option<NodeId> {
        self.memory.regions.home(object.to_raw_address())
    }

    /// Whether roots are to be given to a worker of their own node.
    pub fn has_local_roots(&self) -> bool {
        self.local_roots
    }

    /// Visits every worker's state, while none is tracing.
    pub fn for_each(&self, mut visit: impl FnMut(&mut L)) {
        for state in &self.states {
            state.borrow_mut().local.iter_mut().for_each(&mut visit);
        }
    }

    /// Readies the workers of a closure that copies.
    pub fn with_walks(self) -> Self
    where
        E: Copy,
    {
        for state in self.states.iter().filter(|_| self.router.is_none()) {
            state.borrow_mut().walks = Walks::with_stacks();
        }
        self
    }

    /// Has each worker's tracing timed, or not.
    pub fn timed(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    /// The longest that one worker has traced since the last call.
    pub fn take_longest_time(&self) -> Duration {
        let times = (self.states.iter()).map(|state| std::mem::take(&mut state.borrow_mut().busy));
        times.max().unwrap_or_default()
    }
}
