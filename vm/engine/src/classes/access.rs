//! Access control (JVMS 5.4.4), nests and sealed classes.

use bromo_layout::{AccessFlags, ClassId, LoaderId};

use super::modules::Barrier;
use crate::errors::Error;
use crate::{JavaResult, Thread, Vm};

/// What messages call a class.
pub fn kind_of(class: ClassId) -> &'static str {
    match class.flags {
        flags if flags.is_interface() => "interface",
        flags if flags.is_abstract() && !class.is_array() => "abstract class",
        _ => "class",
    }
}

/// The accessors that reflection generates may use anything.
fn is_exempt(class: ClassId) -> bool {
    let accessor = Vm::get().library.names().reflection_accessor;
    class.ancestry().any(|class| class.loader == LoaderId::BOOT && class.name.is(accessor))
}

enum Refusal {
    NotPublic,
    Module(Barrier),
}

fn refusal(thread: &Thread, from: ClassId, to: ClassId) -> Option<Refusal> {
    if from.is_same_package(to) || to.is_primitive() {
        return None;
    }
    let barrier = || thread.vm.classes.modules.barrier(from, to).map(Refusal::Module);
    if to.flags.is_public() { barrier() } else { Some(Refusal::NotPublic) }.filter(|_| !is_exempt(from))
}

/// Throws `IllegalAccessError` unless code in `from` may name `to`.
pub fn check_class(thread: &mut Thread, from: ClassId, to: ClassId) -> JavaResult<()> {
    let to = to.element();
    let message = match refusal(thread, from, to) {
        None => return Ok(()),
        Some(Refusal::Module(barrier)) => explain(thread, from, to, barrier),
        Some(Refusal::NotPublic) => {
            format!("failed to access class {to} from class {from} ({})", thread.describe_places(to, from))
        }
    };
    Err(thread.throw(Error::ILLEGAL_ACCESS_ERROR, message))
}

fn explain(thread: &Thread, from: ClassId, to: ClassId, barrier: Barrier) -> String {
    let modules = &thread.vm.classes.modules;
    let [reader, owner] = [from, to].map(|class| match modules.info(modules.module_of(class)) {
        Some(info) => format!("module {}", info.name),
        None => format!("unnamed module @{:#x}", thread.module_object(class).map_or(0, |it| it.identity_hash(thread))),
    });
    let package = to.package.map(|package| package.to_string().replace('/', ".")).unwrap_or_default();
    let reason = match barrier {
        Barrier::NotRead => format!("{reader} does not read {owner}"),
        Barrier::NotExported => format!("{owner} does not export {package} to {reader}"),
    };
    format!("class {from} (in {reader}) cannot access class {to} (in {owner}) because {reason}")
}

pub(super) fn check_supertypes(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    for &parent in class.super_class.iter().chain(class.interfaces.iter()) {
        if !permits(thread, parent, class) {
            let verb = match (parent.is_interface(), class.is_interface()) {
                (false, _) => "inherit from sealed class",
                (true, false) => "implement sealed interface",
                (true, true) => "extend sealed interface",
            };
            return Err(
                thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, format_args!("class {class} cannot {verb} {parent}"))
            );
        }
        let role = if parent.is_interface() { "superinterface" } else { "superclass" };
        let is_forged = class.loader != LoaderId::BOOT && is_exempt(parent);
        let message = match if is_forged { Some(Refusal::NotPublic) } else { refusal(thread, class, parent) } {
            None => continue,
            Some(Refusal::Module(barrier)) => {
                format!("{role} access check failed: {}", explain(thread, class, parent, barrier))
            }
            Some(Refusal::NotPublic) => {
                let role = if kind_of(parent) == "abstract class" { "abstract superclass" } else { role };
                format!("class {class} cannot access its {role} {parent} ({})", thread.describe_places(class, parent))
            }
        };
        return Err(thread.throw(Error::ILLEGAL_ACCESS_ERROR, message));
    }
    Ok(())
}

fn permits(thread: &Thread, parent: ClassId, class: ClassId) -> bool {
    let (Some(attributes), Some(pool)) = (parent.attributes.filter(|it| it.is_sealed), parent.pool) else {
        return true;
    };
    let modules = &thread.vm.classes.modules;
    modules.module_of(parent) == modules.module_of(class)
        && (class.flags.is_public() || class.is_same_package(parent))
        && attributes.permitted_subclasses.iter().any(|&index| pool.symbol(index) == class.name)
}

/// The host of the class's nest. A class whose claim to a host fails is its own.
pub fn nest_host(thread: &mut Thread, class: ClassId) -> JavaResult<ClassId> {
    if let Some(host) = class.nest_host.load() {
        return Ok(host);
    }
    let claimed = match class.attributes.map_or(0, |attributes| attributes.nest_host) {
        0 => class,
        index => match super::class_at(thread, class, index) {
            Ok(host) => host,
            // A dump sees only part of the class path.
            Err(thrown) if thread.is_pending(Error::VIRTUAL_MACHINE_ERROR) || thread.vm.options.is_dumping => {
                return Err(thrown);
            }
            Err(_) => {
                thread.take_exception();
                class
            }
        },
    };
    Ok(class.nest_host.publish(if objection_of_host(claimed, class).is_none() { claimed } else { class }))
}

fn objection_of_host(host: ClassId, class: ClassId) -> Option<&'static str> {
    let Some((attributes, pool)) = host.attributes.zip(host.pool) else { return Some("host is not an instance class") };
    if !host.is_same_package(class) {
        return Some("types are in different packages");
    }
    let is_listed = attributes.nest_members.iter().any(|&index| pool.symbol(index) == class.name);
    (!is_listed).then_some("current type is not listed as a nest member")
}

/// Why the class's claim to a host has failed, if it has.
fn explain_nest(thread: &mut Thread, class: ClassId) -> Option<String> {
    let index = class.attributes?.nest_host;
    if index == 0 || class.is_hidden || class.nest_host.load() != Some(class) {
        return None;
    }
    let Ok(host) = super::class_at(thread, class, index) else {
        let (error, host) = (thread.take_exception()?, class.pool?.symbol(index).to_string().replace('/', "."));
        let detail = error.get_object(thread, thread.vm.known().fields.throwable_message);
        let detail = detail.map(|text| format!(": {}", text.to_text(thread))).unwrap_or_default();
        return Some(format!(
            "Nest host resolution of {class} with host {host} failed: {}{detail}",
            error.class(thread)
        ));
    };
    let [own, other] = [class, host].map(|class| format!("{class} (loader: {})", thread.describe_loader(class.loader)));
    Some(format!("Type {own} is not a nest member of type {other}: {}", objection_of_host(host, class)?))
}

/// For the end of the message about a member that may not be used: where the classes are, and why no nest has both.
pub fn explain_refusal(thread: &mut Thread, from: ClassId, holder: ClassId, flags: AccessFlags) -> String {
    let classes = [holder, from].into_iter().filter(|_| flags.is_private());
    let nests: String =
        classes.filter_map(|class| explain_nest(thread, class)).map(|why| format!(", ({why})")).collect();
    format!("({}){nests}", thread.describe_places(from, holder))
}

pub fn are_nestmates(thread: &mut Thread, one: ClassId, other: ClassId) -> JavaResult<bool> {
    Ok(nest_host(thread, one)? == nest_host(thread, other)?)
}

/// Whether code in `from` may use a member with these flags, which `holder` declares and the code names through `named`.
pub fn is_member_accessible(
    thread: &mut Thread,
    from: ClassId,
    named: ClassId,
    holder: ClassId,
    flags: AccessFlags,
) -> JavaResult<bool> {
    if flags.is_public() || from == holder || !flags.is_private() && from.is_same_package(holder) {
        return Ok(true);
    }
    let is_related = || flags.is_static() || from.is_subtype_of(named) || named.is_subtype_of(from);
    if flags.is_protected() && !from.is_interface() && from.is_subtype_of(holder) && is_related() || is_exempt(from) {
        return Ok(true);
    }
    Ok(flags.is_private() && are_nestmates(thread, from, holder)?)
}
