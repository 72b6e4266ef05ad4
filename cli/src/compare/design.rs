//! What a comparison is to run.

use super::collector::Collector;
use super::program::Program;
use super::results::Case;

pub struct Design {
    /// As `Testbed::probe` returns them.
    pub collectors: Vec<Collector>,
    /// A heap that is a multiple of the minimum is worked out when the comparison is opened.
    pub cases: Vec<(Case, Program)>,
    pub rounds: usize,
}
