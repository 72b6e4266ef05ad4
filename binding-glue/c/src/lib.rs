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
mod binding;
mod collection;
mod error;
mod exports;
mod fork;
mod heap;
mod kind;
mod object;
mod roots;
mod scanning;
mod startup;
mod statistics;
mod suspension;
mod thread;
mod thread_exit;
mod thread_record;
mod vm;
mod weak;
mod workers;

pub use collection::{collect, disable, enable};
pub use error::Error;
pub use heap::Config;
pub use kind::{Contents, Kind, Source, Tracer, Visitor, ALL_WORDS};
pub use object::{find, Object};
pub use roots::{add_roots, remove_roots};
pub use startup::start;
pub use statistics::{statistics, Statistics};
pub use thread::{Pump, Thread};
pub use weak::{Finalizer, Weak};
