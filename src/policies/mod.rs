//! The policies: each manages the regions of some roles, and owns the step that collects them.
//!
//! | Policy | Regions | Its step |
//! |---|---|---|
//! | [`nursery`] | eden and survivor | copies the survivors |
//! | [`mature`] | old | marks, and then slides the live objects together |
//! | [`large_objects`] | large | sweeps |
//! | [`segregated`] | size-class | marks, and sweeps lazily |
//! | [`immortal`] | none of its own | keeps objects of other policies alive |
//!
//! [`space`] makes an MMTk `Space` of each. [`concurrent`] has the steps that collect the old and the
//! large regions under a pause goal.

pub(crate) mod concurrent;
pub(crate) mod immortal;
pub(crate) mod large_objects;
pub(crate) mod mature;
pub(crate) mod nursery;
pub(crate) mod segregated;
pub(crate) mod space;
