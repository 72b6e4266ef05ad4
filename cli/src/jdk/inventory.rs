//! Which files of a checkout are numagc's source. The build script shares this file.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Named one by one, because users keep their reports and programs in the checkout too.
const ROOTS: [&str; 15] = [
    ".cargo",
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "README.md",
    "bench",
    "binding-glue",
    "build",
    "ci",
    "cli",
    "docs",
    "plans",
    "src",
    "tests",
];

/// The paths under `checkout`, in a fixed order.
pub fn files(checkout: &Path) -> walkdir::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for root in ROOTS {
        let walk = WalkDir::new(checkout.join(root)).sort_by_file_name();
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target")
        {
            let entry = entry?;
            if entry.path().is_file() {
                let file = entry.path().strip_prefix(checkout);
                files.push(file.expect("the walk began there").to_owned());
            }
        }
    }
    Ok(files)
}
