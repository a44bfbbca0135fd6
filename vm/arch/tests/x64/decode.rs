//! Decodes with iced-x86, and spells operands the same way on both sides of a comparison.

use bromo_arch::x64::*;
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

pub const WIDTHS: [Width; 4] = [W8, W16, W32, W64];
pub const VECTOR_WIDTHS: [VectorWidth; 3] = [V128, V256, V512];

/// Asserts that the call emits one instruction, which reads as the formatted text.
macro_rules! check {
    ($($method:ident($($argument:expr),*)).+ => $($expected:tt)*) => {{
        let mut a = Assembler::new();
        a$(.$method($($argument),*))+;
        assert_eq!(crate::decode::listing(&a.finish().bytes), [format!($($expected)*)]);
    }};
}
pub(crate) use check;

pub fn listing(bytes: &[u8]) -> Vec<String> {
    Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().map(|instruction| text(&instruction)).collect()
}

fn text(instruction: &Instruction) -> String {
    let lock = if instruction.has_lock_prefix() { "lock " } else { "" };
    let rep = if instruction.has_rep_prefix() { "rep " } else { "" };
    let operands: Vec<_> = (0..instruction.op_count()).filter_map(|index| operand(instruction, index)).collect();
    let mask = match (instruction.op_mask(), instruction.zeroing_masking()) {
        (Register::None, _) => String::new(),
        (mask, is_zeroing) => format!(" {{{}}}{}", lower(mask), if is_zeroing { "{z}" } else { "" }),
    };
    format!("{lock}{rep}{} {}{mask}", lower(instruction.mnemonic()), operands.join(", ")).trim_end().to_owned()
}

fn operand(instruction: &Instruction, index: u32) -> Option<String> {
    Some(match instruction.op_kind(index) {
        OpKind::Register => lower(instruction.op_register(index)),
        OpKind::NearBranch64 => format!("@{}", instruction.near_branch64()),
        OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
            format!("[@{}]", instruction.ip_rel_memory_address())
        }
        OpKind::Memory => {
            let name = |register| (register != Register::None).then(|| lower(register));
            let index = name(instruction.memory_index()).map(|index| (index, instruction.memory_index_scale()));
            let address = address(name(instruction.memory_base()), index, instruction.memory_displacement64() as i64);
            format!("{}{address}", instruction.memory_size().size())
        }
        OpKind::MemorySegRSI | OpKind::MemoryESRDI => return None,
        OpKind::Immediate8 => instruction.immediate8().cast_signed().to_string(),
        OpKind::Immediate16 => instruction.immediate16().cast_signed().to_string(),
        OpKind::Immediate32 => instruction.immediate32().cast_signed().to_string(),
        _ => instruction.immediate(index).cast_signed().to_string(),
    })
}

fn address(base: Option<String>, index: Option<(String, u32)>, disp: i64) -> String {
    let index = index.map(|(name, scale)| format!("{name}*{scale}"));
    format!("[{}+{}+{disp}]", base.unwrap_or_default(), index.unwrap_or_default())
}

pub fn lower(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

pub fn reg(width: Width, reg: Reg) -> String {
    // The decoder counts AH to BH among the byte registers.
    let skipped = if width == W8 && reg.number() >= 4 { 4 } else { 0 };
    let first = [Register::AL, Register::AX, Register::EAX, Register::RAX][width as usize];
    lower(first + (u32::from(reg.number()) + skipped))
}

pub fn vec(width: VectorWidth, xmm: Xmm) -> String {
    format!("{}mm{}", ['x', 'y', 'z'][width as usize], xmm.number())
}

pub fn xmm(xmm: Xmm) -> String {
    vec(V128, xmm)
}

/// Every combination of base, index and scale, with displacements on both sides of each change of encoding.
pub fn all_addresses() -> Vec<(Mem, String)> {
    let mut all = Vec::new();
    let name = |register| reg(W64, register);
    for disp in [0, 1, 127, 128, -128, -129, i32::MAX, i32::MIN] {
        all.push((Mem::absolute(disp), address(None, None, disp.into())));
        all.extend(Reg::ALL.map(|base| (Mem::base(base, disp), address(Some(name(base)), None, disp.into()))));
        for index in Reg::ALL.into_iter().filter(|&index| index != RSP) {
            for scale in [Scale::X1, Scale::X2, Scale::X4, Scale::X8] {
                let text = |base| address(base, Some((name(index), scale.bytes())), disp.into());
                all.push((Mem::scaled(index, scale, disp), text(None)));
                all.extend(Reg::ALL.map(|base| (Mem::indexed(base, index, scale, disp), text(Some(name(base))))));
            }
        }
    }
    all
}

/// One address for each combination of REX bits.
pub fn some_addresses(bytes: u32) -> [(Mem, String); 4] {
    [
        (Mem::base(RSP, 8), format!("{bytes}[rsp++8]")),
        (Mem::base(R13, 0), format!("{bytes}[r13++0]")),
        (Mem::scaled(R9, Scale::X8, 12).offset(4), format!("{bytes}[+r9*8+16]")),
        (Mem::indexed(R12, R12, Scale::X2, -300), format!("{bytes}[r12+r12*2+-300]")),
    ]
}

pub fn regs(width: Width) -> [(Reg, String); 16] {
    Reg::ALL.map(|register| (register, reg(width, register)))
}

pub fn reg_mems(width: Width) -> Vec<(RegMem, String)> {
    let registers = regs(width).into_iter().map(|(register, text)| (register.into(), text));
    registers.chain(some_addresses(width.bytes()).map(|(mem, text)| (mem.into(), text))).collect()
}

/// Registers of `width`, and memory operands of `bytes` bytes.
pub fn xmm_mems(width: VectorWidth, bytes: u32) -> Vec<(XmmMem, String)> {
    let registers = Xmm::ALL.into_iter().map(|register| (register.into(), vec(width, register)));
    registers.chain(some_addresses(bytes).map(|(mem, text)| (mem.into(), text))).collect()
}

pub fn pairs<A: Clone, B: Clone>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second: Vec<_> = second.into_iter().collect();
    first.into_iter().flat_map(|a| second.iter().map(move |b| (a.clone(), b.clone()))).collect()
}
