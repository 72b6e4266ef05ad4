//! Refusing to start.

use std::fmt::Display;

/// Ends the process over a setting that cannot work. Running with another setting instead would
/// have a benchmark measure the wrong collector.
pub(crate) fn refuse(cause: impl Display) -> ! {
    eprintln!("numagc: {cause}");
    std::process::exit(1)
}
