//! AES and its modes, GHASH, ChaCha20, Poly1305, and the field of P-256.

use bromo_layout::{BasicType, FieldId};
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::{CipherIntrinsic, EmbeddedCipher};

use super::routines::Span;
use super::{Builder, Candidate, Expansion, Flow};
use crate::ir::{Access, Binary, OnNull, Op, Routine, Stamp, Value};

const AES_BLOCK: i32 = 16;
/// The words of an expanded 128-bit key. Longer keys have more.
const AES_SCHEDULE: i32 = 44;
const CHACHA_STATE: i32 = 16;
const CHACHA_KEY_STREAM: i32 = 1024;
/// The longs of a number in the field of Poly1305, and in that of P-256.
const LIMBS: i32 = 5;

impl Builder<'_> {
    pub(super) fn cipher_intrinsic(
        &mut self,
        operation: CipherIntrinsic,
        Candidate { method, args, .. }: Candidate<'_>,
    ) -> Expansion {
        let cpu = self.compilation.cpu;
        if !self.may_require() || !self.ir.view.is_initialized(method.class()) {
            return Ok(None);
        }
        let result = match operation {
            CipherIntrinsic::ChaCha20 => self.chacha20(args)?,
            CipherIntrinsic::Poly1305 => self.poly1305(&args[1..])?,
            CipherIntrinsic::MultiplyP256 => {
                let spans = [self.limbs(args[1])?, self.limbs(args[2])?, self.limbs(args[3])?];
                self.run(Routine::Leaf(Leaf::MultiplyP256), &spans, &[])
            }
            _ if !cpu.has_vectors() => return Ok(None),
            CipherIntrinsic::Ghash if cpu.has_carryless_multiply() => self.ghash(args)?,
            CipherIntrinsic::Ghash => return Ok(None),
            _ if !cpu.has_aes() => return Ok(None),
            CipherIntrinsic::AesEncrypt { keys } => self.aes(Routine::AesEncrypt, keys, args)?,
            CipherIntrinsic::AesDecrypt { keys } => self.aes(Routine::AesDecrypt, keys, args)?,
            CipherIntrinsic::Counter { cipher, counter, pad, used } => {
                self.counter_mode(cipher, [counter, pad, used], args)?
            }
            CipherIntrinsic::EncryptBlocks(cipher) => self.block_mode(Leaf::AesEncryptBlocks, cipher, None, args)?,
            CipherIntrinsic::DecryptBlocks(cipher) => self.block_mode(Leaf::AesDecryptBlocks, cipher, None, args)?,
            CipherIntrinsic::EncryptChained { cipher, chain } => {
                self.block_mode(Leaf::AesEncryptChained, cipher, Some(chain), args)?
            }
            CipherIntrinsic::DecryptChained { cipher, chain } => {
                self.block_mode(Leaf::AesDecryptChained, cipher, Some(chain), args)?
            }
        };
        self.expand_to(result)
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
        self.require_below(args[2], i32::MAX / AES_BLOCK)?;
        let bytes = self.ir.binary_with(Binary::Mul, args[2], AES_BLOCK.into());
        let data = self.span(BasicType::Byte, args[0], args[1], bytes)?;
        let spans = [data, self.prefix(BasicType::Long, args[3], 2)?, self.prefix(BasicType::Long, args[4], 2)?];
        Ok(self.run(Routine::Leaf(Leaf::Ghash), &spans, &[args[2]]))
    }

    /// `(state, array for the key stream)`
    fn chacha20(&mut self, args: &[Value]) -> Flow<Value> {
        let state = self.prefix(BasicType::Int, args[0], CHACHA_STATE)?;
        let key_stream = self.prefix(BasicType::Byte, args[1], CHACHA_KEY_STREAM)?;
        Ok(self.run(Routine::Leaf(Leaf::ChaCha20), &[state, key_stream], &[]))
    }

    /// `(data, offset, count, limbs of the sum, limbs of the key)`
    fn poly1305(&mut self, args: &[Value]) -> Flow<Value> {
        let data = self.span(BasicType::Byte, args[0], args[1], args[2])?;
        let spans = [data, self.limbs(args[3])?, self.limbs(args[4])?];
        let blocks = self.ir.binary_with(Binary::Shr, args[2], 4);
        Ok(self.run(Routine::Leaf(Leaf::Poly1305), &spans, &[blocks]))
    }

    fn limbs(&mut self, array: Value) -> Flow<Span> {
        self.prefix(BasicType::Long, array, LIMBS)
    }

    /// Checks `(this, input, offset, count, output, offset)`. Gives the input and the output, and the round keys.
    fn mode_operands(
        &mut self,
        EmbeddedCipher { embedded, keys }: EmbeddedCipher,
        args: &[Value],
    ) -> Flow<([Span; 2], Value)> {
        let cipher = self.ir.load(Access::field(embedded), &args[..1], Stamp::of_type(BasicType::Reference));
        let is_aes = self.ir.instance_of(cipher, keys.class, true, OnNull::False);
        self.require(is_aes)?;
        let keys = self.array_in(cipher, keys);
        self.prefix(BasicType::Int, keys, AES_SCHEDULE)?;
        let input = self.span(BasicType::Byte, args[1], args[2], args[3])?;
        Ok(([input, self.span(BasicType::Byte, args[4], args[5], args[3])?], keys))
    }

    fn block_in(&mut self, holder: Value, field: FieldId) -> Flow<Span> {
        let array = self.array_in(holder, field);
        self.prefix(BasicType::Byte, array, AES_BLOCK)
    }

    fn counter_mode(
        &mut self,
        cipher: EmbeddedCipher,
        [counter, pad, used]: [FieldId; 3],
        args: &[Value],
    ) -> Flow<Value> {
        let ([input, output], keys) = self.mode_operands(cipher, args)?;
        let spans = [input, output, self.block_in(args[0], counter)?, self.block_in(args[0], pad)?];
        let before = self.ir.load(Access::field(used), &args[..1], Stamp::INT);
        let after = self.run(Routine::Leaf(Leaf::AesCounterMode), &spans, &[keys, args[3], before]);
        self.perform(Op::Store(Access::field(used)), &[args[0], after]);
        Ok(args[3])
    }

    /// A mode that takes only whole blocks.
    fn block_mode(
        &mut self,
        leaf: Leaf,
        cipher: EmbeddedCipher,
        chain: Option<FieldId>,
        args: &[Value],
    ) -> Flow<Value> {
        let ([input, output], keys) = self.mode_operands(cipher, args)?;
        let rest = self.ir.binary_with(Binary::And, args[3], (AES_BLOCK - 1).into());
        let is_whole = self.ir.is_zero(rest);
        self.require(is_whole)?;
        let mut spans = vec![input, output];
        if let Some(chain) = chain {
            spans.push(self.block_in(args[0], chain)?);
        }
        self.run(Routine::Leaf(leaf), &spans, &[keys, args[3]]);
        Ok(args[3])
    }
}
