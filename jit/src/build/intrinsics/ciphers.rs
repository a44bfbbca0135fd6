//! AES, its modes, and GHASH.

use bromo_layout::{BasicType, ClassId, FieldId};
use bromo_runtime::Leaf;

use super::routines::Span;
use super::{Builder, Candidate, Expansion, Flow};
use crate::ir::{Access, Binary, OnNull, Op, Relation, Routine, Stamp, Value};

const AES_BLOCK: i32 = 16;
/// The words of an expanded 128-bit key. Longer keys have more.
const AES_SCHEDULE: i32 = 44;

/// The fields that lead from a mode to its round keys.
struct Cipher {
    embedded: FieldId,
    keys: FieldId,
}

impl Builder<'_> {
    pub(super) fn cipher_intrinsic(&mut self, Candidate { method, class, name, args, .. }: Candidate<'_>) -> Expansion {
        let (cpu, field) = (self.compilation.cpu, |name| method.class().field_named(name));
        if !cpu.has_vectors() || !self.may_require() || !self.ir.view.is_initialized(method.class()) {
            return Ok(None);
        }
        let result = match (class.rsplit('/').next().unwrap_or(class), name, field("K")) {
            ("GHASH", "processBlocks", _) if cpu.has_carryless_multiply() => self.ghash(args)?,
            _ if !cpu.has_aes() => return Ok(None),
            ("AESCrypt", "implEncryptBlock", Some(keys)) => self.aes(Routine::AesEncrypt, keys, args)?,
            ("AESCrypt", "implDecryptBlock", Some(keys)) => self.aes(Routine::AesDecrypt, keys, args)?,
            ("CounterMode", "implCrypt", _) => return self.counter_mode(method.class(), args),
            ("CipherBlockChaining", "implEncrypt", _) => {
                return self.chained_mode(Leaf::AesEncryptChained, method.class(), args);
            }
            ("CipherBlockChaining", "implDecrypt", _) => {
                return self.chained_mode(Leaf::AesDecryptChained, method.class(), args);
            }
            _ => return Ok(None),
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
        let limit = self.ir.int(i32::MAX / AES_BLOCK);
        let is_small = self.ir.compare(Relation::Below, args[2], limit);
        self.require(is_small)?;
        let bytes = self.ir.binary_with(Binary::Mul, args[2], AES_BLOCK.into());
        let data = self.span(BasicType::Byte, args[0], args[1], bytes)?;
        let spans = [data, self.prefix(BasicType::Long, args[3], 2)?, self.prefix(BasicType::Long, args[4], 2)?];
        Ok(self.run(Routine::Ghash, &spans, &[bytes]))
    }

    fn cipher_of(&self, mode: ClassId) -> Option<Cipher> {
        let aes = self.ir.view.loaded_class(mode, b"Lcom/sun/crypto/provider/AESCrypt;")?;
        let embedded = mode.ancestry().find_map(|class| class.field_named("embeddedCipher"))?;
        Some(Cipher { embedded, keys: aes.field_named("K")? })
    }

    /// Checks `(this, input, offset, count, output, offset)`. Gives the input and the output, and the round keys.
    fn mode_operands(&mut self, Cipher { embedded, keys }: Cipher, args: &[Value]) -> Flow<([Span; 2], Value)> {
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

    fn counter_mode(&mut self, mode: ClassId, args: &[Value]) -> Expansion {
        let fields = ["counter", "encryptedCounter", "used"].map(|name| mode.field_named(name));
        let (Some(cipher), [Some(counter), Some(pad), Some(used)]) = (self.cipher_of(mode), fields) else {
            return Ok(None);
        };
        let ([input, output], keys) = self.mode_operands(cipher, args)?;
        let spans = [input, output, self.block_in(args[0], counter)?, self.block_in(args[0], pad)?];
        let before = self.ir.load(Access::field(used), &args[..1], Stamp::INT);
        let after = self.run(Routine::Leaf(Leaf::AesCounterMode), &spans, &[keys, args[3], before]);
        self.perform(Op::Store(Access::field(used)), &[args[0], after]);
        self.expand_to(args[3])
    }

    fn chained_mode(&mut self, leaf: Leaf, mode: ClassId, args: &[Value]) -> Expansion {
        let Some((cipher, chain)) = self.cipher_of(mode).zip(mode.field_named("r")) else { return Ok(None) };
        let ([input, output], keys) = self.mode_operands(cipher, args)?;
        let rest = self.ir.binary_with(Binary::And, args[3], (AES_BLOCK - 1).into());
        let is_whole = self.ir.is_zero(rest);
        self.require(is_whole)?;
        let spans = [input, output, self.block_in(args[0], chain)?];
        self.run(Routine::Leaf(leaf), &spans, &[keys, args[3]]);
        self.expand_to(args[3])
    }
}
