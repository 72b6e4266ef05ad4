//! Short checksums, which name what is in the cache and tell one experiment from another.

use std::io::{self, BufRead};
use std::path::PathBuf;

use sha1_smol::Sha1;

const DIGITS: usize = 12;

pub fn of_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    Sha1::from(Vec::from_iter(texts).join("\0"))
        .digest()
        .to_string()[..DIGITS]
        .into()
}

pub fn of_files(paths: &[PathBuf]) -> io::Result<String> {
    let mut checksum = Sha1::new();
    for path in paths {
        // In pieces: a child's peak resident size starts from ours.
        let mut reader = io::BufReader::new(fs_err::File::open(path)?);
        while let piece @ [_, ..] = reader.fill_buf()? {
            checksum.update(piece);
            let length = piece.len();
            reader.consume(length);
        }
    }
    Ok(checksum.digest().to_string()[..DIGITS].into())
}
