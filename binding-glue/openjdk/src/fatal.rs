//! Errors that end the process.

use std::fmt::Display;

/// Ends the process over a setting that cannot work.
pub fn refuse(cause: impl Display) -> ! {
    eprintln!("numagc: {cause}");
    std::process::exit(1)
}
