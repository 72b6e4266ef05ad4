//! Configures OpenJDK and builds `libjvm.so`, the only part of it that we change.

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{bail, Context, Result};
use sha1_smol::Sha1;
use walkdir::WalkDir;

use super::build_folder::BuildFolder;
use super::flavour::Flavour;
use super::glue::Glue;
use super::release::Release;
use super::variant::Variant;
use super::{boot_jdk, files, progress};

const OBJECTS: &str = "hotspot/variant-server/libjvm/objs";
const LIBJVM: &str = "support/modules_libs/java.base/server/libjvm.so";

/// Debian's source lacks OpenJDK's own copies of these.
const SYSTEM_LIBRARIES: [&str; 7] = [
    "zlib", "giflib", "libpng", "libjpeg", "lcms", "harfbuzz", "freetype",
];

/// The context of an error for which another version of OpenJDK might be the cure.
#[derive(Debug)]
pub struct Unfit(pub String);

impl fmt::Display for Unfit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "OpenJDK {} does not build with our changes", self.0)
    }
}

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

/// Tells one `libjvm.so` of a release and variant from another.
pub fn digest(glue: &Glue, release: &Release, flavour: Flavour) -> String {
    let mut digest = Sha1::from(flavour.configure_flags(release.feature()).join(" "));
    digest.update(flavour.make_variables().join(" ").as_bytes());
    glue.hash_into(&mut digest);
    digest.digest().to_string()
}

/// One variant of an unpacked release, with one state of the glue.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub shared: &'a BuildFolder,
    pub release: &'a Release,
    pub glue: &'a Glue,
    pub variant: Variant<'a>,
}

impl Build<'_> {
    pub fn dir(&self) -> PathBuf {
        self.release.dir().join(self.variant.folder("build"))
    }

    /// Whether it is to build the JDK's other libraries too.
    pub fn has_libraries(&self) -> bool {
        self.variant.flavour == Flavour::Product
            && (self.variant.sysroot.is_some() || self.release.needs_newer_glibc())
    }

    /// The `libjvm.so`, built unless some checkout has built it before.
    pub fn libjvm(&self) -> Result<PathBuf> {
        let built = self.release.dir().join(self.variant.folder("libjvm"));
        let digest = digest(self.glue, self.release, self.variant.flavour);
        let libjvm = built.join(format!("{digest}.so"));
        files::create_once(&libjvm, |partial| {
            self.prepare()?;
            self.make_hotspot().with_context(|| self.unfit())?;
            for other in files::list(&built)? {
                let no_image_links_to_it = fs_err::metadata(&other)?.nlink() == 1;
                if no_image_links_to_it {
                    files::remove(&other)?;
                }
            }
            fs_err::copy(self.dir().join(LIBJVM), partial)?;
            Ok(())
        })?;
        Ok(libjvm)
    }

    /// Builds the launchers and all libraries. They need the headers that `javac` writes.
    pub fn make_libraries(&self) -> Result<()> {
        self.prepare()?;
        self.make_hotspot().with_context(|| self.unfit())?;
        eprintln!("Building the JDK's other libraries, which takes about 6 minutes on 2 cores");
        let status = || {
            let output = self.shared.output("make");
            let mut lines = output.lines().rev();
            let line =
                lines.find(|line| line.starts_with("Compiling ") || line.starts_with("Creating "));
            line.map(String::from)
        };
        progress::show_during(status, || self.make(&["libs", "launchers"]))
    }

    /// Applies the glue, and configures.
    pub fn prepare(&self) -> Result<()> {
        let (pristine, share) = (self.release.pristine_share(), self.release.hotspot_share());
        (self.glue.apply(&pristine, &share)).with_context(|| self.unfit())?;
        self.configure()
    }

    fn unfit(&self) -> Unfit {
        Unfit(self.release.version().to_owned())
    }

    fn configure_flags(&self) -> Vec<String> {
        let common = self.variant.flavour.configure_flags(self.release.feature());
        let mut flags = Vec::from(common.map(String::from));
        let own_zlib = self
            .release
            .source()
            .join("src/java.base/share/native/libzip/zlib");
        if self.has_libraries() && !own_zlib.exists() {
            flags.extend(SYSTEM_LIBRARIES.map(|name| format!("--with-{name}=system")));
        }
        if let Some(sysroot) = self.variant.sysroot {
            for (variable, compiler) in [("CC", "gcc"), ("CXX", "g++")] {
                flags.push(format!(
                    "{variable}={}",
                    sysroot.compiler(compiler).display()
                ));
            }
        }
        flags
    }

    fn configure(&self) -> Result<()> {
        let (build, release, flags) = (self.dir(), self.release, self.configure_flags());
        let stamp = build.join("numagc-flags");
        if files::holds(&stamp, flags.join("\n")) {
            return Ok(());
        }
        eprintln!("Configuring HotSpot");
        let boot_jdk = boot_jdk::ensure(self.shared, release)?;
        // OpenJDK configures only an empty folder or one that it has configured to the end.
        files::remove(&build)?;
        fs_err::create_dir(&build)?;
        // Debian's patches add this option, and configure refuses any that it does not know.
        let is_known = |flag: &&String| !flag.contains("pcsclite") || has_pcsclite_option(release);
        let mut configure = Command::new("bash");
        configure
            .current_dir(&build)
            .arg(release.source().join("configure"))
            .args(flags.iter().filter(is_known))
            .arg(format!("--with-version-build={}", release.build_number()?))
            .arg(format!("--with-boot-jdk={}", boot_jdk.display()));
        self.shared.run("configure", &mut configure)?;
        files::write_if_changed(&stamp, flags.join("\n"))
    }

    fn make_hotspot(&self) -> Result<()> {
        let objects = self.dir().join(OBJECTS);
        if objects.exists() {
            eprintln!("Updating HotSpot");
        } else {
            let minutes = self.release.feature().build_minutes();
            eprintln!("Building HotSpot, which takes about {minutes} minutes on 2 cores");
        }
        discard_unfinished_outputs(&self.dir())?;
        // Without this file, make announces how many source files there are in all.
        files::remove(&objects.join("_build-info.marker"))?;
        let status = || {
            let total = announced_total(&self.shared.output("make"))?;
            let compiled = current_objects(&objects).min(total);
            Some(format!("Compiled {compiled} of {total} files"))
        };
        progress::show_during(status, || self.make(&["hotspot"]))
    }

    fn make(&self, targets: &[&str]) -> Result<()> {
        let mut make = Command::new("make");
        make.current_dir(self.dir()).args(targets);
        make.args(self.variant.flavour.make_variables());
        self.shared.run("make", &mut make)
    }
}

fn has_pcsclite_option(release: &Release) -> bool {
    let options = std::fs::read_to_string(release.source().join("make/autoconf/lib-bundled.m4"));
    options.is_ok_and(|options| options.contains("pcsclite"))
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
        if !files::starts_with(&file, magic) {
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
