//! What can go wrong.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The call broke a rule of the interface, which this names.
    Misuse(String),
    /// There is no room for so many bytes, even after a collection if one was allowed.
    Exhausted { bytes: usize, max_bytes: usize },
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Misuse(rule) => out.write_str(rule),
            Self::Exhausted { bytes, max_bytes } => write!(
                out,
                "out of memory: no room for {bytes} bytes in a heap of at most {max_bytes} bytes"
            ),
        }
    }
}

impl std::error::Error for Error {}

pub fn require(holds: bool, rule: impl FnOnce() -> String) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(Error::Misuse(rule()))
    }
}
