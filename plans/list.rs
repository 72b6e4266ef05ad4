// Every plan of ours: the name that `MMTK_PLAN` takes, and its folder. The build script reads this
// too, and appends the names to upstream's `PlanSelector`. A new plan goes last.
plans! {
    /// NUMA-aware parallel scavenge.
    NAPS in naps,
    /// Mostly distributed, by messages between nodes.
    NumaGiC in numagic,
    /// Mark-sweep over a big bag of pages.
    BIBOP in bibop,
}
