//! The workloads of bench/java.

use anyhow::{Context, Result};

use super::workload::{files, Workload};

/// What runs unless the user chooses: these start at once, and fetch little.
pub static DEFAULT: [Workload; 6] = [
    Workload {
        name: "javac",
        files: files!["javac/Javac.java", "javac/pom.xml"],
        nominal_heaps: [8, 30],
    },
    Workload {
        name: "h2",
        files: files!["h2/H2.java", "h2/pom.xml"],
        nominal_heaps: [6, 38],
    },
    Workload {
        name: "lucene",
        files: files!["lucene/Lucene.java", "lucene/pom.xml"],
        nominal_heaps: [6, 44],
    },
    Workload {
        name: "tree",
        files: files!["tree/Tree.java"],
        nominal_heaps: [38, 412],
    },
    Workload {
        name: "warehouse",
        files: files!["warehouse/Warehouse.java"],
        nominal_heaps: [30, 174],
    },
    Workload {
        name: "shifting",
        files: files!["shifting/Shifting.java"],
        nominal_heaps: [14, 90],
    },
];

static ON_REQUEST: [Workload; 8] = [
    Workload {
        name: "xalan",
        files: files!["xalan/Xalan.java", "xalan/report.xsl", "xalan/pom.xml"],
        nominal_heaps: [6, 8],
    },
    Workload {
        name: "jython",
        files: files![
            "jython/Jython.java",
            "jython/spreadsheet.py",
            "jython/pom.xml"
        ],
        nominal_heaps: [42, 66],
    },
    Workload {
        name: "spark",
        files: files![
            "spark/Spark.java",
            "spark/log4j2.properties",
            "spark/jvm.options",
            "spark/pom.xml"
        ],
        nominal_heaps: [28, 50],
    },
    Workload {
        name: "neo4j",
        files: files!["neo4j/Neo4j.java", "neo4j/jvm.options", "neo4j/pom.xml"],
        nominal_heaps: [54, 76],
    },
    Workload {
        name: "cassandra",
        files: files![
            "cassandra/Cassandra.java",
            "cassandra/CassandraNode.java",
            "cassandra/logback.xml",
            "cassandra/jvm.options",
            "cassandra/pom.xml"
        ],
        nominal_heaps: [68, 82],
    },
    Workload {
        name: "fourier",
        files: files!["fourier/Fourier.java", "fourier/pom.xml"],
        nominal_heaps: [12, 118],
    },
    Workload {
        name: "queens",
        files: files!["queens/Queens.java"],
        nominal_heaps: [18, 102],
    },
    Workload {
        name: "routes",
        files: files!["routes/Routes.java"],
        nominal_heaps: [12, 106],
    },
];

pub fn all() -> impl Iterator<Item = &'static Workload> {
    DEFAULT.iter().chain(&ON_REQUEST)
}

pub fn named(name: &str) -> Result<&'static Workload> {
    let found = all().find(|workload| workload.name == name);
    found.with_context(|| {
        let names = Vec::from_iter(all().map(|workload| workload.name)).join(", ");
        format!("there is no workload `{name}`; the workloads are {names}")
    })
}
