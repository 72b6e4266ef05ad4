//! The limit that the process's cgroups, of version 1 or 2, set on its threads.

use std::path::{Path, PathBuf};

/// How many more threads the process's cgroup and its ancestors allow, if any of them has a limit.
/// `read` gives the content of a file.
pub(super) fn spare_threads(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let groups = read(Path::new("/proc/self/cgroup"))?;
    let mounts = read(Path::new("/proc/self/mountinfo"))?;
    let (mount_point, group) = locate(&groups, &mounts)?;
    let spare = |group: &Path| {
        let number = |name| read(&group.join(name))?.trim().parse::<usize>().ok();
        // Without a limit, the file is missing or says "max".
        Some(number("pids.max")?.saturating_sub(number("pids.current")?))
    };
    let visible = group
        .ancestors()
        .take_while(|group| group.starts_with(mount_point));
    visible.filter_map(spare).min()
}

/// Where the hierarchy with the `pids` controller is mounted, and the process's folder in it.
fn locate<'a>(groups: &str, mounts: &'a str) -> Option<(&'a Path, PathBuf)> {
    let has_pids = |list: &str| list.split(',').any(|name| name == "pids");
    // A line is `id:controllers:path`. Version 2 lists no controllers, and has those that no
    // hierarchy of version 1 has taken.
    let mut groups = groups
        .lines()
        .filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let version_1 = groups.clone().find(|(list, _)| has_pids(list));
    let (_, group) = version_1.or_else(|| groups.find(|(list, _)| list.is_empty()))?;

    // A line is `id parent device root mount-point ... - type source options`.
    mounts.lines().find_map(|line| {
        let (place, file_system) = line.split_once(" - ")?;
        let mut file_system = file_system.split(' ');
        let is_wanted = match file_system.next()? {
            "cgroup" => has_pids(file_system.next_back()?),
            "cgroup2" => version_1.is_none(),
            _ => false,
        };
        let mut place = is_wanted.then(|| place.split(' '))?;
        let (root, mount_point) = (place.nth(3)?, Path::new(place.next()?));
        let below_root = Path::new(group).strip_prefix(root).ok()?;
        Some((mount_point, mount_point.join(below_root)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_2: &str = "24 1 8:1 / / rw - ext4 /dev/sda1 rw
30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    fn spare(groups: &str, mounts: &str, files: &[(&str, &str)]) -> Option<usize> {
        let process = [
            ("/proc/self/cgroup", groups),
            ("/proc/self/mountinfo", mounts),
        ];
        spare_threads(|path| {
            let file = process
                .iter()
                .chain(files)
                .find(|file| path == Path::new(file.0));
            file.map(|(_, content)| format!("{content}\n"))
        })
    }

    #[test]
    fn the_group_with_the_least_room_decides() {
        let files = [
            ("/cg/a/b/c/pids.max", "max"),
            ("/cg/a/b/c/pids.current", "5"),
            ("/cg/a/b/pids.max", "100"),
            ("/cg/a/b/pids.current", "10"),
            ("/cg/a/pids.max", "500"),
            ("/cg/a/pids.current", "460"),
            ("/cg/over/pids.max", "10"),
            ("/cg/over/pids.current", "12"),
        ];
        assert_eq!(spare("0::/a/b/c", VERSION_2, &files), Some(40));
        assert_eq!(spare("0::/over", VERSION_2, &files), Some(0));
        assert_eq!(spare("0::/other", VERSION_2, &files), None);
    }

    #[test]
    fn a_container_of_version_1_sees_its_group_at_the_mount_point() {
        let groups = "8:pids:/docker/1f/job\n4:memory:/other\n0::/";
        let mounts = "31 30 0:27 / /cg/unified rw - cgroup2 cgroup2 rw
32 30 0:28 /docker/1f /cg/memory rw - cgroup cgroup rw,memory
33 30 0:29 /docker/1f /cg/pids rw master:9 - cgroup cgroup rw,pids";
        let files = [
            ("/cg/pids/job/pids.max", "50"),
            ("/cg/pids/job/pids.current", "4"),
            ("/cg/pids/pids.max", "64"),
            ("/cg/pids/pids.current", "4"),
        ];
        assert_eq!(spare(groups, mounts, &files), Some(46));
        assert_eq!(spare(groups, mounts, &files[2..]), Some(60));
        assert_eq!(spare(groups, "", &files), None);
    }
}
