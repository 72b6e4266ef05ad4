//! The options that we add to upstream's `Options`.

/// Calls upstream's `options!` with our rows ahead of its own. A hook puts this macro in the place
/// of that call, so `options!` and `always_valid` are those of upstream's `util::options`.
///
/// A row is `name: type [validator] = default`, and is set by the variable `MMTK_NAME`.
macro_rules! with_our_options {
    ($($upstream_rows:tt)*) => {
        options! {
            /// The nodes to use.
            numa_topology: $crate::options::TopologyChoice [always_valid] = Default::default(),
            /// Where the young generation's pages lie. This and the next five are the plan's unless set.
            numa_young: $crate::options::YoungChoice [always_valid] = Default::default(),
            /// Where the old generation's pages lie.
            numa_old: $crate::options::OldChoice [always_valid] = Default::default(),
            /// Who follows a reference to another node.
            numa_trace: $crate::options::TraceChoice [always_valid] = Default::default(),
            /// Give roots to a worker of the node that they lead to.
            numa_roots: bool [always_valid] = false,
            /// Copy to the worker's own node.
            numa_copy: bool [always_valid] = true,
            /// Compact within each node.
            numa_compact: bool [always_valid] = false,
            /// References in one message.
            numa_batch: usize [|edges| (1..=$crate::options::MOST_BATCH_EDGES).contains(edges)]
                = $crate::options::MOST_BATCH_EDGES,
            /// Messages that the channel from one node to another holds.
            numa_channel: usize
                [|batches| (1..=$crate::options::MOST_CHANNEL_BATCHES).contains(batches)] = 32,
            /// The deepest level of shared allocation buffers.
            alloc_buffers: $crate::options::BufferDepth [always_valid] = Default::default(),
            /// Eden is at least this many times the size of a survivor space.
            survivor_ratio: usize [|ratio| *ratio > 0] = 2,
            /// The most young collections that an object survives before the one that promotes it.
            max_tenuring_age: usize [|age| *age <= $crate::options::GREATEST_AGE]
                = $crate::options::GREATEST_AGE,
            /// The milliseconds that a pause should not exceed, or zero to collect the old generation in one pause.
            pause_goal: usize [always_valid] = 0,
            /// The size of a region. Smaller ones let a test have many in a small heap.
            region_bytes: usize [|bytes| [18, 19, 20].map(|log| 1 << log).contains(bytes)] = 1 << 20,
            /// Give the heap its pages before they are used.
            pretouch: bool [always_valid] = false,
            /// Let the kernel tell which pages of the card table have been written to.
            card_summary: bool [always_valid] = true,
            /// Count local and remote accesses.
            count_locality: bool [always_valid] = false,
            /// How stores into old objects are remembered.
            barrier: $crate::options::BarrierChoice [always_valid] = Default::default(),
            /// What hands work packets to the workers.
            scheduler: $crate::options::SchedulerChoice [always_valid] = Default::default(),
            /// Techniques of the node-local scheduler to switch off.
            scheduler_without: $crate::options::Techniques [always_valid] = Default::default(),
            /// Check the heap around each collection.
            verify: bool [always_valid] = false,
            /// Where to write statistics at exit.
            stats_file: String [always_valid] = String::new(),
            /// Where to write the timeline of the pauses at exit.
            timeline_file: String [always_valid] = String::new(),
            $($upstream_rows)*
        }
    };
}

pub(crate) use with_our_options;
