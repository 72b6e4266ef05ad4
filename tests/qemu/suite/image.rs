//! What a guest boots: Debian's cloud kernel, and a file system with BusyBox, and this checkout's
//! JDK and command.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{symlink, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{ensure, Context, Result};

const JAVA_SOURCES: [&str; 4] = [
    "Buffers.java",
    "Counts.java",
    "Kernel.java",
    "Placement.java",
];

const JDK_FILES: [&str; 15] = [
    "bin/java",
    "conf/security/java.security",
    "lib/jvm.cfg",
    "lib/modules",
    "lib/libjava.so",
    "lib/libjimage.so",
    "lib/libjli.so",
    "lib/libmanagement.so",
    "lib/libmanagement_ext.so",
    "lib/libnet.so",
    "lib/libnio.so",
    "lib/libzip.so",
    "lib/server/classes.jsa",
    "lib/server/libjvm.so",
    "lib/server/libnumagc_openjdk.so",
];

pub struct Image {
    pub kernel: PathBuf,
    /// Links to the files of the guest's file system.
    root: PathBuf,
}

pub fn image() -> &'static Image {
    static IMAGE: LazyLock<Result<Image>> = LazyLock::new(build);
    IMAGE.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
}

impl Image {
    /// Writes the file system, with these shell commands to run, to `folder/initrd`.
    pub fn pack(&self, commands: &str, folder: &Path) -> Result<PathBuf> {
        fs::write(folder.join("commands"), commands)?;
        let script = r#"(cd "$1" && find . | cpio -o -L -H newc; cd "$2" && echo commands | cpio -o -H newc) > "$2/initrd""#;
        output(
            Command::new("sh")
                .args(["-ec", script, "sh"])
                .arg(&self.root)
                .arg(folder),
        )?;
        Ok(folder.join("initrd"))
    }
}

fn build() -> Result<Image> {
    numagc::packages::install(&["busybox-static", "cpio", "numactl", "qemu-system-x86"])?;
    let jdk = numagc::jdk::ensure()?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("guest");
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guest-root");
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    let guest = root.join("guest");
    fs::create_dir_all(&guest)?;
    fs::copy(sources.join("init.sh"), root.join("init"))?;
    fs::set_permissions(root.join("init"), fs::Permissions::from_mode(0o755))?;

    let mut javac = Command::new(jdk.join("bin/javac"));
    output(
        javac
            .args(["-Xlint:all", "-Werror", "-d"])
            .arg(&guest)
            .args(JAVA_SOURCES.map(|file| sources.join(file))),
    )?;
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-Wall", "-Werror"])
        .arg(sources.join("placement.c"));
    for headers in ["include", "include/linux"] {
        gcc.arg("-I").arg(jdk.join(headers));
    }
    output(gcc.arg("-o").arg(guest.join("libplacement.so")))?;

    let link = |from: &Path, to: &Path| {
        let to = root.join(to.strip_prefix("/").unwrap_or(to));
        fs::create_dir_all(to.parent().expect("under the root"))?;
        symlink(from, to)
    };
    let mut programs = vec![PathBuf::from("/usr/bin/numactl"), numagc(&jdk, &root)?];
    link(&programs[0], Path::new("bin/numactl"))?;
    link(&programs[1], Path::new("bin/numagc"))?;
    link(Path::new("/bin/busybox"), Path::new("bin/busybox"))?;
    for file in JDK_FILES {
        link(&jdk.join(file), &Path::new("jdk").join(file))?;
        programs.extend((file.ends_with(".so") || file == "bin/java").then(|| jdk.join(file)));
    }
    let needed = output(Command::new("ldd").args(&programs))?;
    let libraries: BTreeSet<_> = needed
        .split_whitespace()
        .filter(|word| word.starts_with("/lib"))
        .collect();
    for library in libraries.into_iter().map(Path::new) {
        link(library, library)?;
    }
    Ok(Image {
        kernel: kernel()?,
        root,
    })
}

/// Builds the command, and has it compile `warehouse` into the guest's cache, which would take the
/// guest a minute.
fn numagc(jdk: &Path, root: &Path) -> Result<PathBuf> {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("..");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--package", "numagc", "--target-dir"]);
    output(cargo.arg(&target))?;
    let numagc = target.join("debug/numagc");
    output(
        Command::new(&numagc)
            .args("study --fetch --dry-run --workloads warehouse --java-home".split(' '))
            .arg(jdk)
            .env("NUMAGC_CACHE", root.join("cache")),
    )?;
    Ok(numagc)
}

/// The kernel is unpacked into the cache, since installing it would change how this machine boots.
fn kernel() -> Result<PathBuf> {
    let cache = numagc::cache::root()?;
    let kernel = cache.join("guest-kernel");
    if !kernel.exists() {
        let scratch = tempfile::tempdir_in(&cache)?;
        // An archive can list a version that it no longer serves.
        let script = r"for package in $(apt-cache pkgnames linux-image-6.1. | grep 'cloud-amd64$' | sort -rV); do
                if apt-get download $package; then break; fi
            done
            dpkg-deb --fsys-tarfile *.deb | tar -x --wildcards --to-stdout './boot/vmlinuz-*' > kernel";
        output(
            Command::new("sh")
                .args(["-ec", script])
                .current_dir(&scratch),
        )
        .context("cannot download Debian's cloud kernel; run `apt-get update` and try again")?;
        fs::rename(scratch.path().join("kernel"), &kernel)?;
    }
    Ok(kernel)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
