//! What each instruction does to virtual objects.

use bromo_classfile::bytecode::Kind;
use bromo_runtime::Intrinsic;
use bromo_runtime::intrinsics::ThreadIntrinsic;

use super::heap::{Form, Restart};
use super::{Walk, field_types};
use crate::ir::{
    Access, Block, Callee, Fence, FrameState, Literal, ObjectType, Op, Place, Relation, Shape, Stamp, State, Value,
    Values, VectorBox,
};

impl Walk<'_> {
    pub(super) fn instruction(&mut self, block: Block, value: Value) {
        let node = &self.graph[value];
        let (op, state) = (node.op, node.state);
        let mut args: Values = node.args.iter().map(|&arg| self.name(arg)).collect();
        if let Op::Rebox(boxed) = op {
            return self.rebox(block, value, boxed, args[0]);
        }
        if op == Op::KeepReachable && self.drafts[block].heap.fields(args[0]).is_some() {
            return self.keep_reachable(block, args[0]);
        }
        if let Some(state) = state.filter(|_| self.rules.candidates.contains(value)) {
            return self.allocate(block, value, args, state);
        }
        if args.iter().any(|&arg| self.forms[arg].is_some()) {
            if self.perform_virtually(block, value, &args).is_some() {
                return;
            }
            if self.shows_frames(op) {
                let objects = args.iter().filter(|&&arg| self.drafts[block].heap.fields(arg).is_some());
                for object in objects.copied().collect::<Values>() {
                    self.pin(object);
                }
            }
            for arg in &mut args {
                *arg = self.materialize(block, *arg);
            }
        }
        if op == Op::LockedObject {
            for (_, object) in self.drafts[block].heap.locks.clone() {
                self.pin(object);
            }
        }

        let translated = state.map(|state| self.translate(block, state));
        // Nothing may be allocated while an address is in use, or while a copy is made without barriers.
        if op.has_side_effect() || matches!(op, Op::ElementAddress(_) | Op::TryNew | Op::Caught) {
            self.drafts[block].heap.restart = None;
        } else if let Some((original, translated)) = state.zip(translated) {
            self.offer_restart(block, Restart { original, translated });
        }
        if args != self.graph[value].args || translated != state {
            self.edits.push((value, args, translated));
        }
        self.drafts[block].body.push(value);
    }

    /// A state that guards share stays as it was first seen, so that it is still the same where their paths meet.
    fn offer_restart(&mut self, block: Block, offered: Restart) {
        let restart = &mut self.drafts[block].heap.restart;
        *restart = restart.filter(|known| known.original == offered.original).or(Some(offered));
    }

    fn allocate(&mut self, block: Block, object: Value, args: Values, original: State) {
        let translated = self.translate(block, original);
        self.offer_restart(block, Restart { original, translated });
        let (shape, fields) = match self.graph[object].op {
            Op::Box(class) => (Shape::Box(class), args),
            Op::BoxVector(boxed) => return self.track(block, object, Form::of_vector(boxed), args),
            Op::New(class) | Op::NewArray(class) => {
                let types = field_types(self.graph, object).unwrap_or_default();
                (Shape::Object(class), types.into_iter().map(|ty| self.graph.constant(Literal::zero(ty))).collect())
            }
            other => unreachable!("{other:?} is no candidate"),
        };
        let handler = self.error_handler(original).map(|(frame, bci)| (self.graph[frame].body, bci));
        self.track(block, object, Form { shape, field_count: fields.len(), handler }, fields);
    }

    /// Nothing can watch a virtual object, so only the real ones that it leads to need be kept.
    fn keep_reachable(&mut self, block: Block, value: Value) {
        if let Some(fields) = self.drafts[block].heap.fields(value).cloned() {
            fields.into_iter().for_each(|field| self.keep_reachable(block, field));
        } else if matches!(self.graph[value].stamp, Stamp::Reference(_)) && self.graph.literal(value).is_none() {
            let real = self.materialize(block, value);
            self.append(block, Op::KeepReachable, &[real], Stamp::Void, None);
        }
    }

    fn rebox(&mut self, block: Block, value: Value, boxed: VectorBox, object: Value) {
        if !self.rules.candidates.contains(value) {
            return self.alias(value, object);
        }
        // The API's own Java code makes ordinary objects, whose field is an array.
        let is_vector = self.forms[object] == Some(Form::of_vector(boxed));
        let lanes = self.drafts[block].heap.fields(object).filter(|_| is_vector).cloned().unwrap_or_else(|| {
            let real = self.materialize(block, object);
            Values::from_slice(&[self.append(block, Op::UnboxVector(boxed), &[real], boxed.lanes.stamp(), None)])
        });
        self.track(block, value, Form::of_vector(boxed), lanes);
    }

    /// `None` if the instruction needs its objects.
    fn perform_virtually(&mut self, block: Block, value: Value, args: &[Value]) -> Option<()> {
        let op = self.graph[value].op;
        if op == Op::Compare(Relation::Equal) {
            let is_same = self.are_same(block, args[0], args[1]).or_else(|| self.are_same(block, args[1], args[0]))?;
            return self.fold(value, Literal::Int(is_same.into()));
        }
        let object = args[0];
        let mut fields = self.drafts[block].heap.fields(object)?.clone();
        let shape = self.form(object).shape;
        let class = shape.class();
        match op {
            Op::InstanceOf { class: target, is_exact, .. } => {
                let is_instance = ObjectType::exactly(class).is_instance(target, is_exact)?;
                return self.fold(value, Literal::Int(is_instance.into()));
            }
            Op::Load(Access::CLASS) => return self.fold(value, Literal::Class(class)),
            Op::Load(Access::LENGTH) if class.is_array() => return self.fold(value, Literal::Int(fields.len() as i32)),
            Op::UnboxVector(boxed) if shape == Shape::Vector(boxed) => self.alias(value, fields[0]),
            _ if matches!(shape, Shape::Vector(_)) => return None,
            Op::Load(access) => self.alias(value, fields[self.field_index(access, args)?]),
            // A box may come from the cache, which other threads share.
            _ if self.is_box(object) => return None,
            Op::Store(access) => {
                let stored = args.last().filter(|&&stored| !self.drafts[block].heap.reaches([stored], object))?;
                fields[self.field_index(access, args)?] = *stored;
                self.drafts[block].heap.set_virtual(object, fields);
            }
            // A debugger can ask which monitors a thread owns.
            Op::MonitorEnter if self.view.is_for_debugging() => return None,
            Op::MonitorEnter => {
                let held: u16 = self.graph.frames(self.graph[value].state?).map(|frame| self.graph[frame].locks).sum();
                let depth = held.checked_sub(1).filter(|&depth| depth < FrameState::MAX_ELIDED_DEPTH)?;
                self.drafts[block].heap.locks.push((depth, object));
            }
            Op::Fence(Fence::Publication) => return Some(()),
            Op::MonitorExit => self.drafts[block].heap.unlock(object)?,
            _ => return None,
        }
        self.translation.clear();
        Some(())
    }

    fn fold(&mut self, value: Value, literal: Literal) -> Option<()> {
        let constant = self.graph.constant(literal);
        self.alias(value, constant);
        Some(())
    }

    /// A virtual object has no other name than its own, unless it is a box from the cache.
    fn are_same(&self, block: Block, object: Value, other: Value) -> Option<bool> {
        self.drafts[block].heap.fields(object)?;
        let is_decided = !self.is_box(object) || object == other || self.graph.literal(other) == Some(Literal::Null);
        is_decided.then_some(object == other)
    }

    /// Which field of its virtual object a load or store reaches, if that is known.
    fn field_index(&self, access: Access, args: &[Value]) -> Option<usize> {
        let Form { shape, field_count, .. } = self.form(args[0]);
        let class = shape.class();
        match access.place {
            Place::Field(field) => class.instance_fields().position(|other| other == field),
            Place::Element if class.is_array() && Kind::of(class.element_type) == Kind::of(access.ty) => {
                usize::try_from(self.graph.integer(args[1])?).ok().filter(|&index| index < field_count)
            }
            _ => None,
        }
    }

    /// Whether the class library makes this call to say that a stack walk may have read its arguments from the frame.
    fn shows_frames(&self, op: Op) -> bool {
        let Op::Call(Callee::Direct(method)) = op else { return false };
        self.view.intrinsic(method) == Some(Intrinsic::Thread(ThreadIntrinsic::EnsureMaterialized))
    }
}
