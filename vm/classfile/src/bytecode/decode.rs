//! From bytes to an [`Instruction`].

use super::op::*;
use super::{BinaryOp, CompareOp, Condition, Const, Instruction, InvokeKind, Kind, LookupSwitch, StackOp, TableSwitch};
use crate::BasicType;

// Each table lists the members of a family in the order of their opcodes.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [BasicType; 8] = {
    use BasicType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] = {
    use BinaryOp::*;
    [Shl, Shr, Ushr, And, Or, Xor]
};
const CONVERSIONS: [BasicType; 15] = {
    use BasicType::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
const COMPARISONS: [CompareOp; 5] = {
    use CompareOp::*;
    [Lcmp, Fcmpl, Fcmpg, Dcmpl, Dcmpg]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};

/// The instruction at `bci` and the bci after it, unless it is malformed or runs past the end of `code`.
///
/// The last two bytes of `invokeinterface` and `invokedynamic` are ignored, so that the VM can keep data in them.
#[inline]
pub fn decode(code: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    use Instruction as I;

    let rest = code.get(bci as usize..)?;
    let opcode = *rest.first()?;
    let Some(length) = super::fixed_length(opcode) else { return decode_variable_length(code, bci) };
    let bytes = rest.get(..length as usize)?;

    let nth = |first: u8| usize::from(opcode - first);
    let byte = || u16::from(bytes[1]);
    let short = || u16::from_be_bytes([bytes[1], bytes[2]]);
    let near = || bci.wrapping_add_signed(i32::from(short() as i16));
    let far = || bci.wrapping_add_signed(i32::from_be_bytes([bytes[1], bytes[2], bytes[3], bytes[4]]));

    let instruction = match opcode {
        NOP => I::Nop,
        ACONST_NULL => I::Const(Const::Null),
        ICONST_M1..=ICONST_5 => I::Const(Const::Int(i32::from(opcode) - i32::from(ICONST_0))),
        LCONST_0..=LCONST_1 => I::Const(Const::Long((opcode - LCONST_0).into())),
        FCONST_0..=FCONST_2 => I::Const(Const::Float((opcode - FCONST_0).into())),
        DCONST_0..=DCONST_1 => I::Const(Const::Double((opcode - DCONST_0).into())),
        BIPUSH => I::Const(Const::Int((bytes[1] as i8).into())),
        SIPUSH => I::Const(Const::Int((short() as i16).into())),
        LDC => I::Ldc(byte()),
        LDC_W => I::Ldc(short()),
        LDC2_W => I::Ldc2(short()),

        ILOAD..=ALOAD => I::Load(KINDS[nth(ILOAD)], byte()),
        ILOAD_0..=ALOAD_3 => I::Load(KINDS[nth(ILOAD_0) / 4], nth(ILOAD_0) as u16 % 4),
        IALOAD..=SALOAD => I::ArrayLoad(ELEMENTS[nth(IALOAD)]),
        ISTORE..=ASTORE => I::Store(KINDS[nth(ISTORE)], byte()),
        ISTORE_0..=ASTORE_3 => I::Store(KINDS[nth(ISTORE_0) / 4], nth(ISTORE_0) as u16 % 4),
        IASTORE..=SASTORE => I::ArrayStore(ELEMENTS[nth(IASTORE)]),
        POP..=SWAP => I::Stack(STACK_OPS[nth(POP)]),

        IADD..=DREM => I::Binary(ARITHMETIC[nth(IADD) / 4], KINDS[nth(IADD) % 4]),
        INEG..=DNEG => I::Neg(KINDS[nth(INEG)]),
        ISHL..=LXOR => I::Binary(BITWISE[nth(ISHL) / 2], KINDS[nth(ISHL) % 2]),
        IINC => I::Iinc(byte(), (bytes[2] as i8).into()),
        I2L..=I2S => I::Convert(KINDS[nth(I2L) / 3 % 4], CONVERSIONS[nth(I2L)]),
        LCMP..=DCMPG => I::Compare(COMPARISONS[nth(LCMP)]),

        IFEQ..=IFLE => I::If(CONDITIONS[nth(IFEQ)], near()),
        IF_ICMPEQ..=IF_ICMPLE => I::IfIcmp(CONDITIONS[nth(IF_ICMPEQ)], near()),
        IF_ACMPEQ..=IF_ACMPNE => I::IfAcmp(CONDITIONS[nth(IF_ACMPEQ)], near()),
        IFNULL => I::IfNull(near()),
        IFNONNULL => I::IfNonNull(near()),
        GOTO => I::Goto(near()),
        GOTO_W => I::Goto(far()),
        JSR => I::Jsr(near()),
        JSR_W => I::Jsr(far()),
        RET => I::Ret(byte()),
        IRETURN..=ARETURN => I::Return(Some(KINDS[nth(IRETURN)])),
        RETURN => I::Return(None),

        GETSTATIC => I::GetStatic(short()),
        PUTSTATIC => I::PutStatic(short()),
        GETFIELD => I::GetField(short()),
        PUTFIELD => I::PutField(short()),
        INVOKEVIRTUAL => I::Invoke(InvokeKind::Virtual, short()),
        INVOKESPECIAL => I::Invoke(InvokeKind::Special, short()),
        INVOKESTATIC => I::Invoke(InvokeKind::Static, short()),
        INVOKEINTERFACE => I::Invoke(InvokeKind::Interface, short()),
        INVOKEDYNAMIC => I::Invoke(InvokeKind::Dynamic, short()),
        NEW => I::New(short()),
        NEWARRAY => I::NewArray(BasicType::from_array_code(bytes[1])?),
        ANEWARRAY => I::ANewArray(short()),
        MULTIANEWARRAY => I::MultiANewArray(short(), bytes[3]),
        ARRAYLENGTH => I::ArrayLength,
        ATHROW => I::Athrow,
        CHECKCAST => I::CheckCast(short()),
        INSTANCEOF => I::InstanceOf(short()),
        MONITORENTER => I::MonitorEnter,
        MONITOREXIT => I::MonitorExit,
        _ => return None,
    };
    Some((instruction, bci + length))
}

fn decode_variable_length(code: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    match code[bci as usize..] {
        [TABLESWITCH, ..] => TableSwitch::decode(code, bci).map(|(it, next)| (Instruction::TableSwitch(it), next)),
        [LOOKUPSWITCH, ..] => LookupSwitch::decode(code, bci).map(|(it, next)| (Instruction::LookupSwitch(it), next)),
        [WIDE, IINC, a, b, c, d, ..] => {
            Some((Instruction::Iinc(u16::from_be_bytes([a, b]), i16::from_be_bytes([c, d])), bci + 6))
        }
        [WIDE, opcode, a, b, ..] => {
            let index = u16::from_be_bytes([a, b]);
            let instruction = match opcode {
                ILOAD..=ALOAD => Instruction::Load(KINDS[usize::from(opcode - ILOAD)], index),
                ISTORE..=ASTORE => Instruction::Store(KINDS[usize::from(opcode - ISTORE)], index),
                RET => Instruction::Ret(index),
                _ => return None,
            };
            Some((instruction, bci + 4))
        }
        _ => None,
    }
}
