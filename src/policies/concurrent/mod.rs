//! The steps that collect the old generation while the mutators run. They need no barrier but the cards.
//!
//! 1. [`marker`] marks by incremental update, and follows only references between old objects.
//!    Meanwhile each young collection hands it ([`hand_over`]) the old objects that the roots and the
//!    survivors refer to, all that it promotes, and the cards that were dirty.
//! 2. So after any young collection, every live old object is marked, or can be reached from a task
//!    through unmarked ones. A collection that ends with no task left is the *remark*.
//! 3. [`sweep`] forgets the dead objects, and frees the empty regions and the dead large objects.
//! 4. The sparsest regions become the *candidates* of the [`collection_set`], and [`rebuild`] finds the
//!    cards that refer into them. Young collections add the cards of later stores and copies.
//! 5. A *mixed* collection dirties the cards of a few candidates, and evacuates those as if they were young.

mod collection_set;
mod hand_over;
mod marker;
mod old_marks;
mod rebuild;
mod state;
mod sweep;
mod task;
mod task_loop;

pub(crate) use collection_set::{Selection, CARD_WORK};
pub(crate) use hand_over::{HandOver, Need};
pub(crate) use old_marks::OldMarks;
pub(crate) use state::Concurrent;
pub(crate) use task::{Poll, Step};
