//! What about this machine would spoil a study, each with its remedy.

use anyhow::Result;

use super::host::{self, Host};
use crate::compare::fairness;
use crate::compare::heap::Mebibytes;
use crate::compare::jvm::Terms;
use crate::compare::machine::Machine;
use crate::compare::testbed::Testbed;

const HUGE_PAGES: &str = "/sys/kernel/mm/transparent_hugepage/enabled";

/// What marks one of the collectors' own warnings, and what mends it.
const REMEDIES: [(&str, &str); 4] = [
    ("mempolicy", ALLOW_POLICIES),
    (
        "numa_balancing",
        "Turn automatic balancing off with `sudo sysctl kernel.numa_balancing=0`.",
    ),
    ("libnuma", "Install libnuma, which -XX:+UseNUMA needs too."),
    (
        "",
        "Start the study without taskset or numactl, in a cpuset that has whole nodes.",
    ),
];

const ALLOW_POLICIES: &str =
    "Allow the calls that set memory policies: run outside the container, \
    or start it with `--cap-add SYS_NICE`.";

pub fn of(host: &Host, machine: &Machine) -> Vec<String> {
    let mut spoilers = Vec::new();
    for warning in &host.survey.warnings {
        let remedy = REMEDIES.iter().find(|(mark, _)| warning.contains(mark));
        spoilers.push(format!(
            "Placement: {warning}. {}",
            remedy.map_or("", |remedy| remedy.1)
        ));
    }
    let is_denial_named = spoilers.iter().any(|one| one.ends_with(ALLOW_POLICIES));
    let mut add = |applies: bool, text: &str| spoilers.extend(applies.then(|| text.to_owned()));
    add(
        host.nodes.len() > 1 && !host.binds_memory && !is_denial_named,
        &format!("The kernel refuses to keep a process to some nodes' memory. {ALLOW_POLICIES}"),
    );
    add(
        host.survey
            .text
            .contains("follow the process's memory policy"),
        "The process has a memory policy, which overrides every collector's placement. \
         Start the study without numactl.",
    );
    add(
        host.node_count() == 1,
        "There is a single node, so nothing here can show what placement is worth. Use a machine with \
         several sockets, or turn node interleaving off or sub-NUMA clustering on in its firmware. \
         `--topology virtual:4` rehearses the whole study.",
    );
    add(
        host.has_quota,
        "A CPU quota is below the number of allowed CPUs, so the study uses only as many as it pays for, \
         and the kernel may still stall a pause. Lift the quota, or give the container a cpuset instead.",
    );
    add(
        !host.huge_pages,
        &format!(
            "Transparent huge pages are off, so page faults will take much of the pauses in a large heap. \
             Turn them on with `echo madvise | sudo tee {HUGE_PAGES}`."
        ),
    );
    add(
        host.reserved_huge_pages.iter().any(|count| *count != host.reserved_huge_pages[0]),
        "The nodes have unequal numbers of reserved huge pages, whose memory no collector here can use. \
         Release them with `sudo sysctl vm.nr_hugepages=0`.",
    );
    add(
        machine
            .governor
            .as_ref()
            .is_some_and(|governor| governor != "performance"),
        "The CPUs' frequency follows the load, which adds noise and favours long pauses. \
         Fix it with `sudo cpupower frequency-set -g performance`.",
    );
    spoilers
}

/// What only the JVM can tell. Fails unless it has both HotSpot's collectors and ours.
pub fn of_jvm(host: &Host, testbed: &Testbed) -> Result<Vec<String>> {
    let terms = Terms {
        huge_pages: host.huge_pages,
        ..Terms::new(Mebibytes(64), 1)
    };
    let ours = format!(
        "NAPS:label=NAPS:numa_topology={}",
        host::spell(host.topology)
    );
    let collectors = testbed.probe(&["Parallel".parse()?, ours.parse()?], &terms)?;
    let unequal = fairness::unequal_layouts(&testbed.jdk, &collectors, &terms);
    let remedy = "Give --jvm-flags nothing that concerns pages or pointers.";
    Ok(unequal
        .iter()
        .map(|warning| format!("{warning} {remedy}"))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spoilers(change: impl FnOnce(&mut Host)) -> Vec<String> {
        let mut host = Host::imagined(2, 4, 64);
        change(&mut host);
        let machine = Machine {
            governor: None,
            ..Machine::this().unwrap()
        };
        of(&host, &machine)
    }

    #[test]
    fn a_sound_machine_has_none_and_each_fault_is_named_once_with_its_remedy() {
        assert_eq!(spoilers(|_| {}), [""; 0]);
        let denied = |host: &mut Host| {
            host.binds_memory = false;
            host.survey.warnings.push("get_mempolicy failed".into());
        };
        for (found, remedy) in [
            (spoilers(denied), "SYS_NICE"),
            (spoilers(|host| host.binds_memory = false), "SYS_NICE"),
            (
                spoilers(|host| host.nodes.truncate(1)),
                "--topology virtual:4",
            ),
            (spoilers(|host| host.huge_pages = false), "echo madvise"),
            (
                spoilers(|host| host.reserved_huge_pages = vec![0, 9]),
                "nr_hugepages=0",
            ),
            (spoilers(|host| host.has_quota = true), "cpuset"),
        ] {
            assert!(
                matches!(&found[..], [one] if one.contains(remedy)),
                "{found:?}"
            );
        }
    }
}
