//! The width of pointers and the size of pages that a collector really gets.
//!
//! Flags do not tell. The JVM gives up compressed pointers in a large heap, at a size that depends
//! on the collector, and the kernel may refuse huge pages or give them unasked.

use serde::{Deserialize, Serialize};

use super::collector::{Collector, ZGC};
use super::jdk::Jdk;
use super::jvm::Terms;
use super::{kernel, machine};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub pointer_bits: u32,
    /// Of the heap.
    pub page_kib: u64,
}

impl Layout {
    /// `None` if the JVM does not start on these terms, or does not list its flags.
    pub fn ask(jdk: &Jdk, collector: &Collector, terms: &Terms) -> Option<Self> {
        let flags = jdk.final_flags(collector, terms).ok()?;
        Self::of(&flags, &Kernel::this(), collector, terms)
    }

    fn of(flags: &str, kernel: &Kernel, collector: &Collector, terms: &Terms) -> Option<Self> {
        let is_on = |name| Some(flag(flags, name)? == "true");
        // MMTk maps its own heap, and has its own option.
        let (is_advised, is_reserved) = if collector.is_mmtk() {
            let own = collector.options.get("transparent_hugepages");
            let own = own.map(|value| value.eq_ignore_ascii_case("true"));
            (own.unwrap_or(terms.huge_pages), false)
        } else {
            let is_advised = is_on("UseTransparentHugePages")?;
            (is_advised, !is_advised && is_on("UseLargePages")?)
        };
        // ZGC's heap is shared memory, for which the kernel has a setting apart.
        let mode = match collector.name.as_str() {
            ZGC => &kernel.shared_mode,
            _ => &kernel.private_mode,
        };
        let is_given = ["[always]", "[within_size]", "[force]"]
            .iter()
            .any(|unasked| mode.contains(unasked))
            || is_advised && mode.contains("advise]");
        let chosen_kib = flag(flags, "LargePageSizeInBytes")
            .and_then(|bytes| Some(bytes.parse::<u64>().ok()? / 1024))
            .filter(|kib| *kib > 0);
        let page_kib = if is_reserved && kernel.reserved_kib >= terms.heap.0 * 1024 {
            chosen_kib.unwrap_or(kernel.reserved_page_kib)
        } else if is_given {
            kernel.transparent_page_kib
        } else {
            kernel.page_kib
        };
        Some(Self {
            pointer_bits: if is_on("UseCompressedOops")? { 32 } else { 64 },
            page_kib,
        })
    }

    pub fn pointers(&self) -> String {
        format!("{}-bit pointers", self.pointer_bits)
    }

    pub fn pages(&self) -> String {
        match self.page_kib {
            kib @ ..1024 => format!("pages of {kib} KiB"),
            kib => format!("pages of {} MiB", kib / 1024),
        }
    }
}

/// The value in `bool UseCompressedOops = true {product} {ergonomic}`.
fn flag<'a>(flags: &'a str, name: &str) -> Option<&'a str> {
    flags.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.nth(1).filter(|word| *word == name)?;
        words.nth(1)
    })
}

struct Kernel {
    page_kib: u64,
    transparent_page_kib: u64,
    /// Such as `always [madvise] never`.
    private_mode: String,
    shared_mode: String,
    /// The pools of hugetlbfs, and their default size of page.
    reserved_kib: u64,
    reserved_page_kib: u64,
}

impl Kernel {
    fn this() -> Self {
        let setting = |name| kernel::read(&format!("/sys/kernel/mm/transparent_hugepage/{name}"));
        // A process can turn them off for all that it starts.
        let is_off = kernel::field("/proc/self/status", "THP_enabled").is_some_and(|on| on == "0");
        let mode = |name| setting(name).filter(|_| !is_off).unwrap_or_default();
        // SAFETY: it has no preconditions.
        let page_kib = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 / 1024;
        let huge_bytes = setting("hpage_pmd_size").and_then(|bytes| bytes.parse::<u64>().ok());
        Self {
            page_kib,
            transparent_page_kib: huge_bytes.map_or(page_kib, |bytes| bytes / 1024),
            private_mode: mode("enabled"),
            shared_mode: mode("shmem_enabled"),
            reserved_kib: machine::memory_kib("Hugetlb").unwrap_or(0),
            reserved_page_kib: machine::memory_kib("Hugepagesize").unwrap_or(page_kib),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::heap::Mebibytes;

    #[test]
    fn pages_are_those_that_the_kernel_gives_and_not_those_asked_for() {
        const THP: &str = "UseTransparentHugePages UseLargePages";
        for (collector, on, private, shared, reserved_mib, page_kib) in [
            ("G1", "", "[madvise]", "[never]", 0, 4),
            ("G1", THP, "[madvise]", "[never]", 0, 2048),
            ("G1", THP, "madvise [never]", "[never]", 0, 4),
            ("G1", "", "[always] never", "[never]", 0, 2048),
            ("ZGC", THP, "[always]", "advise [never]", 0, 4),
            ("ZGC", THP, "[never]", "[advise]", 0, 2048),
            ("G1", "UseLargePages", "[never]", "", 64, 1 << 20),
            ("G1", "UseLargePages", "[never]", "", 62, 4),
            ("NAPS", THP, "[madvise]", "", 64, 4),
            (
                "NAPS:transparent_hugepages=true",
                "",
                "[madvise]",
                "",
                0,
                2048,
            ),
        ] {
            let flags = [
                "UseCompressedOops",
                "UseLargePages",
                "UseTransparentHugePages",
            ]
            .map(|name| format!("  bool {name}  = {} {{product}}\n", on.contains(name)));
            let kernel = Kernel {
                page_kib: 4,
                transparent_page_kib: 2048,
                private_mode: private.into(),
                shared_mode: shared.into(),
                reserved_kib: reserved_mib * 1024,
                reserved_page_kib: 1 << 20,
            };
            let terms = Terms::new(Mebibytes(64), 1);
            let layout = Layout::of(
                &flags.concat(),
                &kernel,
                &collector.parse().unwrap(),
                &terms,
            );
            let expected = Layout {
                pointer_bits: 64,
                page_kib,
            };
            assert_eq!(
                layout,
                Some(expected),
                "{collector} {on} {private} {shared}"
            );
        }
    }
}
