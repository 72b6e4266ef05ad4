//! The JDK that our `libjvm.so` goes into. It is the release's binary JDK, unless that needs a newer
//! glibc than the build is for. Then its other libraries and its launchers are built again too.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use walkdir::WalkDir;

use super::files;
use super::hotspot::Build;

const OUTPUTS: [&str; 2] = ["support/modules_libs", "support/modules_cmds"];

pub fn ensure(build: &Build) -> Result<PathBuf> {
    let Build {
        shared, release, ..
    } = *build;
    let build = Build {
        variant: build.variant.product(),
        ..*build
    };
    if !build.has_libraries() {
        return Ok(release.binary_jdk());
    }
    let home = release.dir().join(build.variant.folder("base"));
    files::create_once(&home, |partial| {
        build.make_libraries()?;
        let mut built = HashMap::new();
        for entry in OUTPUTS
            .iter()
            .flat_map(|name| WalkDir::new(build.dir().join(name)))
        {
            let entry = entry?;
            if files::is_elf(entry.path()) {
                built.insert(entry.file_name().to_owned(), entry.into_path());
            }
        }
        shared.link_tree(&release.binary_jdk(), partial)?;
        for file in files::elf_files(partial)? {
            if let Some(own) = file.file_name().and_then(|name| built.get(name)) {
                files::replace(&file, |copy| Ok(fs_err::copy(own, copy).map(drop)?))?;
            }
        }
        Ok(())
    })?;
    Ok(home)
}
