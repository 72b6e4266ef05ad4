//! Finds the paths that an item mentions.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Meta, Token, UseTree, Visibility};

pub type Segments = Vec<String>;

/// One leaf of a `use` tree.
pub struct Import {
    pub path: Segments,
    /// `None` for a glob.
    pub name: Option<String>,
    pub is_public: bool,
}

/// What a module mentions. A `use` in a block is taken to hold for the whole module.
#[derive(Default)]
pub struct Paths {
    pub imports: Vec<Import>,
    pub inline: Vec<Segments>,
}

/// Whether the node's attributes leave it out of every build but a test's.
pub fn is_test_only(node: &impl ToTokens) -> bool {
    let outer = |input: ParseStream| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = outer.parse2(node.to_token_stream()).unwrap_or_default();
    attributes.iter().any(|each| needs_test(&each.meta, "cfg"))
}

/// Whether `meta` is a call of `operator` with a condition that only a test's build meets.
fn needs_test(meta: &Meta, operator: &str) -> bool {
    let Meta::List(list) = meta else {
        return false;
    };
    let is_test = |meta: &Meta| meta.path().is_ident("test") || needs_test(meta, "all");
    list.path.is_ident(operator)
        && list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|conditions| conditions.iter().any(is_test))
}

impl Paths {
    fn add_tree(&mut self, tree: &UseTree, mut path: Segments, is_public: bool) {
        let (last, rename) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_tree(&inner.tree, path, is_public);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_tree(tree, path.clone(), is_public);
                }
                return;
            }
            UseTree::Name(leaf) => (Some(&leaf.ident), None),
            UseTree::Rename(leaf) => (Some(&leaf.ident), Some(leaf.rename.to_string())),
            UseTree::Glob(_) => (None, None),
        };
        path.extend(last.filter(|last| *last != "self").map(ToString::to_string));
        let name = rename.or(last.and(path.last().cloned()));
        self.imports.push(Import {
            path,
            name,
            is_public,
        });
    }

    /// Takes every run of names joined by `::` for a path. `prefix` is that of a `use` group.
    fn add_tokens(&mut self, tokens: TokenStream, prefix: &[String]) {
        let tokens = Vec::from_iter(tokens);
        let mut path = Segments::new();
        for (index, token) in tokens.iter().enumerate() {
            let follows = |text: &str| {
                let mut before = tokens[..index].iter().rev();
                text.chars().rev().all(|wanted| {
                    matches!(before.next(), Some(TokenTree::Punct(mark)) if mark.as_char() == wanted)
                })
            };
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {}
                TokenTree::Ident(name) if follows("::") && !path.is_empty() => {
                    path.push(name.to_string())
                }
                TokenTree::Group(group) => {
                    let outer = std::mem::take(&mut path);
                    if follows("::") && group.delimiter() == Delimiter::Brace {
                        self.add_tokens(group.stream(), &outer);
                    } else {
                        self.add_inline(outer);
                        self.add_tokens(group.stream(), &[]);
                    }
                }
                _ => {
                    self.add_inline(std::mem::take(&mut path));
                    let TokenTree::Ident(name) = token else {
                        continue;
                    };
                    let is_member = follows("::") || follows(".") && !follows("..");
                    let is_parameter = follows("$") && name != "crate";
                    if !is_member && !is_parameter {
                        path = [prefix, &[name.to_string()]].concat();
                    }
                }
            }
        }
        self.add_inline(path);
    }

    fn add_inline(&mut self, path: Segments) {
        if !path.is_empty() {
            self.inline.push(path);
        }
    }
}

macro_rules! skip_test_code {
    ($($method:ident($node:ident)),*) => {
        $(fn $method(&mut self, node: &syn::$node) {
            if !is_test_only(node) {
                visit::$method(self, node);
            }
        })*
    };
}

impl Visit<'_> for Paths {
    skip_test_code!(
        visit_arm(Arm),
        visit_field(Field),
        visit_field_value(FieldValue),
        visit_impl_item(ImplItem),
        visit_stmt(Stmt),
        visit_trait_item(TraitItem),
        visit_variant(Variant)
    );

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if item.leading_colon.is_none() {
            let is_public = !matches!(item.vis, Visibility::Inherited);
            self.add_tree(&item.tree, Segments::new(), is_public);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            let names = path.segments.iter().map(|each| each.ident.to_string());
            self.add_inline(names.collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone(), &[]);
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.add_tokens(list.tokens.clone(), &[]);
    }

    /// `pub(in path)` says who may depend on an item, not what it depends on.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
