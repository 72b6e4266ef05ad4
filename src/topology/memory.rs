//! Address space, and the pages behind it.

use super::linux::checked;
use crate::util::Address;
use std::io;
use std::ops::Range;

/// Zeroed, writable address space that takes memory only where it is touched.
pub(crate) struct Mapping(Range<Address>);

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.max(1);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: The kernel picks the address, so nothing is replaced.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
        checked(start as libc::c_long)?;
        let start = Address::from_mut_ptr(start);
        Ok(Self(start..start + bytes))
    }

    pub fn start(&self) -> Address {
        self.0.start
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: The range is ours, and it has handed out only addresses, not references.
        unsafe { libc::munmap(self.0.start.to_mut_ptr(), self.0.end - self.0.start) };
    }
}

/// Lets reserved pages be read and written. Their placement stays.
///
/// # Safety
/// The caller owns the range, which starts on a page boundary.
pub(crate) unsafe fn make_accessible(range: Range<Address>) -> io::Result<()> {
    // SAFETY: The caller owns the range.
    unsafe { protect(range, libc::PROT_READ | libc::PROT_WRITE) }
}

/// Undoes [`make_accessible`].
///
/// # Safety
/// As there, and nothing uses the range.
pub(crate) unsafe fn make_inaccessible(range: Range<Address>) -> io::Result<()> {
    // SAFETY: The caller owns the range, and does not use it.
    unsafe { protect(range, libc::PROT_NONE) }
}

unsafe fn protect(range: Range<Address>, access: libc::c_int) -> io::Result<()> {
    // SAFETY: The caller owns the range.
    let status =
        unsafe { libc::mprotect(range.start.to_mut_ptr(), range.end - range.start, access) };
    checked(status.into())
}

/// Gives pages back to the system. They read as zero afterwards, and their placement stays.
///
/// # Safety
/// The caller owns the range, which is whole pages, and nothing needs its content.
pub(crate) unsafe fn release(range: Range<Address>) {
    let (start, bytes) = (range.start.to_mut_ptr::<u8>(), range.end - range.start);
    // SAFETY: The caller owns the range, and gives up its content.
    let status = unsafe { libc::madvise(start.cast(), bytes, libc::MADV_DONTNEED) };
    if let Err(cause) = checked(status.into()) {
        // Locked pages (`mlockall`) and parts of pages cannot be given back, but callers may rely
        // on the zeros.
        assert_eq!(
            cause.kind(),
            io::ErrorKind::InvalidInput,
            "cannot release {range:?}"
        );
        // SAFETY: As above.
        unsafe { start.write_bytes(0, bytes) };
    }
}

/// Faults in whole pages ahead of their use, which costs far less than a fault for each. It is only
/// a hint: kernels before 5.14 refuse it.
pub(crate) fn populate(range: Range<Address>) {
    let (start, bytes) = (range.start.to_mut_ptr(), range.end - range.start);
    // SAFETY: It changes no content, and fails on a range that is not mapped and writable.
    unsafe { libc::madvise(start, bytes, libc::MADV_POPULATE_WRITE) };
}

/// Faults in whole pages, on any kernel.
///
/// # Safety
/// The caller owns the range, which is writable, and nothing needs its content.
pub(crate) unsafe fn touch(range: Range<Address>) {
    populate(range.clone());
    for offset in (0..range.end - range.start).step_by(crate::util::constants::BYTES_IN_PAGE) {
        // SAFETY: The caller owns the range.
        unsafe { (range.start + offset).to_mut_ptr::<u8>().write_volatile(0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_pages_read_as_zero_and_their_neighbours_stay() {
        let half = 1 << 16;
        let mapping = Mapping::new(2 * half).unwrap();
        let (low, high) = (mapping.start(), mapping.start() + half);
        // SAFETY: All of it lies in the mapping.
        unsafe {
            make_accessible(low..high).unwrap();
            low.store(7u8);
            high.store(9u8);
            release(low..high);
            assert_eq!((low.load::<u8>(), high.load::<u8>()), (0, 9));
        }
    }

    #[test]
    fn a_mapping_beyond_the_address_space_is_an_error() {
        assert!(Mapping::new(1 << 62).is_err());
    }
}
