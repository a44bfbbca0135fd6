//! Loading constraints (JVMS 5.3.4): two loaders that share a signature must agree on the classes in it.

use bromo_classfile::descriptor;
use bromo_layout::{ClassId, LoaderId, Symbol};

use super::{Classes, symbol};
use crate::execution::exceptions::Error;
use crate::snapshot::words::{Reader, Writer};
use crate::{JavaResult, Map, Thread, Thrown};

/// For each name, disjoint sets of loaders that must all give the same class for it.
#[derive(Default)]
pub(super) struct Constraints(Map<Symbol, Vec<Vec<LoaderId>>>);

impl Constraints {
    /// The class that `loader` has, or is bound to have, under `name`.
    fn class_for(&self, classes: &Classes, loader: LoaderId, name: Symbol) -> Option<ClassId> {
        let find = |loader: LoaderId| classes.loaders.get(loader).find(name);
        find(loader).or_else(|| {
            let peers = self.0.get(&name)?.iter().find(|set| set.contains(&loader))?;
            peers.iter().find_map(|&peer| find(peer))
        })
    }

    /// Returns whether the loaders can agree.
    fn impose(&mut self, classes: &Classes, name: Symbol, loaders: [LoaderId; 2]) -> bool {
        if let [Some(one), Some(other)] = loaders.map(|loader| self.class_for(classes, loader, name))
            && one != other
        {
            return false;
        }
        let sets = self.0.entry(name).or_default();
        let touched = sets.extract_if(.., |set| loaders.iter().any(|loader| set.contains(loader)));
        let mut merged: Vec<_> = touched.flatten().filter(|loader| !loaders.contains(loader)).collect();
        merged.extend(loaders);
        sets.push(merged);
        true
    }

    pub fn save(&self, tables: &mut Writer) {
        tables.sorted(&self.0, |tables, (name, sets)| {
            tables.id(name.0);
            tables.list(sets, |tables, set| tables.list(set, |tables, loader| tables.word(loader.0)));
        });
    }

    pub fn restore(tables: &mut Reader<'_>) -> Self {
        let set = |tables: &mut Reader<'_>| -> Vec<_> { tables.list(|tables| LoaderId(tables.word())) };
        Self(tables.list(|tables| (tables.symbol(), tables.list(set))))
    }

    pub fn forget(&mut self, dead: &crate::Set<LoaderId>) {
        self.0.retain(|_, sets| {
            sets.iter_mut().for_each(|set| set.retain(|loader| !dead.contains(loader)));
            sets.retain(|set| set.len() > 1);
            !sets.is_empty()
        });
    }
}

/// Records `loader` as an initiating loader of `class`. If it has a class of that name already, returns that one.
pub(super) fn record(thread: &mut Thread, loader: LoaderId, class: ClassId) -> JavaResult<ClassId> {
    let classes = &thread.vm.classes;
    let constraints = classes.constraints.lock();
    if let Some(known) = classes.loaders.get(loader).find(class.name) {
        return Ok(known);
    }
    let Some(other) = constraints.class_for(classes, loader, class.name).filter(|&other| other != class) else {
        classes.loaders.get(loader).add(class);
        return Ok(class);
    };
    drop(constraints);
    let message = format!(
        "loader constraint violation: loader {} wants to load {kind} {class}. A different {kind} with the same name was \
         previously loaded by {}. ({})",
        thread.describe_loader(loader),
        thread.describe_loader(other.loader),
        thread.describe_place(other),
        kind = super::access::kind_of(class),
    );
    Err(thread.throw(Error::LINKAGE, message))
}

pub(super) fn duplicate(thread: &mut Thread, loader: LoaderId, class: ClassId) -> Thrown {
    let (loader, kind) = (thread.describe_loader(loader), super::access::kind_of(class));
    let place = thread.describe_place(class);
    thread.throw(
        Error::LINKAGE,
        format_args!("loader {loader} attempted duplicate {kind} definition for {class}. ({place})"),
    )
}

/// The class that `loader` has under `name`, or that a constraint obliges it to have.
pub(crate) fn constrained_class(classes: &Classes, loader: LoaderId, name: Symbol) -> Option<ClassId> {
    classes.constraints.lock().class_for(classes, loader, name)
}

/// Obliges the loaders of two classes to agree on each class in a field or method descriptor.
/// `doing` completes "when …" in the message of the `LinkageError`.
pub fn impose(
    thread: &mut Thread,
    signature: Symbol,
    [one, other]: [ClassId; 2],
    doing: impl FnOnce() -> String,
) -> JavaResult<()> {
    if one.loader == other.loader {
        return Ok(());
    }
    let (classes, text, loaders) = (&thread.vm.classes, signature.bytes(), [one.loader, other.loader]);
    let is_method = text.starts_with(b"(");
    let parameters = descriptor::parameters(if is_method { text } else { &[] }).map(|parameter| parameter.descriptor);
    let types = parameters.chain([if is_method { descriptor::return_type(text).descriptor } else { text }]);
    let mut names =
        types.filter_map(|field| descriptor::class_name(&field[descriptor::dimensions(field)..])).map(symbol);
    let is_settled = |name| {
        let [first, second] = loaders.map(|loader| classes.loaders.get(loader).find(name));
        first.is_some() && first == second
    };
    let Some(name) =
        names.find(|&name| !is_settled(name) && !classes.constraints.lock().impose(classes, name, loaders))
    else {
        return Ok(());
    };
    let message = format!(
        "loader constraint violation: when {} the class loader {} of {one}, and the class loader {} of {other}, have \
         different Class objects for the type {name} used in the signature ({})",
        doing(),
        thread.describe_loader(one.loader),
        thread.describe_loader(other.loader),
        thread.describe_places(one, other),
    );
    Err(thread.throw(Error::LINKAGE, message))
}
