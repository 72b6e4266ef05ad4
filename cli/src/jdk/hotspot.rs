//! Configures OpenJDK and builds `libjvm.so`, the only part of it that we change.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{bail, Result};
use sha1_smol::Sha1;
use walkdir::WalkDir;

use super::build_folder::BuildFolder;
use super::flavour::Flavour;
use super::glue::Glue;
use super::release::Release;
use super::{files, progress};

const OBJECTS: &str = "hotspot/variant-server/libjvm/objs";
const LIBJVM: &str = "support/modules_libs/java.base/server/libjvm.so";

/// Refuses a cache in which OpenJDK's makefiles would fail, late and obscurely.
pub fn check_path(cache: &Path) -> Result<()> {
    let path = cache.to_string_lossy();
    if let Some(bad) = path
        .chars()
        .find(|&c| !c.is_ascii_alphanumeric() && !"/._-+@".contains(c))
    {
        bail!(
            "OpenJDK cannot be built in {path}, because the path has {bad:?} in it; \
             set NUMAGC_CACHE to another folder"
        );
    }
    Ok(())
}

/// Tells one `libjvm.so` of a release from another.
pub fn digest(glue: &Glue, flavour: Flavour) -> String {
    let mut digest = Sha1::from(flavour.configure_flags().join(" "));
    digest.update(flavour.make_variables().join(" ").as_bytes());
    glue.hash_into(&mut digest);
    digest.digest().to_string()
}

/// The `libjvm.so` for `glue`, built unless some checkout has built it before.
pub fn libjvm(
    shared: &BuildFolder,
    release: &Release,
    glue: &Glue,
    flavour: Flavour,
) -> Result<PathBuf> {
    let built = release.dir().join(flavour.folder("libjvm"));
    let libjvm = built.join(format!("{}.so", digest(glue, flavour)));
    files::create_once(&libjvm, |partial| {
        let build = release.dir().join(flavour.folder("build"));
        glue.apply(&release.pristine_share(), &release.hotspot_share())?;
        configure(shared, release, &build, flavour)?;
        make(shared, &build, flavour)?;
        for other in files::list(&built)? {
            let no_image_links_to_it = fs_err::metadata(&other)?.nlink() == 1;
            if no_image_links_to_it {
                files::remove(&other)?;
            }
        }
        fs_err::copy(build.join(LIBJVM), partial)?;
        Ok(())
    })?;
    Ok(libjvm)
}

fn configure(
    shared: &BuildFolder,
    release: &Release,
    build: &Path,
    flavour: Flavour,
) -> Result<()> {
    let (stamp, flags) = (
        build.join("numagc-flags"),
        flavour.configure_flags().join("\n"),
    );
    if files::holds(&stamp, &flags) {
        return Ok(());
    }
    eprintln!("Configuring HotSpot");
    // OpenJDK configures only an empty folder or one that it has configured to the end.
    files::remove(build)?;
    fs_err::create_dir(build)?;
    // Debian's patches add this option, and configure refuses any that it does not know.
    let is_known = |flag: &&&str| !flag.contains("pcsclite") || has_pcsclite_option(release);
    let mut configure = Command::new("bash");
    configure
        .current_dir(build)
        .arg(release.source().join("configure"))
        .args(flavour.configure_flags().iter().filter(is_known))
        .arg(format!("--with-version-build={}", release.build_number()?))
        .arg(format!(
            "--with-boot-jdk={}",
            release.binary_jdk().display()
        ));
    shared.run("configure", &mut configure)?;
    files::write_if_changed(&stamp, flags)
}

fn has_pcsclite_option(release: &Release) -> bool {
    let options = std::fs::read_to_string(release.source().join("make/autoconf/lib-bundled.m4"));
    options.is_ok_and(|options| options.contains("pcsclite"))
}

fn make(shared: &BuildFolder, build: &Path, flavour: Flavour) -> Result<()> {
    let objects = build.join(OBJECTS);
    if objects.exists() {
        eprintln!("Updating HotSpot");
    } else {
        eprintln!("Building HotSpot, which takes about 12 minutes on 2 cores");
    }
    discard_unfinished_outputs(build)?;
    // Without this file, make announces how many source files there are in all.
    files::remove(&objects.join("_build-info.marker"))?;
    let status = || {
        let total = announced_total(&shared.output("make"))?;
        let compiled = current_objects(&objects).min(total);
        Some(format!("Compiled {compiled} of {total} files"))
    };
    let mut make = Command::new("make");
    make.current_dir(build)
        .arg("hotspot")
        .args(flavour.make_variables());
    progress::show_during(status, || shared.run("make", &mut make))
}

/// A compiler or linker that is killed leaves a file that make takes for up to date. Both write
/// the magic number last.
fn discard_unfinished_outputs(build: &Path) -> Result<()> {
    for entry in WalkDir::new(build) {
        let file = entry?.into_path();
        let magic = match file.extension().and_then(|extension| extension.to_str()) {
            Some("o" | "so") => b"\x7fELF",
            Some("gch") => b"gpch",
            _ => continue,
        };
        let mut start = [0; 4];
        let read = std::fs::File::open(&file).and_then(|mut file| file.read_exact(&mut start));
        if read.is_err() || &start != magic {
            files::remove(&file)?;
        }
    }
    Ok(())
}

fn announced_total(log: &str) -> Option<usize> {
    log.lines().find_map(|line| {
        let (_, rest) = line.split_once(LIBJVM)?;
        rest.split_once(" file(s)")?
            .0
            .rsplit(' ')
            .next()?
            .parse()
            .ok()
    })
}

/// Counts the objects that are newer than the precompiled header, on which they all depend.
fn current_objects(objects: &Path) -> usize {
    let written = |file: &Path| -> Option<SystemTime> {
        file.metadata()
            .ok()
            .filter(|metadata| metadata.len() > 0)?
            .modified()
            .ok()
    };
    let Some(header) = written(&objects.join("precompiled/precompiled.hpp.gch")) else {
        return 0;
    };
    let is_current = |file: &&PathBuf| {
        file.extension().is_some_and(|extension| extension == "o") && written(file) >= Some(header)
    };
    files::list(objects)
        .unwrap_or_default()
        .iter()
        .filter(is_current)
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_of_a_killed_compiler_are_discarded_and_finished_ones_kept() {
        let build = tempfile::tempdir().unwrap();
        let outputs = [
            ("a.o", "\x7fELF...", true),
            ("b.o", "", false),
            ("c.so", "\0\0\0\0...", false),
            ("d.gch", "gpcWrite", false),
            ("e.gch", "gpch+014", true),
            ("f.log", "", true),
        ];
        for (name, content, _) in outputs {
            fs_err::write(build.path().join(name), content).unwrap();
        }
        discard_unfinished_outputs(build.path()).unwrap();
        for (name, _, kept) in outputs {
            assert_eq!(build.path().join(name).exists(), kept, "{name}");
        }
    }

    #[test]
    fn the_total_is_libjvms_in_a_first_build_and_in_a_later_one() {
        let tool = "Creating hotspot/variant-server/tools/adlc/adlc from 13 file(s)\n";
        assert_eq!(announced_total(tool), None);
        let first = format!("{tool}Creating {LIBJVM} from 920 file(s)\n");
        assert_eq!(announced_total(&first), Some(920));
        let later = format!("Updating {LIBJVM} due to 921 file(s)\n");
        assert_eq!(announced_total(&later), Some(921));
    }
}
