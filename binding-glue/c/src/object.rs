//! Finding an object from a pointer into it.

use crate::heap::try_heap;
use crate::kind::Data;
use crate::suspension::unstoppable;
use mmtk::util::Address;
use std::ffi::c_void;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub start: *mut c_void,
    /// At least what was asked for.
    pub bytes: usize,
    /// Its kind's. Both are zero for an object without one.
    pub tag: usize,
    pub metadata: *const c_void,
}

/// The object that `pointer` points into. A dead object is found until the next collection, and so
/// is a cell that a pump is about to give out.
pub fn find(pointer: *const c_void) -> Option<Object> {
    let pages = try_heap()?.pages;
    let cell = unstoppable(|| pages.find(Address::from_ptr(pointer)))?;
    let Data { tag, metadata, .. } = Data::of(cell.kind);
    Some(Object {
        start: cell.start.to_mut_ptr(),
        bytes: cell.bytes,
        tag,
        metadata,
    })
}
