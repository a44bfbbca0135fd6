//! The functions that list and change modules.

use bromo_engine::classes::find_symbol;
use bromo_engine::{Handle, Thread};
use bromo_jdk::agents::{self, ModuleChange};

use crate::arguments::{Argument, CText, Words};
use crate::error::{Code, Outcome, or_code, require};

/// A `java.lang.Module`.
pub struct Module<'s>(Handle<'s>);

impl<'s> Argument<'s> for Module<'s> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        let object = <Option<Handle> as Argument>::take(thread, words)?.ok_or(Code::NULL_POINTER)?;
        require(object.is_instance_of(thread, thread.vm.known().classes.module), Code::INVALID_MODULE)?;
        Ok(Self(object))
    }
}

/// A `java.lang.Class`, for which null is another error than elsewhere.
pub struct Service<'s>(Handle<'s>);

impl<'s> Argument<'s> for Service<'s> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        let object = <Option<Handle> as Argument>::take(thread, words)?.ok_or(Code::NULL_POINTER)?;
        let is_class = object.mirrored_class(thread).is_some_and(|class| !class.is_primitive());
        require(is_class, Code::INVALID_CLASS).map(|()| Self(object))
    }
}

pub fn all<'s>(thread: &mut Thread<'s>) -> Outcome<Vec<Handle<'s>>> {
    Ok(thread.all_modules())
}

pub fn named<'s>(thread: &mut Thread<'s>, loader: Option<Handle>, package: CText) -> Outcome<Option<Handle<'s>>> {
    let package = package.bytes()?;
    let is_loader = |object: Handle| object.is_instance_of(thread, thread.vm.known().classes.class_loader);
    require(loader.is_none_or(is_loader), Code::ILLEGAL_ARGUMENT)?;
    let loader = or_code(thread, Code::OUT_OF_MEMORY, |thread| thread.loader_id(loader))?;
    Ok(find_symbol(package).and_then(|package| thread.named_module_object(loader, package)))
}

pub fn is_modifiable(_: &mut Thread, _: Module) -> Outcome<bool> {
    Ok(true)
}

fn change(thread: &mut Thread, name: ModuleChange, arguments: &[Handle]) -> Outcome {
    or_code(thread, Code::ILLEGAL_ARGUMENT, |thread| agents::change_module(thread, name, arguments))
}

pub fn add_reads(thread: &mut Thread, module: Module, other: Module) -> Outcome {
    change(thread, ModuleChange::Reads, &[module.0, other.0])
}

fn share_package(thread: &mut Thread, name: ModuleChange, module: Module, package: CText, other: Module) -> Outcome {
    let package = package.bytes()?;
    let package = or_code(thread, Code::OUT_OF_MEMORY, |thread| thread.new_string_from_mutf8(package))?;
    change(thread, name, &[module.0, package, other.0])
}

pub fn add_exports(thread: &mut Thread, module: Module, package: CText, other: Module) -> Outcome {
    share_package(thread, ModuleChange::Exports, module, package, other)
}

pub fn add_opens(thread: &mut Thread, module: Module, package: CText, other: Module) -> Outcome {
    share_package(thread, ModuleChange::Opens, module, package, other)
}

pub fn add_uses(thread: &mut Thread, module: Module, service: Service) -> Outcome {
    change(thread, ModuleChange::Uses, &[module.0, service.0])
}

pub fn add_provides(thread: &mut Thread, module: Module, service: Service, provider: Service) -> Outcome {
    change(thread, ModuleChange::Provides, &[module.0, service.0, provider.0])
}
