//! Heap sizes, as users type them.

use std::fmt;
use std::str::FromStr;

use anyhow::{bail, ensure, Context, Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mebibytes(pub u64);

impl Mebibytes {
    /// HotSpot rounds its own collectors' heaps up to 2 MiB, so we do it for all of them.
    pub fn at_least(mebibytes: f64) -> Self {
        Self(((mebibytes / 2.0).ceil() * 2.0) as u64)
    }
}

impl FromStr for Mebibytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let scale = match unit {
            "k" | "kb" | "kib" => 1.0 / 1024.0,
            "m" | "mb" | "mib" => 1.0,
            "g" | "gb" | "gib" => 1024.0,
            "t" | "tb" | "tib" => 1024.0 * 1024.0,
            _ => bail!("expected a size with its unit, such as 512m or 2g"),
        };
        Ok(Self::at_least(parse_positive(number)? * scale))
    }
}

impl fmt::Display for Mebibytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} MiB", self.0)
    }
}

/// `3`, `2.5` or `3x`.
pub fn parse_multiple(text: &str) -> Result<f64> {
    parse_positive(text.trim().trim_end_matches(['x', 'X', '×']))
}

fn parse_positive(text: &str) -> Result<f64> {
    let number: f64 = text.trim().parse().ok().context("expected a number")?;
    ensure!(
        number > 0.0 && number.is_finite(),
        "expected a number above zero"
    );
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_any_case_and_unit() {
        for text in ["1536m", " 1536 MB ", "1.5G", "1.5 GiB", "1572864k", "1535m"] {
            assert_eq!(
                text.parse::<Mebibytes>().unwrap(),
                Mebibytes(1536),
                "{text}"
            );
        }
    }

    #[test]
    fn sizes_without_a_unit_or_a_positive_number_are_refused() {
        for text in ["512", "", "m", "0m", "-1g", "5 parsecs", "1,5g"] {
            assert!(text.parse::<Mebibytes>().is_err(), "{text}");
        }
    }

    #[test]
    fn multiples_are_positive_and_may_end_in_x() {
        assert_eq!(parse_multiple(" 2.5X").unwrap(), 2.5);
        for text in ["0", "-1", "nan", "inf", "x"] {
            assert!(parse_multiple(text).is_err(), "{text}");
        }
    }
}
