//! Methods of the class library that the compiler knows by name.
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
mod raw_memory;
mod routines;
mod strings;

use bromo_classfile::descriptor;
use bromo_layout::{Annotations, LoaderId, MethodId};
use bromo_runtime::TrapReason;

use super::calls::Call;
use super::paths::Outcomes;
use super::{Builder, Flow};
use crate::explain::Verdict;
use crate::ir::{Binary, Callee, Graph, Relation, Value};
use crate::reduce::Condition;

/// `None` leaves the call alone.
type Expansion = Flow<Option<Outcomes>>;

/// A call of a method that may be an intrinsic.
#[derive(Clone, Copy)]
struct Candidate<'c> {
    method: MethodId,
    class: &'static str,
    name: &'static str,
    descriptor: &'static str,
    call: &'c Call,
    args: &'c [Value],
}

impl Builder<'_> {
    pub(super) fn intrinsic(&mut self, method: MethodId, call: &Call) -> Expansion {
        let body = method.body();
        let is_marked = body.annotations.has(Annotations::INTRINSIC_CANDIDATE) || body.flags.is_native();
        let is_also_known = || method.name.is("reachabilityFence") || method.name.is("hashCode");
        if body.class.loader != LoaderId::BOOT || !(is_marked || is_also_known()) {
            return Ok(None);
        }
        if body.annotations.has(Annotations::INSTRUMENTED) {
            // The stub of `Object`'s constructor registers finalizers, so its bytecode must not be inlined.
            return method.is_constructor().then(|| self.call_out(Callee::Direct(method), call)).transpose();
        }
        let [class, name, descriptor] = [body.class.name, method.name, method.descriptor]
            .map(|text| str::from_utf8(text.bytes()).unwrap_or_default());
        let candidate = Candidate { method, class, name, descriptor, call, args: &call.args };
        let expansion = match class {
            "jdk/internal/misc/Unsafe" => self.unsafe_intrinsic(candidate),
            "java/lang/Class" => self.class_intrinsic(candidate),
            "java/lang/Math" | "java/lang/StrictMath" => self.math_intrinsic(candidate),
            _ if name == "valueOf" => self.box_intrinsic(candidate),
            "java/lang/Integer" | "java/lang/Long" | "java/lang/Float" | "java/lang/Double" => {
                self.bit_intrinsic(candidate)
            }
            _ => Self::bulk_expander(class).unwrap_or(Self::object_intrinsic)(self, candidate),
        }?;
        if expansion.is_some() {
            self.explain(method, Verdict::Intrinsic);
        }
        Ok(expansion)
    }

    /// For the classes whose intrinsics take the place of a loop. None of those calls the method that it replaces.
    fn bulk_expander(class: &str) -> Option<fn(&mut Self, Candidate<'_>) -> Expansion> {
        let package = class.rsplit_once('/')?.0;
        Some(match (package, class) {
            (_, "java/lang/StringLatin1" | "java/lang/StringUTF16" | "java/lang/StringCoding") => {
                Self::string_intrinsic
            }
            (_, "sun/nio/cs/ISO_8859_1$Encoder") => Self::string_intrinsic,
            (_, "java/util/Arrays" | "jdk/internal/util/ArraysSupport") => Self::comparison_intrinsic,
            (_, "java/math/BigInteger") => Self::big_number_intrinsic,
            (_, "java/util/Base64$Encoder" | "java/util/Base64$Decoder") => Self::digest_intrinsic,
            ("java/util/zip" | "sun/security/provider", _) => Self::digest_intrinsic,
            ("com/sun/crypto/provider", _) => Self::cipher_intrinsic,
            _ => return None,
        })
    }

    /// Ends the method being compiled if it is an intrinsic itself. A loop over long arrays gets hot long before any
    /// of its callers do.
    pub(super) fn expand_root(&mut self) -> Flow {
        let method = self.scope().body.method;
        let is_bulk = || str::from_utf8(method.class().name.bytes()).ok().and_then(Self::bulk_expander).is_some();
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

    /// Requires that `count` items from `start` lie within `length`, which is not negative.
    fn require_span(&mut self, start: Value, count: Value, length: Value) -> Flow {
        self.require_not_negative(start)?;
        self.require_not_negative(count)?;
        let room = self.ir.binary(Binary::Sub, length, start);
        let overruns = self.ir.compare(Relation::Less, room, count);
        self.require(!overruns)
    }
}
