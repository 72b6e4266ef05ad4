//! Lets the kernel say which pages of a range have been written to.
//!
//! From Linux 6.7, a page can be write-protected so that the next store lifts the protection inside
//! the kernel, with no signal and no handler thread. A scan of the page tables then lists the pages
//! that have lost theirs.

use super::linux::checked;
use crate::util::Address;
use linux_raw_sys::general::{
    page_region, pm_scan_arg, uffdio_api, uffdio_range, uffdio_register, PAGE_IS_WRITTEN,
    PM_SCAN_CHECK_WPASYNC, PM_SCAN_WP_MATCHING, UFFDIO_REGISTER_MODE_WP, UFFD_API,
    UFFD_FEATURE_WP_ASYNC, UFFD_FEATURE_WP_UNPOPULATED, UFFD_USER_MODE_ONLY,
};
use linux_raw_sys::ioctl::{UFFDIO_API, UFFDIO_REGISTER};
use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::{io, process};

/// `_IOWR('f', 16, struct pm_scan_arg)`, from linux/fs.h.
const PAGEMAP_SCAN: u32 = 0xc060_6610;

pub(crate) struct WriteTracker {
    pagemap: File,
    /// The tracking ends when this is closed.
    _registration: OwnedFd,
    /// A forked child inherits both files, but they still speak of its parent's memory.
    process: u32,
}

/// # Safety
/// `T` is what `request` takes, and whatever it points to can be written.
unsafe fn ioctl<T>(file: &impl AsRawFd, request: u32, argument: &mut T) -> io::Result<usize> {
    let argument = std::ptr::from_mut(argument);
    // SAFETY: The caller vouches for the argument.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), request as _, argument) };
    checked(result.into()).map(|()| result as usize)
}

impl WriteTracker {
    /// For whole pages of a private, anonymous mapping. No page is protected yet.
    pub fn new(pages: Range<Address>) -> io::Result<Self> {
        let pagemap = File::open("/proc/self/pagemap")?;
        let flags = libc::O_CLOEXEC | UFFD_USER_MODE_ONLY as libc::c_int;
        // SAFETY: The call takes only flags.
        let descriptor = unsafe { libc::syscall(libc::SYS_userfaultfd, flags) };
        checked(descriptor)?;
        // SAFETY: The descriptor is new, and nothing else owns it.
        let registration = unsafe { OwnedFd::from_raw_fd(descriptor as _) };
        let mut api = uffdio_api {
            api: UFFD_API.into(),
            features: (UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_WP_UNPOPULATED).into(),
            ioctls: 0,
        };
        let mut register = uffdio_register {
            range: uffdio_range {
                start: pages.start.as_usize() as u64,
                len: (pages.end - pages.start) as u64,
            },
            mode: UFFDIO_REGISTER_MODE_WP.into(),
            ioctls: 0,
        };
        // SAFETY: These are the requests' types, and neither holds a pointer.
        unsafe {
            ioctl(&registration, UFFDIO_API, &mut api)?;
            ioctl(&registration, UFFDIO_REGISTER, &mut register)?;
        }
        Ok(Self {
            pagemap,
            _registration: registration,
            process: process::id(),
        })
    }

    /// The runs of `pages` that have been written to since they were last protected, in order. Pages
    /// that have never been written to may be left out. With `protect`, it protects all of them again.
    pub fn written(&self, pages: Range<Address>, protect: bool) -> io::Result<Vec<Range<Address>>> {
        if process::id() != self.process {
            return Err(io::Error::other("the process has forked"));
        }
        let none = page_region {
            start: 0,
            end: 0,
            categories: 0,
        };
        let (mut found, mut runs) = ([none; 256], Vec::new());
        let mut scan = pm_scan_arg {
            size: size_of::<pm_scan_arg>() as u64,
            flags: (PM_SCAN_CHECK_WPASYNC | if protect { PM_SCAN_WP_MATCHING } else { 0 }).into(),
            start: pages.start.as_usize() as u64,
            end: pages.end.as_usize() as u64,
            walk_end: 0,
            vec: 0,
            vec_len: found.len() as u64,
            max_pages: 0,
            category_inverted: 0,
            category_mask: PAGE_IS_WRITTEN.into(),
            category_anyof_mask: 0,
            return_mask: PAGE_IS_WRITTEN.into(),
        };
        while scan.start < scan.end {
            scan.vec = found.as_mut_ptr() as u64;
            // SAFETY: It is the request's type, and `vec` has room for `vec_len` entries.
            let count = unsafe { ioctl(&self.pagemap, PAGEMAP_SCAN, &mut scan)? };
            let address = |number: u64| Address::ZERO + number as usize;
            runs.extend((found[..count].iter()).map(|run| address(run.start)..address(run.end)));
            scan.start = scan.walk_end;
        }
        Ok(runs)
    }
}
