//! Checks a crate's top-level modules against a list of layers.

use crate::dependencies::dependencies;
use crate::modules::Crate;

/// Describes each top-level module that is not in `layers`, which has the lowest first, and each
/// use of a higher layer. A re-export is a use.
pub fn layer_violations(source: &Crate, layers: &[&str]) -> Vec<String> {
    let level = |module: &[String]| {
        let top = module.first()?;
        layers.iter().position(|layer| layer == top)
    };
    let mut reports = Vec::new();
    for (name, module) in &source.0 {
        if name.len() == 1 && level(name).is_none() {
            let file = module.file.display();
            reports.push(format!(
                "{} is not in the list of layers\n  {file}",
                name[0]
            ));
        }
    }
    for dependency in dependencies(source) {
        match (level(&dependency.from), level(&dependency.to)) {
            (Some(from), Some(to)) if from < to => reports.push(format!(
                "{} imports the higher layer {}\n  {}",
                layers[from], layers[to], dependency.description
            )),
            _ => {}
        }
    }
    reports
}
