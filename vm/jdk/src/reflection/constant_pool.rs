//! `jdk.internal.reflect.ConstantPool`, through which the library reads annotations. A pool is named by its class.
//!
//! It is the pool that the class was first defined with, followed by the constants of later annotations.

use bromo_engine::classes::{self, lookup};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{ClassId, MemberRef, Meta, Pool, Symbol, Tag};

use super::{new_executable, new_field};
use crate::known::NamedFields;

const METHODS: &[Tag] = &[Tag::Method, Tag::InterfaceMethod];
const MEMBERS: &[Tag] = &[Tag::Field, Tag::Method, Tag::InterfaceMethod];

/// The pool and index of an entry that has one of `tags`, or any tag if there are none.
fn entry(thread: &mut Thread, class: ClassId, index: i32, tags: &[Tag]) -> JavaResult<(Meta<Pool>, u16)> {
    let first_length = class.pool.map_or(0, |pool| pool.tags.len());
    let found = match usize::try_from(index) {
        Ok(0) | Err(_) => None,
        Ok(index) if index < first_length => class.pool.zip(Some(index)),
        Ok(index) => thread.latest_version(class).map(|version| (version.annotation_constants, index - first_length)),
    };
    let found = found.filter(|(pool, index)| *index < pool.tags.len()).map(|(pool, index)| (pool, index as u16));
    match found {
        Some((pool, index)) if tags.is_empty() || tags.contains(&pool.tag(index)) => Ok((pool, index)),
        Some(_) => Err(thread.throw(Error::ILLEGAL_ARGUMENT, "Wrong type at constant pool index")),
        None => Err(thread.throw(Error::ILLEGAL_ARGUMENT, "Constant pool index out of bounds")),
    }
}

fn class_at(thread: &mut Thread, class: ClassId, index: i32, may_load: bool) -> JavaResult<Option<ClassId>> {
    let (pool, index) = entry(thread, class, index, &[Tag::Class])?;
    if may_load {
        classes::class_at(thread, class, index).map(Some)
    } else {
        Ok(classes::find_loaded(class.loader, pool.symbol(index)))
    }
}

fn member_at<'s>(
    thread: &mut Thread<'s>,
    class: ClassId,
    index: i32,
    tags: &[Tag],
    may_load: bool,
) -> JavaResult<Option<Handle<'s>>> {
    let (pool, index) = entry(thread, class, index, tags)?;
    let MemberRef { class: holder, name, descriptor } = pool.member(index);
    let Some(holder) = class_at(thread, class, holder.into(), may_load)? else { return Ok(None) };
    let member = match pool.tag(index) {
        Tag::Field => lookup::field(holder, name, descriptor).map(|field| new_field(thread, field)),
        _ => lookup::method(holder, name, descriptor).map(|method| new_executable(thread, method)),
    };
    member
        .unwrap_or_else(|| {
            Err(thread.throw(Error("java/lang/RuntimeException"), "Unable to look up member in target class"))
        })
        .map(Some)
}

fn strings<'s>(thread: &mut Thread<'s>, symbols: &[Symbol]) -> JavaResult<Handle<'s>> {
    let string = thread.vm.known().classes.string;
    thread.new_array_from(string, symbols, |thread, symbol| thread.new_string_from_mutf8(symbol.bytes()).map(Some))
}

exports! {
    fn JVM_GetClassConstantPool(thread, class: ClassId) -> Option<Handle<'s>> {
        if class.pool.is_none() {
            return Ok(None);
        }
        let object = thread.boot_class("jdk/internal/reflect/ConstantPool").and_then(|kind| thread.new_instance(kind))?;
        object.write(thread, "constantPoolOop", thread.mirror(class));
        Ok(Some(object))
    }

    fn JVM_ConstantPoolGetSize(_, _pool: Handle<'s>, class: ClassId) -> i32 {
        let added = class.version.load().map(|version| version.annotation_constants);
        Ok(class.pool.iter().chain(&added).map(|pool| pool.tags.len() as i32).sum())
    }

    fn JVM_ConstantPoolGetTagAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> u8 {
        entry(thread, class, index, &[]).map(|(pool, index)| pool.tag(index) as u8)
    }

    fn JVM_ConstantPoolGetClassAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Option<ClassId> {
        class_at(thread, class, index, true)
    }

    fn JVM_ConstantPoolGetClassAtIfLoaded(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Option<ClassId> {
        class_at(thread, class, index, false)
    }

    fn JVM_ConstantPoolGetMethodAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Option<Handle<'s>> {
        member_at(thread, class, index, METHODS, true)
    }

    fn JVM_ConstantPoolGetMethodAtIfLoaded(
        thread,
        _pool: Handle<'s>,
        class: ClassId,
        index: i32,
    ) -> Option<Handle<'s>> {
        member_at(thread, class, index, METHODS, false)
    }

    fn JVM_ConstantPoolGetFieldAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Option<Handle<'s>> {
        member_at(thread, class, index, &[Tag::Field], true)
    }

    fn JVM_ConstantPoolGetFieldAtIfLoaded(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Option<Handle<'s>> {
        member_at(thread, class, index, &[Tag::Field], false)
    }

    fn JVM_ConstantPoolGetMemberRefInfoAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Handle<'s> {
        let (pool, index) = entry(thread, class, index, MEMBERS)?;
        let member = pool.member(index);
        strings(thread, &[pool.symbol(member.class), member.name, member.descriptor])
    }

    fn JVM_ConstantPoolGetClassRefIndexAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> i32 {
        entry(thread, class, index, MEMBERS).map(|(pool, index)| pool.pair(index).0.into())
    }

    fn JVM_ConstantPoolGetNameAndTypeRefIndexAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> i32 {
        entry(thread, class, index, &[MEMBERS, &[Tag::InvokeDynamic]].concat()).map(|(pool, index)| pool.pair(index).1.into())
    }

    fn JVM_ConstantPoolGetNameAndTypeRefInfoAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Handle<'s> {
        let (pool, index) = entry(thread, class, index, &[Tag::NameAndType])?;
        strings(thread, &<[Symbol; 2]>::from(pool.name_and_type(index)))
    }

    fn JVM_ConstantPoolGetIntAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> i32 {
        entry(thread, class, index, &[Tag::Integer]).map(|(pool, index)| pool.word(index) as i32)
    }

    fn JVM_ConstantPoolGetLongAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> i64 {
        entry(thread, class, index, &[Tag::Long]).map(|(pool, index)| pool.double_word(index) as i64)
    }

    fn JVM_ConstantPoolGetFloatAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> f32 {
        entry(thread, class, index, &[Tag::Float]).map(|(pool, index)| f32::from_bits(pool.word(index)))
    }

    fn JVM_ConstantPoolGetDoubleAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> f64 {
        entry(thread, class, index, &[Tag::Double]).map(|(pool, index)| f64::from_bits(pool.double_word(index)))
    }

    fn JVM_ConstantPoolGetStringAt(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Handle<'s> {
        let (pool, index) = entry(thread, class, index, &[Tag::String])?;
        thread.intern_mutf8(pool.symbol(index).bytes())
    }

    fn JVM_ConstantPoolGetUTF8At(thread, _pool: Handle<'s>, class: ClassId, index: i32) -> Handle<'s> {
        let (pool, index) = entry(thread, class, index, &[Tag::Utf8])?;
        thread.new_string_from_mutf8(pool.symbol(index).bytes())
    }
}
