//! bromo's own dumper: what goes into an archive, and in which order.

use std::collections::BTreeSet;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::{ClassId, ClassState};
use bromo_runtime::{DumpRequest, DumpView, Dumper, Runtime, Sections, TrainingRun};

use crate::audit::audit_and_save;
use crate::class_list::ClassList;

/// Archives what a class list names. The list is sorted, so the same entries give the same bytes.
#[derive(Default)]
pub struct ListDumper {
    pub list: ClassList,
}

// SAFETY: the result is that of `audit_and_save`.
unsafe impl Dumper for ListDumper {
    fn dump(&self, runtime: &dyn Runtime, request: &DumpRequest<'_>) -> Result<Sections, String> {
        let list = &self.list;
        let loaded: Vec<_> = list.classes.iter().map(String::as_str).collect();
        let defined: Vec<_> = list.defined.iter().map(String::as_str).collect();
        let mut view = runtime.start_dump(request, TrainingRun { loaded: &loaded, defined: &defined })?;

        let first_used = load_classes(runtime, &mut *view, &loaded)?;
        initialize_self_contained(runtime, &mut *view)?;
        link_call_sites(&mut *view, InvokeKind::Dynamic, &list.lambdas)?;
        link_call_sites(&mut *view, InvokeKind::Virtual, &list.invokers)?;
        view.warm_up_method_handles()?;
        // Linking has loaded more classes.
        initialize_self_contained(runtime, &mut *view)?;

        view.clear_environment()?;
        initialize_where(runtime, &mut *view, |view, class| !view.has_observable_initializer(class))?;
        view.add_profiles(&Vec::from_iter(&list.profiles))?;
        for class in loaded_classes(runtime) {
            view.resolve_instructions(class);
        }
        if let Some(target) = request.code_target {
            view.compile(target)?;
        }
        let custom: Vec<_> = list.custom_classes.iter().map(|(loader, bytes)| (*loader, &bytes[..])).collect();
        view.add_custom_classes(&custom)?;
        audit_and_save(view, &first_used)
    }
}

fn loaded_classes(runtime: &dyn Runtime) -> Vec<ClassId> {
    let mut classes = Vec::new();
    runtime.for_each_class(&mut |class| classes.push(class));
    classes
}

/// The classes that launch a program come first, so that they share few pages with those that boot the library.
/// Returns both of those, which every start uses.
fn load_classes(runtime: &dyn Runtime, view: &mut dyn DumpView, names: &[&str]) -> Result<Vec<ClassId>, String> {
    let (launcher, others): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| view.is_launcher_class(name));
    for name in launcher {
        view.load_class(name)?;
    }
    let first_used = loaded_classes(runtime);
    for name in others {
        view.load_class(name)?;
    }
    Ok(first_used)
}

fn initialize_self_contained(runtime: &dyn Runtime, view: &mut dyn DumpView) -> Result<(), String> {
    initialize_where(runtime, view, |view, class| view.has_self_contained_initializer(class))
}

fn initialize_where(
    runtime: &dyn Runtime,
    view: &mut dyn DumpView,
    is_wanted: impl Fn(&dyn DumpView, ClassId) -> bool,
) -> Result<(), String> {
    for class in loaded_classes(runtime) {
        if class.state() == ClassState::Linked && is_wanted(view, class) {
            view.initialize(class)?;
        }
    }
    Ok(())
}

/// Each of `sites` is a class, and the name and descriptor of the calls in it that are to be linked.
fn link_call_sites(view: &mut dyn DumpView, kind: InvokeKind, sites: &BTreeSet<[String; 3]>) -> Result<(), String> {
    for [class, name, descriptor] in sites {
        let Some(class) = view.load_class(class)? else { continue };
        for method in class.methods.ids() {
            let body = method.body();
            for (bci, instruction) in bytecode::instructions(body.code.items()) {
                if let Instruction::Invoke(found, index) = instruction
                    && found == kind
                    && body.pool.member(index).name.is(name)
                    && body.pool.member(index).descriptor.is(descriptor)
                {
                    view.link_call_site(method, bci)?;
                }
            }
        }
    }
    Ok(())
}
