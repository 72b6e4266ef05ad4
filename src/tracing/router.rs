//! What a trace needs to send edges to other nodes: the channels, and each worker's outboxes.

use super::channels::Channels;
use crate::options::MOST_BATCH_EDGES;
use crate::scheduler::GCWorkScheduler;
use crate::statistics::recording::Chain;
use crate::topology::NodeId;
use crate::vm::VMBinding;
use arrayvec::ArrayVec;

/// The paper's period of return to local mode (section 4.3).
pub(super) const STOLEN_EDGES: usize = 1024;

pub(super) type Batch<E> = ArrayVec<E, MOST_BATCH_EDGES>;

#[derive(Clone, Copy)]
pub(crate) struct Routing {
    pub may_steal: bool,
    pub batch_edges: usize,
    pub channel_batches: usize,
}

pub(super) struct Router<E> {
    pub may_steal: bool,
    pub batch_edges: usize,
    /// With a timeline, a batch comes with the chain of its sender.
    pub channels: Channels<(Batch<E>, Option<Chain>)>,
    /// For each node, the node whose workers collect it: itself, if it has any.
    serving: Box<[NodeId]>,
}

impl<E> Router<E> {
    pub fn new<VM: VMBinding>(scheduler: &GCWorkScheduler<VM>, routing: Routing) -> Self {
        let topology = scheduler.numa.topology();
        Self {
            may_steal: routing.may_steal,
            batch_edges: routing.batch_edges,
            channels: Channels::new(topology.node_count(), routing.channel_batches),
            serving: topology
                .nodes()
                .map(|node| scheduler.numa.serving_node(node))
                .collect(),
        }
    }

    #[inline(always)]
    pub fn serving(&self, node: NodeId) -> NodeId {
        self.serving[node.index()]
    }
}

/// One worker's unsent edges, by node.
pub(super) struct Outboxes<E> {
    pub batches: Vec<Batch<E>>,
    /// A bit for each batch that is not empty.
    pub pending: u64,
}

impl<E> Outboxes<E> {
    pub fn new(nodes: usize) -> Self {
        let batches = (0..nodes).map(|_| Batch::new()).collect();
        Self {
            batches,
            pending: 0,
        }
    }

    pub fn first_pending(&self) -> Option<NodeId> {
        (self.pending != 0).then(|| NodeId::new(self.pending.trailing_zeros() as usize))
    }

    pub fn take(&mut self, node: NodeId) -> Batch<E> {
        self.pending &= !(1 << node.index());
        self.batches[node.index()].take()
    }
}
