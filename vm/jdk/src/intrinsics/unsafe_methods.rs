//! The intrinsics of `jdk.internal.misc.Unsafe`.

use bromo_classfile::descriptor;
use bromo_layout::BasicType;
use bromo_runtime::intrinsics::{MemoryOperation, MemoryOrder, UnsafeIntrinsic};

const TYPES: [(&str, BasicType); 9] = [
    ("Reference", BasicType::Reference),
    ("Boolean", BasicType::Boolean),
    ("Byte", BasicType::Byte),
    ("Short", BasicType::Short),
    ("Char", BasicType::Char),
    ("Int", BasicType::Int),
    ("Long", BasicType::Long),
    ("Float", BasicType::Float),
    ("Double", BasicType::Double),
];

pub(super) fn find(name: &str, descriptor: &str) -> Option<UnsafeIntrinsic> {
    Some(match name {
        "loadFence" => UnsafeIntrinsic::LoadFence,
        "storeFence" => UnsafeIntrinsic::StoreFence,
        "storeStoreFence" => UnsafeIntrinsic::StoreStoreFence,
        "fullFence" => UnsafeIntrinsic::FullFence,
        "allocateInstance" => UnsafeIntrinsic::AllocateInstance,
        "copyMemory0" => UnsafeIntrinsic::CopyMemory,
        "setMemory0" => UnsafeIntrinsic::SetMemory,
        "copySwapMemory0" => UnsafeIntrinsic::CopySwapped,
        _ if descriptor.starts_with("(Ljava/lang/Object;J") => {
            access(name, descriptor::parameters(descriptor.as_bytes()).count())?
        }
        _ => return None,
    })
}

/// Takes a name such as `getAndAddIntAcquire` apart, into its verb, type and mode.
fn access(name: &str, parameters: usize) -> Option<UnsafeIntrinsic> {
    let ((verb, suffix), basic_type) = TYPES.iter().find_map(|&(word, it)| Some((name.split_once(word)?, it)))?;
    let operation = match (verb, parameters) {
        ("get", 2) => MemoryOperation::Get,
        ("put", 3) => MemoryOperation::Put,
        ("compareAndSet" | "weakCompareAndSet", 4) => MemoryOperation::CompareAndSet,
        ("compareAndExchange", 4) => MemoryOperation::CompareAndExchange,
        ("getAndSet", 3) => MemoryOperation::GetAndSet,
        ("getAndAdd", 3) => MemoryOperation::GetAndAdd,
        _ => return None,
    };
    let mode = match suffix {
        "" if matches!(operation, MemoryOperation::Get | MemoryOperation::Put) => MemoryOrder::Plain,
        "" | "Volatile" => MemoryOrder::Volatile,
        "Plain" | "Unaligned" => MemoryOrder::Plain,
        "Opaque" => MemoryOrder::Opaque,
        "Acquire" => MemoryOrder::Acquire,
        "Release" => MemoryOrder::Release,
        _ => return None,
    };
    Some(UnsafeIntrinsic::Access(operation, basic_type, mode))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_operation_the_type_and_the_mode() {
        use BasicType::*;
        use MemoryOperation::*;
        use MemoryOrder::*;

        let access = |operation, basic_type, mode| Some(UnsafeIntrinsic::Access(operation, basic_type, mode));
        assert_eq!(find("getInt", "(Ljava/lang/Object;J)I"), access(Get, Int, Plain));
        assert_eq!(find("putLongRelease", "(Ljava/lang/Object;JJ)V"), access(Put, Long, Release));
        assert_eq!(find("getAndAddInt", "(Ljava/lang/Object;JI)I"), access(GetAndAdd, Int, Volatile));
        assert_eq!(find("weakCompareAndSetIntPlain", "(Ljava/lang/Object;JII)Z"), access(CompareAndSet, Int, Plain));
    }

    #[test]
    fn overloads_with_other_operands_are_no_intrinsics() {
        assert_eq!(find("getInt", "(J)I"), None);
        assert_eq!(find("getIntUnaligned", "(Ljava/lang/Object;JZ)I"), None);
        assert_eq!(find("getAndBitwiseOrInt", "(Ljava/lang/Object;JI)I"), None);
    }
}
