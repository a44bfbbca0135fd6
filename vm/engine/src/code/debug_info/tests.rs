use bromo_layout::{Meta, saved};
use bromo_runtime::Location::*;
use bromo_runtime::{self as plain, CompiledCode, FrameState, ScopeId};

use super::*;

fn id<T>(bits: u32) -> Meta<T> {
    // SAFETY: it is only compared.
    unsafe { Meta::from_bits(bits) }.unwrap()
}

fn scope(caller: Option<u32>, bci: Bci, slots: &[Location]) -> plain::Scope {
    plain::Scope { caller: caller.map(ScopeId), body: id(64), bci, slots: slots.into(), locks: 0, elided: [].into() }
}

fn safepoint(return_offset: u32, innermost: u32) -> plain::Safepoint {
    let state = FrameState { innermost: ScopeId(innermost), resumption: Resumption::AfterCall };
    plain::Safepoint { return_offset, references: [Stack(-8)].into(), state, landing_pad: None, trap: None }
}

fn through_an_archive(code: &CompiledCode) -> DebugInfo {
    saved::decode(&saved::encode(&DebugInfo::new(code))).unwrap()
}

#[test]
fn tables_come_back_as_they_were() {
    let registers = [Dead, Register(15), NarrowRegister(1), FloatRegister(2), DoubleRegister(3)];
    let others = [Stack(-4096), WideStack(-8), Virtual(VirtualId(0)), Narrow(u32::MAX), Wide([1, u32::MAX])];
    let lock = ElidedLock { index: 1, object: Virtual(VirtualId(0)) };
    let trap = Trap { reason: TrapReason::Cast, method: id(128), bci: 9 };
    let state = FrameState { innermost: ScopeId(0), resumption: Resumption::Reexecute };
    let info = through_an_archive(&CompiledCode {
        safepoints: vec![
            safepoint(5, 1),
            plain::Safepoint { state, landing_pad: Some(0), trap: Some(trap), ..safepoint(40, 0) },
        ],
        scopes: vec![
            plain::Scope { locks: 3, elided: [lock].into(), ..scope(Some(1), 65_535, &others) },
            scope(None, 7, &registers),
        ],
        virtual_objects: vec![VirtualObject { class: id(192), fields: [Narrow(4)].into(), cache: None }],
        ..CompiledCode::default()
    });

    assert!(info.safepoint(6).is_none());
    let call = info.safepoint(5).unwrap();
    assert_eq!((call.resumption, call.landing_pad, call.trap.is_some()), (Resumption::AfterCall, None, false));
    assert_eq!(Vec::from_iter(call.references()), [Stack(-8)]);
    let failure = info.safepoint(40).unwrap();
    assert_eq!((failure.resumption, failure.landing_pad), (Resumption::Reexecute, Some(0)));
    assert!(failure.trap == Some(trap));
    let frames = failure.scopes().map(|it| (it.bci, Vec::from_iter(it.slots()), it.locks(), it.entered_locks()));
    assert_eq!(Vec::from_iter(frames), [(65_535, others.to_vec(), 3, 2), (7, registers.to_vec(), 0, 0)]);
    assert_eq!(Vec::from_iter(failure.innermost().elided()), [lock]);
    let object = info.virtual_object(VirtualId(0));
    assert_eq!((object.class.bits(), &*object.fields), (192, &[Narrow(4)][..]));
}

#[test]
fn equal_records_are_stored_once() {
    let size = |count: u32| {
        let safepoints = (0..count).map(|index| safepoint(index, index)).collect();
        let scopes = (0..count).map(|_| scope(None, 3, &[Stack(-8), Dead])).collect();
        DebugInfo::new(&CompiledCode { safepoints, scopes, ..CompiledCode::default() }).records.len()
    };
    assert_eq!(size(100), size(1));
}
