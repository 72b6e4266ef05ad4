//! One experiment on one workload. It is an ordinary comparison, with a result file of its own.

use std::time::Duration;

use anyhow::Result;
use serde::{de, Deserialize, Deserializer, Serialize, Serializer};

use super::costs::Job;
use super::experiments::{self, Condition, Experiment, BEST_BUILT_IN, SIZING};
use super::host::{self, Host, Share};
use crate::compare::collector::Collector;
use crate::compare::design::Design;
use crate::compare::heap::Mebibytes;
use crate::compare::jdk::Jdk;
use crate::compare::jvm::Terms;
use crate::compare::program::{Program, USUAL_TIMEOUT};
use crate::compare::report::svg::file_stem;
use crate::compare::results::Case;
use crate::compare::suite;
use crate::compare::workload::{Parameters, Size, Workload};

/// Times the minimum under Parallel.
const HEAP_MULTIPLE: u64 = 2;
const DACAPO_HEAP_MULTIPLE: u64 = 3;
/// For a release of DaCapo that records no minimum.
const DACAPO_HEAP: Mebibytes = Mebibytes(1024);
/// Every thread and every worker takes buffers, however little data there is.
const HEAP_MIB_PER_THREAD: u64 = 8;
const YOUNG_MIB_PER_THREAD: u64 = 2;
/// MMTk's own plans lose compressed oops a little above this, so all collectors go without.
const LARGEST_COMPRESSED_HEAP: Mebibytes = Mebibytes(20 << 10);
/// From this live size on, `LiveSize.java` reckons a workload's objects for wide pointers.
const LEAST_WIDE_LIVE: Mebibytes = Mebibytes(12 << 10);

pub enum Subject {
    Scalable(&'static Workload),
    Dacapo(Program),
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Self::Scalable(workload) => workload.name,
            Self::Dacapo(program) => &program.name,
        }
    }

    pub fn default_timeout(&self) -> Duration {
        match self {
            Self::Scalable(_) => USUAL_TIMEOUT,
            Self::Dacapo(program) => program.default_timeout(),
        }
    }
}

/// What was decided when its first run was due. With the host, that settles all its runs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    #[serde(serialize_with = "by_id", deserialize_with = "from_id")]
    pub experiment: &'static Experiment,
    pub workload: String,
    /// `None` for DaCapo.
    pub live_mib: Option<Mebibytes>,
    pub heap_mib: Mebibytes,
    /// The plans of MMTk's own that run as baselines.
    pub built_in: Vec<String>,
    /// Whether its runs ask for them. The kernel may allow them on one day and not the next.
    #[serde(default)]
    pub hardware_counters: bool,
}

fn by_id<S: Serializer>(experiment: &&'static Experiment, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(experiment.id)
}

fn from_id<'de, D: Deserializer<'de>>(input: D) -> Result<&'static Experiment, D::Error> {
    let id = String::deserialize(input)?;
    experiments::named(&id)
        .ok_or_else(|| de::Error::custom(format!("there is no experiment `{id}`")))
}

/// `live` is for a subject that takes it.
pub fn heap_for(subject: &Subject, live: Option<Mebibytes>, host: &Host) -> Mebibytes {
    let wanted = match (subject, live) {
        (Subject::Scalable(workload), live) => {
            workload
                .nominal_heap(live.map_or(Size::Large, Size::Live))
                .0
                * HEAP_MULTIPLE
        }
        (Subject::Dacapo(program), _) => {
            let nominal = program.nominal_heap();
            nominal.map_or(DACAPO_HEAP.0, |nominal| nominal.0 * DACAPO_HEAP_MULTIPLE)
        }
    };
    let heap = wanted.max(host.shares(None)[0].threads as u64 * HEAP_MIB_PER_THREAD);
    Mebibytes::at_least(heap as f64)
}

impl Part {
    pub fn is_trial(&self) -> bool {
        self.experiment.id == SIZING.id
    }

    /// Whether its pointers are as wide as its workload reckons. If not, it has more data than it says.
    pub fn has_reckoned_pointers(&self) -> bool {
        self.live_mib.is_none_or(|live| {
            (live >= LEAST_WIDE_LIVE) == (self.heap_mib > LARGEST_COMPRESSED_HEAP)
        })
    }

    /// Of its files.
    pub fn name(&self) -> String {
        let size = self.live_mib.filter(|_| self.is_trial());
        let size = size.map(|live| live.to_string()).unwrap_or_default();
        file_stem(&format!("{} {} {size}", self.experiment.id, self.workload))
    }

    /// Such as `tree, 2 GiB live in 6 GiB`.
    pub fn describe(&self) -> String {
        let live = self
            .live_mib
            .map(|live| format!(", {} live", rounded(live)));
        let heap = rounded(self.heap_mib);
        format!("{}{} in {heap}", self.workload, live.unwrap_or_default())
    }

    /// The label of each collector, and the collector as `compare` takes it.
    pub fn variants(&self) -> Vec<(&str, &str)> {
        let mut variants = Vec::new();
        for variant in self.experiment.variants {
            if variant.name == BEST_BUILT_IN {
                variants.extend(self.built_in.iter().map(|plan| (&**plan, &**plan)));
            } else {
                variants.push((variant.name, variant.collector));
            }
        }
        variants
    }

    /// The seconds that it takes to start the JVM and load the libraries.
    fn start_up(&self) -> f64 {
        match suite::named(&self.workload) {
            Ok(workload)
                if workload
                    .files
                    .iter()
                    .any(|file| file.0.ends_with("pom.xml")) =>
            {
                8.0
            }
            _ => 0.5,
        }
    }

    pub fn job(&self, share: &Share, collector: &str) -> Job {
        Job {
            experiment: self.experiment.id,
            workload: self.workload.clone(),
            start_up: self.start_up(),
            live: self.live_mib,
            cpus: share.cpus,
            collector: collector.into(),
        }
    }

    pub fn collectors(&self, host: &Host) -> Result<Vec<Collector>> {
        let threads = host.shares(None)[0].threads as u64;
        let mut flags = Vec::new();
        if self.heap_mib > LARGEST_COMPRESSED_HEAP {
            flags.push("-XX:-UseCompressedOops".into());
        }
        match self.experiment.condition {
            Condition::ShortPauses | Condition::BesideLoad => {
                flags.push(format!("-Xmn{}m", threads * YOUNG_MIB_PER_THREAD));
            }
            Condition::SmallBuffers => {
                flags.extend(["-XX:TLABSize=4k", "-XX:-ResizeTLAB"].map(String::from));
            }
            Condition::Plain | Condition::Counting => {}
        }
        let collector = |(label, text): (&str, &str)| {
            let mut collector: Collector = text.parse()?;
            collector.label = Some(label.into());
            collector.flags.extend_from_slice(&flags);
            if collector.is_mmtk() {
                let options = &mut collector.options;
                options.insert("numa_topology".into(), host::spell(host.topology));
                if self.experiment.condition == Condition::Counting {
                    options.insert("count_locality".into(), "true".into());
                }
            }
            Ok(collector)
        };
        self.variants().into_iter().map(collector).collect()
    }

    fn terms(&self, host: &Host, share: &Share) -> Terms {
        Terms {
            huge_pages: host.huge_pages,
            hardware_counters: self.hardware_counters,
            binding: share.binding.clone(),
            ..Terms::new(self.heap_mib, share.threads)
        }
    }

    pub fn design(
        &self,
        subject: &Subject,
        host: &Host,
        jdk: &Jdk,
        rounds: usize,
    ) -> Result<Design> {
        let case = |share: Share| {
            let mut program = match subject {
                Subject::Dacapo(program) => program.clone(),
                Subject::Scalable(workload) => {
                    let parameters = Parameters {
                        size: self.live_mib.map_or(Size::Large, Size::Live),
                        threads: Some(share.threads),
                        iterations: None,
                    };
                    workload.build(jdk, parameters)?
                }
            };
            // It overrides the collectors' own topology, which is the same for all cases.
            if let Some(nodes) = share
                .virtual_nodes
                .filter(|nodes| *nodes != host.node_count())
            {
                let flag = format!("-XX:ThirdPartyHeapOptions=numa_topology=virtual:{nodes}");
                program.arguments.insert(0, flag);
            }
            Ok((
                Case::new(&program, self.terms(host, &share), None, false),
                program,
            ))
        };
        let shares = host.shares(self.experiment.sweep).into_iter();
        Ok(Design {
            collectors: self.collectors(host)?,
            cases: shares.map(case).collect::<Result<_>>()?,
            rounds,
        })
    }
}

/// In GiB from 1 GiB on.
pub fn rounded(size: Mebibytes) -> String {
    match size.0 {
        ..1024 => size.to_string(),
        mebibytes => format!("{} GiB", (mebibytes as f64 / 102.4).round() / 10.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_pointers_begin_where_the_harness_says() {
        let source = include_str!("../../../../bench/java/harness/LiveSize.java");
        assert!(source.contains(&format!(
            "WIDE_FROM_MEBIBYTES = {} << 10;",
            LEAST_WIDE_LIVE.0 >> 10
        )));
    }
}
