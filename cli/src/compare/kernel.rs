//! What the kernel answers, in its files and from its calls.

use std::{fs, io};

pub fn read(path: &str) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().into())
}

pub fn field(path: &str, name: &str) -> Option<String> {
    read(path)?
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim().into()))
}

/// Reads a list as the kernel writes it: `0-3,8`.
pub fn parse_list(text: &str) -> Option<Vec<usize>> {
    let mut ids = Vec::new();
    for range in text.trim().split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        ids.extend((first.parse::<u16>().ok()?..=last.parse().ok()?).map(usize::from));
    }
    Some(ids)
}

pub fn check(result: libc::c_int) -> io::Result<()> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
