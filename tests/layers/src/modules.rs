//! Reads the tree of a crate's modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::Visit;
use syn::{Expr, ExprLit, Ident, Item, ItemMod, Lit};

use crate::paths::{is_test_only, Paths, Segments};

pub struct Module {
    pub file: PathBuf,
    /// The module that is the whole of `file`: this one, unless it is inline.
    pub file_module: Segments,
    /// The names of its items, other than modules and imports.
    pub items: BTreeSet<String>,
    pub paths: Paths,
    /// Whether it has an `include!`. What that declares, such as upstream's modules, is not ours.
    pub includes_source: bool,
}

/// The modules of a crate, by their paths from its root.
pub struct Crate(pub(crate) BTreeMap<Segments, Module>);

impl Crate {
    /// `root` is a `lib.rs` or a `main.rs`. Panics if a module cannot be read or parsed.
    pub fn read(root: &Path) -> Self {
        let mut this = Self(BTreeMap::new());
        this.read_file(&[], root, folder_of(root));
        this
    }

    /// `folder` holds the files of the module's children.
    fn read_file(&mut self, name: &[String], file: &Path, folder: &Path) {
        let text = fs::read_to_string(file)
            .unwrap_or_else(|error| panic!("cannot read {}: {error}", file.display()));
        let syntax = syn::parse_file(&text)
            .unwrap_or_else(|error| panic!("cannot parse {}: {error}", file.display()));
        self.read_items(name, &syntax.items, file, name, folder);
    }

    fn read_items(
        &mut self,
        name: &[String],
        items: &[Item],
        file: &Path,
        file_module: &[String],
        folder: &Path,
    ) {
        let mut module = Module {
            file: file.to_owned(),
            file_module: file_module.to_vec(),
            items: BTreeSet::new(),
            paths: Paths::default(),
            includes_source: false,
        };
        for item in items.iter().filter(|item| !is_test_only(item)) {
            let Item::Mod(child) = item else {
                module.includes_source |=
                    matches!(item, Item::Macro(call) if call.mac.path.is_ident("include"));
                module.items.extend(name_of(item).map(Ident::to_string));
                module.paths.visit_item(item);
                continue;
            };
            let child_name = [name, &[child.ident.to_string()]].concat();
            let child_folder = folder.join(child.ident.to_string());
            if let Some((_, items)) = &child.content {
                self.read_items(&child_name, items, file, file_module, &child_folder);
            } else if let Some(path) = path_attribute(child) {
                let is_inline = name != file_module;
                let path = if is_inline { folder } else { folder_of(file) }.join(path);
                self.read_file(&child_name, &path, folder_of(&path));
            } else {
                let beside = Some(child_folder.with_extension("rs")).filter(|path| path.exists());
                let path = beside.unwrap_or(child_folder.join("mod.rs"));
                self.read_file(&child_name, &path, &child_folder);
            }
        }
        self.0.insert(name.to_vec(), module);
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().expect("a file is in a folder")
}

fn path_attribute(module: &ItemMod) -> Option<String> {
    let mut attributes = module.attrs.iter();
    let attribute = attributes.find(|each| each.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(path),
            ..
        }) => Some(path.value()),
        _ => None,
    }
}

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}
