//! Checksums, message digests and Base64.

use bromo_layout::{BasicType, FieldId};
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::DigestIntrinsic;

use super::{Builder, Candidate, Expansion, Flow};
use crate::ir::{Binary, Relation, Routine, Value};

const ADLER_MODULUS: i64 = 65_521;
const KECCAK_LANES: i32 = 25;

impl Builder<'_> {
    pub(super) fn digest_intrinsic(
        &mut self,
        operation: DigestIntrinsic,
        Candidate { method, args, .. }: Candidate<'_>,
    ) -> Expansion {
        let cpu = self.compilation.cpu;
        if !self.may_require() || !self.ir.view.is_initialized(method.class()) {
            return Ok(None);
        }
        let result = match operation {
            DigestIntrinsic::Crc32 => self.checksum(Leaf::Crc32, args, args[3])?,
            DigestIntrinsic::Adler32 => self.checksum(Leaf::Adler32, args, args[3])?,
            DigestIntrinsic::Crc32c => {
                let count = self.ir.binary(Binary::Sub, args[3], args[2]);
                self.checksum(Leaf::Crc32c, args, count)?
            }
            DigestIntrinsic::Crc32OfByte => self.run(Routine::Leaf(Leaf::Crc32OfByte), &[], args),
            DigestIntrinsic::Adler32OfByte => self.adler32_of_byte(args[0], args[1]),
            DigestIntrinsic::Keccak => self.keccak(Leaf::Keccak, args)?,
            DigestIntrinsic::KeccakTwice => {
                let is_same = self.ir.compare(Relation::Equal, args[0], args[1]);
                self.require(!is_same)?;
                self.keccak(Leaf::KeccakTwice, args)?;
                self.ir.int(1)
            }
            DigestIntrinsic::Md5 { state } => self.compress_block(Leaf::Md5, 64, (state, BasicType::Int, 4), args)?,
            DigestIntrinsic::Sha1 { state } if cpu.has_sha() => {
                self.compress_block(Leaf::Sha1, 64, (state, BasicType::Int, 5), args)?
            }
            DigestIntrinsic::Sha256 { state, round_constants } if cpu.has_sha() && cpu.has_vectors() => {
                self.sha256((state, round_constants), args)?
            }
            DigestIntrinsic::Sha512 { state } => {
                self.compress_block(Leaf::Sha512, 128, (state, BasicType::Long, 8), args)?
            }
            DigestIntrinsic::EncodeBase64 => self.encode_base64(&args[1..])?,
            DigestIntrinsic::DecodeBase64 => self.decode_base64(&args[1..])?,
            _ => return Ok(None),
        };
        self.expand_to(result)
    }

    /// `(checksum, array or address, offset)`
    fn checksum(&mut self, leaf: Leaf, args: &[Value], count: Value) -> Flow<Value> {
        if self.is_wide(args[1]) {
            self.require_not_negative(count)?;
            let offset = self.ir.convert(args[2], BasicType::Long);
            let address = self.ir.binary(Binary::Add, args[1], offset);
            return Ok(self.run(Routine::Leaf(leaf), &[], &[address, count, args[0]]));
        }
        let data = self.span(BasicType::Byte, args[1], args[2], count)?;
        Ok(self.run(Routine::Leaf(leaf), &[data], &[count, args[0]]))
    }

    fn adler32_of_byte(&mut self, checksum: Value, byte: Value) -> Value {
        let byte = self.ir.binary_with(Binary::And, byte, 0xff);
        let low = self.ir.binary_with(Binary::And, checksum, 0xffff);
        let high = self.ir.binary_with(Binary::Ushr, checksum, 16);
        let low = self.adler32_sum(low, byte);
        let high = self.adler32_sum(high, low);
        let shifted = self.ir.binary_with(Binary::Shl, high, 16);
        self.ir.binary(Binary::Or, shifted, low)
    }

    /// Both terms are less than the modulus.
    fn adler32_sum(&mut self, left: Value, right: Value) -> Value {
        let sum = self.ir.binary(Binary::Add, left, right);
        let excess = self.ir.binary_with(Binary::Add, sum, -ADLER_MODULUS);
        let is_reduced = self.ir.is_negative(excess);
        self.ir.select(is_reduced, sum, excess)
    }

    fn keccak(&mut self, leaf: Leaf, states: &[Value]) -> Flow<Value> {
        let lanes = |&state: &Value| self.prefix(BasicType::Long, state, KECCAK_LANES);
        let spans = states.iter().map(lanes).collect::<Flow<Vec<_>>>()?;
        Ok(self.run(Routine::Leaf(leaf), &spans, &[]))
    }

    /// `(this, array, offset)`, where a field has so many words of state.
    fn compress_block(
        &mut self,
        leaf: Leaf,
        block_size: i32,
        (field, word, words): (FieldId, BasicType, i32),
        args: &[Value],
    ) -> Flow<Value> {
        let state = self.array_in(args[0], field);
        let spans = [self.bytes_at(args[1], args[2], block_size)?, self.prefix(word, state, words)?];
        Ok(self.run(Routine::Leaf(leaf), &spans, &[]))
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

    /// `(data, from, to, text, offset, whether it is for a URL)`
    fn encode_base64(&mut self, args: &[Value]) -> Flow<Value> {
        let bytes = self.ir.binary(Binary::Sub, args[2], args[1]);
        let data = self.span(BasicType::Byte, args[0], args[1], bytes)?;
        let [groups, rest] = [Binary::Div, Binary::Rem].map(|op| self.ir.binary_with(op, bytes, 3));
        let (is_whole, is_in_place) = (self.ir.is_zero(rest), self.ir.compare(Relation::Equal, args[0], args[3]));
        [is_whole, !is_in_place].into_iter().try_for_each(|condition| self.require(condition))?;
        // If this overflows it is negative.
        let characters = self.ir.binary(Binary::Add, bytes, groups);
        let text = self.span(BasicType::Byte, args[3], args[4], characters)?;
        Ok(self.run(Routine::Leaf(Leaf::EncodeBase64), &[data, text], &[groups, args[5]]))
    }

    /// `(text, from, to, data, offset, whether it is for a URL)`. The caller decodes whatever this leaves.
    fn decode_base64(&mut self, args: &[Value]) -> Flow<Value> {
        let (characters, zero) = (self.ir.binary(Binary::Sub, args[2], args[1]), self.ir.int(0));
        let text = self.span(BasicType::Byte, args[0], args[1], characters)?;
        let data = self.span(BasicType::Byte, args[3], args[4], zero)?;
        let is_in_place = self.ir.compare(Relation::Equal, args[0], args[3]);
        self.require(!is_in_place)?;
        let length = self.ir.length(args[3]);
        let room = self.ir.binary(Binary::Sub, length, args[4]);
        let (fitting, given) =
            (self.ir.binary_with(Binary::Div, room, 3), self.ir.binary_with(Binary::Shr, characters, 2));
        let groups = self.ir.binary(Binary::Min, fitting, given);
        Ok(self.run(Routine::Leaf(Leaf::DecodeBase64), &[text, data], &[groups, args[5]]))
    }
}
