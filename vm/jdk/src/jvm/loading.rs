//! Finding and defining classes.

use bromo_engine::classes::{self, Definition, Hidden, access, find_symbol};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{BasicType, ClassId, LoaderId};

use crate::jdk;
use crate::security::check_package_access;

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const VM_ANNOTATIONS: i32 = 8;

/// A longer name fits no class file.
const MAX_NAME_LENGTH: usize = u16::MAX as usize;

/// A string with its dots turned to slashes.
pub(crate) fn internal_name(thread: &Thread, name: Handle) -> Vec<u8> {
    name.to_mutf8(thread).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// # Safety
/// libjava passes a copy of the class file, which lasts for the call.
unsafe fn class_file<'a>(bytes: *const u8, length: i32) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if length <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(bytes, length as usize) } }
}

fn load(thread: &mut Thread, loader: LoaderId, name: &[u8]) -> JavaResult<Option<ClassId>> {
    if name.len() > MAX_NAME_LENGTH {
        return Ok(None);
    }
    let name = thread.checked_symbol(name)?;
    classes::load(thread, loader, *name)
}

exports! {
    fn JVM_FindPrimitiveClass(thread, name: Option<&'s [u8]>) -> Option<ClassId> {
        let mut types = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]);
        Ok(types.find(|basic_type| Some(basic_type.name().as_bytes()) == name).map(|found| thread.vm.known().class_of(found)))
    }

    fn JVM_FindClassFromBootLoader(thread, name: Option<&'s [u8]>) -> Option<ClassId> {
        name.map_or(Ok(None), |name| load(thread, LoaderId::BOOT, name))
    }

    fn JVM_FindClassFromCaller(
        thread,
        name: Option<&'s [u8]>,
        initialize: bool,
        loader: Option<Handle<'s>>,
        caller: Option<Handle<'s>>,
    ) -> Option<ClassId> {
        let (name, loader) = (name.unwrap_or_default(), thread.loader_id(loader)?);
        let found = load(thread, loader, name)?;
        let class = found.ok_or_else(|| thread.throw(Error::CLASS_NOT_FOUND, bromo_classfile::mutf8::to_str_lossy(name)))?;
        if let Some(caller) = caller.and_then(|mirror| mirror.mirrored_class(thread)) {
            check_package_access(thread, loader, caller, class)?;
        }
        if initialize {
            classes::initialize(thread, class)?;
        }
        Ok(Some(class))
    }

    fn JVM_FindLoadedClass(thread, loader: Option<Handle<'s>>, name: Handle<'s>) -> Option<ClassId> {
        let loader = thread.loader_id(loader)?;
        Ok(find_symbol(internal_name(thread, name)).and_then(|name| classes::find_loaded(loader, name)))
    }

    fn JVM_DefineClassWithSource(
        thread,
        name: Option<&'s [u8]>,
        loader: Option<Handle<'s>>,
        bytes: *const u8,
        length: i32,
        protection_domain: Option<Handle<'s>>,
        source: Option<&'s [u8]>,
    ) -> Option<ClassId> {
        let source = &String::from_utf8_lossy(source.unwrap_or(b"__JVM_DefineClass__"));
        let name = name.map(|name| thread.checked_symbol(name)).transpose()?;
        let definition = Definition { loader: thread.loader_id(loader)?, name: name.as_deref().copied(), protection_domain, source, ..Definition::default() };
        // SAFETY: the caller is libjava.
        unsafe { classes::define(thread, class_file(bytes, length), definition) }.map(Some)
    }

    fn JVM_LookupDefineClass(
        thread,
        lookup: ClassId,
        name: Option<&'s [u8]>,
        bytes: *const u8,
        length: i32,
        protection_domain: Option<Handle<'s>>,
        initialize: bool,
        flags: i32,
        class_data: Option<Handle<'s>>,
    ) -> Option<ClassId> {
        let hidden = Hidden {
            nest_host: (flags & NESTMATE != 0).then(|| access::nest_host(thread, lookup)).transpose()?,
            is_strong: flags & STRONG != 0,
            honours_annotations: flags & VM_ANNOTATIONS != 0,
            class_data,
        };
        let (hidden, source) = ((flags & HIDDEN != 0).then_some(hidden), &lookup.to_string());
        let name = name.map(|name| thread.checked_symbol(name)).transpose()?;
        let definition = Definition { loader: lookup.loader, name: name.as_deref().copied(), protection_domain, source, hidden, may_race: false };
        // SAFETY: the caller is libjava.
        let class = unsafe { classes::define(thread, class_file(bytes, length), definition) }?;
        if initialize { classes::initialize(thread, class) } else { classes::link(thread, class) }.map(|()| Some(class))
    }

    fn JVM_GetSystemPackage(thread, name: Handle<'s>) -> Option<Handle<'s>> {
        jdk().boot_loader.location_of(&name.to_text(thread)).map(|location| thread.new_string(&location)).transpose()
    }

    fn JVM_GetSystemPackages(thread) -> Handle<'s> {
        let string = thread.vm.known().classes.string;
        thread.new_array_from(string, jdk().boot_loader.packages(), |thread, name| thread.new_string(&name).map(Some))
    }
}
