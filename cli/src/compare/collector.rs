//! A collector as the user names it: `NAPS:scheduler=stock:-XX:-UseCompressedOops`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{bail, ensure, Context, Error, Result};
use serde::{Deserialize, Serialize};

pub const PARALLEL: &str = "Parallel";
const HOTSPOT_COLLECTORS: [&str; 3] = [PARALLEL, "G1", "Serial"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collector {
    /// One of HotSpot's collectors, or else an MMTk plan, which only the JVM can judge.
    pub name: String,
    /// MMTk options by their lower-case names. HotSpot's collectors take `threads` alone.
    pub options: BTreeMap<String, String>,
    pub flags: Vec<String>,
}

impl Collector {
    pub fn parallel() -> Self {
        Self {
            name: PARALLEL.into(),
            options: BTreeMap::new(),
            flags: Vec::new(),
        }
    }

    pub fn is_mmtk(&self) -> bool {
        !HOTSPOT_COLLECTORS.contains(&self.name.as_str())
    }
}

impl FromStr for Collector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut pieces = text.split(':').map(str::trim);
        let typed = pieces.next().unwrap_or_default();
        ensure!(
            !typed.is_empty(),
            "a collector needs a name, such as NAPS or Parallel"
        );
        let hotspot = HOTSPOT_COLLECTORS
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(typed));
        let mut collector = Self {
            name: hotspot.unwrap_or(typed).into(),
            ..Self::parallel()
        };

        for item in join_items(pieces) {
            if item.starts_with('-') {
                collector.flags.push(item);
                continue;
            }
            let (name, value) = item
                .split_once('=')
                .with_context(|| format!("`{item}` is neither NAME=VALUE nor a JVM flag"))?;
            let name = name.trim().to_ascii_lowercase().replace('-', "_");
            let name = name.strip_prefix("mmtk_").unwrap_or(&name);
            ensure!(
                hotspot.is_none() || name == "threads",
                "`{name}` is an MMTk option; {typed} takes threads=N and JVM flags"
            );
            let earlier = collector.options.insert(name.into(), value.trim().into());
            ensure!(earlier.is_none(), "`{name}` is set twice");
        }
        Ok(collector)
    }
}

/// Colons part the items, but also occur inside them: `virtual:4`, `-XX:-UseTLAB`, `-Xlog:gc:file=x`.
fn join_items<'a>(pieces: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for piece in pieces {
        let continues = |item: &str| {
            item == "-XX"
                || !piece.starts_with('-') && (item.starts_with("-Xlog") || !piece.contains('='))
        };
        match items.last_mut() {
            Some(item) if continues(item) => *item = format!("{item}:{piece}"),
            _ => items.push(piece.into()),
        }
    }
    items
}

impl fmt::Display for Collector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)?;
        self.options
            .iter()
            .try_for_each(|(name, value)| write!(out, ":{name}={value}"))?;
        self.flags
            .iter()
            .try_for_each(|flag| write!(out, ":{flag}"))
    }
}

/// A distinct label for each collector: the second `G1` is `G1#2`.
pub fn labels(collectors: &[Collector]) -> Vec<String> {
    let label = |(index, collector): (usize, &Collector)| match collectors[..index]
        .iter()
        .filter(|earlier| *earlier == collector)
        .count()
    {
        0 => collector.to_string(),
        earlier => format!("{collector}#{}", earlier + 1),
    };
    collectors.iter().enumerate().map(label).collect()
}

/// The index of the collector that `wanted` names; by default Parallel, or else the first.
pub fn baseline(collectors: &[Collector], wanted: Option<&str>) -> Result<usize> {
    let labels = labels(collectors);
    let find = |text: &str| {
        let by_label = labels
            .iter()
            .position(|label| label.eq_ignore_ascii_case(text));
        by_label.or_else(|| {
            collectors
                .iter()
                .position(|c| c.name.eq_ignore_ascii_case(text))
        })
    };
    let Some(wanted) = wanted else {
        return Ok(find(PARALLEL).unwrap_or(0));
    };
    match find(wanted.trim()).or_else(|| find(&wanted.parse::<Collector>().ok()?.to_string())) {
        Some(index) => Ok(index),
        None => bail!(
            "the baseline `{wanted}` is not one of the collectors: {}",
            labels.join(", ")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Collector {
        text.parse().unwrap()
    }

    #[test]
    fn case_and_blanks_do_not_matter() {
        assert_eq!(parse(" parallel "), Collector::parallel());
        assert_eq!(parse("NAPS : MMTK_Threads = 8"), parse("NAPS:threads=8"));
    }

    #[test]
    fn colons_inside_values_and_flags_are_kept() {
        let collector = parse(
            "NAPS:numa_topology=virtual:4:-XX:-UseTLAB:verify=true:-Xlog:gc:file=x:-XX:NewRatio=3",
        );
        assert_eq!(collector.options["numa_topology"], "virtual:4");
        assert_eq!(collector.options["verify"], "true");
        assert_eq!(
            collector.flags,
            ["-XX:-UseTLAB", "-Xlog:gc:file=x", "-XX:NewRatio=3"]
        );
    }

    #[test]
    fn malformed_collectors_are_refused_with_the_cause() {
        for (text, cause) in [
            (" ", "needs a name"),
            ("NAPS:verify", "neither NAME=VALUE nor a JVM flag"),
            ("g1:scheduler=stock", "`scheduler` is an MMTk option"),
            ("NAPS:threads=1:Threads=2", "set twice"),
        ] {
            let message = text.parse::<Collector>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn the_baseline_is_found_by_label_or_name_and_defaults_to_parallel() {
        let collectors = ["NAPS:b=2:a=1", "G1", "g1", "Parallel"].map(parse);
        assert_eq!(
            labels(&collectors),
            ["NAPS:a=1:b=2", "G1", "G1#2", "Parallel"]
        );
        for (wanted, index) in [("naps", 0), ("naps:b=2:a=1", 0), ("g1", 1), (" g1#2", 2)] {
            assert_eq!(
                baseline(&collectors, Some(wanted)).unwrap(),
                index,
                "{wanted}"
            );
        }
        assert_eq!(baseline(&collectors, None).unwrap(), 3);
        assert_eq!(baseline(&collectors[..3], None).unwrap(), 0);
        assert!(baseline(&collectors, Some("Serial")).is_err());
    }
}
