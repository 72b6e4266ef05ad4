//! The workloads of bench/java.

use anyhow::{Context, Result};

use super::workload::{files, Scaling, Workload};

/// What runs unless the user chooses: these start at once, and fetch little.
pub static DEFAULT: [Workload; 6] = [
    Workload {
        name: "javac",
        files: files!["javac/Javac.java", "javac/pom.xml"],
        nominal_heaps: [8, 30],
        scaling: Scaling::None,
    },
    Workload {
        name: "h2",
        files: files!["h2/H2.java", "h2/pom.xml"],
        nominal_heaps: [6, 38],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "lucene",
        files: files!["lucene/Lucene.java", "lucene/pom.xml"],
        nominal_heaps: [6, 44],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "tree",
        files: files!["tree/Tree.java"],
        nominal_heaps: [38, 412],
        scaling: Scaling::ThreadsAndLiveSize,
    },
    Workload {
        name: "warehouse",
        files: files!["warehouse/Warehouse.java"],
        nominal_heaps: [30, 174],
        scaling: Scaling::ThreadsAndLiveSize,
    },
    Workload {
        name: "shifting",
        files: files!["shifting/Shifting.java"],
        nominal_heaps: [14, 90],
        scaling: Scaling::Threads,
    },
];

static ON_REQUEST: [Workload; 10] = [
    Workload {
        name: "xalan",
        files: files!["xalan/Xalan.java", "xalan/report.xsl", "xalan/pom.xml"],
        nominal_heaps: [6, 8],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "jython",
        files: files![
            "jython/Jython.java",
            "jython/spreadsheet.py",
            "jython/pom.xml"
        ],
        nominal_heaps: [42, 66],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "spark",
        files: files![
            "spark/Spark.java",
            "spark/Web.java",
            "spark/log4j2.properties",
            "spark/jvm.options",
            "spark/pom.xml"
        ],
        nominal_heaps: [28, 50],
        scaling: Scaling::ThreadsAndLiveSize,
    },
    Workload {
        name: "neo4j",
        files: files![
            "neo4j/Neo4j.java",
            "neo4j/SocialGraph.java",
            "neo4j/Community.java",
            "neo4j/jvm.options",
            "neo4j/pom.xml"
        ],
        nominal_heaps: [54, 76],
        scaling: Scaling::ThreadsAndLiveSize,
    },
    Workload {
        name: "cassandra",
        files: files![
            "cassandra/Cassandra.java",
            "cassandra/CassandraNode.java",
            "cassandra/ThreadAwareSecurityManager.java",
            "cassandra/logback.xml",
            "cassandra/jvm.options",
            "cassandra/pom.xml"
        ],
        nominal_heaps: [68, 82],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "fourier",
        files: files!["fourier/Fourier.java", "fourier/pom.xml"],
        nominal_heaps: [12, 118],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "queens",
        files: files!["queens/Queens.java"],
        nominal_heaps: [18, 102],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "routes",
        files: files!["routes/Routes.java", "routes/Country.java"],
        nominal_heaps: [12, 106],
        scaling: Scaling::ThreadsAndLiveSize,
    },
    Workload {
        name: "pdfbox",
        files: files!["pdfbox/Pdfbox.java", "pdfbox/jvm.options", "pdfbox/pom.xml"],
        nominal_heaps: [18, 24],
        scaling: Scaling::Threads,
    },
    Workload {
        name: "service",
        files: files![
            "service/Service.java",
            "service/Shard.java",
            "service/Histogram.java"
        ],
        nominal_heaps: [48, 384],
        scaling: Scaling::ThreadsAndLiveSize,
    },
];

pub fn all() -> impl Iterator<Item = &'static Workload> {
    DEFAULT.iter().chain(&ON_REQUEST)
}

/// Those that take a live size.
pub fn scalable() -> impl Iterator<Item = &'static Workload> {
    all().filter(|workload| workload.scaling == Scaling::ThreadsAndLiveSize)
}

pub fn named(name: &str) -> Result<&'static Workload> {
    let found = all().find(|workload| workload.name == name);
    found.with_context(|| {
        let names = names(all());
        format!("there is no workload `{name}`; the workloads are {names}")
    })
}

pub fn names(workloads: impl Iterator<Item = &'static Workload>) -> String {
    Vec::from_iter(workloads.map(|workload| workload.name)).join(", ")
}
