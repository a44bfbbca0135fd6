//! The library telling the VM about modules.

use bromo_engine::classes::loaders;
use bromo_engine::classes::modules::{Audience, ModuleId, ModuleInfo};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::Symbol;

use super::loading::internal_name;
use crate::known;

fn check_packages(thread: &mut Thread, info: &ModuleInfo, packages: &[Symbol]) -> JavaResult<()> {
    let (modules, name) = (&thread.vm.classes.modules, &info.name);
    if modules.has_module(info.loader, name) {
        return Err(thread.throw(Error::ILLEGAL_STATE, format_args!("Module {name} is already defined")));
    }
    for &package in packages {
        let is_reserved = package.is("java") || package.bytes().starts_with(b"java/");
        if is_reserved && !loaders::is_built_in(info.loader) {
            let (loader, package) = (thread.describe_loader(info.loader), package.to_string().replace('/', "."));
            let message =
                format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, message));
        }
        if let Some(other) = modules.with_package(info.loader, package).and_then(|other| modules.info(other)) {
            let message = format!(
                "Package {package} for module {name} is already in another module, {}, defined to the class loader",
                other.name
            );
            return Err(thread.throw(Error::ILLEGAL_STATE, message));
        }
    }
    Ok(())
}

fn export(thread: &mut Thread, from: Handle, package: Handle, to: Audience) -> JavaResult<()> {
    let (modules, from) = (&thread.vm.classes.modules, thread.module_id(from)?);
    let Some(info) = modules.info(from) else { return Ok(()) };
    let held = thread.counted_symbol(internal_name(thread, package).as_ref())?;
    let package = *held;
    if modules.with_package(info.loader, package) != Some(from) {
        let message = format!("package '{package}' not found in from_module '{}'", info.name);
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, message));
    }
    modules.add_exports(info.loader, package, to);
    Ok(())
}

exports! {
    fn JVM_DefineModule(
        thread,
        module: Handle<'s>,
        is_open: bool,
        version: Option<Handle<'s>>,
        location: Option<Handle<'s>>,
        packages: Option<Handle<'s>>,
    ) -> () {
        let loader = thread.loader_id(module.get_object(thread, thread.vm.known().fields.module_loader))?;
        let name = module.get_object(thread, known().fields.module_name);
        let [name, version, location] = [name, version, location].map(|text| text.map(|text| text.to_text(thread)));
        let name = name.ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "Module name cannot be null"))?;
        // An archive has defined it, and the library is resolving another boot layer.
        if name == "java.base" && thread.vm.classes.modules.has_only_base() {
            return Ok(());
        }
        let names = packages.into_iter().flat_map(|array| (0..array.length(thread)).map(move |index| (array, index)));
        let names = names.filter_map(|(array, index)| array.element(thread, index));
        let names: Vec<_> = names.map(|name| internal_name(thread, name)).collect();
        let held = names.iter().map(|name| thread.counted_symbol(name.as_ref())).collect::<JavaResult<Vec<_>>>()?;
        let packages: Vec<_> = held.iter().map(|package| **package).collect();
        let info = ModuleInfo { name, version, location, loader, is_open };
        check_packages(thread, &info, &packages)?;
        thread.define_module(module, info, &packages)
    }

    fn JVM_SetBootLoaderUnnamedModule(thread, module: Handle<'s>) -> () {
        thread.set_boot_unnamed_module(module)
    }

    fn JVM_AddModuleExports(thread, from: Handle<'s>, package: Handle<'s>, to: Handle<'s>) -> () {
        let to: ModuleId = thread.module_id(to)?;
        export(thread, from, package, Audience::One(to))
    }

    fn JVM_AddModuleExportsToAll(thread, from: Handle<'s>, package: Handle<'s>) -> () {
        export(thread, from, package, Audience::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(thread, from: Handle<'s>, package: Handle<'s>) -> () {
        export(thread, from, package, Audience::AllUnnamed)
    }

    fn JVM_AddReadsModule(thread, from: Handle<'s>, to: Option<Handle<'s>>) -> () {
        let to = to.map(|to| thread.module_id(to)).transpose()?.map_or(Audience::AllUnnamed, Audience::One);
        let from = thread.module_id(from)?;
        thread.vm.classes.modules.add_reads(from, to);
        Ok(())
    }
}
