//! The intrinsics that work on arrays: strings, big integers, digests and ciphers.

use bromo_runtime::Intrinsic;
use bromo_runtime::intrinsics::{
    ArraysIntrinsic, BigIntegerIntrinsic, CipherIntrinsic, Coder, DigestIntrinsic, EmbeddedCipher, StringIntrinsic,
    Utf16Array,
};

use super::Candidate;

pub(super) fn find(candidate: Candidate<'_>) -> Option<Intrinsic> {
    match candidate.class {
        "java/lang/StringLatin1" => string(candidate, Coder::Latin1).map(Intrinsic::String),
        "java/lang/StringUTF16" | "java/lang/StringCoding" | "sun/nio/cs/ISO_8859_1$Encoder" => {
            string(candidate, Coder::Utf16).map(Intrinsic::String)
        }
        "java/util/Arrays" | "jdk/internal/util/ArraysSupport" => arrays(candidate).map(Intrinsic::Arrays),
        "java/math/BigInteger" => big_integer(candidate.name).map(Intrinsic::BigInteger),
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
        _ => return None,
    })
}

fn big_integer(name: &str) -> Option<BigIntegerIntrinsic> {
    Some(match name {
        "implMultiplyToLen" => BigIntegerIntrinsic::Multiply,
        "implSquareToLen" => BigIntegerIntrinsic::Square,
        "implMulAdd" => BigIntegerIntrinsic::MultiplyAdd,
        "implMontgomeryMultiply" => BigIntegerIntrinsic::MontgomeryMultiply,
        "implMontgomerySquare" => BigIntegerIntrinsic::MontgomerySquare,
        _ => return None,
    })
}

fn digest(candidate: Candidate<'_>) -> Option<DigestIntrinsic> {
    let field = |name| candidate.field(name);
    Some(match (candidate.class, candidate.name) {
        ("java/util/zip/CRC32", "updateBytes0" | "updateByteBuffer0") => DigestIntrinsic::Crc32,
        ("java/util/zip/Adler32", "updateBytes" | "updateByteBuffer") => DigestIntrinsic::Adler32,
        ("java/util/zip/CRC32C", "updateBytes" | "updateDirectByteBuffer") => DigestIntrinsic::Crc32c,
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
