//! The intrinsics that work on arrays: strings, sorting, big integers, digests and ciphers.

use bromo_layout::BasicType;
use bromo_runtime::intrinsics::{
    ArraysIntrinsic, BigIntegerIntrinsic, CipherIntrinsic, Coder, DigestIntrinsic, EmbeddedCipher, PolynomialIntrinsic,
    SortIntrinsic, StringIntrinsic, Utf16Array,
};
use bromo_runtime::{Intrinsic, Leaf};

use super::Candidate;

pub(super) fn find(candidate: Candidate<'_>) -> Option<Intrinsic> {
    match candidate.class {
        "java/lang/StringLatin1" => string(candidate, Coder::Latin1).map(Intrinsic::String),
        "java/lang/StringUTF16" | "java/lang/StringCoding" | "sun/nio/cs/ISO_8859_1$Encoder" => {
            string(candidate, Coder::Utf16).map(Intrinsic::String)
        }
        "java/util/Arrays" | "jdk/internal/util/ArraysSupport" => arrays(candidate).map(Intrinsic::Arrays),
        "java/math/BigInteger" => big_integer(candidate.name).map(Intrinsic::BigInteger),
        "java/util/DualPivotQuicksort" => sort(candidate).map(Intrinsic::Sort),
        "com/sun/crypto/provider/ML_KEM" | "sun/security/provider/ML_DSA" => {
            polynomial(candidate).map(Intrinsic::Polynomial)
        }
        "sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256" => {
            let is_product = (candidate.name, candidate.descriptor) == ("mult", "([J[J[J)V");
            is_product.then_some(Intrinsic::Cipher(CipherIntrinsic::MultiplyP256))
        }
        class => match class.strip_prefix("com/sun/crypto/provider/") {
            Some(simple_name) => cipher(candidate, simple_name).map(Intrinsic::Cipher),
            None => digest(candidate).map(Intrinsic::Digest),
        },
    }
}

/// `coder` is the one that the method's class works on.
fn string(Candidate { method, name, descriptor, .. }: Candidate<'_>, coder: Coder) -> Option<StringIntrinsic> {
    let array = if descriptor.contains("[C") { Utf16Array::Chars } else { Utf16Array::Bytes };
    Some(match (name, descriptor) {
        ("getChar", "([BI)C") if coder == Coder::Utf16 => StringIntrinsic::GetChar,
        ("putChar", "([BII)V") if coder == Coder::Utf16 => StringIntrinsic::PutChar,
        ("getChars", "([BII[CI)V") if coder == Coder::Utf16 => StringIntrinsic::GetChars,
        ("toBytes", "([CII)[B") if coder == Coder::Utf16 => StringIntrinsic::ToBytes,
        ("hashCode", "([B)I") => StringIntrinsic::HashCode(coder),
        ("equals", "([B[B)Z") => StringIntrinsic::Equals,
        ("compareTo", "([B[B)I") => StringIntrinsic::CompareTo(coder),
        ("compareToUTF16" | "compareToLatin1", "([B[B)I") => StringIntrinsic::CompareToOther(coder),
        ("indexOfChar", "([BIII)I") => StringIntrinsic::IndexOfChar(coder),
        ("indexOf", "([BI[BII)I") if coder == Coder::Latin1 => StringIntrinsic::IndexOfInLatin1,
        ("indexOf", "([BI[BII)I") => StringIntrinsic::IndexOfInUtf16 { pattern: Coder::Utf16 },
        ("indexOfLatin1", "([BI[BII)I") => StringIntrinsic::IndexOfInUtf16 { pattern: Coder::Latin1 },
        ("indexOf", "([B[B)I") if coder == Coder::Utf16 => StringIntrinsic::IndexOfInWholeUtf16 { pattern: coder },
        ("indexOfLatin1", "([B[B)I") => StringIntrinsic::IndexOfInWholeUtf16 { pattern: Coder::Latin1 },
        ("hasNegatives", "([BII)Z") => StringIntrinsic::HasNegatives,
        ("countPositives", "([BII)I") => StringIntrinsic::CountPositives,
        ("inflate", "([BI[CII)V" | "([BI[BII)V") => StringIntrinsic::Inflate(array),
        ("implEncodeISOArray", "([CI[BII)I" | "([BI[BII)I") => StringIntrinsic::Compress(array),
        ("implEncodeAsciiArray", "([CI[BII)I" | "([BI[BII)I") => StringIntrinsic::CompressAscii(array),
        ("compress", "([CI[BII)I" | "([BI[BII)I") => {
            // A library that has this helper wants to know how far it got. Any other wants zero for a failure.
            let wants_count = method.class().methods.iter().any(|method| method.name.is("coderFromArrayLen"));
            if wants_count { StringIntrinsic::Compress(array) } else { StringIntrinsic::CompressOrZero(array) }
        }
        _ => return None,
    })
}

fn arrays(Candidate { name, descriptor, .. }: Candidate<'_>) -> Option<ArraysIntrinsic> {
    Some(match (name, descriptor) {
        ("equals", "([B[B)Z") => ArraysIntrinsic::EqualBytes,
        ("vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I") => ArraysIntrinsic::Mismatch,
        ("vectorizedHashCode", "(Ljava/lang/Object;IIII)I") => ArraysIntrinsic::HashCode,
        ("hashCode", "([B)I") => ArraysIntrinsic::HashCodeOfAll(BasicType::Byte),
        ("hashCode", "([C)I") => ArraysIntrinsic::HashCodeOfAll(BasicType::Char),
        ("hashCode", "([S)I") => ArraysIntrinsic::HashCodeOfAll(BasicType::Short),
        ("hashCode", "([I)I") => ArraysIntrinsic::HashCodeOfAll(BasicType::Int),
        ("hashCode", "([J)I") => ArraysIntrinsic::HashCodeOfAll(BasicType::Long),
        _ => return None,
    })
}

fn sort(Candidate { name, descriptor, .. }: Candidate<'_>) -> Option<SortIntrinsic> {
    Some(match (name, descriptor.strip_prefix("(Ljava/lang/Class;Ljava/lang/Object;JII")?) {
        ("sort", "Ljava/util/DualPivotQuicksort$SortOperation;)V") => SortIntrinsic::Sort,
        ("partition", "IILjava/util/DualPivotQuicksort$PartitionOperation;)[I") => SortIntrinsic::Partition,
        _ => return None,
    })
}

fn polynomial(Candidate { name, descriptor, .. }: Candidate<'_>) -> Option<PolynomialIntrinsic> {
    let (leaf, polynomials, ints) = match (name, descriptor) {
        ("implKyberNtt", "([S[S)I") => (Leaf::MlKemNtt, 1, 0),
        ("implKyberInverseNtt", "([S[S)I") => (Leaf::MlKemInverseNtt, 1, 0),
        ("implKyberBarrettReduce", "([S)I") => (Leaf::MlKemReduce, 1, 0),
        ("implKyberNttMult", "([S[S[S[S)I") => (Leaf::MlKemMultiply, 3, 0),
        ("implDilithiumAlmostNtt", "([I[I)I") => (Leaf::MlDsaNtt, 1, 0),
        ("implDilithiumAlmostInverseNtt", "([I[I)I") => (Leaf::MlDsaInverseNtt, 1, 0),
        ("implDilithiumNttMult", "([I[I[I)I") => (Leaf::MlDsaMultiply, 3, 0),
        ("implDilithiumMontMulByConstant", "([II)I") => (Leaf::MlDsaScale, 1, 1),
        _ => return None,
    };
    let coefficient = if descriptor.starts_with("([S") { BasicType::Short } else { BasicType::Int };
    Some(PolynomialIntrinsic { leaf, coefficient, polynomials, ints })
}

fn big_integer(name: &str) -> Option<BigIntegerIntrinsic> {
    Some(match name {
        "implMultiplyToLen" => BigIntegerIntrinsic::Multiply,
        "implSquareToLen" => BigIntegerIntrinsic::Square,
        "implMulAdd" => BigIntegerIntrinsic::MultiplyAdd,
        "implMontgomeryMultiply" => BigIntegerIntrinsic::MontgomeryMultiply,
        "implMontgomerySquare" => BigIntegerIntrinsic::MontgomerySquare,
        "shiftLeftImplWorker" => BigIntegerIntrinsic::ShiftLeft,
        "shiftRightImplWorker" => BigIntegerIntrinsic::ShiftRight,
        _ => return None,
    })
}

fn digest(candidate: Candidate<'_>) -> Option<DigestIntrinsic> {
    let field = |name| candidate.field(name);
    Some(match (candidate.class, candidate.name) {
        ("java/util/zip/CRC32", "updateBytes0" | "updateByteBuffer0") => DigestIntrinsic::Crc32,
        ("java/util/zip/Adler32", "updateBytes" | "updateByteBuffer") => DigestIntrinsic::Adler32,
        ("java/util/zip/CRC32C", "updateBytes" | "updateDirectByteBuffer") => DigestIntrinsic::Crc32c,
        ("java/util/zip/CRC32", "update") if candidate.descriptor == "(II)I" => DigestIntrinsic::Crc32OfByte,
        ("java/util/zip/Adler32", "update") if candidate.descriptor == "(II)I" => DigestIntrinsic::Adler32OfByte,
        ("sun/security/provider/SHA3", "keccak") if candidate.descriptor == "([J)V" => DigestIntrinsic::Keccak,
        ("sun/security/provider/SHA3Parallel", "doubleKeccak") => DigestIntrinsic::KeccakTwice,
        ("sun/security/provider/MD5", "implCompress0") => DigestIntrinsic::Md5 { state: field("state")? },
        ("sun/security/provider/SHA", "implCompress0") => DigestIntrinsic::Sha1 { state: field("state")? },
        ("sun/security/provider/SHA2", "implCompress0") => {
            DigestIntrinsic::Sha256 { state: field("state")?, round_constants: field("ROUND_CONSTS")? }
        }
        ("sun/security/provider/SHA5", "implCompress0") => DigestIntrinsic::Sha512 { state: field("state")? },
        ("java/util/Base64$Encoder", "encodeBlock") => DigestIntrinsic::EncodeBase64,
        ("java/util/Base64$Decoder", "decodeBlock") => DigestIntrinsic::DecodeBase64,
        _ => return None,
    })
}

fn cipher(candidate: Candidate<'_>, simple_name: &str) -> Option<CipherIntrinsic> {
    let field = |name| candidate.field(name);
    let cipher = || {
        let aes = (candidate.loaded_class)(b"Lcom/sun/crypto/provider/AESCrypt;")?;
        Some(EmbeddedCipher { embedded: field("embeddedCipher")?, keys: aes.field_named("K")? })
    };
    Some(match (simple_name, candidate.name) {
        ("GHASH", "processBlocks") => CipherIntrinsic::Ghash,
        ("AESCrypt", "implEncryptBlock") => CipherIntrinsic::AesEncrypt { keys: field("K")? },
        ("AESCrypt", "implDecryptBlock") => CipherIntrinsic::AesDecrypt { keys: field("K")? },
        ("ChaCha20Cipher", "implChaCha20Block") => CipherIntrinsic::ChaCha20,
        ("Poly1305", "processMultipleBlocks") => CipherIntrinsic::Poly1305,
        ("ElectronicCodeBook", "implECBEncrypt") => CipherIntrinsic::EncryptBlocks(cipher()?),
        ("ElectronicCodeBook", "implECBDecrypt") => CipherIntrinsic::DecryptBlocks(cipher()?),
        ("CounterMode", "implCrypt") => CipherIntrinsic::Counter {
            cipher: cipher()?,
            counter: field("counter")?,
            pad: field("encryptedCounter")?,
            used: field("used")?,
        },
        ("CipherBlockChaining", "implEncrypt") => {
            CipherIntrinsic::EncryptChained { cipher: cipher()?, chain: field("r")? }
        }
        ("CipherBlockChaining", "implDecrypt") => {
            CipherIntrinsic::DecryptChained { cipher: cipher()?, chain: field("r")? }
        }
        _ => return None,
    })
}
