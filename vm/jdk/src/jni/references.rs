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
    handle.map_or(0, |handle| handle.slot().address().0 as u64)
}

/// A handle that stays good in the current scope, for a `jobject` of any kind.
///
/// # Safety
/// `bits` is a `jobject`.
#[inline]
pub(crate) unsafe fn local_from_bits(thread: &mut Thread, bits: u64) -> Option<Handle> {
    // SAFETY: the caller's contract. A cleared weak reference is turned into null before it is used.
    let reference = unsafe { Address(bits as usize).as_ptr::<Slot>().as_ref().map(|slot| Handle::of_root(slot)) };
    local(thread, reference)
}

fn local(thread: &mut Thread, reference: Option<Handle>) -> Option<Handle> {
    Option::<Handle>::from_c(thread, reference).ok().flatten()
}

fn cell_of(reference: Option<Handle>) -> Option<Cell> {
    Cell::from_address(reference?.slot().address())
}

fn new_cell(env: Env, reference: Option<Handle>, strength: Strength) -> Option<Handle> {
    let create = |thread: &mut Thread| {
        let object = local(thread, reference)?;
        let global = Global::new(thread, Some(object), strength).ok()?;
        // SAFETY: the cell is a root until C code deletes the reference, and is checked for null at each use.
        Some(unsafe { Handle::of_root(global.0.slot()) })
    };
    env.running(|thread| thread.scope(create))
}

fn delete_cell(env: Env, reference: Option<Handle>, strength: Strength) {
    // The thread runs, so that no collection is visiting the cell.
    env.running(|_| cell_of(reference).filter(|cell| cell.has_strength(strength)).into_iter().for_each(Cell::free));
}

fn check_capacity(capacity: i32) -> JavaResult<Status> {
    (0..=MAX_LOCAL_CAPACITY).contains(&capacity).then_some(Status).ok_or(Thrown)
}

entries! {
    fn NewLocalRef(_, object: Option<Handle>) -> Option<Handle> {
        Ok(object)
    }

    fn EnsureLocalCapacity(_, capacity: i32) -> Status {
        check_capacity(capacity)
    }

    fn PushLocalFrame(thread, capacity: i32) -> Status {
        check_capacity(capacity).inspect(|Status| local_frames::push(thread))
    }
}

extern "C" fn PopLocalFrame(env: Env, result: Option<Handle>) -> Option<Handle> {
    env.running(|thread| {
        let kept = local(thread, result);
        local_frames::pop(thread, kept)
    })
}

extern "C" fn DeleteLocalRef(env: Env, reference: Option<Handle>) {
    if let Some(handle) = reference {
        env.running_in_callers_mode(|thread| thread.delete_handle(handle));
    }
}

extern "C" fn NewGlobalRef(env: Env, reference: Option<Handle>) -> Option<Handle> {
    new_cell(env, reference, Strength::Strong)
}

extern "C" fn NewWeakGlobalRef(env: Env, reference: Option<Handle>) -> Option<Handle> {
    new_cell(env, reference, Strength::Weak)
}

extern "C" fn DeleteGlobalRef(env: Env, reference: Option<Handle>) {
    delete_cell(env, reference, Strength::Strong);
}

extern "C" fn DeleteWeakGlobalRef(env: Env, reference: Option<Handle>) {
    delete_cell(env, reference, Strength::Weak);
}

extern "C" fn GetObjectRefType(_: Env, reference: Option<Handle>) -> jobjectRefType {
    match cell_of(reference) {
        Some(cell) if cell.has_strength(Strength::Strong) => jobjectRefType::JNIGlobalRefType,
        Some(cell) if cell.has_strength(Strength::Weak) => jobjectRefType::JNIWeakGlobalRefType,
        None if reference.is_some() => jobjectRefType::JNILocalRefType,
        _ => jobjectRefType::JNIInvalidRefType,
    }
}
