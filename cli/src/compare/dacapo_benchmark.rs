//! What each benchmark of DaCapo needs of the JDK.
//!
//! The facts are from the checks in DaCapo's harness, its release notes and issue tracker, and the
//! modifiers of running-ng. The packages that running-ng opens are all in 23.11's manifest.

use std::ops::RangeInclusive;

use super::heap::Mebibytes;
use super::jdk::Jdk;

/// With its maintenance releases.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    /// 9.12
    Bach,
    /// 23.11
    Chopin,
}

#[derive(Clone)]
pub struct Benchmark {
    pub name: String,
    pub release: Release,
    /// The minimum that the jar records for this size.
    pub nominal_heap: Option<Mebibytes>,
    /// Whether the user asked for it by name, and so has it tried on any JDK.
    pub is_named: bool,
}

enum Need {
    /// `{}` stands for the JDK's feature number.
    Flag(&'static str),
    Impossible(&'static str),
}

/// The release, its benchmarks, the JDKs, and what these need there.
type Rule = (Release, &'static [&'static str], RangeInclusive<u32>, Need);

const LATEST: u32 = u32::MAX;
const DAYTRADER: &[&str] = &["tradebeans", "tradesoap"];

const RULES: [Rule; 8] = {
    use Need::{Flag, Impossible};
    use Release::{Bach, Chopin};
    [
        (
            Bach,
            &["batik"],
            9..=LATEST,
            Impossible("it needs a JPEG codec that OpenJDK lacks"),
        ),
        (
            Bach,
            &["eclipse"],
            9..=LATEST,
            Impossible("it needs the class library of Java 8 or earlier"),
        ),
        (
            Bach,
            &["tomcat"],
            9..=LATEST,
            Impossible("its Tomcat 6 fails on every OpenJDK since 8u77"),
        ),
        (
            Bach,
            DAYTRADER,
            9..=LATEST,
            Flag("--add-opens=java.base/java.lang=ALL-UNNAMED"),
        ),
        // Java 11 would take `allow` for the name of a class, and Java 24 refuses it.
        (
            Chopin,
            &["cassandra"],
            17..=23,
            Flag("-Djava.security.manager=allow"),
        ),
        (
            Chopin,
            &["cassandra"],
            24..=LATEST,
            Impossible("it needs the security manager, which Java 24 removed"),
        ),
        (
            Chopin,
            &["h2o"],
            18..=LATEST,
            Flag("-Dsys.ai.h2o.debug.allowJavaVersions={}"),
        ),
        (
            Chopin,
            DAYTRADER,
            22..=LATEST,
            Impossible("its WildFly 26 needs Java 21 or earlier"),
        ),
    ]
};

impl Benchmark {
    fn needs(&self, feature: u32) -> impl Iterator<Item = Need> + '_ {
        RULES
            .into_iter()
            .filter_map(move |(release, names, jdks, need)| {
                let applies = release == self.release && names.contains(&self.name.as_str());
                (applies && jdks.contains(&feature)).then_some(need)
            })
    }

    pub fn flags(&self, jdk: &Jdk) -> Vec<String> {
        let Some(feature) = jdk.feature() else {
            return Vec::new();
        };
        let flags = self.needs(feature).filter_map(|need| match need {
            Need::Flag(flag) => Some(flag.replace("{}", &feature.to_string())),
            Need::Impossible(_) => None,
        });
        flags.collect()
    }

    /// Why it is known not to run on `jdk`.
    pub fn obstacle(&self, jdk: &Jdk) -> Option<String> {
        let feature = jdk.feature()?;
        self.needs(feature).find_map(|need| match need {
            Need::Impossible(why) => {
                Some(format!("it does not run on Java {feature}, since {why}"))
            }
            Need::Flag(_) => None,
        })
    }
}
