//! The call sites that a dump links: lambdas, concatenations, and calls of method handles.

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_classfile::descriptor;
use bromo_engine::classes::{self, Known};
use bromo_engine::errors::Error;
use bromo_engine::{JavaResult, Thread};
use bromo_layout::{BasicType, Bci, ClassId, ClassState, LoaderId, MethodId};

use super::initialization;
use crate::{known, reflection};

const HANDLES: [&str; 2] = ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle"];

/// Whether linking the call site runs only the JDK's code, and none that the application could notice.
fn is_unobservable(thread: &mut Thread, class: ClassId, index: u16) -> JavaResult<bool> {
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
            Ok(!initialization::is_observable(made))
        }
        _ => Ok(false),
    }
}

/// Links the call site at `bci`, if there is one that a dump can link. A call of a signature-polymorphic method, such as
/// `VarHandle.get`, is linked only if the dump `may_resolve` the references of the class.
pub(super) fn link(thread: &mut Thread, method: MethodId, bci: Bci, may_resolve: bool) -> JavaResult<()> {
    let body = method.body();
    let names_handle = |index| HANDLES.iter().any(|handle| body.pool.symbol(body.pool.member(index).class).is(handle));
    let is_linkable = match bytecode::instructions(body.code.items()).find(|&(at, _)| at == bci) {
        _ if body.class.state() < ClassState::Linked => false,
        Some((_, Instruction::Invoke(InvokeKind::Dynamic, index))) => is_unobservable(thread, body.class, index)?,
        Some((_, Instruction::Invoke(InvokeKind::Virtual, index))) => may_resolve && names_handle(index),
        _ => false,
    };
    if is_linkable {
        thread.link_call_site_ahead(method, bci)?;
    }
    Ok(())
}

/// The JDK's own classes do not concatenate through `invokedynamic`, so the forms for the usual shapes are made here.
pub(super) fn warm_up_concatenation(thread: &mut Thread) -> JavaResult<()> {
    use BasicType::{Boolean, Char, Double, Int, Long, Reference};
    const KINDS: [BasicType; 6] = [Reference, Int, Long, Char, Boolean, Double];
    let (core, factory) = (thread.vm.known(), thread.boot_class("java/lang/invoke/StringConcatFactory")?);
    let lookups = thread.boot_class("java/lang/invoke/MethodHandles$Lookup")?;
    let lookup = thread.mirror(lookups).get_object(thread, Known::field(lookups, "IMPL_LOOKUP"));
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
