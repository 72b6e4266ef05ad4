//! Address space, and the pages behind it.

use super::linux::checked;
use crate::util::Address;
use std::ops::Range;
use std::{fs, io};

/// The size of the kernel's pages.
pub(crate) fn page_bytes() -> usize {
    // SAFETY: It has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The size of a transparent huge page, if the kernel gives them to memory that has, or has not,
/// `asked` for them.
pub(crate) fn huge_page_bytes(asked: bool) -> Option<usize> {
    let read =
        |name| fs::read_to_string(format!("/sys/kernel/mm/transparent_hugepage/{name}")).ok();
    let mode = read("enabled")?;
    let is_given = mode.contains("[always]") || asked && mode.contains("[madvise]");
    is_given.then(|| read("hpage_pmd_size")?.trim().parse().ok())?
}

/// Address space that reads as zero. It costs nothing until a part is made accessible.
pub(crate) struct Mapping(Range<Address>);

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.max(1).next_multiple_of(page_bytes());
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: The kernel picks the address, so nothing is replaced.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ, flags, -1, 0) };
        checked(start as libc::c_long)?;
        let start = Address::from_mut_ptr(start);
        Ok(Self(start..start + bytes))
    }

    pub fn range(&self) -> Range<Address> {
        self.0.clone()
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
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: The caller owns the range.
    let status =
        unsafe { libc::mprotect(range.start.to_mut_ptr(), range.end - range.start, access) };
    checked(status.into())
}

/// Lets the kernel put huge pages in a range of whole pages, or keeps it from making any more.
pub(crate) fn allow_huge_pages(range: Range<Address>, allowed: bool) {
    let advice = if allowed {
        libc::MADV_HUGEPAGE
    } else {
        libc::MADV_NOHUGEPAGE
    };
    // SAFETY: It changes no content.
    unsafe { libc::madvise(range.start.to_mut_ptr(), range.end - range.start, advice) };
}

/// How much of a range of whole pages is in memory. A page that has only been read counts too.
pub(crate) fn resident_bytes(range: Range<Address>) -> usize {
    let mut states = vec![0u8; (range.end - range.start) / page_bytes()];
    // SAFETY: `states` has a byte for each page, and the call fails on a range that is not mapped.
    unsafe {
        libc::mincore(
            range.start.to_mut_ptr(),
            range.end - range.start,
            states.as_mut_ptr(),
        )
    };
    states.iter().filter(|&state| state & 1 != 0).count() * page_bytes()
}

/// The pages of `page_bytes` that lie wholly in `range`.
fn pages_within(range: Range<Address>, page_bytes: usize) -> Range<Address> {
    range.start.align_up(page_bytes)..range.end.align_down(page_bytes)
}

/// Gives the whole pages in `range` back to the system. They read as zero afterwards, and their
/// placement stays. A part of a page is left alone: the kernel would round it up, and zero its neighbours.
///
/// # Safety
/// The caller owns the range, and nothing needs its content.
pub(crate) unsafe fn release(range: Range<Address>) {
    let range = pages_within(range, page_bytes());
    if range.is_empty() {
        return;
    }
    let (start, bytes) = (range.start.to_mut_ptr::<u8>(), range.end - range.start);
    // SAFETY: The caller owns the range, and gives up its content.
    let status = unsafe { libc::madvise(start.cast(), bytes, libc::MADV_DONTNEED) };
    if let Err(cause) = checked(status.into()) {
        // Locked pages (`mlockall`) cannot be given back, but callers may rely on the zeros.
        assert_eq!(
            cause.kind(),
            io::ErrorKind::InvalidInput,
            "cannot release {range:?}"
        );
        // SAFETY: As above.
        unsafe { start.write_bytes(0, bytes) };
    }
}

/// Faults in the pages that `range` touches, ahead of their use, which costs far less than a fault for each. It is only
/// a hint: kernels before 5.14 refuse it, and then it returns false.
pub(crate) fn populate(range: Range<Address>) -> bool {
    let start = range.start.align_down(page_bytes());
    let (start, bytes) = (start.to_mut_ptr(), range.end - start);
    // SAFETY: It changes no content, and fails on a range that is not mapped and writable.
    unsafe { libc::madvise(start, bytes, libc::MADV_POPULATE_WRITE) == 0 }
}

/// Faults in whole pages, on any kernel.
///
/// # Safety
/// The caller owns the range, which is writable, and nothing needs its content.
pub(crate) unsafe fn touch(range: Range<Address>) {
    populate(range.clone());
    for offset in (0..range.end - range.start).step_by(page_bytes()) {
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
        let (low, high) = (mapping.range().start, mapping.range().start + half);
        // SAFETY: All of it lies in the mapping.
        unsafe {
            make_accessible(mapping.range()).unwrap();
            low.store(7u8);
            high.store(9u8);
            release(low..high + 1usize);
            assert_eq!((low.load::<u8>(), high.load::<u8>()), (0, 9));
        }
    }

    #[test]
    fn a_range_that_fills_no_page_of_the_kernels_releases_none() {
        let kib = |count: usize| Address::ZERO + (count << 10);
        assert!(pages_within(kib(64)..kib(80), 64 << 10).is_empty());
        assert_eq!(pages_within(kib(48)..kib(144), 64 << 10), kib(64)..kib(128));
    }

    #[test]
    fn a_mapping_beyond_the_address_space_is_an_error() {
        assert!(Mapping::new(1 << 62).is_err());
    }
}
