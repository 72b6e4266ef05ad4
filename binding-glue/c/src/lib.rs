//! The BIBOP collector for a language runtime that has no safepoints and no stack maps. It stops
//! threads with a signal, and scans their stacks and registers conservatively. `include/bibop.h` is
//! the same interface in C, and docs/bibop-library.md is the manual for both.
//!
//! ```text
//! bibop::start(Config::default())?;
//! let conses = unsafe { Source::new(Kind { bytes: 16, pointers: 0b11, ..Kind::default() }) }?;
//! let thread = Thread::register()?;
//! let mut pump = thread.pump(conses);
//! let cell = pump.allocate()?;
//! ```
//!
//! This crate sets Rust's global allocator, for the reason that `allocator.rs` gives.

mod allocator;
mod collection;
mod error;
mod exports;
mod heap;
mod kind;
mod roots;
mod scanning;
mod suspension;
mod thread;
mod vm;
mod weak;

pub use collection::{collect, disable, enable};
pub use error::Error;
pub use heap::{find, start, statistics, Config, Object, Statistics};
pub use kind::{Contents, Kind, Source, Tracer, ALL_WORDS};
pub use roots::{add_roots, remove_roots};
pub use scanning::Visitor;
pub use thread::{Pump, Thread};
pub use weak::{Finalizer, Weak};
