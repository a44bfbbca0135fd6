//! The parts of calls and returns that both tiers share: following a call link at run time, and the result.

use bromo_arch::x64::sequences::{ARGUMENTS, METHOD, RESULT, thread};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{InvokeKind, Kind};
use bromo_layout::{BasicType, CallKind, CallLink, CallSite};

use super::load_typed;
use crate::x64::emitter::Emitter;
use crate::x64::operands::width;
use crate::x64::{SCRATCH, SPARE, member};

/// Holds the call link while the arguments are loaded.
pub const LINK: Reg = RAX;
/// What to call through after [`select_by_link`].
pub const CALL_TARGET: Mem = Mem::base(RAX, 0);

pub fn call_kind(kind: InvokeKind) -> CallKind {
    match kind {
        InvokeKind::Virtual => CallKind::Virtual,
        InvokeKind::Special => CallKind::Special,
        InvokeKind::Interface => CallKind::Interface,
        InvokeKind::Static | InvokeKind::Dynamic => CallKind::Static,
    }
}

/// Where argument slot `index` of a Java call travels.
pub fn argument_place(index: usize) -> RegMem {
    ARGUMENTS.get(index).map_or(thread::argument(index).into(), |&register| register.into())
}

/// Sets the method register and [`CALL_TARGET`] from the [`LINK`], which is not that of a call site. Each way to
/// dispatch ends with `then`. The arguments are in place, and a receiver is not null.
pub fn select_by_link(asm: &mut Assembler, kind: InvokeKind, mut then: impl FnMut(&mut Assembler)) {
    if matches!(kind, InvokeKind::Virtual | InvokeKind::Interface) {
        let not_vtable = asm.new_label();
        asm.test(W8, LINK, CallLink::VTABLE);
        asm.jcc(Cond::ZERO, not_vtable);
        asm.shr(W32, LINK, CallLink::INDEX_SHIFT);
        asm.select_virtual(LINK);
        asm.mov(W32, RAX, METHOD);
        then(asm);
        asm.bind(not_vtable);
    }
    if kind.has_receiver() {
        let direct = asm.new_label();
        asm.test(W8, LINK, CallLink::INTERFACE);
        asm.jcc(Cond::ZERO, direct);
        asm.shr(W64, LINK, 32);
        asm.mov(W32, METHOD, LINK);
        let target = asm.select_interface(METHOD);
        debug_assert_eq!(target, CALL_TARGET);
        then(asm);
        asm.bind(direct);
    }
    asm.shr(W64, LINK, 32);
    asm.mov(W32, METHOD, LINK);
    then(asm);
}

impl Emitter<'_> {
    /// If the [`LINK`] is that of a call site, makes it a direct one, and has `pass` put the appendix, which is in a
    /// register, after the arguments. The sizes in the link stay.
    pub fn unwrap_call_site(&mut self, pass: impl FnOnce(&mut Assembler, Reg)) {
        let [done, passed] = self.labels();
        let (asm, site, appendix) = (&mut self.asm, SPARE, SCRATCH);
        asm.mov(W32, site, LINK);
        asm.not(W32, site);
        asm.test(W8, site, CallLink::SITE);
        asm.jcc_short(Cond::NOT_ZERO, done);

        asm.mov(W64, site, LINK);
        asm.shr(W64, site, 32);
        asm.mov(W32, appendix, member!(site, CallSite, appendix));
        asm.test(W32, appendix, appendix);
        asm.jcc_short(Cond::ZERO, passed);
        asm.mov(W32, appendix, Mem::base(appendix, 0));
        pass(asm, appendix);
        asm.bind(passed);

        asm.mov(W32, site, member!(site, CallSite, method));
        asm.shl(W64, site, 32);
        asm.and(W32, LINK, !CallLink::DISPATCH_MASK as i32);
        asm.or(W64, LINK, site);
        asm.bind(done);
    }

    pub fn pop_result(&mut self, kind: Option<Kind>) {
        if let Some(kind) = kind {
            let value = self.operands.pop(kind);
            self.load(RESULT, value, width(kind));
        }
    }
}

/// Narrows an int to the method's return type (JVMS 6.5, `ireturn`).
pub fn narrow_result(asm: &mut Assembler, result: BasicType) {
    match result {
        BasicType::Boolean => asm.and(W32, RESULT, 1),
        BasicType::Byte | BasicType::Char | BasicType::Short => load_typed(asm, result, RESULT, RESULT),
        _ => {}
    }
}
