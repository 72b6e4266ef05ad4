//! The two builds of HotSpot, which share their source and nothing else.

use super::feature::Feature;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flavour {
    #[default]
    Product,
    /// With HotSpot's assertions and develop flags.
    FastDebug,
}

impl Flavour {
    /// This flavour's name for a folder that each has one of.
    pub fn folder(self, name: &str) -> String {
        match self {
            Self::Product => name.into(),
            Self::FastDebug => format!("{name}-debug"),
        }
    }

    pub fn configure_flags(self, feature: Feature) -> [&'static str; 11] {
        [
            "--enable-headless-only",
            "--with-jvm-variants=server",
            feature.jvm_features_flag(),
            "--disable-warnings-as-errors",
            match self {
                Self::Product => "--with-debug-level=release",
                Self::FastDebug => "--with-debug-level=fastdebug",
            },
            "--with-native-debug-symbols=none",
            "--with-stdc++lib=dynamic",
            "--with-version-pre=",
            "--with-version-opt=numagc",
            "--disable-javac-server",
            // HotSpot does not need it, so `configure` must not ask for it.
            "--with-pcsclite=bundled",
        ]
    }

    /// Nobody times a debug build, so it is optimised for a short wait. The precompiled header
    /// takes C's level, and serves only if that is C++'s too.
    pub fn make_variables(self) -> &'static [&'static str] {
        match self {
            Self::Product => &[],
            Self::FastDebug => &["C_O_FLAG_HIGHEST_JVM=-O1", "CXX_O_FLAG_HIGHEST_JVM=-O1"],
        }
    }
}
