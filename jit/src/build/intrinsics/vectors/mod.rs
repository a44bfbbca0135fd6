//! The Vector API. Each operation unboxes its operands and boxes its result, and those boxes cancel out.
//!
//! It needs the classes and the operator as constants, which they are once the library's methods have been inlined.

mod lanewise;
mod memory;
mod operations;

use bromo_layout::{BasicType, ClassId};
use bromo_runtime::vector_intrinsics::{VectorIntrinsic, VectorOperator, VectorParameter, VectorRole};
use bromo_runtime::{Constant, KnownClass, TrapReason};

use super::{Builder, Call, Expansion, Flow};
use crate::build::Stop;
use crate::ir::{Block, Lanes, OnNull, Op, Stamp, Value, Values, VectorBox};
use crate::vectors::Vectors;

/// The arguments of a call, by what they are for.
struct Request {
    operator: Option<VectorOperator>,
    /// The address of the function that the library has chosen, in place of an operator.
    function: Option<Value>,
    boxed: VectorBox,
    role: VectorRole,
    second: Option<(VectorBox, VectorRole)>,
    mask_box: Option<VectorBox>,
    operands: Values,
    /// `None` if all lanes take part.
    mask: Option<Value>,
    result: BasicType,
}

/// Why an operation gives no value.
enum Failure {
    /// It is left to the library. Nothing with an effect has been built.
    Declined,
    Stopped(Stop),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

type Attempt<T = Value> = Result<T, Failure>;

/// What an operation cannot do without.
fn needed<T>(it: Option<T>) -> Attempt<T> {
    it.ok_or(Failure::Declined)
}

impl<'a> Builder<'a> {
    pub(super) fn vector_intrinsic(&mut self, intrinsic: VectorIntrinsic, call: &Call) -> Expansion {
        let Some(request) = self.may_require().then(|| self.request(intrinsic, call)).flatten() else {
            return Ok(None);
        };
        match self.vector_operation(intrinsic.operation, &request) {
            Ok(result) => self.complete(result).map(Some),
            Err(Failure::Declined) => Ok(None),
            Err(Failure::Stopped(stop)) => Err(stop),
        }
    }

    fn request(&self, intrinsic: VectorIntrinsic, call: &Call) -> Option<Request> {
        let all = |wanted| intrinsic.parameters.iter().zip(&call.args).filter(move |&(&it, _)| it == wanted);
        let argument = |wanted| all(wanted).map(|(_, &arg)| arg).find(|&arg| !self.ir.object_type(arg).is_null);
        let described = |wanted| self.vector_box(self.ir.mirrored_class(argument(wanted)?)?);
        let operator = match argument(VectorParameter::Operator) {
            Some(number) => Some(intrinsic.operator(self.ir.graph.integer(number)?)?),
            None => None,
        };
        let (boxed, role) = described(VectorParameter::Class)?;
        Some(Request {
            operator,
            function: argument(VectorParameter::Function),
            boxed,
            role,
            second: described(VectorParameter::SecondClass),
            mask_box: described(VectorParameter::MaskClass).map(|(boxed, _)| boxed),
            operands: all(VectorParameter::Operand).map(|(_, &arg)| arg).collect(),
            mask: argument(VectorParameter::Mask),
            result: call.result.basic_type,
        })
    }

    /// `None` unless the class's vectors fit into a register.
    fn vector_box(&self, class: ClassId) -> Option<(VectorBox, VectorRole)> {
        let view = self.ir.view;
        let described = view.vector_class(class).filter(|_| view.is_initialized(class))?;
        let Constant::Int(count) = view.constant_field(None, described.length)? else { return None };
        let lanes = Lanes { ty: described.lane, count: count.try_into().ok()? };
        let (lanes, element) = match described.role {
            VectorRole::Mask => (lanes.integral(), BasicType::Boolean),
            _ => (lanes, lanes.ty),
        };
        let array = view.known_class(KnownClass::ArrayOf(element));
        let boxed = VectorBox { class, payload: described.payload, array, lanes };
        self.fits_register(lanes).then_some((boxed, described.role))
    }

    fn fits_register(&self, lanes: Lanes) -> bool {
        lanes.count.is_power_of_two() && lanes.bytes() <= self.compilation.cpu.vector_size()
    }

    fn vectors(&mut self, lanes: Lanes) -> Vectors<'_, 'a> {
        Vectors { ir: &mut self.ir, cpu: self.compilation.cpu, lanes }
    }

    fn unbox(&mut self, boxed: VectorBox, object: Value) -> Flow<Value> {
        let is_instance = self.ir.instance_of(object, boxed.class, true, OnNull::False);
        self.require(is_instance)?;
        Ok(self.ir.pure(Op::UnboxVector(boxed), &[object]))
    }

    fn unbox_mask(&mut self, request: &Request) -> Attempt<Option<Value>> {
        let Some(mask) = request.mask else { return Ok(None) };
        Ok(Some(self.unbox(needed(request.mask_box)?, mask)?))
    }

    fn box_vector(&mut self, boxed: VectorBox, vector: Value) -> Value {
        (self.has_allocated, self.has_vectors) = (true, true);
        let state = self.state_before();
        self.effect(Op::BoxVector(boxed), &[vector], Stamp::instance(boxed.class), Some(state))
    }

    /// For each value, its class if it is known to be a vector.
    pub(in crate::build) fn vector_classes(&self, values: &[Value]) -> Vec<Option<ClassId>> {
        let class_of = |&value: &Value| {
            let object = self.ir.object_type(value);
            object.exact_class().filter(|&class| object.is_non_null && self.ir.view.vector_class(class).is_some())
        };
        values.iter().map(class_of).collect()
    }

    /// Takes the vectors that enter a loop to keep their classes. The library's profiles mix all kinds of vector, so
    /// they cannot tell which methods to inline.
    pub(in crate::build) fn expect_same_vectors(&mut self, header: Block, classes: &[Option<ClassId>]) -> Flow {
        for (index, &class) in classes.iter().enumerate() {
            if let Some(class) = class.filter(|_| self.failures(TrapReason::TypeProfile) == 0) {
                let is_same = self.ir.instance_of(self.ir.graph[header].params[index], class, true, OnNull::False);
                self.guard(is_same, TrapReason::TypeProfile)?;
            }
        }
        Ok(())
    }
}
