//! What the papers report, and how the same is read from our runs. A figure is here only if the
//! paper's text or tables state it; none is read off a plot.

use std::fmt;

use crate::compare::collector;
use crate::compare::report::metric::{Metric, GC_TIME, TIME};
use crate::compare::report::traffic::share;
use crate::compare::results::Results;
use crate::compare::statistics::{arithmetic_mean, Estimate};

pub const REFERENCES: [(&str, &str); 4] = [
    ("NAPS", "Gidra, Thomas, Sopena and Shapiro: A Study of the Scalability of Stop-the-World Garbage Collectors on Multicores"),
    ("NumaGiC", "Gidra, Thomas, Sopena, Shapiro and Nguyen: NumaGiC: a Garbage Collector for Big Data on Big NUMA Machines"),
    ("Suo", "Suo, Rao, Jiang and Srisa-an: Characterizing and Optimizing Hotspot Parallel Garbage Collection on Multicore Systems"),
    ("Kirsch", "Kirsch, Payer and Röck: Hierarchical PLABs, CLABs, TLABs in Hotspot"),
];

pub struct Paper {
    /// Its machine and workloads, and where else it differs from our experiment.
    pub setting: &'static str,
    /// How ours is measured, the paper's figure, and where it stands.
    pub findings: &'static [(Measure, &'static str, &'static str)],
}

/// All are taken on the whole machine.
#[derive(Clone, Copy)]
pub enum Measure {
    /// How many times greater the first variant's GC throughput is than the second's.
    Throughput(&'static str, &'static str),
    /// How many times shorter its total time is.
    Speed(&'static str, &'static str),
    /// How many times greater its GC throughput is than at the first point of the sweep.
    Scaling(&'static str),
    /// One of `traffic::SHARES`, and the variant.
    Share(&'static str, &'static str),
    /// The percentage of its refills that were foreign.
    Foreign(&'static str),
}

use Measure::{Foreign, Scaling, Share, Speed, Throughput};

#[rustfmt::skip]
pub const COLLECTORS: Paper = Paper {
    setting: "NumaGiC's figures are for Spark 0.9, Neo4j 2.1, SPECjbb2005 and SPECjbb2013, in heaps of 4 to \
        350 GB, on 48 cores in 8 nodes and on 40 cores in 4. NAPS's is for 48 cores in 8 nodes, in 3.5 GB. \
        Both change OpenJDK 7's Parallel, which is much older than the one here. NumaGiC counts GC \
        throughput in live bytes scanned. Our warehouse is of SPECjbb2005's kind, and is not that program.",
    findings: &[
        (Throughput("NumaGiC", "Parallel"), "up to 5.4", "NumaGiC, abstract"),
        (Speed("NumaGiC", "Parallel"), "up to 94% better", "NumaGiC, abstract"),
        (Throughput("NumaGiC", "NAPS"), "up to 2.9 on 8 nodes, and 3.6 on 4", "NumaGiC, 5.6"),
        (Speed("NumaGiC", "NAPS"), "12% to 45% better", "NumaGiC, 5.6"),
        (Speed("NAPS", "Parallel"), "over 2 on SPECjbb2005", "NAPS, 4.2.3"),
    ],
};

#[rustfmt::skip]
pub const NODES: Paper = Paper {
    setting: "The paper runs Spark in 40 GB, Neo4j in 32 GB and SPECjbb2005 in 6 GB, on OpenJDK 7. \
        It plots its figures, and its text gives no number.",
    findings: &[
        (Scaling("NumaGiC"), "almost linear on SPECjbb2005, less on Spark, and less again on Neo4j", "NumaGiC, 5.7"),
        (Scaling("NAPS"), "substantially less than NumaGiC's", "NumaGiC, 5.7"),
        (Scaling("Parallel"), "substantially less than NumaGiC's", "NumaGiC, 5.7"),
    ],
};

#[rustfmt::skip]
pub const CORES: Paper = Paper {
    setting: "The paper has 48 cores in 8 nodes, OpenJDK 7, and heaps of 0.5 to 3.5 GB. It varies only the GC \
        threads, and keeps 48 program threads. It plots its figures, and its text gives no number.",
    findings: &[
        (Scaling("NAPS"), "almost linear up to 48 GC threads, given enough to collect", "NAPS, 4.3"),
        (Scaling("Parallel"), "falls beyond about 8 cores", "NAPS, abstract"),
    ],
};

#[rustfmt::skip]
pub const SPACES: Paper = Paper {
    setting: "The paper's figures are for SPECjbb2005 in 3.5 GB, on 48 cores in 8 nodes. Its first touch is \
        OpenJDK 7's Parallel, where one thread had put 95% of eden on one node.",
    findings: &[
        (Throughput("interleaved", "first touch"), "about 1.75", "NAPS, 4.2.1"),
        (Throughput("NAPS", "interleaved"), "about 1 up to 32 GC threads, and more beyond", "NAPS, 4.2.2"),
        (Throughput("segregated", "NAPS"), "below 1", "NAPS, 4.2.2"),
    ],
};

#[rustfmt::skip]
pub const PLACEMENT: Paper = Paper {
    setting: "The paper's figures are for Spark 0.9 in 32 GB, on 48 cores in 8 nodes, and count live bytes \
        scanned. It calls interleaved PSB, and placement alone PSB+Numa.",
    findings: &[
        (Throughput("placement alone", "interleaved"), "3.0 (3.0 against 1.0 GB/s)", "NumaGiC, 5.3"),
        (Throughput("distributed", "placement alone"), "0.83 (2.5 against 3.0 GB/s)", "NumaGiC, 5.5"),
        (Throughput("NumaGiC", "placement alone"), "1.17 (3.5 against 3.0 GB/s)", "NumaGiC, 5.5"),
    ],
};

/// Its findings are the variants' own.
pub const LOCALITY: Paper = Paper {
    setting: "The paper's figures are for Spark 0.9 in 32 GB, on 48 cores in 8 nodes. Its gc_access is a share \
        of all the collector's reads and writes, and ours of the objects scanned. Its spatial is from one \
        snapshot of the heap, and ours from all collections.",
    findings: &[],
};

#[rustfmt::skip]
pub const SCHEDULER: Paper = Paper {
    setting: "Both papers change HotSpot's Parallel, whereas we set our scheduler against MMTk's. NAPS has 48 \
        cores in 8 nodes, and its figure is for a lock-free queue and lazy parking. Suo has 20 cores in 2 \
        nodes, OpenJDK 8 and a modified kernel, and runs DaCapo and SPECjvm2008.",
    findings: &[
        (Throughput("NAPS", "stock scheduler"), "23% to 40% better", "NAPS, 4.2.3"),
        (Throughput("NAPS", "none of Suo's"), "1.25 to 7.8 (20% to 87.1% less GC time)", "Suo, 5.3"),
    ],
};

#[rustfmt::skip]
pub const LOAD: Paper = Paper {
    setting: "The paper runs DaCapo's lusearch beside 10 busy loops on 20 cores, with 15 GC threads, against \
        OpenJDK 8's Parallel. It reads each core's load from a modified kernel.",
    findings: &[
        (Throughput("NAPS", "none of Suo's"), "4.4 (77.2% less GC time)", "Suo, 5.7"),
        (Speed("NAPS", "none of Suo's"), "2.0 (49.6% less time)", "Suo, 5.7"),
    ],
};

const KIRSCH: &str = "The paper runs SPECjvm2008's javac with 80 threads in 30 GB, on 40 cores in 4 \
    processors, under JDK 7's Parallel. Its buffers for a core are 0.5 to 16 MB, and ours at most 256 KiB. \
    It plots its speed-ups, and its text gives no number.";

#[rustfmt::skip]
pub const BUFFERS: Paper = Paper {
    setting: KIRSCH,
    findings: &[
        (Speed("core", "global"), "above 1", "Kirsch, V"),
        (Foreign("core"), "1.42 to 2.81", "Kirsch, table II"),
    ],
};

#[rustfmt::skip]
pub const SMALL_BUFFERS: Paper = Paper {
    setting: KIRSCH,
    findings: &[
        (Speed("core", "global"), "greater than with larger thread buffers", "Kirsch, V"),
        (Foreign("core"), "0.01 to 0.15", "Kirsch, table II"),
    ],
};

#[rustfmt::skip]
pub const DACAPO: Paper = Paper {
    setting: "Both papers run DaCapo 9.12 on 48 cores in 8 nodes, on OpenJDK 7. NumaGiC's count includes \
        SPECjvm2008, and it takes DaCapo's largest sizes and lets the JVM size the heap.",
    findings: &[
        (Speed("NumaGiC", "NAPS"), "within 5% for 25 of 33 programs, better for 7, and worse for 1", "NumaGiC, 5.6"),
        (Speed("NAPS", "Parallel"), "9% better on tradesoap", "NAPS, 4.2.3"),
    ],
};

impl Measure {
    pub fn labels(self) -> Vec<&'static str> {
        match self {
            Throughput(of, over) | Speed(of, over) => vec![of, over],
            Scaling(label) | Share(_, label) | Foreign(label) => vec![label],
        }
    }

    /// `None` if a variant has yet to run, failed, or did not report it.
    pub fn read(self, results: &Results) -> Option<Estimate> {
        let all = collector::labels(&results.collectors);
        let index = |label: &&str| all.iter().position(|own| own == label);
        let indices: Vec<usize> = self.labels().iter().map(index).collect::<Option<_>>()?;
        let whole = results.cases.len() - 1;
        let of = (whole, indices[0]);
        let gain = |metric: Metric, over| metric.speed_up(results, of, over);
        let count = |read: &dyn Fn(&serde_json::Value) -> Option<f64>| {
            let runs = results.runs_of(of.0, of.1);
            let mean = arithmetic_mean(runs.map(|run| read(run.execution.mmtk_stats.as_ref()?)))?;
            let interval = None;
            let passed = results.failure_of(of.0, of.1).is_none();
            passed.then_some(Estimate { mean, interval })
        };
        match self {
            Throughput(..) => gain(GC_TIME, (whole, indices[1])),
            Speed(..) => gain(TIME, (whole, indices[1])),
            Scaling(_) => gain(GC_TIME, (0, of.1)),
            Share(name, _) => count(&|statistics| share(statistics, name)),
            Foreign(_) => count(&|statistics| {
                let refills = &statistics["refills"];
                let total = refills["total"].as_f64().filter(|total| *total > 0.0)?;
                Some(100.0 * refills["foreign"].as_f64()? / total)
            }),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Throughput(of, over) => write!(out, "GC throughput, {of} over {over}"),
            Speed(of, over) => write!(out, "speed-up in total time, {of} over {over}"),
            Scaling(label) => write!(out, "GC throughput of {label}, last point over first"),
            Share(name, label) => write!(out, "{name} of {label}"),
            Foreign(label) => write!(out, "foreign refills of {label}, in percent"),
        }
    }
}
