//! Getting core reflection ready, where it calls through method handles. Its first use would spin two dozen lambda forms.
//!
//! Forms depend only on the shape of a call, so any member of each common shape will do.

use bromo_engine::{JavaResult, Thread};

use crate::reflection::new_executable;

const FACTORY: &str = "jdk/internal/reflect/MethodHandleAccessorFactory";
const FOR_METHOD: &str = "(Ljava/lang/reflect/Method;Z)Ljdk/internal/reflect/MethodAccessorImpl;";
const FOR_CONSTRUCTOR: &str = "(Ljava/lang/reflect/Constructor;)Ljdk/internal/reflect/ConstructorAccessorImpl;";

const SAMPLES: [(&str, &str, &str); 14] = [
    ("java/lang/Object", "<init>", "()V"),
    ("java/lang/String", "<init>", "(Ljava/lang/String;)V"),
    ("java/lang/String", "length", "()I"),
    ("java/lang/String", "isEmpty", "()Z"),
    ("java/lang/String", "trim", "()Ljava/lang/String;"),
    ("java/lang/String", "concat", "(Ljava/lang/String;)Ljava/lang/String;"),
    ("java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;"),
    ("java/lang/System", "lineSeparator", "()Ljava/lang/String;"),
    ("java/lang/Math", "abs", "(I)I"),
    ("java/util/ArrayList", "clear", "()V"),
    ("java/util/ArrayList", "ensureCapacity", "(I)V"),
    ("java/util/Arrays", "sort", "([Ljava/lang/Object;)V"),
    ("java/util/HashMap", "putAll", "(Ljava/util/Map;)V"),
    ("java/util/HashMap", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"),
];

pub(super) fn warm_up(thread: &mut Thread) -> JavaResult<()> {
    if !crate::release().reflects_through_handles {
        return Ok(());
    }
    let factory = thread.boot_class(FACTORY)?;
    for (class, name, descriptor) in SAMPLES {
        let method = thread.boot_class(class).and_then(|class| thread.method(class, name, descriptor))?;
        let member = new_executable(thread, method)?.into();
        match method.is_constructor() {
            true => thread.call_static(factory, "newConstructorAccessor", FOR_CONSTRUCTOR, &[member])?,
            false => thread.call_static(factory, "newMethodAccessor", FOR_METHOD, &[member, false.into()])?,
        };
    }
    Ok(())
}
