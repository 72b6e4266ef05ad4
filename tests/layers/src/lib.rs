//! Reads a crate's source, and checks the direction of its imports.
//!
//! A file depends on the file that defines each thing that it names, whatever re-exports lie
//! between them. Code under `#[cfg(test)]` is exempt. Macros are not expanded and types are not
//! inferred, so a method call alone is no dependency.

mod circles;
mod dependencies;
mod layers;
mod modules;
mod paths;

pub use circles::circles;
pub use layers::layer_violations;
pub use modules::Crate;
