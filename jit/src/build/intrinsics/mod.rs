//! Methods of the class library that the compiler replaces with its own code.
//!
//! An intrinsic covers the common case. For the rest it deoptimises once, after which the method is called or inlined
//! like any other; or, if the method is native, it branches to a call.

mod arrays;
mod big_numbers;
mod boxes;
mod ciphers;
mod digests;
mod math;
mod objects;
mod polynomials;
mod raw_memory;
mod remainder;
mod routines;
mod sorting;
mod strings;
mod vectors;

use bromo_classfile::descriptor;
use bromo_layout::{Annotations, MethodId};
use bromo_runtime::{Intrinsic, TrapReason};

use super::calls::Call;
use super::paths::Outcomes;
use super::{Builder, Flow};
use crate::explain::Verdict;
use crate::ir::{Binary, Callee, Graph, Relation, Value};
use crate::reduce::Condition;

/// `None` leaves the call alone.
type Expansion = Flow<Option<Outcomes>>;

/// A call of a method that is an intrinsic.
#[derive(Clone, Copy)]
struct Candidate<'c> {
    method: MethodId,
    call: &'c Call,
    args: &'c [Value],
}

/// Whether the intrinsic takes the place of a loop. None of those calls the method that it replaces.
fn replaces_loop(intrinsic: Intrinsic) -> bool {
    use Intrinsic::{Arrays, BigInteger, Cipher, Digest, Polynomial, String};
    matches!(intrinsic, String(_) | Arrays(_) | BigInteger(_) | Digest(_) | Cipher(_) | Polynomial(_))
}

impl Builder<'_> {
    pub(super) fn intrinsic(&mut self, method: MethodId, call: &Call) -> Expansion {
        let Some(intrinsic) = self.ir.view.intrinsic(method) else { return Ok(None) };
        if method.body().annotations.has(Annotations::INSTRUMENTED) {
            // The stub of `Object`'s constructor registers finalizers, so its bytecode must not be inlined.
            return method.is_constructor().then(|| self.call_out(Callee::Direct(method), call)).transpose();
        }
        let (candidate, args) = (Candidate { method, call, args: &call.args }, &call.args[..]);
        let expansion = match intrinsic {
            Intrinsic::Box { cache } => self.box_intrinsic(cache, candidate),
            Intrinsic::Vector(intrinsic) => self.vector_intrinsic(intrinsic, call),
            Intrinsic::Class(query) => self.class_intrinsic(query, candidate),
            Intrinsic::Math(function) => self.math_intrinsic(function, args),
            Intrinsic::Bits(function) => self.bit_intrinsic(function, args),
            Intrinsic::Unsafe(operation) => self.unsafe_intrinsic(operation, candidate),
            Intrinsic::String(operation) => self.string_intrinsic(operation, args),
            Intrinsic::Arrays(operation) => self.comparison_intrinsic(operation, args),
            Intrinsic::BigInteger(operation) => self.big_number_intrinsic(operation, args),
            Intrinsic::Digest(operation) => self.digest_intrinsic(operation, candidate),
            Intrinsic::Cipher(operation) => self.cipher_intrinsic(operation, candidate),
            Intrinsic::Polynomial(operation) => self.polynomial_intrinsic(operation, args),
            Intrinsic::Sort(operation) => self.sort_intrinsic(operation, args),
            _ => self.object_intrinsic(intrinsic, candidate),
        }?;
        if expansion.is_some() {
            self.explain(method, Verdict::Intrinsic);
        }
        Ok(expansion)
    }

    /// Ends the method being compiled if it is an intrinsic itself. A loop over long arrays gets hot long before any
    /// of its callers do.
    pub(super) fn expand_root(&mut self) -> Flow {
        let method = self.scope().body.method;
        let is_bulk = || self.ir.view.intrinsic(method).is_some_and(replaces_loop);
        if self.level() > 0 || self.compilation.request.osr.is_some() || !is_bulk() {
            return Ok(());
        }
        let args = self.ir.graph[Graph::ENTRY].params[..].into();
        let result = descriptor::parameters(method.descriptor.bytes()).return_type();
        let Some(outcomes) = self.intrinsic(method, &Call { args, result, count: None })? else { return Ok(()) };
        let result = self.merge(outcomes)?.result();
        self.leave_method(result)
    }

    fn expand_to(&mut self, result: Value) -> Expansion {
        self.complete(result).map(Some)
    }

    /// Whether an intrinsic here has never met a case that it does not cover.
    fn may_require(&self) -> bool {
        self.failures(TrapReason::Intrinsic) == 0
    }

    fn require(&mut self, condition: Condition) -> Flow {
        self.guard(condition, TrapReason::Intrinsic)
    }

    fn require_not_null(&mut self, object: Value) -> Flow {
        let is_null = self.ir.is_null(object);
        self.require(!is_null)
    }

    fn require_not_negative(&mut self, number: Value) -> Flow {
        let is_negative = self.ir.is_negative(number);
        self.require(!is_negative)
    }

    /// Requires that `number` is not negative, and less than `limit`.
    fn require_below(&mut self, number: Value, limit: i32) -> Flow {
        let limit = self.ir.int(limit);
        let is_below = self.ir.compare(Relation::Below, number, limit);
        self.require(is_below)
    }

    /// Requires that `count` items from `start` lie within `length`, which is not negative.
    fn require_span(&mut self, start: Value, count: Value, length: Value) -> Flow {
        self.require_not_negative(start)?;
        self.require_not_negative(count)?;
        let room = self.ir.binary(Binary::Sub, length, start);
        let overruns = self.ir.compare(Relation::Less, room, count);
        self.require(!overruns)
    }
}
