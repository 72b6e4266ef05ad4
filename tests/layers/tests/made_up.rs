//! The checks, on small trees that are made to pass or to fail them.

use std::fs;

use numagc_layers::{circles, layer_violations, Crate};

/// The reports on a crate of these files, whose root is `src/lib.rs`.
fn check(files: &[(&str, &str)], check: impl Fn(&Crate) -> Vec<String>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let src = folder.path().join("src");
    for (name, text) in files {
        let file = src.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let prefix = format!("{}/", src.display());
    let reports = check(&Crate::read(&src.join("lib.rs")));
    Vec::from_iter(reports.iter().map(|report| report.replace(&prefix, "")))
}

fn first_lines(reports: &[String]) -> Vec<&str> {
    Vec::from_iter(reports.iter().filter_map(|report| report.lines().next()))
}

/// Whether `code`, as `b.rs`, closes a circle with an `a.rs` that uses it.
fn closes_circle(code: &str) -> bool {
    let root = "mod a; mod b; mod c; pub use a::A as Renamed; pub use a::*;";
    let a = "use crate::b::B; pub struct A; pub fn a() {} thread_local!(pub static T: u8 = 0);";
    let c = "pub struct C;";
    let files = [("lib.rs", root), ("a.rs", a), ("b.rs", code), ("c.rs", c)];
    let reports = check(&files, circles);
    if !reports.is_empty() {
        assert_eq!(first_lines(&reports), ["circle: a -> b -> a"], "{code}");
    }
    !reports.is_empty()
}

#[test]
fn a_circle_is_reported_once_with_its_files() {
    let files = [
        ("lib.rs", "mod a; mod b; mod c; mod d;"),
        ("a.rs", "use crate::b::B;"),
        ("b.rs", "use crate::c::C;"),
        ("c.rs", "use crate::a::A;"),
        ("d.rs", "use crate::a::A;"),
    ];
    let report = "circle: a -> b -> c -> a
  a.rs uses `crate::b::B` of b.rs
  b.rs uses `crate::c::C` of c.rs
  c.rs uses `crate::a::A` of a.rs";
    assert_eq!(check(&files, circles), [report]);
}

#[test]
fn every_way_to_name_an_item_counts() {
    for code in [
        "use crate::a;",
        "use super::{c::C, a::{self as other}};",
        "use crate::a::*;",
        "pub use crate::a::A;",
        "use crate::Renamed;",
        "use crate::A;",
        "use crate::a::T;",
        "use super::*; fn f(_: A) {}",
        "use crate as root; fn f(_: root::a::A) {}",
        "fn f() { use crate::a::A; }",
        "fn f() { self::super::a::a() }",
        "fn f(_: Vec<crate::a::A>) {}",
        "fn f() { <u8 as crate::a::A>::g() }",
        "mod inner { use super::super::a::A; }",
        "fn f() { assert!(g([x, crate::a::A::new()])); }",
        "fn f() { m!(S { field: crate::a::A }); }",
        "fn f() { m!(0..crate::a::T); }",
        "m! { use crate::{c::C, a::A}; }",
        "macro_rules! m { () => { $crate::a::A } }",
        "struct S { #[arg(value_parser = crate::a::a)] field: u8 }",
        "#[cfg(not(test))] use crate::a::A;",
        "#[cfg(any(test, unix))] use crate::a::A;",
    ] {
        assert!(closes_circle(code), "{code}");
    }
}

#[test]
fn tests_comments_and_other_crates_do_not_count() {
    for code in [
        "#[cfg(test)] use crate::a::A;",
        "#[cfg(all(unix, test))] mod tests { use crate::a::A; }",
        "#[cfg(test)] mod in_another_file;",
        "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
        "fn f() { #[cfg(test)] crate::a::a(); }",
        "/// [`crate::a::A`]\nconst S: &str = \"crate::a::A\";",
        "use other::a::A; fn f(a: A) { m!(a, other::a::A) }",
        "use super::*; fn f(_: c::C) { m!(x.a()) }",
    ] {
        assert!(!closes_circle(code), "{code}");
    }
}

#[test]
fn a_subfolder_is_one_node() {
    let files = [
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "mod x; mod y;"),
        ("a/x.rs", "use crate::b::B;"),
        ("a/y.rs", "pub struct Y;"),
        ("b.rs", "use crate::a::y::Y;"),
    ];
    let reports = check(&files, circles);
    assert_eq!(first_lines(&reports), ["circle: a -> b -> a"]);
}

#[test]
fn a_folders_own_file_counts_except_for_its_reexports() {
    let with = |code: &str| {
        let own = format!("mod x; pub struct Shared; {code}");
        let x = "use super::Shared; pub struct X;";
        let files = [("lib.rs", "mod a;"), ("a/mod.rs", &own), ("a/x.rs", x)];
        check(&files, circles)
    };
    for code in [
        "pub use x::X;",
        "pub(crate) use x::*;",
        "fn f(x: u8) -> u8 { x }",
    ] {
        assert_eq!(with(code), [""; 0], "{code}");
    }
    for code in [
        "use x::X;",
        "fn f(_: x::X) {}",
        "pub use x::X; fn f(_: X) {}",
    ] {
        let circle = "circle: mod.rs -> x -> mod.rs";
        assert_eq!(first_lines(&with(code)), [circle], "{code}");
    }
}

fn layered(low: &str, more_modules: &str) -> Vec<String> {
    let root = format!(
        "include!(\"upstream.rs\"); mod low; #[path = \"../high/mod.rs\"] mod high; {more_modules}"
    );
    let files = [
        ("lib.rs", root.as_str()),
        ("low/mod.rs", low),
        ("../high/mod.rs", "mod x; pub use x::X;"),
        ("../high/x.rs", "use crate::low::L; pub struct X;"),
    ];
    check(&files, |source| layer_violations(source, &["low", "high"]))
}

#[test]
fn a_layer_may_import_lower_layers_and_upstream() {
    assert_eq!(layered("use crate::util::Address;", ""), [""; 0]);
}

#[test]
fn a_layer_may_not_import_or_reexport_a_higher_one() {
    let report = "low imports the higher layer high
  low/mod.rs uses `crate::high::X` of ../high/x.rs";
    assert_eq!(layered("use crate::high::X;", ""), [report]);
    assert_eq!(layered("pub use crate::high::X;", ""), [report]);
}

#[test]
fn every_top_level_module_must_be_a_layer() {
    let report = "stray is not in the list of layers\n  lib.rs";
    assert_eq!(layered("", "mod stray {}"), [report]);
}

#[test]
fn upstreams_modules_are_not_items_of_the_root_file() {
    let with = |first_line: &str| {
        let root = format!("{first_line} mod a; use a::A;");
        let files = [("lib.rs", &*root), ("a.rs", "use crate::util::Address;")];
        check(&files, circles).len()
    };
    assert_eq!((with("include!(\"upstream.rs\");"), with("")), (0, 1));
}
