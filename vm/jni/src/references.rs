//! Local, global and weak references.

#![allow(non_snake_case)]

use bromo_engine::objects::Global;
use bromo_engine::{Handle, JavaResult, Thread, Thrown};
use bromo_layout::{Address, Cell, Slot, Strength};
use jni_sys::jobjectRefType;

use super::local_frames;
use super::table::Table;
use super::types::Status;
use crate::entry::{Env, FromC};

/// The most that C code may ask for, as on HotSpot. It may use many more without asking.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

pub(super) fn install(table: &mut Table) {
    install!(table, NewLocalRef, DeleteLocalRef, EnsureLocalCapacity, PushLocalFrame, PopLocalFrame);
    install!(table, NewGlobalRef, DeleteGlobalRef, NewWeakGlobalRef, DeleteWeakGlobalRef, GetObjectRefType);
}

/// A `jobject` as a register has it.
#[inline]
pub(super) fn handle_bits(handle: Option<Handle>) -> u64 {
    handle.map_or(0, |handle| handle.root_address().0 as u64)
}

/// A handle that stays good in the current scope, for a `jobject` of any kind.
///
/// # Safety
/// `bits` is a `jobject`.
#[inline]
pub unsafe fn local_from_bits<'s>(thread: &mut Thread<'s>, bits: u64) -> Option<Handle<'s>> {
    // SAFETY: the caller's contract. A cleared weak reference is turned into null before it is used.
    let reference = unsafe { Address(bits as usize).as_ptr::<Slot>().as_ref().map(|slot| Handle::of_root(slot)) };
    local(thread, reference)
}

fn local<'s>(thread: &mut Thread<'s>, reference: Option<Handle<'s>>) -> Option<Handle<'s>> {
    Option::<Handle>::from_c(thread, reference).ok().flatten()
}

fn cell_of(reference: Option<Handle>) -> Option<Cell> {
    Cell::from_address(reference?.root_address())
}

fn new_cell<'s>(env: Env<'s>, reference: Option<Handle<'s>>, strength: Strength) -> Option<Handle<'s>> {
    let create = |thread: &mut Thread| {
        let object = reference?.upgrade(thread)?;
        let global = Global::new(thread, Some(object), strength).ok()?;
        // SAFETY: the cell is a root until C code deletes the reference, and is checked for null at each use.
        Some(unsafe { Handle::of_root(global.into_cell().slot()) })
    };
    env.running(|thread| thread.scope(create))
}

fn delete_cell<'s>(env: Env<'s>, reference: Option<Handle<'s>>, strength: Strength) {
    // The thread runs, so that no collection is visiting the cell.
    env.running(|_| {
        if let Some(cell) = cell_of(reference).filter(|cell| cell.has_strength(strength)) {
            // SAFETY: C code owns the reference, and gives it up.
            unsafe { cell.free() };
        }
    });
}

fn check_capacity(capacity: i32) -> JavaResult<Status> {
    (0..=MAX_LOCAL_CAPACITY).contains(&capacity).then_some(Status).ok_or(Thrown)
}

entries! {
    enter_in_callers_mode:

    fn NewLocalRef(_, object: Option<Handle<'s>>) -> Option<Handle<'s>> {
        Ok(object)
    }

    fn EnsureLocalCapacity(_, capacity: i32) -> Status {
        check_capacity(capacity)
    }

    fn PushLocalFrame(thread, capacity: i32) -> Status {
        check_capacity(capacity).inspect(|Status| local_frames::push(thread))
    }
}

extern "C" fn PopLocalFrame<'s>(env: Env<'s>, result: Option<Handle<'s>>) -> Option<Handle<'s>> {
    env.running_in_callers_mode(|thread| {
        let kept = local(thread, result);
        // SAFETY: JNI's contract.
        unsafe { local_frames::pop(thread, kept) }
    })
}

extern "C" fn DeleteLocalRef<'s>(env: Env<'s>, reference: Option<Handle<'s>>) {
    if let Some(handle) = reference {
        // SAFETY: JNI's contract.
        env.running_in_callers_mode(|thread| unsafe { thread.local_handles().delete(handle.root_address()) });
    }
}

extern "C" fn NewGlobalRef<'s>(env: Env<'s>, reference: Option<Handle<'s>>) -> Option<Handle<'s>> {
    new_cell(env, reference, Strength::Strong)
}

extern "C" fn NewWeakGlobalRef<'s>(env: Env<'s>, reference: Option<Handle<'s>>) -> Option<Handle<'s>> {
    new_cell(env, reference, Strength::Weak)
}

extern "C" fn DeleteGlobalRef<'s>(env: Env<'s>, reference: Option<Handle<'s>>) {
    delete_cell(env, reference, Strength::Strong);
}

extern "C" fn DeleteWeakGlobalRef<'s>(env: Env<'s>, reference: Option<Handle<'s>>) {
    delete_cell(env, reference, Strength::Weak);
}

extern "C" fn GetObjectRefType<'s>(_: Env<'s>, reference: Option<Handle<'s>>) -> jobjectRefType {
    match cell_of(reference) {
        Some(cell) if cell.has_strength(Strength::Strong) => jobjectRefType::JNIGlobalRefType,
        Some(cell) if cell.has_strength(Strength::Weak) => jobjectRefType::JNIWeakGlobalRefType,
        None if reference.is_some() => jobjectRefType::JNILocalRefType,
        _ => jobjectRefType::JNIInvalidRefType,
    }
}
