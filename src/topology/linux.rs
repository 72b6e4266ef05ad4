//! The real machine. libnuma is loaded at run time, so a machine without it still runs.

use super::machine::{Cpu, KernelNode, Machine, Policy, ProcessPolicy};
use super::thread::Thread;
use crate::util::Address;
use itertools::Itertools;
use libc::{c_int, c_long, c_longlong, c_uint, c_ulong, c_void};
use libloading::Library;
use std::ops::Range;
use std::sync::LazyLock;
use std::{fs, io, ptr};

/// The largest kernel configuration.
const MAX_CPUS: usize = 8192;
const MAX_NODES: usize = 1024;
/// The memory policy calls take the length of a mask plus one.
const NODE_MASK_LENGTH: usize = MAX_NODES + 1;
/// The bits of a policy's mode that are not flags.
const MODE_BITS: c_int = 0xff;
/// From linux/mempolicy.h, which the `libc` crate has only in part.
const MPOL_PREFERRED_MANY: c_int = 5;
const MPOL_WEIGHTED_INTERLEAVE: c_int = 6;
const MPOL_F_NODE: c_ulong = 1;
const MPOL_F_ADDR: c_ulong = 2;
const WORD_BITS: usize = c_ulong::BITS as usize;

pub(super) struct Linux;

struct Libnuma {
    node_of_cpu: unsafe extern "C" fn(c_int) -> c_int,
    distance: unsafe extern "C" fn(c_int, c_int) -> c_int,
    node_size: unsafe extern "C" fn(c_int, *mut c_longlong) -> c_longlong,
    allowed_nodes: Vec<KernelNode>,
    _loaded: Library,
}

static LIBNUMA: LazyLock<Option<Libnuma>> = LazyLock::new(|| Libnuma::load().ok());

impl Libnuma {
    fn load() -> Result<Self, libloading::Error> {
        type IsBitSet = unsafe extern "C" fn(*const c_void, c_uint) -> c_int;
        // SAFETY: The types are those of numa.h. The library's initialiser has filled the mask, and
        // the functions stay loaded for as long as `Self` keeps the library.
        unsafe {
            let library = Library::new("libnuma.so.1")?;
            let is_set: IsBitSet = *library.get(b"numa_bitmask_isbitset")?;
            let allowed: *const *const c_void = *library.get(b"numa_all_nodes_ptr")?;
            Ok(Self {
                node_of_cpu: *library.get(b"numa_node_of_cpu")?,
                distance: *library.get(b"numa_distance")?,
                node_size: *library.get(b"numa_node_size64")?,
                allowed_nodes: (0..MAX_NODES)
                    .filter(|&node| is_set(*allowed, node as c_uint) != 0)
                    .map(KernelNode)
                    .collect(),
                _loaded: library,
            })
        }
    }
}

fn libnuma() -> &'static Libnuma {
    LIBNUMA.as_ref().expect("`process_policy` found libnuma")
}

/// The affinity mask of a thread, or of the calling one for 0.
fn affinity_of(thread: libc::pid_t) -> io::Result<Vec<Cpu>> {
    let mut mask = mask_of(MAX_CPUS, []);
    // SAFETY: The kernel writes at most the given size.
    let status =
        unsafe { libc::sched_getaffinity(thread, size_of_val(&*mask), mask.as_mut_ptr().cast()) };
    checked(status.into())?;
    Ok(members(&mask).map(Cpu).collect())
}

impl Machine for Linux {
    fn allowed_cpus(&self) -> Vec<Cpu> {
        affinity_of(0).expect("a thread can read its own affinity")
    }

    fn process_cpus(&self) -> Vec<Cpu> {
        affinity_of(std::process::id() as libc::pid_t).unwrap_or_default()
    }

    fn parallelism(&self) -> usize {
        num_cpus::get()
    }

    fn current_cpu(&self) -> Cpu {
        // SAFETY: It has no preconditions.
        Cpu(unsafe { libc::sched_getcpu() }.max(0) as usize)
    }

    fn cache_of(&self, Cpu(cpu): Cpu) -> Option<Cpu> {
        let list = |index| format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}");
        let last_level = (0..)
            .map_while(|index| fs::read_to_string(list(index) + "/shared_cpu_list").ok())
            .last()?;
        let first = last_level.trim().split([',', '-']).next()?;
        first.parse().ok().map(Cpu)
    }

    fn bind(&self, thread: Thread, cpus: &[Cpu]) -> io::Result<()> {
        let mask = mask_of(MAX_CPUS, cpus.iter().map(|cpu| cpu.0));
        let size = size_of_val(&*mask);
        // SAFETY: The kernel reads at most the given size.
        checked(unsafe { libc::sched_setaffinity(thread.id(), size, mask.as_ptr().cast()) }.into())
    }

    fn online_nodes(&self) -> Vec<KernelNode> {
        let entries = fs::read_dir("/sys/devices/system/node")
            .into_iter()
            .flatten()
            .flatten();
        let number = |entry: fs::DirEntry| {
            entry
                .file_name()
                .to_str()?
                .strip_prefix("node")?
                .parse()
                .ok()
        };
        entries
            .filter_map(number)
            .map(KernelNode)
            .sorted()
            .collect()
    }

    fn balances_pages(&self) -> bool {
        fs::read_to_string("/proc/sys/kernel/numa_balancing").is_ok_and(|mode| mode.trim() != "0")
    }

    // `numa_available` is no use here: some versions take a denied call for a success, and others
    // for a kernel without NUMA.
    fn process_policy(&self) -> io::Result<ProcessPolicy> {
        LIBNUMA.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let mut mode: c_int = 0;
        let mut mask = mask_of(MAX_NODES, []);
        // SAFETY: The kernel writes one integer, and a mask of the given length.
        checked(unsafe {
            libc::syscall(
                libc::SYS_get_mempolicy,
                &raw mut mode,
                mask.as_mut_ptr(),
                NODE_MASK_LENGTH,
                0usize,
                0usize,
            )
        })?;
        Ok(decode_policy(
            mode,
            members(&mask).map(KernelNode).collect(),
        ))
    }

    fn allowed_nodes(&self) -> Vec<KernelNode> {
        libnuma().allowed_nodes.clone()
    }

    fn memory_bytes(&self, node: KernelNode) -> u64 {
        // SAFETY: The pointer for the free size may be null.
        unsafe { (libnuma().node_size)(node.0 as c_int, ptr::null_mut()).max(0) as u64 }
    }

    fn node_of(&self, cpu: Cpu) -> Option<KernelNode> {
        // SAFETY: It checks its argument.
        let node = unsafe { (libnuma().node_of_cpu)(cpu.0 as c_int) };
        usize::try_from(node).ok().map(KernelNode)
    }

    fn node_of_page(&self, page: Address) -> Option<KernelNode> {
        let mut node: c_int = 0;
        // SAFETY: The kernel writes one integer and no mask, and checks the address.
        let status = unsafe {
            libc::syscall(
                libc::SYS_get_mempolicy,
                &raw mut node,
                ptr::null_mut::<c_ulong>(),
                0usize,
                page.as_usize(),
                MPOL_F_NODE | MPOL_F_ADDR,
            )
        };
        checked(status).ok().map(|()| KernelNode(node as usize))
    }

    fn distance(&self, from: KernelNode, to: KernelNode) -> u32 {
        // SAFETY: It checks its arguments, and gives 0 for what it does not know.
        unsafe { (libnuma().distance)(from.0 as c_int, to.0 as c_int) as u32 }
    }

    fn set_policy(&self, range: Range<Address>, policy: Policy) -> io::Result<()> {
        let (mode, nodes) = match &policy {
            Policy::Prefer(node) => (libc::MPOL_PREFERRED, std::slice::from_ref(node)),
            Policy::PreferWithin(_, nodes) => (libc::MPOL_BIND, *nodes),
            Policy::Interleave(nodes) => (libc::MPOL_INTERLEAVE, *nodes),
            Policy::Inherit => (libc::MPOL_DEFAULT, &[][..]),
        };
        let mask = mask_of(MAX_NODES, nodes.iter().map(|node| node.0));
        let (start, bytes) = (range.start.as_usize(), range.end - range.start);
        // SAFETY: The kernel reads a mask of the given length. A policy changes no memory's content.
        checked(unsafe {
            let (mode, mask) = (c_long::from(mode), mask.as_ptr());
            libc::syscall(
                libc::SYS_mbind,
                start,
                bytes,
                mode,
                mask,
                NODE_MASK_LENGTH,
                0usize,
            )
        })?;
        if let Policy::PreferWithin(KernelNode(home), _) = policy {
            // Before Linux 5.17 this fails, which leaves the listed node nearest to the first touch.
            // SAFETY: It takes only numbers, and changes no memory's content.
            unsafe {
                libc::syscall(
                    libc::SYS_set_mempolicy_home_node,
                    start,
                    bytes,
                    home,
                    0usize,
                )
            };
        }
        Ok(())
    }
}

fn decode_policy(mode: c_int, nodes: Vec<KernelNode>) -> ProcessPolicy {
    match mode & MODE_BITS {
        libc::MPOL_BIND => ProcessPolicy::Bind(nodes),
        // This is how kernels before 5.14 report `numactl --localalloc`.
        libc::MPOL_PREFERRED if nodes.is_empty() => ProcessPolicy::Local,
        libc::MPOL_PREFERRED
        | MPOL_PREFERRED_MANY
        | libc::MPOL_INTERLEAVE
        | MPOL_WEIGHTED_INTERLEAVE => ProcessPolicy::Directed,
        _ => ProcessPolicy::Local,
    }
}

pub(super) fn checked(status: c_long) -> io::Result<()> {
    match status {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn mask_of(bits: usize, members: impl IntoIterator<Item = usize>) -> Vec<c_ulong> {
    let mut mask = vec![0; bits / WORD_BITS];
    for member in members {
        mask[member / WORD_BITS] |= 1 << (member % WORD_BITS);
    }
    mask
}

fn members(mask: &[c_ulong]) -> impl Iterator<Item = usize> + '_ {
    (0..mask.len() * WORD_BITS).filter(|bit| mask[bit / WORD_BITS] >> (bit % WORD_BITS) & 1 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_thread_runs_on_its_cpu() {
        for cpu in Linux.allowed_cpus() {
            Linux.bind(Thread::current(), &[cpu]).unwrap();
            assert_eq!(Linux.current_cpu(), cpu);
            assert_eq!(Linux.allowed_cpus(), [cpu]);
        }
    }

    #[test]
    fn only_interleaving_and_preferring_direct_pages() {
        let nodes = || vec![KernelNode(1)];
        for mode in [
            libc::MPOL_PREFERRED,
            MPOL_PREFERRED_MANY,
            libc::MPOL_INTERLEAVE | libc::MPOL_F_STATIC_NODES,
            MPOL_WEIGHTED_INTERLEAVE,
        ] {
            assert_eq!(decode_policy(mode, nodes()), ProcessPolicy::Directed);
        }
        for mode in [libc::MPOL_DEFAULT, libc::MPOL_LOCAL, libc::MPOL_PREFERRED] {
            assert_eq!(decode_policy(mode, Vec::new()), ProcessPolicy::Local);
        }
        assert_eq!(
            decode_policy(libc::MPOL_BIND, nodes()),
            ProcessPolicy::Bind(nodes())
        );
    }

    #[test]
    fn the_kernel_gives_the_node_of_a_written_page_and_none_for_an_unmapped_one() {
        if let Err(cause) = Linux.process_policy() {
            return eprintln!("this machine has no memory policies: {cause}");
        }
        let written = Box::new(1u8);
        let node = Linux.node_of_page(Address::from_ref(&*written)).unwrap();
        assert!(Linux.allowed_nodes().contains(&node));
        assert_eq!(Linux.node_of_page(Address::ZERO), None);
    }

    #[test]
    fn the_kernel_records_each_policy() {
        if let Err(cause) = Linux.process_policy() {
            return eprintln!("this machine has no memory policies: {cause}");
        }
        let nodes = [Linux.allowed_nodes()[0]];
        assert!(Linux.has_memory(nodes[0]));
        // The pages on either side keep the kernel from merging the range with another mapping.
        let bytes = 1 << 16;
        let memory = vec![0u8; 4 * bytes];
        let start = Address::from_ptr(memory.as_ptr()).align_up(bytes) + bytes;
        for (policy, name) in [
            (Policy::Prefer(nodes[0]), "prefer"),
            (Policy::PreferWithin(nodes[0], &nodes), "bind"),
            (Policy::Interleave(&nodes), "interleave"),
        ] {
            Linux.set_policy(start..start + bytes, policy).unwrap();
            let maps = fs::read_to_string("/proc/self/numa_maps").unwrap();
            let line = format!("{:x} {name}:{}", start.as_usize(), nodes[0].0);
            assert!(maps.contains(&line), "{line} is not in {maps}");
        }
    }
}
