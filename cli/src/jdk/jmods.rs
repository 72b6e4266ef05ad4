//! Makes a JDK's packaged modules match its own programs and libraries, so that `jlink` makes a runtime
//! that has our collectors, and that needs no newer glibc than the JDK does.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{files, rust_side};

/// What comes before the zip archive.
const MAGIC: [u8; 4] = [b'J', b'M', 1, 0];
const BASE: &str = "java.base.jmod";
const DESCRIPTOR: &str = "classes/module-info.class";

/// With `only_base`, it leaves alone the modules that have no part of ours.
pub fn update(home: &Path, only_base: bool) -> Result<()> {
    for jmod in files::list(&home.join("jmods"))? {
        let is_base = jmod.ends_with(BASE);
        if is_base
            || !only_base
                && jmod
                    .extension()
                    .is_some_and(|extension| extension == "jmod")
        {
            repack(home, &jmod, is_base)
                .with_context(|| format!("cannot repack {}", jmod.display()))?;
        }
    }
    Ok(())
}

fn repack(home: &Path, jmod: &Path, is_base: bool) -> Result<()> {
    let mut old = ZipArchive::new(io::BufReader::new(fs_err::File::open(jmod)?))?;
    let library = format!("lib/server/{}", rust_side::LIBRARY);
    let is_native = |name: &str| files::is_elf(&home.join(name));
    let mut natives = Vec::from_iter(
        old.file_names()
            .filter(|name| is_native(name))
            .map(String::from),
    );
    if is_base && !natives.contains(&library) {
        natives.push(library);
    }
    if natives.is_empty() {
        return Ok(());
    }
    files::replace(jmod, |partial| {
        let mut file = BufWriter::new(fs_err::File::create(partial)?);
        file.write_all(&MAGIC)?;
        let mut new = ZipWriter::new(file);
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for index in 0..old.len() {
            let entry = old.by_index_raw(index)?;
            let name = entry.name();
            // The rest is for libraries that the JDK lacks, or has replaced.
            let is_kept = !name.ends_with(".so") && !name.ends_with(".debuginfo");
            if is_kept && name != DESCRIPTOR && !natives.iter().any(|native| native == name) {
                new.raw_copy_file(entry)?;
            }
        }
        let mut descriptor = Vec::new();
        old.by_name(DESCRIPTOR)?.read_to_end(&mut descriptor)?;
        new.start_file(DESCRIPTOR, stored)?;
        new.write_all(&without_hashes(descriptor))?;
        for name in &natives {
            new.start_file(name, stored)?;
            io::copy(&mut fs_err::File::open(home.join(name))?, &mut new)?;
        }
        Ok(new.finish()?.flush()?)
    })
}

/// `java.base` records a hash of each other module as it was. A reader of class files passes over an
/// attribute whose name it does not know.
fn without_hashes(mut descriptor: Vec<u8>) -> Vec<u8> {
    const NAME: &[u8] = b"ModuleHashes";
    if let Some(start) = descriptor
        .windows(NAME.len())
        .position(|bytes| bytes == NAME)
    {
        descriptor[start..][..NAME.len()].copy_from_slice(b"FormerHashes");
    }
    descriptor
}
