//! Checking the arrays that a [`Routine`] is given, and running it.

use bromo_layout::{BasicType, FieldId};
use bromo_runtime::Leaf;

use super::{Builder, Flow};
use crate::ir::{Access, Binary, Op, Routine, Stamp, Value};

/// Elements of an array that are known to be there.
#[derive(Clone, Copy)]
pub(super) struct Span {
    array: Value,
    start: Value,
    ty: BasicType,
}

impl Builder<'_> {
    pub(super) fn span(&mut self, ty: BasicType, array: Value, start: Value, count: Value) -> Flow<Span> {
        self.require_not_null(array)?;
        let length = self.ir.length(array);
        self.require_span(start, count, length).map(|()| Span { array, start, ty })
    }

    /// Characters of `1 << shift` bytes, in an array of bytes.
    pub(super) fn text_span(&mut self, shift: i64, array: Value, start: Value, count: Value) -> Flow<Span> {
        self.require_not_null(array)?;
        let bytes = self.ir.length(array);
        let length = self.ir.binary_with(Binary::Shr, bytes, shift);
        self.require_span(start, count, length)?;
        Ok(Span { array, start: self.ir.binary_with(Binary::Shl, start, shift), ty: BasicType::Byte })
    }

    pub(super) fn bytes_at(&mut self, array: Value, start: Value, count: i32) -> Flow<Span> {
        let count = self.ir.int(count);
        self.span(BasicType::Byte, array, start, count)
    }

    pub(super) fn prefix(&mut self, ty: BasicType, array: Value, count: i32) -> Flow<Span> {
        let (zero, count) = (self.ir.int(0), self.ir.int(count));
        self.span(ty, array, zero, count)
    }

    pub(super) fn array_in(&mut self, holder: Value, field: FieldId) -> Value {
        let holder = if field.flags.is_static() { self.ir.mirror(field.class) } else { holder };
        self.ir.load(Access::field(field), &[holder], Stamp::of_type(BasicType::Reference))
    }

    /// Passes the addresses of the spans, and then the `rest`.
    pub(super) fn run(&mut self, routine: Routine, spans: &[Span], rest: &[Value]) -> Value {
        let address =
            |span: &Span| self.effect(Op::ElementAddress(span.ty), &[span.array, span.start], Stamp::LONG, None);
        let args: Vec<_> = spans.iter().map(address).chain(rest.iter().copied()).collect();
        let stamp = if gives_int(routine) { Stamp::INT } else { Stamp::Void };
        self.effect(Op::Routine(routine), &args, stamp, None)
    }
}

fn gives_int(routine: Routine) -> bool {
    use Leaf::*;
    let Routine::Leaf(leaf) = routine else { return routine == Routine::FindBytes };
    let is_hash = matches!(leaf, HashLatin1 | HashUtf16 | HashBytes | HashShorts | HashInts | HashLongs);
    let is_on_text = matches!(leaf, FindLatin1 | FindUtf16 | CompareLatin1WithUtf16 | DecodeBase64);
    let is_checksum = matches!(leaf, Crc32 | Crc32OfByte | Crc32c | Adler32);
    is_hash || is_on_text || is_checksum || matches!(leaf, MultiplyAdd | AesCounterMode | ChaCha20 | HoldsLock)
}
