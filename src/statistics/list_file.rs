//! A JSON object whose last field is a list that grows for as long as the process runs.
//!
//! The list waits in a file without a name, so it takes no memory, and a process that is killed
//! leaves nothing behind.

use super::file::OutputFile;
use crate::startup::refuse;
use serde::Serialize;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::process;

pub(super) struct ListFile {
    /// The option that names it.
    option: &'static str,
    file: OutputFile,
    /// None until the first item. After an error, no item is kept.
    items: Option<io::Result<BufWriter<File>>>,
    /// The process whose items those are.
    owner: u32,
}

impl ListFile {
    /// None if the path is empty. Ends the process if the file cannot be written.
    pub fn open(option: &'static str, path: &str) -> Option<Self> {
        let file = (!path.is_empty()).then(|| OutputFile::check(path))?;
        let file =
            file.unwrap_or_else(|cause| refuse(format!("cannot write {option} {path:?}: {cause}")));
        Some(Self {
            option,
            file,
            items: None,
            owner: process::id(),
        })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.file.paths() == other.file.paths()
    }

    /// A forked child must not write to its parent's list, even by dropping the buffer.
    fn leave_parent(&mut self) {
        if std::mem::replace(&mut self.owner, process::id()) != self.owner {
            std::mem::forget(self.items.take());
        }
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = impl Serialize>) {
        self.leave_parent();
        for item in items {
            let separator: &[u8] = if self.items.is_some() { b",\n" } else { b"\n" };
            let list = (self.items).get_or_insert_with(|| self.file.scratch().map(BufWriter::new));
            let Ok(writer) = list else { return };
            let written = (writer.write_all(separator))
                .and_then(|()| Ok(serde_json::to_writer(writer, &item)?));
            if let Err(cause) = written {
                *list = Err(cause);
            }
        }
    }

    /// Writes the `fields` of an object that has some, and then the list under `name`.
    pub fn finish(mut self, fields: &Value, name: &str) {
        self.leave_parent();
        let written = self.file.write(|file| {
            let fields = format!("{fields:#}");
            let fields = fields.strip_suffix("\n}").expect("it has fields");
            write!(file, "{fields},\n  \"{name}\": [")?;
            if let Some(items) = self.items.take() {
                let mut items = items?.into_inner()?;
                items.rewind()?;
                io::copy(&mut items, file)?;
            }
            file.write_all(b"\n  ]\n}\n")
        });
        if let Err(cause) = written {
            let (option, path) = (self.option, self.file.pattern());
            eprintln!("numagc: cannot write {option} {path:?}: {cause}");
        }
    }
}
