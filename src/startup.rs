//! Refusing to start, or starting with a warning.

use std::fmt::Display;

/// Ends the process over a setting that cannot work. Running with another setting instead would
/// have a benchmark measure the wrong collector.
pub(crate) fn refuse(cause: impl Display) -> ! {
    eprintln!("numagc: {cause}");
    std::process::exit(1)
}

/// Tells the user something. Release builds compile `log` out, so this does not use it.
pub(crate) fn warn(message: impl Display) {
    eprintln!("numagc: warning: {message}");
}
