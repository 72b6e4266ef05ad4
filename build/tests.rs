//! Shows that the build's checks pass on upstream's source, and fail when it changes.

mod hook;
mod hooks;
mod sources;

use hook::{apply_all, Edit, Hook};
use sources::Sources;
use std::path::Path;

const UPSTREAM: &str = env!("NUMAGC_UPSTREAM");

fn upstream() -> Sources {
    sources::read(&Path::new(UPSTREAM).join("src")).unwrap()
}

/// The outcome of one hook at `first();` in a file of this text.
fn apply_to(text: &str, edit: Edit) -> Result<String, String> {
    let hook = Hook {
        reason: "Example",
        file: "a.rs",
        anchor: "first();",
        edit,
    };
    let edited = apply_all([&hook], &Sources::from([("a.rs".into(), text.into())]))?;
    Ok(edited[Path::new("a.rs")].clone())
}

#[test]
fn a_file_that_is_edited_added_removed_or_renamed_breaks_the_pin() {
    let (original, package) = (upstream(), Path::new(UPSTREAM));
    assert_eq!(sources::verify(&original, package), Ok(()));
    let changes: [fn(&mut Sources); 4] = [
        |tree| {
            let text = tree.get_mut(Path::new("lib.rs")).unwrap();
            *text = text.replacen("mod", "mad", 1);
        },
        |tree| drop(tree.insert("new.rs".into(), String::new())),
        |tree| drop(tree.pop_first()),
        |tree| {
            let (path, text) = tree.pop_last().unwrap();
            tree.insert(path.with_extension("rt"), text);
        },
    ];
    for change in changes {
        let mut changed = original.clone();
        change(&mut changed);
        let error = sources::verify(&changed, package).unwrap_err();
        for advice in [UPSTREAM, "delete that folder", "PINNED_CHECKSUM"] {
            assert!(error.contains(advice), "{error}");
        }
    }
}

#[test]
fn each_hook_that_skips_code_notices_a_new_last_statement_in_its_function() {
    let original = upstream();
    assert_eq!(apply_all(hooks::all(), &original).err(), None);
    let skipping: Vec<_> = hooks::all()
        .filter(|hook| hook.checksum().is_some())
        .collect();
    assert!(!skipping.is_empty());
    for hook in skipping {
        let mut changed = original.clone();
        let text = changed.get_mut(Path::new(hook.file)).unwrap();
        let end = hook.function(text).unwrap().end;
        let last_line = text[..end - 1].rfind('\n').unwrap();
        text.insert_str(last_line, " new_step();");
        let outcome = apply_all(hooks::all(), &changed).map(drop);
        let error = outcome.expect_err(hook.reason);
        // The new statement may also part the anchor of another hook.
        let changed = Vec::from_iter(error.lines().filter(|line| line.contains("has changed")));
        assert!(
            matches!(changed[..], [line] if line.contains(hook.reason)),
            "{error}"
        );
    }
}

#[test]
fn the_printed_checksum_accepts_that_function_whatever_its_neighbours_are() {
    let exit = |checksum| Edit::ExitAfter {
        code: "return;",
        checksum,
    };
    let function = "pub fn f() {\n    fn inner() {\n    }\n    first();\n    second();\n}\n";
    let error = apply_to(function, exit("")).unwrap_err();
    let checksum: &str = error.rsplit('"').nth(1).unwrap().to_owned().leak();

    let among_others = format!("fn e() {{\n}}\n{function}fn g() {{\n}}\n");
    let edited = apply_to(&among_others, exit(checksum)).unwrap();
    assert!(edited.contains("first(); return;"), "{edited}");
    let error = apply_to(&among_others.replace("second", "third"), exit(checksum)).unwrap_err();
    assert!(error.contains("a.rs:3, which has changed"), "{error}");
}

#[test]
fn a_hook_that_can_exit_must_state_a_checksum() {
    for code in [
        "if ours() { return; }",
        "break 'done;",
        "continue;",
        "ours()?;",
    ] {
        let error = apply_to("first();", Edit::Before(code)).unwrap_err();
        assert!(error.contains("ExitBefore"), "{error}");
    }
    assert!(apply_to(
        "first();",
        Edit::Before("/* May it return? */ return_pages();")
    )
    .is_ok());
}

#[test]
fn an_anchor_must_occur_once_and_a_checksum_needs_a_function() {
    for (text, edit, fault) in [
        ("second();", Edit::After(""), "occurs 0 times"),
        ("first(); first();", Edit::After(""), "occurs 2 times"),
        (
            "fn f() {\n}\nfirst();\n",
            Edit::Unchanged { checksum: "" },
            "not in a function",
        ),
    ] {
        let error = apply_to(text, edit).unwrap_err();
        assert!(
            error.contains("Example") && error.contains(fault),
            "{error}"
        );
    }
}
