//! Every edit that we make to upstream's source. A hook only calls or exposes; logic lives in `src/`.

mod address_space;
mod fixes;
mod inclusion;
mod node_local;
mod options;
mod plans;
mod recording;
mod vm_traits;
mod workers;

use crate::hook::Hook;

pub fn all() -> impl Iterator<Item = &'static Hook> {
    [
        inclusion::HOOKS,
        plans::HOOKS,
        fixes::HOOKS,
        vm_traits::HOOKS,
        options::HOOKS,
        address_space::HOOKS,
        workers::HOOKS,
        node_local::HOOKS,
        recording::HOOKS,
    ]
    .into_iter()
    .flatten()
}
