//! Linking instructions before they first run, for a snapshot.

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::{Bci, Body, ClassId, ClassState, MethodId};

use super::{is_polymorphic, lookup, resolve_instruction};
use crate::classes::find_loaded;
use crate::{JavaResult, Thread, compilation};

/// Whether resolving it would neither load nor initialise a class, nor fail for want of a member.
fn is_quiet(body: &Body, instruction: Instruction<'_>) -> Option<bool> {
    let class_at = |index| find_loaded(body.class.loader, body.pool.symbol(index));
    Some(match instruction {
        Instruction::New(index) | Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
            class_at(index).is_some()
        }
        Instruction::GetField(index)
        | Instruction::PutField(index)
        | Instruction::GetStatic(index)
        | Instruction::PutStatic(index) => {
            let member = body.pool.member(index);
            let field = lookup::field(class_at(member.class)?, member.name, member.descriptor)?;
            !field.flags.is_static() || field.class.is_initialized()
        }
        Instruction::Invoke(kind, index) if kind != InvokeKind::Dynamic => {
            let member = body.pool.member(index);
            let method = lookup::method(class_at(member.class)?, member.name, member.descriptor)?;
            !is_polymorphic(method) && (!method.flags().is_static() || method.class().is_initialized())
        }
        _ => false,
    })
}

impl Thread {
    /// Links an `invokedynamic` of a linked class.
    pub fn link_call_site_ahead(&mut self, method: MethodId, bci: Bci) -> JavaResult<()> {
        compilation::make_callable(self, method)?;
        self.scope(|thread| resolve_instruction(thread, method.body(), bci)).map(drop)
    }

    /// Links all of a class's instructions for which no program could tell the difference.
    pub fn link_quiet_instructions(&mut self, class: ClassId) {
        for body in class.methods.iter().map(|method| method.body()).filter(|_| class.state() >= ClassState::Linked) {
            for (bci, instruction) in bytecode::instructions(body.code.items()) {
                if is_quiet(&body, instruction) == Some(true)
                    && self.scope(|thread| resolve_instruction(thread, body, bci)).is_err()
                {
                    self.take_exception();
                }
            }
        }
    }
}
