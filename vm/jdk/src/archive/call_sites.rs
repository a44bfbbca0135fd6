//! The call sites that a dump links: lambdas, concatenations, and calls of method handles.

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_classfile::descriptor;
use bromo_engine::classes::{self, Known};
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{JavaResult, Thread};
use bromo_layout::{BasicType, ClassId, LoaderId};

use super::initialization;
use crate::{known, reflection};

const HANDLES: [&str; 2] = ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle"];

/// Whether linking the call site runs only the JDK's code, and none that the application could notice.
fn is_quiet_site(thread: &mut Thread, class: ClassId, index: u16) -> JavaResult<bool> {
    let Some(pool) = class.pool else { return Ok(false) };
    let site = pool.member(index);
    let bootstrap = pool.member(pool.pair(pool.bootstraps[usize::from(site.class)].method).1);
    match (pool.symbol(bootstrap.class).bytes(), bootstrap.name.bytes()) {
        (b"java/lang/invoke/StringConcatFactory" | b"java/lang/runtime/ObjectMethods", _) => Ok(true),
        // Making a lambda initialises those of its interfaces that have default methods.
        (b"java/lang/invoke/LambdaMetafactory", name) if name == b"metafactory" || class.loader == LoaderId::BOOT => {
            let made = classes::class_for_descriptor(
                thread,
                class,
                descriptor::return_type(site.descriptor.bytes()).descriptor,
            )?;
            Ok(!initialization::runs_code(made))
        }
        _ => Ok(false),
    }
}

/// Links a class's calls of this kind, name and descriptor whose pool index `is_wanted` accepts.
fn link_sites(
    thread: &mut Thread,
    class: ClassId,
    (kind, name, descriptor): (InvokeKind, &str, &str),
    is_wanted: impl Fn(&mut Thread, u16) -> JavaResult<bool>,
) -> JavaResult<()> {
    for method in class.methods.ids() {
        let body = method.body();
        for (bci, instruction) in bytecode::instructions(body.code.items()) {
            if let Instruction::Invoke(found, index) = instruction
                && found == kind
                && body.pool.member(index).name.is(name)
                && body.pool.member(index).descriptor.is(descriptor)
                && is_wanted(thread, index)?
            {
                thread.link_call_site_ahead(method, bci)?;
            }
        }
    }
    Ok(())
}

pub(super) fn link_lambdas(thread: &mut Thread, class: ClassId, name: &str, descriptor: &str) -> JavaResult<()> {
    link_sites(thread, class, (InvokeKind::Dynamic, name, descriptor), |thread, index| {
        is_quiet_site(thread, class, index)
    })
}

/// Links the calls of a signature-polymorphic method, such as `VarHandle.get`, that have this descriptor.
pub(super) fn link_invokers(thread: &mut Thread, class: ClassId, name: &str, descriptor: &str) -> JavaResult<()> {
    let names_handle = |index| {
        class.pool.is_some_and(|pool| HANDLES.iter().any(|handle| pool.symbol(pool.member(index).class).is(handle)))
    };
    link_sites(thread, class, (InvokeKind::Virtual, name, descriptor), |_, index| Ok(names_handle(index)))
}

/// The JDK's own classes do not concatenate through `invokedynamic`, so the forms for the usual shapes are made here.
pub(super) fn warm_up_concatenation(thread: &mut Thread) -> JavaResult<()> {
    use BasicType::{Boolean, Char, Double, Int, Long, Reference};
    const KINDS: [BasicType; 6] = [Reference, Int, Long, Char, Boolean, Double];
    let (core, factory) = (thread.vm.known(), thread.boot_class("java/lang/invoke/StringConcatFactory")?);
    let lookups = thread.boot_class("java/lang/invoke/MethodHandles$Lookup")?;
    let lookup = thread.mirror(lookups).get_object(thread, Known::offset(lookups, "IMPL_LOOKUP"));
    let make = factory.methods.ids().find(|method| method.name.is("makeConcatWithConstants"));
    let make = make.ok_or_else(|| thread.throw(Error::NO_SUCH_METHOD, "makeConcatWithConstants"))?;
    classes::initialize(thread, factory)?;
    let singles = KINDS.map(|kind| vec![kind]);
    let pairs = KINDS[..3].iter().flat_map(|&first| KINDS[..3].iter().map(move |&second| vec![first, second]));
    let triples = (0..8).map(|bits: usize| (0..3).map(|at| KINDS[bits >> at & 1]).collect());
    for shape in singles.into_iter().chain(pairs).chain(triples).chain([vec![Reference; 4]]) {
        let class_of = |&kind: &BasicType| if kind == Reference { core.classes.string } else { core.class_of(kind) };
        let types = [
            thread.mirror(core.classes.string).into(),
            reflection::class_array(thread, shape.iter().map(class_of))?.into(),
        ];
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
        let shape_type = thread.call_static(known().classes.method_type, "methodType", descriptor, &types)?;
        for recipe in ["\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()) + "-"] {
            let (recipe, constants) =
                (thread.new_string(&recipe)?.into(), thread.new_array_of(core.classes.object, 0)?);
            thread.call(make, &[lookup.into(), recipe, shape_type, recipe, constants.into()])?;
        }
    }
    Ok(())
}
