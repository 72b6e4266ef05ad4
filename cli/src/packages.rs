//! The Debian packages that must be installed on the system.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use anyhow::{ensure, Context, Result};

pub fn has_dpkg() -> bool {
    Command::new("dpkg-query").arg("--version").output().is_ok()
}

/// Installs those of `packages` that are missing, or fails with the command that would. On another
/// kind of system that is up to the user, and running a tool that is missing names it.
pub fn install(packages: &[&str]) -> Result<()> {
    if !has_dpkg() {
        return Ok(());
    }
    let missing = missing(packages)?;
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    let advice = format!(
        "system packages are missing; install them with\n    \
         sudo sh -c 'apt-get update && apt-get install -y --no-install-recommends {names}'"
    );
    ensure!(as_root(&["true"])?, advice);

    eprintln!("Installing {names}");
    // These two may fail for reasons that do not concern us, such as a dead third-party source.
    // The first completes an installation that was interrupted.
    as_root(&["dpkg", "--configure", "--pending"])?;
    as_root(&["apt-get", "-qq", "update"])?;
    let install = [
        "apt-get",
        "-qq",
        "-oDPkg::Lock::Timeout=600",
        "install",
        "--no-install-recommends",
    ];
    ensure!(as_root(&[&install[..], &missing].concat())?, advice);
    Ok(())
}

fn missing<'a>(packages: &[&'a str]) -> Result<Vec<&'a str>> {
    let output = Command::new("dpkg-query")
        .args(["--show", "--showformat=${Package} ${db:Status-Status}\n"])
        .args(packages)
        .output()
        .context("cannot run dpkg-query")?;
    let statuses = String::from_utf8_lossy(&output.stdout);
    let installed: Vec<_> = statuses
        .lines()
        .filter_map(|line| line.strip_suffix(" installed"))
        .collect();
    Ok(packages
        .iter()
        .copied()
        .filter(|name| !installed.contains(name))
        .collect())
}

/// Whether `words` ran as root, without asking for a password, and succeeded.
fn as_root(words: &[&str]) -> Result<bool> {
    let mut command = Command::new("env");
    if fs_err::metadata("/proc/self")?.uid() != 0 {
        command = Command::new("sudo");
        command.args(["--non-interactive", "env"]);
    }
    let status = command
        .arg("DEBIAN_FRONTEND=noninteractive")
        .args(words)
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .status();
    Ok(status.is_ok_and(|status| status.success()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_packages_that_are_not_installed_are_missing() {
        let missing = super::missing(&["dpkg", "numagc-no-such-package"]).unwrap();
        assert_eq!(missing, ["numagc-no-such-package"]);
    }
}
