//! The natives of `java.lang.invoke`.

use bromo_engine::compilation::set_call_site_target;
use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::MethodId;

use super::{native, nothing_to_do};
use crate::invoke::member_name;

pub(super) fn find(name: &str) -> Option<NativeCode> {
    match name {
        // Dependencies on a call site go with the code that has them.
        "registerNatives" | "clearCallSiteContext" => native(nothing_to_do),
        "init" => native(member_name::init),
        "expand" => native(member_name::expand),
        "resolve" => native(member_name::resolve),
        "objectFieldOffset" | "staticFieldOffset" => {
            native(|thread: &mut Thread, member: Handle| Ok(i64::from(member_name::index(thread, member))))
        }
        "staticFieldBase" => native(member_name::static_base),
        "getMemberVMInfo" => native(member_name::vm_info),
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => {
            native(|thread: &mut Thread, site: Handle, target: Option<Handle>| {
                set_call_site_target(thread, site, target);
                Ok(())
            })
        }
        // An assertion compares the library's constants with those that the VM names here, which are none.
        "getNamedCon" => native(|_: &mut Thread| Ok(0)),
        _ => None,
    }
}

/// A signature-polymorphic method runs as a native only if reflection or JNI calls it.
pub(super) fn refuse_reflective_call(method: MethodId) -> Option<NativeCode> {
    native(move |thread: &mut Thread| -> JavaResult<()> {
        Err(thread.throw(Error::UNSUPPORTED_OPERATION, format_args!("cannot reflectively invoke {}", method.name)))
    })
}
