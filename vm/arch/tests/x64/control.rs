use crate::decode::*;
use crate::integer::CONDITIONS;
use bromo_arch::x64::*;

#[test]
fn backward_jumps_are_short_while_they_reach() {
    for (gap, length) in [(0, 2), (126, 2), (127, 6)] {
        for (cond, c) in Cond::ALL.into_iter().zip(CONDITIONS) {
            let mut a = Assembler::new();
            let top = a.here();
            a.nop(gap);
            a.jcc(cond, top);
            assert_eq!(a.offset(), gap + length);
            assert_eq!(listing(&a.finish().bytes).last(), Some(&format!("j{c} @0")));
        }
    }
}

#[test]
fn forward_references_land_on_the_label() {
    let mut a = Assembler::new();
    let end = a.new_label();
    a.jmp(end);
    a.jmp_short(end);
    a.jcc_short(Cond::Less, end);
    a.call(end);
    a.lea_label(RAX, end);
    a.cmp(W32, Mem::label(end).offset(4), 1000);
    a.bind(end);
    assert_eq!(a.label_offset(end), Some(31));
    let expected = ["jmp @31", "jmp @31", "jl @31", "call @31", "lea rax, [@31]", "cmp [@35], 1000"];
    assert_eq!(listing(&a.finish().bytes), expected);
}

#[test]
#[should_panic(expected = "too far for a short jump")]
fn a_short_jump_that_does_not_reach_is_caught() {
    let mut a = Assembler::new();
    let end = a.new_label();
    a.jmp_short(end);
    a.nop(128);
    a.bind(end);
    a.finish();
}

#[test]
fn absolute_targets_are_filled_in_at_placement() {
    let mut a = Assembler::new();
    a.call(Absolute(0x1100));
    a.jcc(Cond::Equal, Absolute(0x1200));
    a.jmp(Absolute(0x1000));
    let mut code = a.finish();
    code.relocate(0x1000).unwrap();
    assert_eq!(listing(&code.bytes), ["call @256", "je @512", "jmp @0"]);
    assert_eq!(code.relocate(1 << 40), Err(ExternalFixup { offset: 1, target: 0x1100 }));
}

#[test]
fn indirect_targets() {
    for (target, t) in reg_mems(W64) {
        let target = match target {
            RegMem::Reg(reg) => Target::Reg(reg),
            RegMem::Mem(mem) => Target::Mem(mem),
        };
        check!(jmp(target) => "jmp {t}");
        check!(call(target) => "call {t}");
    }
}

#[test]
fn jump_tables_hold_signed_distances() {
    let mut a = Assembler::new();
    let (before, after) = (a.here(), a.new_label());
    a.emit_u32(0);
    let table = a.here();
    a.jump_table_entry(before, table);
    a.jump_table_entry(after, table);
    a.bind(after);
    assert_eq!(a.finish().bytes, [0, -4, 8].map(i32::to_le_bytes).concat());
}

#[test]
fn alignment_pads_with_nops() {
    for start in 0..=32_u32 {
        let mut a = Assembler::new();
        for _ in 0..start {
            a.int3();
        }
        a.align(32);
        assert_eq!(a.offset(), start.next_multiple_of(32));
        assert!(listing(&a.finish().bytes[start as usize..]).iter().all(|text| text.starts_with("nop")));
    }
}

#[test]
fn conditions_negate_and_swap() {
    assert_eq!(Cond::Less.negate(), Cond::GreaterEqual);
    assert_eq!(Cond::Above.negate(), Cond::BelowEqual);
    assert_eq!(Cond::Less.swap(), Cond::Greater);
    assert_eq!(Cond::AboveEqual.swap(), Cond::BelowEqual);
}

#[test]
fn no_operands() {
    check!(ret() => "ret");
    check!(ret_pop(16) => "ret 16");
    check!(leave() => "leave");
    check!(int3() => "int3");
    check!(ud2() => "ud2");
    check!(pause() => "pause");
    check!(mfence() => "mfence");
    check!(cdq() => "cdq");
    check!(cqo() => "cqo");
    check!(rep_movsb() => "rep movsb");
    check!(rep_stosb() => "rep stosb al");
    check!(rep_stosq() => "rep stosq rax");
    check!(vzeroupper() => "vzeroupper");
}
