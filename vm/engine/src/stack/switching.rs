//! Having a frame go on in the debug interpreter. All unoptimised tiers build the same frame, so only its return address
//! changes.

use bromo_classfile::bytecode::{self, Instruction};
use bromo_classfile::descriptor;
use bromo_layout::frame::unoptimized;
use bromo_runtime::{SlowPath, Stub};

use super::frames::{Activity, Exit, Frame, FrameKind};
use super::stack_maps::state_at;
use crate::stub_table::stub_address;

impl Frame {
    /// An optimised frame deoptimises, and which interpreter it goes on in is decided then.
    pub fn switch_to_debug_interpreter(&self) {
        match self.kind() {
            FrameKind::Entry => {}
            FrameKind::Optimized(..) => self.deoptimize_on_return(),
            FrameKind::Unoptimized => self.switch_unoptimized(),
        }
    }

    fn switch_unoptimized(&self) {
        let (body, bci, return_address) = (self.body(), self.bci(), self.callee.return_address());
        let returns_to = |stub| return_address.get() == stub_address(stub).address();
        if returns_to(Stub::DebugReturn3) || returns_to(Stub::DebugReturn5) {
            return;
        }
        // A native method has no instruction.
        let Some((instruction, next)) = bytecode::decode(&body.code, bci) else { return };
        let (stub, popped, pushed) = match (self.activity, instruction) {
            (Activity::Calling, Instruction::Invoke(kind, index)) => {
                let called = body.pool.member(index).descriptor.bytes();
                let arguments = descriptor::parameter_slots(called) + usize::from(kind.has_receiver());
                let stub = if next - bci == 3 { Stub::DebugReturn3 } else { Stub::DebugReturn5 };
                (stub, arguments, descriptor::return_type(called).basic_type.slots())
            }
            (Activity::InSlowPath, _) => match Exit(self.callee).path() {
                SlowPath::Poll | SlowPath::Hot => (Stub::DebugResume, 0, 0),
                // No template can be entered halfway, but these paths can be taken twice.
                SlowPath::Resolve
                | SlowPath::LoadConstant
                | SlowPath::NewInstance
                | SlowPath::NewArray
                | SlowPath::NewMultiArray => (Stub::DebugRepeat, 0, 0),
                SlowPath::MonitorEnter if matches!(instruction, Instruction::MonitorEnter) => (Stub::DebugLocked, 1, 0),
                SlowPath::MonitorEnter => (Stub::DebugEntered, 0, 0),
                _ => return,
            },
            _ => return,
        };
        let slots = usize::from(body.max_locals) + state_at(body, bci).stack.len() - popped;
        self.pointer.half_word(unoptimized::TOP).set(unoptimized::slot(slots as i32 - 1) as u32 | pushed as u32);
        return_address.set(stub_address(stub).address());
    }
}
