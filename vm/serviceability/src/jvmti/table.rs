//! The table of functions that a `jvmtiEnv*` leads to.

use std::sync::LazyLock;

use bromo_layout::Address;

use super::error::Code;
use super::{classes, environment, prefixes};

const LENGTH: usize = 156;

extern "C" fn not_available() -> Code {
    Code::NOT_AVAILABLE
}

pub(super) fn functions() -> Address {
    static TABLE: LazyLock<[Address; LENGTH]> = LazyLock::new(|| {
        let mut table = [Address::of(not_available as *const ()); LENGTH];
        // The specification numbers them from one.
        for (position, function) in [
            (2, environment::SetEventNotificationMode as *const ()),
            (40, classes::GetNamedModule as *const ()),
            (45, classes::IsModifiableClass as *const ()),
            (46, environment::Allocate as *const ()),
            (47, environment::Deallocate as *const ()),
            (74, prefixes::SetNativeMethodPrefixes as *const ()),
            (78, classes::GetLoadedClasses as *const ()),
            (79, classes::GetClassLoaderClasses as *const ()),
            (87, classes::RedefineClasses as *const ()),
            (89, environment::GetCapabilities as *const ()),
            (102, environment::GetThreadLocalStorage as *const ()),
            (103, environment::SetThreadLocalStorage as *const ()),
            (122, environment::SetEventCallbacks as *const ()),
            (127, environment::DisposeEnvironment as *const ()),
            (133, environment::GetPhase as *const ()),
            (140, environment::GetPotentialCapabilities as *const ()),
            (142, environment::AddCapabilities as *const ()),
            (147, environment::GetEnvironmentLocalStorage as *const ()),
            (148, environment::SetEnvironmentLocalStorage as *const ()),
            (149, classes::AddToBootstrapClassLoaderSearch as *const ()),
            (151, classes::AddToSystemClassLoaderSearch as *const ()),
            (152, classes::RetransformClasses as *const ()),
            (154, classes::GetObjectSize as *const ()),
        ] {
            table[position - 1] = Address::of(function);
        }
        table
    });
    Address::of(&*TABLE)
}
