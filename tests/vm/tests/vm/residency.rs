//! Asks the kernel how much of the heap is resident.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use mmtk::numa;
use mmtk::util::Address;
use numagc_test_vm::*;

fn reserved() -> Range<Address> {
    match numa::generational_heap(mmtk()) {
        Some(heap) => heap.reserved(),
        None => numa::paged_heap(mmtk()).unwrap().reserved(),
    }
}

/// Counts the pages that two scans in a row both find. One scan takes time, and so could count a
/// page that is then released as well as the page that replaces it.
pub fn resident_heap_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let Range { start, end } = reserved();
    let [first, second] = [(); 2].map(|()| {
        let mut flags = vec![0u8; (end - start).div_ceil(page)];
        // SAFETY: `flags` has a byte for each page of the range, which the call does not touch.
        let status = unsafe { libc::mincore(start.to_mut_ptr(), end - start, flags.as_mut_ptr()) };
        assert_eq!(status, 0, "{}", std::io::Error::last_os_error());
        flags
    });
    let in_both = first.iter().zip(&second).filter(|(a, b)| *a & *b & 1 != 0);
    in_both.count() * page
}

/// Runs `work`, which must collect, while another thread asserts that at most `bound` is resident.
pub fn within_resident_bound<T>(bound: usize, work: impl FnOnce() -> T) -> T {
    let finished = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut samples_in_pauses = 0;
            while !finished.load(Relaxed) {
                let (in_pause, resident) = (is_stopping(), resident_heap_bytes());
                assert!(
                    resident <= bound,
                    "{resident} bytes are resident, not at most {bound} (in a pause: {in_pause})"
                );
                samples_in_pauses += usize::from(in_pause);
                std::thread::sleep(Duration::from_micros(500));
            }
            assert!(samples_in_pauses > 0, "no pause was sampled");
        });
        let result = work();
        finished.store(true, Relaxed);
        result
    })
}
