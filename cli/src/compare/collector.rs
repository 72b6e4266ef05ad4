//! A collector as the user names it: `NAPS:scheduler=stock:-XX:-UseCompressedOops`.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};
use std::str::FromStr;
use std::{env, fmt};

use anyhow::{bail, ensure, Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::jdk::Jdk;

pub const PARALLEL: &str = "Parallel";
pub const ZGC: &str = "ZGC";
const HOTSPOT_COLLECTORS: [&str; 5] = [PARALLEL, "G1", "Serial", ZGC, "Shenandoah"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collector {
    /// One of HotSpot's collectors, or else an MMTk plan, which only the JVM can judge.
    pub name: String,
    /// MMTk options by their lower-case names. HotSpot's collectors take `threads` alone.
    pub options: BTreeMap<String, String>,
    pub flags: Vec<String>,
    /// What the reports call it, in place of its name and settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its own, in place of the comparison's. Until it is probed, only the home is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jdk: Option<Jdk>,
}

impl Collector {
    pub fn parallel() -> Self {
        Self {
            name: PARALLEL.into(),
            options: BTreeMap::new(),
            flags: Vec::new(),
            label: None,
            jdk: None,
        }
    }

    pub fn is_mmtk(&self) -> bool {
        !HOTSPOT_COLLECTORS.contains(&self.name.as_str())
    }

    /// Whether their runs can be pooled, whatever they are called and wherever their JDK lies.
    pub fn runs_like(&self, other: &Self) -> bool {
        let jdk = |collector: &Self| collector.jdk.as_ref().map(Jdk::identity);
        (&self.name, &self.options, &self.flags) == (&other.name, &other.options, &other.flags)
            && jdk(self) == jdk(other)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let was_set = match name {
            "label" => {
                ensure!(
                    !value.is_empty() && !value.contains(char::is_control),
                    "a label must be one line of text"
                );
                self.label.replace(value.into()).is_some()
            }
            "jdk" | "java_home" => {
                let jdk = Jdk {
                    home: home_path(value)?,
                    ..Jdk::default()
                };
                self.jdk.replace(jdk).is_some()
            }
            _ => {
                ensure!(
                    self.is_mmtk() || name == "threads",
                    "`{name}` is an MMTk option; {} takes threads=N, label=TEXT, jdk=PATH and JVM flags",
                    self.name
                );
                self.options.insert(name.into(), value.into()).is_some()
            }
        };
        ensure!(!was_set, "`{name}` is set twice");
        Ok(())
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
            collector.set(name, value.trim())?;
        }
        Ok(collector)
    }
}

/// A shell leaves a `~` alone in the middle of a word.
fn home_path(text: &str) -> Result<PathBuf> {
    ensure!(!text.is_empty(), "jdk= takes the folder of a JDK");
    let expanded = text
        .strip_prefix("~/")
        .and_then(|rest| Some(env::home_dir()?.join(rest)));
    Ok(path::absolute(expanded.unwrap_or(text.into()))?)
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

/// Its name and settings, without its label.
impl fmt::Display for Collector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)?;
        if let Some(jdk) = &self.jdk {
            write!(out, ":jdk={}", jdk.home.display())?;
        }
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
    let mut labels = Vec::new();
    for collector in collectors {
        let own = collector.label.clone().unwrap_or(collector.to_string());
        let mut label = own.clone();
        for number in 2.. {
            if !labels.contains(&label) {
                break;
            }
            label = format!("{own}#{number}");
        }
        labels.push(label);
    }
    labels
}

/// The index of the collector that `wanted` names; by default Parallel, or else the first.
pub fn baseline(collectors: &[Collector], wanted: Option<&str>) -> Result<usize> {
    let labels = labels(collectors);
    let find = |text: &str| {
        let by_label = labels
            .iter()
            .position(|label| label.eq_ignore_ascii_case(text));
        let by = |describe: fn(&Collector) -> String| {
            let mut texts = collectors.iter().map(describe);
            texts.position(|own| own.eq_ignore_ascii_case(text))
        };
        by_label
            .or_else(|| by(Collector::to_string))
            .or_else(|| by(|collector| collector.name.clone()))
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
    fn a_label_and_a_jdk_are_no_options_of_mmtk() {
        let collector = parse("NAPS: Label = Ours: tuned :JDK=~/jdk");
        assert_eq!(collector.label.as_deref(), Some("Ours:tuned"));
        assert_eq!(
            collector.jdk.unwrap().home,
            env::home_dir().unwrap().join("jdk")
        );
        assert!(collector.options.is_empty());
    }

    #[test]
    fn malformed_collectors_are_refused_with_the_cause() {
        for (text, cause) in [
            (" ", "needs a name"),
            ("NAPS:verify", "neither NAME=VALUE nor a JVM flag"),
            ("g1:scheduler=stock", "`scheduler` is an MMTk option"),
            ("NAPS:threads=1:Threads=2", "set twice"),
            ("zgc:label= ", "one line of text"),
            ("G1:jdk=a:java-home=b", "set twice"),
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
