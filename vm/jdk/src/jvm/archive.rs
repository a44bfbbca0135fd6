//! Class-data sharing, which the library asks about. There is no archive, so it builds everything itself.

use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread};

fn unsupported<T>(thread: &mut Thread) -> JavaResult<T> {
    Err(thread.throw(Error::UNSUPPORTED_OPERATION, "class-data sharing is not supported"))
}

/// Zero has the library choose a seed.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetRandomSeedForDumping() -> i64 {
    0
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

    fn JVM_LookupLambdaProxyClassFromArchive(thread) -> Option<Handle> {
        unsupported(thread)
    }
}
