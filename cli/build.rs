//! Lists the files that the command carries. A build from a checkout of the user's carries none, so
//! an edit there does not rebuild it.

#[path = "src/jdk/inventory.rs"]
mod inventory;

use std::error::Error;
use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let root = fs::canonicalize(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(".."))?;
    let mut list = String::new();
    // Cargo marks its own checkouts so. It never changes one, and may delete it at any time.
    if root.join(".cargo-ok").exists() {
        for file in inventory::files(&root)? {
            let path = root.join(&file);
            let mode = path.metadata()?.permissions().mode() & 0o755;
            writeln!(list, "({file:?}, {mode:#o}, include_bytes!({path:?})),")?;
        }
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("carried.rs");
    Ok(fs::write(out, format!("&[{list}]"))?)
}
