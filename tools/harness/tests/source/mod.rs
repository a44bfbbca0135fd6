//! Reads which paths of its own crate each top-level module mentions, outside `#[cfg(test)]`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Item, ItemMod, UseTree};

pub struct Mention {
    pub file: PathBuf,
    /// The top-level module that the file belongs to.
    pub user: String,
    /// From the crate's root. It is not empty.
    pub path: Vec<String>,
}

#[derive(Default)]
pub struct SourceTree {
    /// The top-level ones.
    pub modules: BTreeSet<String>,
    pub mentions: Vec<Mention>,
    /// The names that the root imports, each with the module or crate that it comes from.
    imports: BTreeMap<String, String>,
    /// The modules of which the root imports everything.
    globs: Vec<Vec<String>>,
    /// The names that each module defines or imports.
    names: BTreeMap<Vec<String>, BTreeSet<String>>,
}

impl SourceTree {
    /// Reads the crate with this root file.
    pub fn read(root: &Path) -> Self {
        let folder = root.parent().unwrap().to_owned();
        let mut reader = Reader { tree: Self::default(), module: Vec::new(), file: PathBuf::new(), folder };
        reader.read_file(root.to_owned());
        reader.tree
    }

    /// The top-level module that `crate::name` is, or comes from.
    pub fn owner_of(&self, name: &str) -> Option<&str> {
        let through_glob = || {
            let has_name = |module: &&Vec<String>| self.names.get(*module).is_some_and(|names| names.contains(name));
            self.globs.iter().find(has_name).map(|module| &module[0])
        };
        let source = self.modules.get(name).or_else(|| self.imports.get(name)).or_else(through_glob)?;
        self.modules.get(source).map(String::as_str)
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.imports.contains_key(name)
    }
}

struct Reader {
    tree: SourceTree,
    module: Vec<String>,
    file: PathBuf,
    /// Where the files of the current module's children lie.
    folder: PathBuf,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    conditions.any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        list.path.is_ident("cfg") && (condition == "test" || condition.starts_with("all(test,"))
    })
}

/// An item's attributes, and the name that it defines.
fn heading(item: &Item) -> (&[Attribute], Option<&Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Impl(item) => (&item.attrs, None),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Mod(item) => (&item.attrs, Some(&item.ident)),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

impl Reader {
    fn read_file(&mut self, file: PathBuf) {
        let text = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let outer = std::mem::replace(&mut self.file, file);
        self.visit_file(&syntax);
        self.file = outer;
    }

    fn define(&mut self, name: String) {
        self.tree.names.entry(self.module.clone()).or_default().insert(name);
    }

    /// Only a path that starts with `crate` or `super` can leave a top-level module.
    fn mention(&mut self, written: &[String]) {
        let (Some(user), Some("crate" | "super")) = (self.module.first(), written.first().map(String::as_str)) else {
            return;
        };
        let mut path = self.module.clone();
        for name in written {
            match name.as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(name.clone()),
            }
        }
        if !path.is_empty() {
            self.tree.mentions.push(Mention { file: self.file.clone(), user: user.clone(), path });
        }
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let extended = |name: String| [prefix, &[name]].concat();
        let (path, name) = match tree {
            UseTree::Path(path) => return self.import(&extended(path.ident.to_string()), &path.tree),
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.import(prefix, tree);
                }
                return;
            }
            UseTree::Name(name) if name.ident == "self" => (prefix.to_vec(), prefix[prefix.len() - 1].clone()),
            UseTree::Name(name) => (extended(name.ident.to_string()), name.ident.to_string()),
            UseTree::Rename(rename) => (extended(rename.ident.to_string()), rename.rename.to_string()),
            UseTree::Glob(_) => (extended("*".into()), "*".into()),
        };
        self.mention(&path);
        if !self.module.is_empty() {
            return self.define(name);
        }
        let path: Vec<_> = path.into_iter().skip_while(|name| name == "crate" || name == "self").collect();
        if name == "*" {
            self.tree.globs.push(path[..path.len() - 1].to_vec());
        } else {
            self.tree.imports.insert(name, path[0].clone());
        }
    }

    /// The arguments of a macro have no syntax but their tokens.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
                other => {
                    self.mention(&std::mem::take(&mut path));
                    match other {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Group(group) => self.scan(group.stream()),
                        _ => {}
                    }
                }
            }
            colons = 0;
        }
        self.mention(&path);
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = heading(item);
        if is_for_tests(attributes) {
            return;
        }
        if let Some(name) = name {
            self.define(name.to_string());
            let is_exported = attributes.iter().any(|attribute| attribute.path().is_ident("macro_export"));
            if let Some(owner) = self.module.first().filter(|_| is_exported) {
                self.tree.imports.insert(name.to_string(), owner.clone());
            }
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        let name = item.ident.to_string();
        if self.module.is_empty() {
            self.tree.modules.insert(name.clone());
        }
        self.folder.push(&name);
        self.module.push(name);
        match self.folder.with_extension("rs") {
            _ if item.content.is_some() => visit::visit_item_mod(self, item),
            file if file.exists() => self.read_file(file),
            _ => self.read_file(self.folder.join("mod.rs")),
        }
        self.module.pop();
        self.folder.pop();
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.import(&[], tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.mention(&names);
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.scan(call.tokens.clone());
        visit::visit_macro(self, call);
    }
}
