//! The feature releases of the JDK that the binding serves, and what the build must know of each.

use std::str::FromStr;
use std::{env, fmt};

use anyhow::{Context, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Jdk17,
    Jdk25,
}

impl Feature {
    /// The default comes first.
    pub(super) const ALL: [Self; 2] = [Self::Jdk17, Self::Jdk25];
    pub const VARIABLE: &str = "NUMAGC_JDK";

    /// The one that the environment selects, if any.
    pub fn selected() -> Result<Option<Self>> {
        let value = env::var_os(Self::VARIABLE).unwrap_or_default();
        let value = value.to_string_lossy();
        let is_set = !value.trim().is_empty();
        let feature = is_set.then(|| value.parse()).transpose();
        feature.context(Self::VARIABLE)
    }

    /// That of a version such as `17.0.19+10`.
    pub(super) fn of_version(version: &str) -> Result<Self> {
        version.split(['.', '+', '-']).next().unwrap_or("").parse()
    }

    pub fn number(self) -> u32 {
        match self {
            Self::Jdk17 => 17,
            Self::Jdk25 => 25,
        }
    }

    /// The update that the glue is tested against.
    pub(super) fn tested_update(self) -> &'static str {
        match self {
            Self::Jdk17 => "17.0.19",
            Self::Jdk25 => "25.0.5",
        }
    }

    pub(super) fn jvm_features_flag(self) -> &'static str {
        match self {
            Self::Jdk17 => "--with-jvm-features=-zgc,-shenandoahgc,-jvmci,-dtrace",
            Self::Jdk25 => "--with-jvm-features=-jvmci,-dtrace",
        }
    }

    /// Roughly how long HotSpot takes to build on 2 cores.
    pub(super) fn build_minutes(self) -> u32 {
        match self {
            Self::Jdk17 => 12,
            Self::Jdk25 => 20,
        }
    }

    /// The default class-data archives, each with the flags that it serves.
    pub(super) fn archives(self) -> &'static [(&'static str, &'static [&'static str])] {
        const WIDE: &str = "-XX:-UseCompressedOops";
        const COMPACT: &str = "-XX:+UseCompactObjectHeaders";
        const ARCHIVES: &[(&str, &[&str])] = &[
            ("classes.jsa", &[]),
            ("classes_nocoops.jsa", &[WIDE]),
            ("classes_coh.jsa", &[COMPACT]),
            ("classes_nocoops_coh.jsa", &[WIDE, COMPACT]),
        ];
        match self {
            Self::Jdk17 => &ARCHIVES[..2],
            Self::Jdk25 => ARCHIVES,
        }
    }
}

impl FromStr for Feature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let number = name.trim_start_matches("open").trim_start_matches("jdk");
        let number = number.trim_start_matches(['-', ' ']);
        let mut all = Self::ALL.into_iter();
        all.find(|feature| feature.to_string() == number)
            .with_context(|| format!("numagc runs on JDK 17 or 25, not {:?}", text.trim()))
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.number().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_read_as_people_type_it() {
        for text in ["25", " 25\r", "jdk25", "JDK-25", "OpenJDK 25"] {
            assert_eq!(text.parse::<Feature>().unwrap(), Feature::Jdk25, "{text:?}");
        }
        for text in ["21", "250", "25.0.5", "jdk"] {
            let message = text.parse::<Feature>().unwrap_err().to_string();
            assert!(
                message.contains("17 or 25") && message.contains(text),
                "{message}"
            );
        }
    }
}
