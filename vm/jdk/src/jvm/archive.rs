//! The library's own hooks for class-data sharing. An image of the whole heap needs none of them.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};

fn unsupported<T>(thread: &mut Thread) -> JavaResult<T> {
    Err(thread.throw(Error::UNSUPPORTED_OPERATION, "class-data sharing is not supported"))
}

/// It sets the order of `Set.of` and `Map.of`. Zero has the library choose.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetRandomSeedForDumping() -> i64 {
    crate::jdk().settings.is_dumping.into()
}

exports! {
    fn JVM_IsSharingEnabled(_) -> bool {
        Ok(false)
    }

    fn JVM_IsCDSDumpingEnabled(_) -> bool {
        Ok(false)
    }

    fn JVM_IsDumpingClassList(_) -> bool {
        Ok(false)
    }

    fn JVM_GetCDSConfigStatus(_) -> i32 {
        Ok(0)
    }

    fn JVM_NeedsClassInitBarrierForCDS(_) -> bool {
        Ok(false)
    }

    fn JVM_InitializeFromArchive(_) -> () {
        Ok(())
    }

    fn JVM_DefineArchivedModules(thread) -> () {
        unsupported(thread)
    }

    fn JVM_DumpClassListToFile(thread) -> () {
        unsupported(thread)
    }

    fn JVM_DumpDynamicArchive(thread) -> () {
        unsupported(thread)
    }

    fn JVM_LogLambdaFormInvoker(thread) -> () {
        unsupported(thread)
    }

    fn JVM_RegisterLambdaProxyClassForArchiving(thread) -> () {
        unsupported(thread)
    }

    fn JVM_LookupLambdaProxyClassFromArchive(thread) -> Option<Handle<'s>> {
        unsupported(thread)
    }
}
