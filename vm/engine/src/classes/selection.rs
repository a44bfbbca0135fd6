//! Selecting the method that a call runs (JVMS 5.4.6).

use bromo_classfile::descriptor;
use bromo_layout::{Body, ClassId, MethodId, Selector};

use super::access::kind_of;
use super::lookup;
use crate::errors::Error;
use crate::{JavaResult, Thread, Thrown};

pub enum Failure {
    Abstract,
    /// More than one default method is maximally specific.
    Conflict(Vec<MethodId>),
    /// An interface's method is implemented by one that is not public.
    NotPublic(MethodId),
}

fn concrete(method: MethodId) -> Result<MethodId, Failure> {
    if method.flags().is_abstract() { Err(Failure::Abstract) } else { Ok(method) }
}

/// The method that a call which resolved to `method` runs on an instance of exactly `class`.
pub fn select(class: ClassId, method: MethodId) -> Result<MethodId, Failure> {
    let body = method.body();
    if body.vtable_index != Body::NOT_IN_VTABLE {
        return concrete(class.vtable().get(usize::from(body.vtable_index)).copied().unwrap_or(method));
    }
    if !body.class.is_interface() || body.flags.is_private() {
        return concrete(method);
    }
    let declared = class.ancestry().filter_map(|class| class.method(method.name, method.descriptor));
    match declared.into_iter().find(|found| !found.flags().is_static() && !found.flags().is_private()) {
        Some(found) if !found.flags().is_public() => Err(Failure::NotPublic(found)),
        Some(found) => concrete(found),
        None => default_method(class, method),
    }
}

/// The lookup of `invokespecial`, from `class` upwards.
pub(crate) fn select_special(class: ClassId, method: MethodId) -> Result<MethodId, Failure> {
    let declared = class.ancestry().filter_map(|class| class.method(method.name, method.descriptor));
    let is_member = |found: &MethodId| !class.is_interface() || found.class() == class || found.flags().is_public();
    let found = declared.filter(|found| !found.flags().is_static()).find(is_member);
    found.map_or_else(|| default_method(class, method), concrete)
}

fn default_method(class: ClassId, method: MethodId) -> Result<MethodId, Failure> {
    let mut candidates = lookup::maximally_specific(class, method.name, method.descriptor);
    candidates.retain(|candidate| !candidate.flags().is_abstract());
    match candidates[..] {
        [] => Err(Failure::Abstract),
        [only] => Ok(only),
        _ => Err(Failure::Conflict(candidates)),
    }
}

/// Whether `class` would have a default for `method`, had no interface made that abstract again.
fn is_hidden_default(class: ClassId, method: MethodId) -> bool {
    let declared_in = |class: ClassId| class.method(method.name, method.descriptor);
    let mut inherited = class.all_interfaces.iter().copied().filter_map(declared_in);
    class.ancestry().all(|class| declared_in(class).is_none()) && inherited.any(|found| !found.flags().is_abstract())
}

impl Failure {
    /// `method` was resolved through `named`, and selected for `receiver`.
    pub fn throw(self, thread: &mut Thread, receiver: ClassId, named: ClassId, method: MethodId) -> Thrown {
        match self {
            Self::Abstract if !named.is_interface() && is_hidden_default(receiver, method) => {
                let (class, name, signature) = (receiver.name, method.name, method.descriptor);
                thread.throw(Error::ABSTRACT_METHOD, format_args!("Method {class}.{name}{signature} is abstract"))
            }
            Self::Abstract => {
                let signature = method.descriptor.bytes();
                let declared = receiver.ancestry().find_map(|class| class.method(method.name, method.descriptor));
                let selected = declared.filter(|&found| found != method && found.flags().is_abstract());
                let message = format!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                     '{}{} {}({})' of {} {named}.{}",
                    if method.flags().is_abstract() { "abstract " } else { "" },
                    descriptor::external_name(descriptor::return_type(signature).descriptor),
                    method.name,
                    descriptor::external_parameters(signature),
                    kind_of(named),
                    selected
                        .map(|found| format!(" Selected method is 'abstract {}'.", lookup::external_name(found)))
                        .unwrap_or_default(),
                );
                thread.throw(Error::ABSTRACT_METHOD, message)
            }
            Self::Conflict(methods) => {
                let names: Vec<_> =
                    methods.iter().map(|method| format!("{}.{}", method.class().name, method.name)).collect();
                thread.throw(
                    Error::INCOMPATIBLE_CLASS_CHANGE,
                    format_args!("Conflicting default methods: {}", names.join(" ")),
                )
            }
            Self::NotPublic(found) => {
                thread.throw(Error::ILLEGAL_ACCESS_ERROR, format_args!("'{}'", lookup::external_name(found)))
            }
        }
    }
}

impl Thread<'_> {
    /// Selects as an invoke instruction would, or throws.
    pub fn select(&mut self, receiver: ClassId, selector: &Selector) -> JavaResult<MethodId> {
        let &Selector { class, method, is_special } = selector;
        match (receiver.is_subtype_of(class), is_special) {
            (true, false) => {}
            (true, true) => return Ok(method),
            (false, false) => {
                let message = format!("Class {receiver} does not implement the requested interface {class}");
                return Err(self.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message));
            }
            (false, true) => {
                let message =
                    format!("Receiver class {receiver} must be the current class or a subtype of interface {class}");
                return Err(self.throw(Error::ILLEGAL_ACCESS_ERROR, message));
            }
        }
        let selected = match select(receiver, method) {
            // Only `invokeinterface` minds.
            Err(Failure::NotPublic(found)) if !class.is_interface() => concrete(found),
            other => other,
        };
        selected.map_err(|failure| failure.throw(self, receiver, class, method))
    }
}
