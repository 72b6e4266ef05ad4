//! The ways in which numagc reaches a user who has no checkout.

mod cargo_install;
mod completions;
mod package;
mod refusals;
mod shell;
