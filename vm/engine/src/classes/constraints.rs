//! Loading constraints (JVMS 5.3.4): two loaders that share a signature must agree on the classes in it.

use bromo_classfile::descriptor;
use bromo_layout::saved::Saved;
use bromo_layout::{ClassId, LoaderId, MethodId, Symbol, SymbolRecord};

use super::access::kind_of;
use super::{Classes, CountedSymbol, lookup};
use crate::errors::Error;
use crate::{JavaResult, Map, Thread, Thrown};

/// For each name, disjoint sets of loaders that must all give the same class for it.
#[derive(Default)]
pub(super) struct Constraints(Map<CountedSymbol, Vec<Vec<LoaderId>>>);

pub(super) type SavedConstraints = Vec<(Saved<SymbolRecord>, Vec<Vec<LoaderId>>)>;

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
        let sets = self.0.entry(CountedSymbol::new(name.bytes())).or_default();
        let touched = sets.extract_if(.., |set| loaders.iter().any(|loader| set.contains(loader)));
        let mut merged: Vec<_> = touched.flatten().filter(|loader| !loaders.contains(loader)).collect();
        merged.extend(loaders);
        sets.push(merged);
        true
    }

    pub fn save(&self) -> SavedConstraints {
        let mut saved: Vec<_> = self.0.iter().map(|(name, sets)| (name.record().into(), sets.clone())).collect();
        saved.sort();
        saved
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub unsafe fn restore(saved: SavedConstraints) -> Self {
        // SAFETY: the caller's contract.
        Self(saved.into_iter().map(|(name, sets)| (CountedSymbol::archived(unsafe { name.get() }), sets)).collect())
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
        thread.describe_lineage(other),
        kind = kind_of(class),
    );
    Err(thread.throw(Error::LINKAGE, message))
}

pub(super) fn duplicate(thread: &mut Thread, loader: LoaderId, class: ClassId) -> Thrown {
    let (loader, kind) = (thread.describe_loader(loader), kind_of(class));
    let place = thread.describe_lineage(class);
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
pub fn impose(
    thread: &mut Thread,
    signature: Symbol,
    [one, other]: [ClassId; 2],
    occasion: Occasion<'_>,
) -> JavaResult<()> {
    if one.loader == other.loader {
        return Ok(());
    }
    let (classes, text, loaders) = (&thread.vm.classes, signature.bytes(), [one.loader, other.loader]);
    let is_method = text.starts_with(b"(");
    let parameters = descriptor::parameters(if is_method { text } else { &[] }).map(|parameter| parameter.descriptor);
    let types = parameters.chain([if is_method { descriptor::return_type(text).descriptor } else { text }]);
    let mut names = types
        .filter_map(|field| descriptor::class_name(&field[descriptor::dimensions(field)..]))
        .map(CountedSymbol::new);
    let is_settled = |name| {
        let [first, second] = loaders.map(|loader| classes.loaders.get(loader).find(name));
        first.is_some() && first == second
    };
    let Some(name) =
        names.find(|name| !is_settled(**name) && !classes.constraints.lock().impose(classes, **name, loaders))
    else {
        return Ok(());
    };
    let message = occasion.complaint(thread, [one, other], *name);
    Err(thread.throw(Error::LINKAGE, message))
}

/// Why two classes must agree on a signature.
pub enum Occasion<'a> {
    /// The first refers to a member of the second.
    Field(Symbol),
    Method(&'a dyn Fn() -> String),
    /// In this class, the first's method overrides the second's.
    Override(ClassId, MethodId),
    /// In this class, the first's method is implemented by the second's.
    Implementation(ClassId, MethodId),
}

impl Occasion<'_> {
    /// In HotSpot's form, which tools and people search for.
    fn complaint(&self, thread: &Thread, [one, other]: [ClassId; 2], name: Symbol) -> String {
        let [first, second] =
            [one, other].map(|class| format!("the class loader {}", thread.describe_loader(class.loader)));
        let places = [one, other].map(|class| thread.describe_lineage(class)).join("; ");
        let dotted = name.to_string().replace('/', ".");
        let start = match *self {
            Self::Field(field) => format!(
                ": when resolving field \"{field}\" of type {dotted}, {first} of the current class, {one}, and {second} \
                 for the field's defining {}, {other},",
                kind_of(other)
            ),
            Self::Method(describe) => format!(
                ": when resolving method '{}' {first} of the current class, {}, and {second} for the method's defining \
                 class, {},",
                describe(),
                one.name,
                other.name
            ),
            Self::Override(class, method) => format!(
                " for class {class}: when selecting overriding method '{}' {first} of the selected method's type {one}, \
                 and {second} for its super type {other}",
                lookup::external_name(method)
            ),
            Self::Implementation(class, method) => format!(
                " in interface itable initialization for class {class}: when selecting method '{}' {first} for super \
                 interface {one}, and {second} of the selected method's {}, {other}",
                lookup::external_name(method),
                kind_of(other)
            ),
        };
        let subject = match self {
            Self::Field(_) => format!("type {dotted}"),
            Self::Method(_) => format!("the type {name} used in the signature"),
            _ => format!("the type {dotted} used in the signature"),
        };
        format!("loader constraint violation{start} have different Class objects for {subject} ({places})")
    }
}
