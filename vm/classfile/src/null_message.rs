//! The message of a `NullPointerException` that the VM raises (JEP 358), in HotSpot's words.

mod origins;

use crate::bytecode::{self, Const, Instruction, InvokeKind, Kind};
use crate::flow::{Body, Effect};
use crate::mutf8::to_str_lossy as text;
use crate::{BasicType, MemberRef, descriptor};
use origins::Origins;

/// How many fields and array elements of an expression are spelled out.
const MAX_DETAIL: u32 = 5;

/// How many operands a message may mention. Indices have no limit of detail, and code can nest them very deeply.
const MAX_OPERANDS: u32 = 256;

/// The names that a message uses.
pub trait Names {
    /// The field or method at `index` of the constant pool.
    fn member(&self, index: u16) -> Option<MemberRef<'_>>;

    /// The name of local variable `slot`, from the first entry of the `LocalVariableTable` for which
    /// `start_pc <= bci && bci <= start_pc + length`.
    fn local_variable(&self, slot: u16, bci: u32) -> Option<&[u8]>;
}

/// What failed at `bci`, and if it can be told, what was null.
///
/// `None` if the instruction does not dereference anything, or calls a constructor: then the program made the exception.
pub fn null_message(body: &Body<'_>, bci: u32, names: &impl Names) -> Option<String> {
    let (instruction, _) = bytecode::decode(body.code, bci)?;
    let action = failed_action(&instruction, names)?;
    // The reference is always the deepest operand.
    let Effect::Replace(operands, _) = Effect::of(&instruction, body.pool) else { return None };

    let mut writer = ExpressionWriter { body, names, origins: &Origins::up_to(body, bci), operands_left: MAX_OPERANDS };
    let Some(cause) = writer.operand(bci, operands.checked_sub(1)?, MAX_DETAIL) else { return Some(action) };
    let is_result = matches!(writer.origin(bci, operands - 1), Some((_, Instruction::Invoke(..))));
    Some(format!("{action} because {}\"{cause}\" is null", if is_result { "the return value of " } else { "" }))
}

fn failed_action(instruction: &Instruction<'_>, names: &impl Names) -> Option<String> {
    let array = |element: BasicType| if element == BasicType::Byte { "byte/boolean" } else { element.name() };
    Some(match *instruction {
        Instruction::ArrayLoad(element) => format!("Cannot load from {} array", array(element)),
        Instruction::ArrayStore(element) => format!("Cannot store to {} array", array(element)),
        Instruction::ArrayLength => "Cannot read the array length".into(),
        Instruction::Athrow => "Cannot throw exception".into(),
        Instruction::MonitorEnter => "Cannot enter synchronized block".into(),
        Instruction::MonitorExit => "Cannot exit synchronized block".into(),
        Instruction::GetField(index) => format!("Cannot read field \"{}\"", text(names.member(index)?.name)),
        Instruction::PutField(index) => format!("Cannot assign field \"{}\"", text(names.member(index)?.name)),
        Instruction::Invoke(kind, index) if kind.has_receiver() => {
            let method = names.member(index).filter(|method| method.name != b"<init>")?;
            format!("Cannot invoke \"{}\"", method_name(method))
        }
        _ => return None,
    })
}

const ABBREVIATED: [&str; 2] = ["java.lang.Object", "java.lang.String"];
const PACKAGE: &str = "java.lang.";

fn class_name(name: &[u8]) -> String {
    let name = descriptor::binary_name(name);
    if ABBREVIATED.contains(&name.as_str()) { name[PACKAGE.len()..].into() } else { name }
}

fn method_name(method: MemberRef<'_>) -> String {
    // In parameters HotSpot goes by prefix, so it also shortens `StringBuilder`.
    let parameters = descriptor::parameters(method.descriptor).map(|parameter| {
        let name = descriptor::external_name(parameter.descriptor);
        if ABBREVIATED.iter().any(|prefix| name.starts_with(prefix)) { name[PACKAGE.len()..].into() } else { name }
    });
    format!("{}.{}({})", class_name(method.class), text(method.name), parameters.collect::<Vec<_>>().join(", "))
}

/// Turns the instructions that computed an operand back into an expression.
struct ExpressionWriter<'a, N> {
    body: &'a Body<'a>,
    names: &'a N,
    origins: &'a Origins,
    operands_left: u32,
}

impl<'a, N: Names> ExpressionWriter<'a, N> {
    /// The instruction that pushed the slot which is `depth` below the top of the stack before `user`.
    fn origin(&self, user: u32, depth: usize) -> Option<(u32, Instruction<'a>)> {
        let bci = self.origins.of(user, depth)?;
        Some((bci, bytecode::decode(self.body.code, bci)?.0))
    }

    fn operand(&mut self, user: u32, depth: usize, detail: u32) -> Option<String> {
        let less_detail = detail.checked_sub(1)?;
        self.operands_left = self.operands_left.checked_sub(1)?;
        let (bci, instruction) = self.origin(user, depth)?;
        Some(match instruction {
            Instruction::Load(Kind::Int | Kind::Reference, slot) => self.local(slot, bci, user),
            Instruction::Const(Const::Null) => "null".into(),
            Instruction::Const(Const::Int(value)) => value.to_string(),
            Instruction::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let (array, index) = (self.operand(bci, 1, less_detail), self.operand(bci, 0, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => {
                let field = self.names.member(index)?;
                format!("{}.{}", class_name(field.class), text(field.name))
            }
            Instruction::GetField(index) => {
                let owner = self.operand(bci, 0, less_detail).map(|owner| owner + ".").unwrap_or_default();
                owner + &text(self.names.member(index)?.name)
            }
            Instruction::Invoke(kind, index) if kind != InvokeKind::Dynamic => method_name(self.names.member(index)?),
            _ => return None,
        })
    }

    /// A local variable that is loaded at `bci`, for the instruction at `user`.
    fn local(&self, slot: u16, bci: u32, user: u32) -> String {
        if let Some(name) = self.names.local_variable(slot, bci) {
            return text(name).into();
        }
        if !self.origins.may_have_written(user, slot) {
            let mut end = usize::from(!self.body.is_static);
            if usize::from(slot) < end {
                return "this".into();
            }
            for (position, parameter) in descriptor::parameters(self.body.descriptor).enumerate() {
                end += parameter.basic_type.slots();
                if usize::from(slot) < end {
                    return format!("<parameter{}>", position + 1);
                }
            }
        }
        format!("<local{slot}>")
    }
}
