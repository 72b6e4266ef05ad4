//! The limits on the process's addresses and threads, and how many workers fit within them.

use super::cgroup;
use std::fs;
use std::path::Path;

/// The threads that are set aside for the runtime and the program before any worker is counted.
const RESERVED_THREADS: usize = 32;
/// Workers take one part in this many of what is then left.
const SHARES: usize = 4;
/// Rust's default, and the most that HotSpot gives a collector's thread by default.
const STACK_BYTES: usize = 2 << 20;
/// The addresses that glibc reserves for the `malloc` arena of a thread.
const ARENA_BYTES: usize = 64 << 20;
/// An allowance for the part of an arena that is writable, which is all that `RLIMIT_DATA` counts.
const WRITABLE_ARENA_BYTES: usize = 1 << 20;

/// The least limit under which a mapping can be refused for its size alone, even if none of its pages
/// is ever touched: `ulimit -v`, `ulimit -d`, or the kernel's under strict overcommit.
pub(crate) fn address_space() -> Option<usize> {
    let is_strict = read("/proc/sys/vm/overcommit_memory").is_some_and(|mode| mode.trim() == "2");
    let commit = is_strict.then(|| Some(field(&read("/proc/meminfo")?, "CommitLimit:")? << 10));
    let limits = [
        Resource::Addresses.limit(),
        Resource::Data.limit(),
        commit.flatten(),
    ];
    limits.into_iter().flatten().min()
}

/// How many of `wanted` workers can start and still leave the program most of the threads and
/// addresses that it may have, once it has also mapped `heap_bytes`. It is at least 1.
pub(crate) fn affordable_workers(wanted: usize, heap_bytes: usize) -> usize {
    if wanted <= 1 {
        return 1;
    }
    let spare_bytes = |resource: Resource, usage| {
        let limit = resource.limit()?;
        let kibibytes = read("/proc/self/status").and_then(|status| field(&status, usage));
        let used = kibibytes.unwrap_or(0) << 10;
        Some(limit.saturating_sub(used).saturating_sub(heap_bytes))
    };
    let threads = [
        spare_user_threads(wanted),
        cgroup::spare_threads(|path| read(path)),
    ];
    let arenas = std::env::var("MALLOC_ARENA_MAX")
        .ok()
        .and_then(|max| max.parse().ok());
    let room = Room {
        threads: threads.into_iter().flatten().min(),
        address_bytes: spare_bytes(Resource::Addresses, "VmSize:"),
        data_bytes: spare_bytes(Resource::Data, "VmData:"),
        arenas: arenas.filter(|&max| max > 0),
    };
    room.workers(wanted)
}

/// What is left under each limit. `None` means that there is no such limit.
#[derive(Clone, Copy, Default)]
struct Room {
    threads: Option<usize>,
    address_bytes: Option<usize>,
    data_bytes: Option<usize>,
    /// Threads beyond this many share the `malloc` arenas of the others.
    arenas: Option<usize>,
}

impl Room {
    fn workers(self, wanted: usize) -> usize {
        let fits = |&workers: &usize| {
            // The reserve and the program's shares are priced as threads too.
            let threads = RESERVED_THREADS + SHARES * workers;
            let arenas = threads.min(self.arenas.unwrap_or(usize::MAX));
            let bytes = |arena_bytes| threads * STACK_BYTES + arenas * arena_bytes;
            self.threads.is_none_or(|room| threads <= room)
                && self
                    .address_bytes
                    .is_none_or(|room| bytes(ARENA_BYTES) <= room)
                && self
                    .data_bytes
                    .is_none_or(|room| bytes(WRITABLE_ARENA_BYTES) <= room)
        };
        (2..=wanted).take_while(fits).last().unwrap_or(1)
    }
}

#[derive(Clone, Copy)]
enum Resource {
    Addresses,
    Data,
    Threads,
}

impl Resource {
    /// The soft limit, if it is finite.
    fn limit(self) -> Option<usize> {
        let resource = match self {
            Self::Addresses => libc::RLIMIT_AS,
            Self::Data => libc::RLIMIT_DATA,
            Self::Threads => libc::RLIMIT_NPROC,
        };
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: `limit` can be written. A call that fails leaves it infinite.
        unsafe { libc::getrlimit(resource, &mut limit) };
        (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
    }
}

/// How many more threads `RLIMIT_NPROC` allows, or fewer if those are enough for `wanted` workers.
fn spare_user_threads(wanted: usize) -> Option<usize> {
    let limit = Resource::Threads.limit()?;
    // SAFETY: It has no preconditions.
    let user = unsafe { libc::getuid() } as usize;
    // The limit does not bind root, but it binds a user who is root only in a user namespace.
    let maps_root_to_root = |map: String| map.split_whitespace().take(2).eq(["0", "0"]);
    if user == 0 && read("/proc/self/uid_map").is_none_or(maps_root_to_root) {
        return None;
    }
    // Nearly every user has a limit, and it is nearly always far off. The machine's count of threads
    // shows that from one file, where the user's count takes a file for each process.
    let at_least = threads_of_machine().map(|all| limit.saturating_sub(all));
    let room = Room {
        threads: at_least,
        ..Room::default()
    };
    at_least
        .filter(|_| room.workers(wanted) == wanted)
        .or_else(|| Some(limit.saturating_sub(threads_of_user(user))))
}

fn threads_of_machine() -> Option<usize> {
    // The fourth field is `runnable/all`.
    let load = read("/proc/loadavg")?;
    load.split_once('/')?.1.split(' ').next()?.parse().ok()
}

/// The threads of the processes in /proc whose real user is `user`.
fn threads_of_user(user: usize) -> usize {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit())
        .filter_map(|process| read(process.path().join("status")))
        .filter(|status| field(status, "Uid:") == Some(user))
        .filter_map(|status| field(&status, "Threads:"))
        .sum()
}

/// The first number on the line that starts with `name`.
fn field(text: &str, name: &str) -> Option<usize> {
    let values = text.lines().find_map(|line| line.strip_prefix(name))?;
    values.split_whitespace().next()?.parse().ok()
}

/// The names of processes and mounts need not be UTF-8.
fn read(path: impl AsRef<Path>) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;
    use std::sync::Barrier;

    const GIB: usize = 1 << 30;

    #[test]
    fn without_a_limit_every_worker_starts() {
        assert_eq!(
            [0, 1, 2, 1024].map(|wanted| Room::default().workers(wanted)),
            [1, 1, 2, 1024]
        );
    }

    #[test]
    fn workers_take_a_quarter_of_the_threads_beyond_the_reserve() {
        let workers = |threads| {
            Room {
                threads: Some(threads),
                ..Room::default()
            }
            .workers(256)
        };
        assert_eq!(
            [0, 39, 40, 100, 1055, 1056, 60_000].map(workers),
            [1, 1, 2, 17, 255, 256, 256]
        );
    }

    #[test]
    fn arenas_count_in_full_against_addresses_and_the_tightest_limit_decides() {
        let addresses = Room {
            address_bytes: Some(8 * GIB),
            ..Room::default()
        };
        let data = Room {
            data_bytes: Some(GIB),
            ..Room::default()
        };
        for (room, workers) in [
            (addresses, 23),
            (
                Room {
                    arenas: Some(2),
                    ..addresses
                },
                1000,
            ),
            (
                Room {
                    address_bytes: Some(2 * GIB),
                    ..addresses
                },
                1,
            ),
            (data, 77),
            (
                Room {
                    data_bytes: data.data_bytes,
                    ..addresses
                },
                23,
            ),
            (
                Room {
                    threads: Some(48),
                    ..addresses
                },
                4,
            ),
        ] {
            assert_eq!(room.workers(1024), workers);
        }
    }

    #[test]
    fn the_threads_of_this_process_count_for_its_user_and_the_machine() {
        const THREADS: usize = 20;
        let counted = Barrier::new(THREADS + 1);
        let user = field(&read("/proc/self/status").unwrap(), "Uid:").unwrap();
        let (of_user, of_machine) = std::thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| counted.wait());
            }
            let counts = (threads_of_user(user), threads_of_machine());
            counted.wait();
            counts
        });
        assert!(of_user > THREADS && of_machine > Some(THREADS));
        assert_eq!(threads_of_user(u32::MAX as usize), 0);
    }

    /// A limit holds for a whole process, so the test runs itself again under each.
    #[test]
    fn a_limit_from_the_shell_is_seen() {
        const IN_CHILD: &str = "NUMAGC_TEST_UNDER_ULIMIT";
        if std::env::var_os(IN_CHILD).is_some() {
            assert!(address_space().is_some());
            assert!(affordable_workers(1024, 0) < 1024);
            assert_eq!(affordable_workers(1024, 4 * GIB), 1);
            return;
        }
        let test = std::thread::current().name().unwrap().to_owned();
        let runner = std::env::var("NUMAGC_TEST_RUNNER").unwrap_or_default();
        for flag in ["-v", "-d"] {
            let output = Command::new("sh")
                .arg("-c")
                .arg(format!(r#"ulimit {flag} {} && exec "$@""#, (4 * GIB) >> 10))
                .arg("sh")
                .args(runner.split_whitespace())
                .arg(std::env::current_exe().unwrap())
                .args(["--exact", &test])
                .env(IN_CHILD, "1")
                .output()
                .unwrap();
            let text = String::from_utf8_lossy(&output.stdout);
            assert!(text.contains("ok. 1 passed"), "ulimit {flag}: {output:?}");
        }
    }
}
