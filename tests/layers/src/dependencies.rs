//! Resolves paths to the files that define what they name.

use std::collections::BTreeMap;

use crate::modules::Crate;
use crate::paths::Segments;

/// One file's use of another. Each is given as the module that is the whole file.
pub struct Dependency {
    pub from: Segments,
    pub to: Segments,
    /// Whether `from` does no more than re-export from `to`.
    pub is_reexport: bool,
    /// A sentence that names both files, and one path that joins them.
    pub description: String,
}

/// What a path names: a module, or an item of it.
struct Target {
    module: Segments,
    is_item: bool,
}

pub fn dependencies(source: &Crate) -> Vec<Dependency> {
    let mut found = BTreeMap::new();
    for (name, module) in &source.0 {
        let (imports, inline) = (module.paths.imports.iter(), module.paths.inline.iter());
        let imports = imports.map(|import| (&import.path, Some(import)));
        for (path, import) in imports.chain(inline.map(|path| (path, None))) {
            let mut resolver = Resolver {
                source,
                pending: Vec::new(),
            };
            for target in resolver.resolve(name, path) {
                // In code, a lone name that matches a module's is a variable. And to import an
                // enclosing module uses nothing of it yet.
                if !target.is_item && (import.is_none() || name.starts_with(&target.module)) {
                    continue;
                }
                let used = &source.0[&target.module];
                let is_reexport = import.is_some_and(|import| import.is_public);
                let key = (&module.file_module, &used.file_module, is_reexport);
                found.entry(key).or_insert_with(|| Dependency {
                    from: module.file_module.clone(),
                    to: used.file_module.clone(),
                    is_reexport,
                    description: format!(
                        "{} uses `{}` of {}",
                        module.file.display(),
                        path.join("::"),
                        used.file.display()
                    ),
                });
            }
        }
    }
    let all = found.into_values();
    all.filter(|each| each.from != each.to).collect()
}

struct Resolver<'a> {
    source: &'a Crate,
    /// The look-ups under way. Imports can lead back to one, as `use a::a` does.
    pending: Vec<(Segments, String)>,
}

impl Resolver<'_> {
    /// Empty if the path leaves the crate. A module and a function can share a name, hence a list.
    fn resolve(&mut self, from: &[String], path: &[String]) -> Vec<Target> {
        let module = |module: &[String]| Target {
            module: module.to_vec(),
            is_item: false,
        };
        let mut targets = vec![module(from)];
        for (index, name) in path.iter().enumerate() {
            let Some(scope) = targets.iter().find(|target| !target.is_item) else {
                // The rest of the path is inside an item.
                break;
            };
            let scope = scope.module.clone();
            targets = match name.as_str() {
                "crate" => vec![module(&[])],
                "self" => vec![module(&scope)],
                "super" => Vec::from_iter(scope.split_last().map(|(_, parent)| module(parent))),
                _ => match self.look_up(&scope, name) {
                    Some(targets) => targets,
                    None if index == 0 || self.source.0[&scope].includes_source => Vec::new(),
                    // A macro declares it, as `thread_local!` does.
                    None => vec![Target {
                        module: scope,
                        is_item: true,
                    }],
                },
            };
        }
        targets
    }

    /// `None` if the scope is not seen to have such a name.
    fn look_up(&mut self, scope: &[String], name: &str) -> Option<Vec<Target>> {
        let module = &self.source.0[scope];
        let child = [scope, &[name.to_owned()]].concat();
        let mut targets = Vec::new();
        if self.source.0.contains_key(&child) {
            targets.push(Target {
                module: child,
                is_item: false,
            });
        }
        if module.items.contains(name) {
            targets.push(Target {
                module: scope.to_vec(),
                is_item: true,
            });
        }
        let mut is_known = !targets.is_empty();
        let key = (scope.to_vec(), name.to_owned());
        if !self.pending.contains(&key) {
            self.pending.push(key);
            let imports = &module.paths.imports;
            for import in imports {
                if import.name.as_deref() == Some(name) {
                    is_known = true;
                    targets.extend(self.resolve(scope, &import.path));
                }
            }
            for glob in imports.iter().filter(|import| import.name.is_none()) {
                if is_known {
                    break;
                }
                let inner = self.resolve(scope, &glob.path);
                let inner = inner.iter().find(|target| !target.is_item);
                if let Some(found) = inner.and_then(|inner| self.look_up(&inner.module, name)) {
                    (is_known, targets) = (true, found);
                }
            }
            self.pending.pop();
        }
        is_known.then_some(targets)
    }
}
