//! The arithmetic of ML-KEM and ML-DSA.

use bromo_runtime::intrinsics::PolynomialIntrinsic;

use super::{Builder, Expansion, Flow};
use crate::ir::{Routine, Value};

const COEFFICIENTS: i32 = 256;

impl Builder<'_> {
    pub(super) fn polynomial_intrinsic(&mut self, operation: PolynomialIntrinsic, args: &[Value]) -> Expansion {
        if !self.may_require() {
            return Ok(None);
        }
        let (polynomials, rest) = args.split_at(operation.polynomials.into());
        let whole = |&array: &Value| self.prefix(operation.coefficient, array, COEFFICIENTS);
        let spans = polynomials.iter().map(whole).collect::<Flow<Vec<_>>>()?;
        self.run(Routine::Leaf(operation.leaf), &spans, &rest[..operation.ints.into()]);
        let one = self.ir.int(1);
        self.expand_to(one)
    }
}
