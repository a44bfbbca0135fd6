use crate::decode::*;
use bromo_arch::x64::*;

const ALU_OPS: [AluOp; 8] =
    [AluOp::Add, AluOp::Or, AluOp::Adc, AluOp::Sbb, AluOp::And, AluOp::Sub, AluOp::Xor, AluOp::Cmp];

pub const CONDITIONS: [&str; 16] =
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

fn immediates(width: Width) -> impl Iterator<Item = i64> {
    let limit = 1 << (width.min(W32).bits() - 1);
    [0, 1, -1, 127, 128, -128, -129, limit - 1, -limit].into_iter().filter(move |n| (-limit..limit).contains(n))
}

fn length(emit: impl FnOnce(&mut Assembler)) -> u32 {
    let mut a = Assembler::new();
    emit(&mut a);
    a.offset()
}

#[test]
fn every_address() {
    for (mem, m) in all_addresses() {
        check!(mov(W32, RCX, mem) => "mov ecx, 4{m}");
        check!(mov(W8, mem, RSI) => "mov 1{m}, sil");
        check!(cmp(W64, mem, 1000) => "cmp 8{m}, 1000");
        check!(lea(W64, R10, mem) => "lea r10, 0{m}");
        check!(vmovdqu(V256, XMM9, mem) => "vmovdqu ymm9, 32{m}");
    }
}

#[test]
fn two_operands() {
    for w in WIDTHS {
        for ((reg, r), (rm, m)) in pairs(regs(w), reg_mems(w)) {
            check!(mov(w, reg, rm) => "mov {r}, {m}");
            check!(mov(w, rm, reg) => "mov {m}, {r}");
            check!(test(w, rm, reg) => "test {m}, {r}");
            check!(xchg(w, rm, reg) => "xchg {m}, {r}");
            check!(xadd(w, rm, reg) => "xadd {m}, {r}");
            check!(cmpxchg(w, rm, reg) => "cmpxchg {m}, {r}");
            check!(crc32(w, reg, rm) => "crc32 {}, {m}", crate::decode::reg(w.max(W32), reg));
            for op in ALU_OPS {
                check!(alu(op, w, reg, rm) => "{} {r}, {m}", lower(op));
                check!(alu(op, w, rm, reg) => "{} {m}, {r}", lower(op));
            }
        }
    }
}

#[test]
fn two_operands_wider_than_a_byte() {
    for w in [W16, W32, W64] {
        for ((reg, r), (rm, m)) in pairs(regs(w), reg_mems(w)) {
            check!(imul(w, reg, rm) => "imul {r}, {m}");
            check!(imul_imm(w, reg, rm, -3) => "imul {r}, {m}, -3");
            check!(imul_imm(w, reg, rm, 300) => "imul {r}, {m}, 300");
            check!(bsf(w, reg, rm) => "bsf {r}, {m}");
            check!(bsr(w, reg, rm) => "bsr {r}, {m}");
            check!(popcnt(w, reg, rm) => "popcnt {r}, {m}");
            check!(lzcnt(w, reg, rm) => "lzcnt {r}, {m}");
            check!(tzcnt(w, reg, rm) => "tzcnt {r}, {m}");
            check!(bt(w, rm, reg) => "bt {m}, {r}");
            check!(bts(w, rm, reg) => "bts {m}, {r}");
            check!(btr(w, rm, reg) => "btr {m}, {r}");
            check!(btc(w, rm, 9) => "btc {m}, 9");
            for (cond, c) in Cond::ALL.into_iter().zip(CONDITIONS) {
                check!(cmov(cond, w, reg, rm) => "cmov{c} {r}, {m}");
            }
        }
    }
}

#[test]
fn immediate_operands() {
    for w in WIDTHS {
        for ((rm, m), n) in pairs(reg_mems(w), immediates(w)) {
            check!(test(w, rm, n) => "test {m}, {n}");
            for op in ALU_OPS {
                check!(alu(op, w, rm, n) => "{} {m}, {n}", lower(op));
            }
            match rm {
                RegMem::Reg(dst) if w == W64 && n >= 0 => check!(mov(w, rm, n) => "mov {}, {n}", reg(W32, dst)),
                _ => check!(mov(w, rm, n) => "mov {m}, {n}"),
            }
        }
    }
    check!(mov(W64, R9, 1_i64 << 40) => "mov r9, {}", 1_i64 << 40);
    check!(mov(W64, R9, u32::MAX) => "mov r9d, -1");
    check!(and(W32, RCX, 0xFFFF_FFF0_u32) => "and ecx, -16");
    check!(cmp(W8, RCX, 0xFF) => "cmp cl, -1");
}

#[test]
fn one_operand() {
    for w in WIDTHS {
        for (rm, m) in reg_mems(w) {
            check!(inc(w, rm) => "inc {m}");
            check!(dec(w, rm) => "dec {m}");
            check!(neg(w, rm) => "neg {m}");
            check!(not(w, rm) => "not {m}");
            check!(mul(w, rm) => "mul {m}");
            check!(imul_wide(w, rm) => "imul {m}");
            check!(div(w, rm) => "div {m}");
            check!(idiv(w, rm) => "idiv {m}");
            for op in [ShiftOp::Rol, ShiftOp::Ror, ShiftOp::Shl, ShiftOp::Shr, ShiftOp::Sar] {
                check!(shift(op, w, rm, 1) => "{} {m}, 1", lower(op));
                check!(shift(op, w, rm, 7) => "{} {m}, 7", lower(op));
                check!(shift(op, w, rm, RCX) => "{} {m}, cl", lower(op));
            }
        }
    }
    for ((rm, m), (cond, c)) in pairs(reg_mems(W8), Cond::ALL.into_iter().zip(CONDITIONS)) {
        check!(setcc(cond, rm) => "set{c} {m}");
    }
}

#[test]
fn extensions() {
    for (dst, from) in pairs(Reg::ALL, [W8, W16]) {
        for (rm, m) in reg_mems(from) {
            check!(movzx(from, dst, rm) => "movzx {}, {m}", reg(W32, dst));
            check!(movsx(W32, from, dst, rm) => "movsx {}, {m}", reg(W32, dst));
            check!(movsx(W64, from, dst, rm) => "movsx {}, {m}", reg(W64, dst));
        }
    }
    for ((dst, d), (rm, m)) in pairs(regs(W64), reg_mems(W32)) {
        check!(movsxd(dst, rm) => "movsxd {d}, {m}");
        check!(movzx(W32, dst, rm) => "mov {}, {m}", reg(W32, dst));
    }
}

#[test]
fn stack() {
    for (rm, m) in reg_mems(W64) {
        check!(push(rm) => "push {m}");
        check!(pop(rm) => "pop {m}");
    }
    for n in immediates(W64) {
        check!(push(n) => "push {n}");
    }
}

#[test]
fn bit_manipulation() {
    for w in [W32, W64] {
        for (((dst, d), (other, o)), (rm, m)) in pairs(pairs(regs(w), regs(w)), reg_mems(w)) {
            check!(shlx(w, dst, rm, other) => "shlx {d}, {m}, {o}");
            check!(shrx(w, dst, rm, other) => "shrx {d}, {m}, {o}");
            check!(sarx(w, dst, rm, other) => "sarx {d}, {m}, {o}");
            check!(rorx(w, dst, rm, 5) => "rorx {d}, {m}, 5");
            check!(andn(w, dst, other, rm) => "andn {d}, {o}, {m}");
            check!(mulx(w, dst, other, rm) => "mulx {d}, {o}, {m}");
            check!(bswap(w, dst) => "bswap {d}");
        }
    }
}

#[test]
fn atomics_and_hints() {
    let mem = Mem::base(R8, 0);
    check!(lock().cmpxchg(W64, mem, RCX) => "lock cmpxchg 8[r8++0], rcx");
    check!(lock().xadd(W16, mem, RCX) => "lock xadd 2[r8++0], cx");
    check!(lock().add(W32, mem, 0) => "lock add 4[r8++0], 0");
    check!(prefetch(Prefetch::NonTemporal, mem) => "prefetchnta 1[r8++0]");
    check!(prefetch(Prefetch::T2, mem) => "prefetcht2 1[r8++0]");
    check!(prefetch(Prefetch::Write, mem) => "prefetchw 1[r8++0]");
    check!(ldmxcsr(mem) => "ldmxcsr 4[r8++0]");
    check!(stmxcsr(mem) => "stmxcsr 4[r8++0]");
}

#[test]
fn encodings_are_the_shortest() {
    assert_eq!(length(|a| a.mov(W64, RAX, 0)), 5);
    assert_eq!(length(|a| a.mov(W64, RAX, -1)), 7);
    assert_eq!(length(|a| a.add(W32, RCX, 127)), 3);
    assert_eq!(length(|a| a.add(W32, RAX, 128)), 5);
    assert_eq!(length(|a| a.shl(W32, RAX, 1)), 2);
    assert_eq!(length(|a| a.mov(W8, RAX, Mem::base(RBX, 0))), 2);
    assert_eq!(length(|a| a.vpxor(V256, XMM8, XMM9, XMM7)), 4);
}

#[test]
#[should_panic(expected = "is no immediate for W64")]
fn an_immediate_is_never_sign_extended_into_another_value() {
    Assembler::new().and(W64, RAX, 0xFFFF_FFFF_u32);
}
