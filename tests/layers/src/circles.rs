//! Finds circles among the children of each folder.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::dependencies::{dependencies, Dependency};
use crate::modules::Crate;

/// A child of a folder, by its module's name. `None` is the folder's own `mod.rs` or `lib.rs`.
type Node<'a> = Option<&'a String>;
type Graph<'a> = BTreeMap<Node<'a>, BTreeMap<Node<'a>, &'a Dependency>>;

/// Describes the shortest circle through each file or subfolder that is on one.
pub fn circles(source: &Crate) -> Vec<String> {
    let dependencies = dependencies(source);
    let mut graphs = BTreeMap::<&[String], Graph>::new();
    for dependency in &dependencies {
        let Dependency { from, to, .. } = dependency;
        let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        if from.len() > depth || !dependency.is_reexport {
            let graph = graphs.entry(&from[..depth]).or_default();
            let edges = graph.entry(from.get(depth)).or_default();
            edges.entry(to.get(depth)).or_insert(dependency);
        }
    }
    let mut reports = Vec::new();
    for (folder, graph) in &graphs {
        let own_file = source.0[*folder].file.file_name().unwrap_or_default();
        let label = |node: &Node| node.cloned().unwrap_or(own_file.display().to_string());
        let mut reported = BTreeSet::new();
        for circle in graph.keys().filter_map(|&node| shortest(graph, node)) {
            if reported.insert(BTreeSet::from_iter(circle.clone())) {
                let names = Vec::from_iter(circle.iter().map(label));
                let mut report = format!("circle: {}", names.join(" -> "));
                for pair in circle.windows(2) {
                    report += &format!("\n  {}", graph[&pair[0]][&pair[1]].description);
                }
                reports.push(report);
            }
        }
    }
    reports
}

/// A walk that begins and ends at `start`.
fn shortest<'a>(graph: &Graph<'a>, start: Node<'a>) -> Option<Vec<Node<'a>>> {
    let mut walks = VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(walk) = walks.pop_front() {
        for &next in graph.get(walk.last()?).into_iter().flat_map(BTreeMap::keys) {
            let longer = [&walk[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                walks.push_back(longer);
            }
        }
    }
    None
}
