//! The checks, on numagc's own crates.

use std::path::Path;

use numagc_layers::{circles, layer_violations, Crate};

/// The root crate's top-level modules, lowest first.
const LAYERS: [&str; 15] = [
    "startup",
    "layout",
    "vm_extensions",
    "options",
    "topology",
    "statistics",
    "scheduling",
    "memory",
    "object",
    "allocation",
    "tracing",
    "policies",
    "collector",
    "plans",
    "numa",
];

fn read(root: &str) -> Crate {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    Crate::read(&workspace.unwrap().join(root))
}

#[track_caller]
fn assert_none(reports: Vec<String>) {
    assert!(reports.is_empty(), "\n{}\n", reports.join("\n"));
}

#[test]
fn the_root_crate_keeps_to_its_layers_and_has_no_circle() {
    let source = read("src/lib.rs");
    assert_none([layer_violations(&source, &LAYERS), circles(&source)].concat());
}

#[test]
fn the_openjdk_binding_has_no_circle() {
    assert_none(circles(&read("binding-glue/openjdk/src/lib.rs")));
}

#[test]
fn the_c_library_has_no_circle() {
    assert_none(circles(&read("binding-glue/c/src/lib.rs")));
}

#[test]
fn the_command_has_no_circle() {
    let roots = ["cli/src/lib.rs", "cli/src/main.rs"];
    assert_none(roots.map(|root| circles(&read(root))).concat());
}
