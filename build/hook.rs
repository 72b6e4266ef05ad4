//! What a hook is, and how it is checked and applied.

use crate::sources::Sources;
use std::ops::Range;
use std::path::Path;

/// Enough hexadecimal digits to notice a change. The whole tree is pinned apart from this.
const CHECKSUM_DIGITS: usize = 16;

/// One anchored edit.
pub struct Hook {
    /// Why upstream needs it. It also names the hook when the build fails.
    pub reason: &'static str,
    /// A path under upstream's `src`.
    pub file: &'static str,
    /// Text that must occur exactly once in the file.
    pub anchor: &'static str,
    pub edit: Edit,
}

/// The new code, and where it goes relative to the anchor.
///
/// A `checksum` is that of the function around the anchor, as upstream wrote it. To learn it for a
/// new hook, leave it empty and build.
pub enum Edit {
    Before(&'static str),
    After(&'static str),
    /// The anchor is all that this skips, so it needs no checksum.
    Instead(&'static str),
    /// As `Before`, for code that may `return`, `break` or `continue`, and so skip upstream's.
    ExitBefore {
        code: &'static str,
        checksum: &'static str,
    },
    /// As `After`, for such code.
    ExitAfter {
        code: &'static str,
        checksum: &'static str,
    },
    /// Edits nothing. It marks a function that ours replaces, because another hook skips its call.
    Unchanged {
        checksum: &'static str,
    },
}

/// The edited sources, or a line for each hook that does not fit.
pub fn apply_all<'a>(
    hooks: impl IntoIterator<Item = &'a Hook>,
    original: &Sources,
) -> Result<Sources, String> {
    let mut edited = original.clone();
    let mut faults = Vec::new();
    for hook in hooks {
        if let Err(fault) = hook.apply(original, &mut edited) {
            faults.push(format!("hook \"{}\": {fault}", hook.reason));
        }
    }
    if faults.is_empty() {
        Ok(edited)
    } else {
        Err(faults.join("\n"))
    }
}

impl Hook {
    pub fn checksum(&self) -> Option<&'static str> {
        match self.edit {
            Edit::Before(_) | Edit::After(_) | Edit::Instead(_) => None,
            Edit::ExitBefore { checksum, .. }
            | Edit::ExitAfter { checksum, .. }
            | Edit::Unchanged { checksum } => Some(checksum),
        }
    }

    fn apply(&self, original: &Sources, edited: &mut Sources) -> Result<(), String> {
        let (file, anchor) = (Path::new(self.file), self.anchor);
        let text = edited
            .get_mut(file)
            .ok_or_else(|| format!("upstream has no {}", self.file))?;
        if let Some(expected) = self.checksum() {
            // In the original, so that one hook does not change another's checksum.
            self.verify_function(&original[file], expected)?;
        }
        let replacement = match self.edit {
            Edit::Before(code) | Edit::After(code) | Edit::Instead(code) if can_exit(code) => {
                return Err("it can skip upstream's code, so use ExitBefore or ExitAfter".into());
            }
            Edit::Before(code) | Edit::ExitBefore { code, .. } => format!("{code} {anchor}"),
            Edit::After(code) | Edit::ExitAfter { code, .. } => format!("{anchor} {code}"),
            Edit::Instead(code) => code.to_owned(),
            Edit::Unchanged { .. } => return Ok(()),
        };
        let start = self.find_anchor(text)?;
        text.replace_range(start..start + anchor.len(), &replacement);
        Ok(())
    }

    fn find_anchor(&self, text: &str) -> Result<usize, String> {
        let Self { file, anchor, .. } = self;
        let starts: Vec<_> = text.match_indices(anchor).map(|(start, _)| start).collect();
        match starts[..] {
            [start] => Ok(start),
            _ => Err(format!(
                "{anchor:?} occurs {} times in {file}, not once",
                starts.len()
            )),
        }
    }

    /// Where the function that holds the anchor lies in `text`.
    pub fn function(&self, text: &str) -> Result<Range<usize>, String> {
        enclosing_function(text, self.find_anchor(text)?)
            .ok_or_else(|| format!("{:?} is not in a function of {}", self.anchor, self.file))
    }

    fn verify_function(&self, text: &str, expected: &str) -> Result<(), String> {
        let function = self.function(text)?;
        let line = text[..function.start].lines().count() + 1;
        let digest = sha1_smol::Sha1::from(&text[function]).digest().to_string();
        let found = &digest[..CHECKSUM_DIGITS];
        if found == expected {
            return Ok(());
        }
        Err(format!(
            "it skips code of the function at {}:{line}, which has changed. See whether our code \
             needs the same change, and then replace the hook's checksum {expected:?} with {found:?}",
            self.file
        ))
    }
}

/// Whether `code` has a keyword or a `?` that leaves a block early.
fn can_exit(code: &str) -> bool {
    // Comments are prose. A hook can have only block comments, since its anchor shares the line.
    let mut outside_comments = code
        .split("*/")
        .map(|part| part.split_once("/*").map_or(part, |(code, _)| code));
    outside_comments.any(|code| {
        let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        code.contains('?') || words.any(|word| matches!(word, "return" | "break" | "continue"))
    })
}

/// The lines of the innermost function that holds `position`. Upstream is formatted by rustfmt, so
/// a function ends at the first lone brace that is indented as its `fn` line is.
fn enclosing_function(text: &str, position: usize) -> Option<Range<usize>> {
    let breaks = text[..position].rmatch_indices('\n');
    let mut line_starts = breaks.map(|(at, _)| at + 1).chain([0]);
    line_starts.find_map(|start| {
        let line = text[start..].lines().next()?;
        let is_qualifier =
            |word: &&str| word.starts_with("pub") || ["const", "unsafe"].contains(word);
        if line.split_whitespace().find(|word| !is_qualifier(word))? != "fn" {
            return None;
        }
        let indent = &line[..line.len() - line.trim_start().len()];
        let last_line = format!("\n{indent}}}\n");
        let end = start + text[start..].find(&last_line)? + last_line.len();
        (position < end).then_some(start..end)
    })
}
