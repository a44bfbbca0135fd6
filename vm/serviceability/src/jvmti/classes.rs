//! The functions that find, list and redefine classes.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering;

use bromo_engine::classes::{find_symbol, loaders};
use bromo_engine::redefinition::{self, Redefinition};
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jdk::agents;
use bromo_jni::entry::{Env, FromC, Trusted};
use bromo_jni::types::{CArray, Out, copy_for_c};
use bromo_layout::ClassId;

use super::environment::{self, Capabilities, Jvmti};
use super::error::{Code, Outcome};
use super::hook::Subject;

/// `jvmtiClassDefinition`
#[repr(C)]
pub(super) struct ClassDefinition<'s> {
    class: Option<Handle<'s>>,
    length: i32,
    bytes: CArray<u8>,
}

/// The local handles that `work` makes stay, for C.
pub(super) fn running<'s>(work: impl FnOnce(&mut Thread<'s>) -> Outcome) -> Code {
    // SAFETY: only the functions that C calls come here, and only once.
    unsafe { Env::current() }.map_or(Code::UNATTACHED_THREAD, |env| env.running(work).into())
}

/// The interface has no exceptions.
fn or_code<'s, T>(
    thread: &mut Thread<'s>,
    code: Code,
    work: impl FnOnce(&mut Thread<'s>) -> JavaResult<T>,
) -> Outcome<T> {
    work(thread).map_err(|_| {
        thread.take_exception();
        code
    })
}

fn argument<'s, T: FromC<'s>>(thread: &mut Thread<'s>, value: T::C) -> Outcome<T> {
    or_code(thread, Code::ILLEGAL_ARGUMENT, |thread| T::from_c(thread, value))
}

pub(super) fn text<'s>(thread: &mut Thread<'s>, text: Trusted<*const c_char>) -> Outcome<&'s [u8]> {
    argument::<Option<&[u8]>>(thread, text)?.ok_or(Code::NULL_POINTER)
}

fn class_of(thread: &Thread, mirror: Option<Handle>) -> Outcome<ClassId> {
    mirror.and_then(|mirror| mirror.upgrade(thread)?.mirrored_class(thread)).ok_or(Code::INVALID_CLASS)
}

fn give_classes(thread: &mut Thread, classes: &[ClassId], count: Out<i32>, mirrors: Out<*mut Handle>) -> Outcome {
    let all: Vec<_> = classes
        .iter()
        .filter(|class| !class.is_primitive())
        .map(|&class| thread.mirror(class).root_address().0 as u64)
        .collect();
    count.set(all.len() as i32);
    mirrors.set(copy_for_c(&all).ok_or(Code::OUT_OF_MEMORY)?.cast());
    Ok(())
}

pub(super) extern "C" fn GetLoadedClasses(_: Jvmti, count: Out<i32>, mirrors: Out<*mut Handle>) -> Code {
    running(|thread| give_classes(thread, &thread.loaded_classes(), count, mirrors))
}

pub(super) extern "C" fn GetClassLoaderClasses(
    _: Jvmti,
    loader: Option<Handle>,
    count: Out<i32>,
    mirrors: Out<*mut Handle>,
) -> Code {
    running(|thread| {
        let loader = argument(thread, loader)?;
        let loader = or_code(thread, Code::OUT_OF_MEMORY, |thread| thread.loader_id(loader))?;
        let with_arrays = |class| std::iter::successors(Some(class), |class: &ClassId| class.array_class.load());
        let classes: Vec<_> = loaders::initiated_by(loader).into_iter().flat_map(with_arrays).collect();
        give_classes(thread, &classes, count, mirrors)
    })
}

pub(super) extern "C" fn GetNamedModule<'s>(
    _: Jvmti,
    loader: Option<Handle<'s>>,
    package: Trusted<*const c_char>,
    module: Out<Option<Handle<'s>>>,
) -> Code {
    running(|thread| {
        let (loader, package) = (argument(thread, loader)?, text(thread, package)?);
        let loader = or_code(thread, Code::OUT_OF_MEMORY, |thread| thread.loader_id(loader))?;
        module.set(find_symbol(package).and_then(|package| thread.named_module_object(loader, package)));
        Ok(())
    })
}

pub(super) extern "C" fn GetObjectSize(_: Jvmti, object: Option<Handle>, size: Out<i64>) -> Code {
    running(|thread| argument::<Handle>(thread, object).map(|object| size.set(object.size(thread).0 as i64)))
}

pub(super) extern "C" fn IsModifiableClass(_: Jvmti, mirror: Option<Handle>, is_modifiable: Out<bool>) -> Code {
    running(|thread| class_of(thread, mirror).map(|class| is_modifiable.set(redefinition::is_modifiable(class))))
}

pub(super) extern "C" fn AddToBootstrapClassLoaderSearch(_: Jvmti, jar: Trusted<*const c_char>) -> Code {
    running(|thread| {
        let path = OsStr::from_bytes(text(thread, jar)?);
        // As on HotSpot, what is added before the program starts is like `-Xbootclasspath/a`. Later, only a jar will do,
        // and only its classes are found.
        if environment::IS_LOADING.load(Ordering::Acquire) {
            or_code(thread, Code::INTERNAL, |thread| {
                thread.scope(|thread| agents::append_to_boot_class_path(thread, path))
            })
        } else if agents::append_boot_jar(path) {
            Ok(())
        } else {
            Err(Code::ILLEGAL_ARGUMENT)
        }
    })
}

pub(super) extern "C" fn AddToSystemClassLoaderSearch(_: Jvmti, jar: Trusted<*const c_char>) -> Code {
    running(|thread| {
        let jar = OsStr::from_bytes(text(thread, jar)?);
        let appended =
            or_code(thread, Code::INTERNAL, |thread| thread.scope(|thread| agents::append_to_class_path(thread, jar)))?;
        if appended { Ok(()) } else { Err(Code::CLASS_LOADER_UNSUPPORTED) }
    })
}

fn subject<'s>(thread: &mut Thread<'s>, mirror: Option<Handle>) -> Outcome<(ClassId, Subject<'s>)> {
    let class = class_of(thread, mirror)?;
    if !redefinition::is_modifiable(class) {
        return Err(Code::UNMODIFIABLE_CLASS);
    }
    let mirror = thread.mirror(class);
    let protection_domain = mirror.get_object(thread, thread.vm.known().fields.class_protection_domain);
    Ok((class, Subject { mirror: Some(mirror), loader: class.loader, name: Some(class.name), protection_domain }))
}

fn redefine_each<T>(
    environment: Jvmti,
    capability: usize,
    items: &[T],
    plan: impl Fn(&mut Thread, &T) -> Outcome<Redefinition>,
) -> Code {
    if !environment.can(capability) {
        return Code::MUST_POSSESS_CAPABILITY;
    }
    running(|thread| {
        thread.scope(|thread| {
            let redefinitions = items.iter().map(|item| plan(thread, item)).collect::<Outcome<Vec<_>>>()?;
            Ok(redefinition::redefine(thread, &redefinitions, &environment::prefixes())?)
        })
    })
}

pub(super) extern "C" fn RedefineClasses(environment: Jvmti, count: i32, definitions: CArray<ClassDefinition>) -> Code {
    redefine_each(
        environment,
        Capabilities::REDEFINE,
        definitions.items(count.max(0) as usize),
        |thread, definition| {
            let (class, subject) = subject(thread, definition.class)?;
            let given = definition.bytes.items(definition.length.max(0) as usize);
            let transformed = subject.transform(thread, given);
            let bytes = transformed.bytes.unwrap_or_else(|| given.into());
            Ok(Redefinition { class, initial: transformed.initial.as_deref().unwrap_or(&bytes).into(), bytes })
        },
    )
}

pub(super) extern "C" fn RetransformClasses(environment: Jvmti, count: i32, mirrors: CArray<Option<Handle>>) -> Code {
    redefine_each(environment, Capabilities::RETRANSFORM, mirrors.items(count.max(0) as usize), |thread, &mirror| {
        let (class, subject) = subject(thread, mirror)?;
        let initial = redefinition::initial_file(thread, class);
        let bytes = subject.pass(thread, &initial, true).unwrap_or_else(|| initial.to_vec());
        Ok(Redefinition { class, bytes, initial })
    })
}
