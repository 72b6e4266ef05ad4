//! A stand-in JDK for the commands that choose their own collectors.

use std::fs;
use std::os::unix::fs::symlink;

use crate::stand_in::StandIn;

/// Each plan counts locality on the virtual nodes that it is given.
const COUNTING: &str = r#"if [ -n "$plan" ]; then
    collector=$plan
    echo "{\"nodes\": ${MMTK_NUMA_TOPOLOGY#virtual:}, \"virtual\": true, \"workers\": $MMTK_THREADS,
        \"locality\": {\"gc_access\": 0.75}}" >"$MMTK_STATS_FILE"
fi"#;

impl StandIn {
    pub fn with_every_plan(behaviour: &str) -> Self {
        let jdk = Self::new(&format!("{COUNTING}\n{behaviour}"));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compare/every-plan.sh");
        fs::remove_file(jdk.path("jdk/bin/java")).unwrap();
        symlink(script, jdk.path("jdk/bin/java")).unwrap();
        jdk
    }
}
