//! Checksums, digests, ciphers and modular multiplication, for which the processor has better instructions than Java.

use bromo_layout::object::size_shift;
use bromo_layout::{BasicType, FieldId};

use super::{Builder, Candidate, Expansion, Flow, Outcomes};
use crate::ir::{Access, Binary, Op, Relation, Routine, Stamp, Value};

const AES_BLOCK: i32 = 16;
/// The words of an expanded 128-bit key. Longer keys have more.
const AES_SCHEDULE: i32 = 44;

/// Elements of an array that are known to be there.
#[derive(Clone, Copy)]
struct Span {
    array: Value,
    start: Value,
    ty: BasicType,
}

impl Builder<'_> {
    pub(super) fn routine_intrinsic(
        &mut self,
        Candidate { method, class, name, args, .. }: Candidate<'_>,
    ) -> Expansion {
        let (cpu, field) = (self.compilation.cpu, |name| method.class().field_named(name));
        if !cpu.avx2 || !self.may_require() || !self.ir.view.is_initialized(method.class()) {
            return Ok(None);
        }
        let result = match (class, name, field("K"), field("state").zip(field("ROUND_CONSTS"))) {
            ("java/util/zip/CRC32C", "updateBytes" | "updateDirectByteBuffer", ..) => self.crc32c(args)?,
            ("sun/security/provider/SHA2", "implCompress0", _, Some(fields)) if cpu.sha => self.sha256(fields, args)?,
            ("com/sun/crypto/provider/AESCrypt", "implEncryptBlock", Some(keys), _) if cpu.aes => {
                self.aes(Routine::AesEncrypt, keys, args)?
            }
            ("com/sun/crypto/provider/AESCrypt", "implDecryptBlock", Some(keys), _) if cpu.aes => {
                self.aes(Routine::AesDecrypt, keys, args)?
            }
            ("com/sun/crypto/provider/GHASH", "processBlocks", ..) if cpu.pclmul => self.ghash(args)?,
            ("java/math/BigInteger", "implMontgomeryMultiply", ..) => self.montgomery(args[0], &args[1..])?,
            ("java/math/BigInteger", "implMontgomerySquare", ..) => self.montgomery(args[0], args)?,
            _ => return Ok(None),
        };
        self.expand_to(result)
    }

    fn span(&mut self, ty: BasicType, array: Value, start: Value, count: Value) -> Flow<Span> {
        self.require_not_null(array)?;
        let length = self.ir.length(array);
        self.require_span(start, count, length).map(|()| Span { array, start, ty })
    }

    fn bytes_at(&mut self, array: Value, start: Value, count: i32) -> Flow<Span> {
        let count = self.ir.int(count);
        self.span(BasicType::Byte, array, start, count)
    }

    fn prefix(&mut self, ty: BasicType, array: Value, count: i32) -> Flow<Span> {
        let (zero, count) = (self.ir.int(0), self.ir.int(count));
        self.span(ty, array, zero, count)
    }

    fn array_in(&mut self, holder: Value, field: FieldId) -> Value {
        let holder = if field.flags.is_static() { self.ir.mirror(field.class) } else { holder };
        self.ir.load(Access::field(field), &[holder], Stamp::of_type(BasicType::Reference))
    }

    /// Passes the addresses of the spans, and then the `rest`.
    fn run(&mut self, routine: Routine, spans: &[Span], rest: &[Value]) -> Value {
        let address =
            |span: &Span| self.effect(Op::ElementAddress(span.ty), &[span.array, span.start], Stamp::LONG, None);
        let args: Vec<_> = spans.iter().map(address).chain(rest.iter().copied()).collect();
        let stamp = if matches!(routine, Routine::Crc32c | Routine::FindBytes) { Stamp::INT } else { Stamp::Void };
        self.effect(Op::Routine(routine), &args, stamp, None)
    }

    /// `(crc, array or address, from, to)`
    fn crc32c(&mut self, args: &[Value]) -> Flow<Value> {
        let count = self.ir.binary(Binary::Sub, args[3], args[2]);
        if self.is_wide(args[1]) {
            self.require_not_negative(count)?;
            let offset = self.ir.convert(args[2], BasicType::Long);
            let address = self.ir.binary(Binary::Add, args[1], offset);
            return Ok(self.run(Routine::Crc32c, &[], &[address, count, args[0]]));
        }
        let data = self.span(BasicType::Byte, args[1], args[2], count)?;
        Ok(self.run(Routine::Crc32c, &[data], &[count, args[0]]))
    }

    /// `(text, its length, pattern, its length, from)`
    pub(super) fn find_bytes(&mut self, args: &[Value]) -> Flow<Outcomes> {
        let (length, from, zero, missing) = (args[3], args[4], self.ir.int(0), self.ir.int(-1));
        let is_empty = self.ir.is_zero(length);
        self.require(!is_empty)?;
        let rest = self.ir.binary(Binary::Sub, args[1], from);
        let spans =
            [self.span(BasicType::Byte, args[0], from, rest)?, self.span(BasicType::Byte, args[2], zero, length)?];
        let search = |builder: &mut Self| {
            let slack = builder.ir.binary(Binary::Sub, rest, length);
            let places = builder.ir.binary_with(Binary::Add, slack, 1);
            let place = builder.run(Routine::FindBytes, &spans, &[places, length]);
            let (is_missing, index) = (builder.ir.is_negative(place), builder.ir.binary(Binary::Add, from, place));
            let result = builder.ir.select(is_missing, missing, index);
            builder.complete(result)
        };
        let is_too_long = self.ir.compare(Relation::Less, rest, length);
        self.either((is_too_long, 0.1), |builder| builder.complete(missing), search)
    }

    /// `(this, array, offset)`
    fn sha256(&mut self, (state, constants): (FieldId, FieldId), args: &[Value]) -> Flow<Value> {
        let [state, constants] = [state, constants].map(|field| self.array_in(args[0], field));
        let spans = [
            self.bytes_at(args[1], args[2], 64)?,
            self.prefix(BasicType::Int, state, 8)?,
            self.prefix(BasicType::Int, constants, 64)?,
        ];
        Ok(self.run(Routine::Sha256, &spans, &[]))
    }

    /// `(this, input, offset, output, offset)`
    fn aes(&mut self, routine: Routine, keys: FieldId, args: &[Value]) -> Flow<Value> {
        let keys = self.array_in(args[0], keys);
        let (input, output) =
            (self.bytes_at(args[1], args[2], AES_BLOCK)?, self.bytes_at(args[3], args[4], AES_BLOCK)?);
        let (schedule, words) = (self.prefix(BasicType::Int, keys, AES_SCHEDULE)?, self.ir.length(keys));
        let round_keys = self.ir.binary_with(Binary::Shr, words, 2);
        Ok(self.run(routine, &[input, output, schedule], &[round_keys]))
    }

    /// `(data, offset, blocks, state, key)`
    fn ghash(&mut self, args: &[Value]) -> Flow<Value> {
        let limit = self.ir.int(i32::MAX / AES_BLOCK);
        let is_small = self.ir.compare(Relation::Below, args[2], limit);
        self.require(is_small)?;
        let bytes = self.ir.binary_with(Binary::Mul, args[2], AES_BLOCK.into());
        let data = self.span(BasicType::Byte, args[0], args[1], bytes)?;
        let spans = [data, self.prefix(BasicType::Long, args[3], 2)?, self.prefix(BasicType::Long, args[4], 2)?];
        Ok(self.run(Routine::Ghash, &spans, &[bytes]))
    }

    /// `rest` is `(other factor, modulus, length, inverse, product)`. The product must not overlap the others.
    fn montgomery(&mut self, factor: Value, rest: &[Value]) -> Flow<Value> {
        let (length, product, zero) = (rest[2], rest[4], self.ir.int(0));
        let odd = self.ir.binary_with(Binary::And, length, 1);
        let (is_even, is_positive) = (self.ir.is_zero(odd), self.ir.compare(Relation::Less, zero, length));
        [is_even, is_positive].into_iter().try_for_each(|condition| self.require(condition))?;
        let mut spans = vec![self.span(BasicType::Int, product, zero, length)?];
        for input in [factor, rest[0], rest[1]] {
            let is_same = self.ir.compare(Relation::Equal, input, product);
            self.require(!is_same)?;
            spans.push(self.span(BasicType::Int, input, zero, length)?);
        }
        let words = self.ir.convert(length, BasicType::Long);
        let bytes = self.ir.binary_with(Binary::Shl, words, size_shift(BasicType::Int).into());
        self.run(Routine::MontgomeryMultiply, &spans, &[bytes, rest[3]]);
        Ok(product)
    }
}
