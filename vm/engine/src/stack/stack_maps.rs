//! Which slots of a frame hold references.

use bromo_classfile::bytecode::{self, Instruction};
use bromo_classfile::descriptor::parameter_slots;
use bromo_classfile::flow::{self, Blocks, State, Types};
use bromo_layout::frame::unoptimized;
use bromo_layout::{Bci, BodyId, Slot};

use super::frames::{Activity, Frame, FrameKind};
use crate::{Map, Vm};

/// The maps of unoptimised frames, as offsets. They are worked out from the bytecode when a collection first needs them.
#[derive(Default)]
pub(crate) struct StackMaps(Map<(BodyId, Bci, Activity), Box<[i32]>>);

/// The kinds of the locals and operands before an instruction.
pub(crate) fn state_at(body: BodyId, bci: Bci) -> State {
    let method = body.flow_body();
    if method.code.is_empty() {
        return State::entry(&method);
    }
    let blocks = Blocks::new(method.code, method.handlers);
    Types::new(&method, &blocks).at(&method, &blocks, bci).expect("a frame is at a reachable instruction")
}

fn compute(body: BodyId, bci: Bci, activity: Activity) -> Box<[i32]> {
    let State { locals, mut stack } = state_at(body, bci);
    match (activity, bytecode::decode(&body.code, bci)) {
        (Activity::InSlowPath, _) => {}
        (Activity::Calling, Some((Instruction::Invoke(kind, index), _))) => {
            let arguments =
                parameter_slots(body.pool.member(index).descriptor.bytes()) + usize::from(kind.has_receiver());
            stack.truncate(stack.len() - arguments);
        }
        _ => stack.clear(),
    }
    let slots = (0..).zip(locals.iter().chain(&stack));
    slots.filter(|&(_, &slot)| slot == flow::Slot::Reference).map(|(index, _)| unoptimized::slot(index)).collect()
}

/// Adds the frame's references to `roots`.
pub(crate) fn add_roots(vm: &Vm, frame: &Frame, roots: &mut Vec<&Slot>) {
    match frame.kind() {
        FrameKind::Entry => {}
        FrameKind::Unoptimized => {
            let (key @ (body, bci, activity), mut maps) =
                ((frame.body(), frame.bci(), frame.activity), vm.execution.stack_maps.lock());
            let offsets = maps.0.entry(key).or_insert_with(|| compute(body, bci, activity));
            roots.extend(offsets.iter().map(|&offset| frame.pointer.reference(offset)));
        }
        FrameKind::Optimized(code, offset) => {
            let slot = |location| frame.reference_at(location).expect("a movable reference has a place");
            roots.extend(code.safepoint(offset).references().map(slot));
        }
    }
}
