//! Who is calling, for caller-sensitive methods and for the security manager.

use std::sync::OnceLock;

use bromo_engine::classes::Known;
use bromo_engine::classes::loaders;
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Annotations, BodyId, ClassId, LoaderId};
use bromo_objects::{Field, Reference};

use crate::known;
use crate::known::NamedFields;

fn descends_from(class: ClassId, name: &str) -> bool {
    class.ancestry().any(|class| class.loader == LoaderId::BOOT && class.name.is(name))
}

/// Whether the frame only passes a call on, for reflection or a method handle.
pub(crate) fn passes_calls_on(body: BodyId) -> bool {
    body.annotations.has(Annotations::COMPILED_LAMBDA_FORM)
        || body.class == known().classes.method && body.method.name.is("invoke")
        || descends_from(body.class, "jdk/internal/reflect/MethodAccessorImpl")
}

/// `Reflection.getCallerClass`. The first two frames are its own and the asking method's.
pub(crate) fn caller_class(thread: &Thread) -> Option<ClassId> {
    let mut depth = 0;
    let caller = thread.find_activation(|activation| {
        depth += 1;
        depth > 2 && !passes_calls_on(activation.body)
    });
    caller.map(|caller| caller.body.class)
}

fn is_privileged(Activation { body, .. }: Activation) -> bool {
    body.class.loader == LoaderId::BOOT
        && body.method.name.is("executePrivileged")
        && body.class.name.is("java/security/AccessController")
}

/// The VM sets the recorder up with its own permissions, not with those of whoever first uses it.
fn creates_recorder(Activation { body, .. }: Activation) -> bool {
    body.class.loader == LoaderId::BOOT && body.flags.is_native() && body.method.name.is("createJFR")
}

/// The protection domains on the stack, down to the newest privileged action.
fn access_context<'s>(thread: &mut Thread<'s>) -> JavaResult<Option<Handle<'s>>> {
    let mut classes: Vec<ClassId> = Vec::new();
    let privileged = thread.find_activation(|activation| {
        classes.extend(Some(activation.body.class).filter(|class| class.loader != LoaderId::BOOT));
        is_privileged(activation) || creates_recorder(activation)
    });
    let action = privileged.filter(|&activation| is_privileged(activation));
    // SAFETY: these parameters are references, which the method keeps live for this walk.
    let [context, caller] = [1, 2].map(|local| unsafe { thread.reference_local(action?.body, local) });
    classes.extend(caller.and_then(|caller| caller.mirrored_class(thread)));
    let mut domains: Vec<Handle> = Vec::new();
    for class in classes {
        let domain = thread.mirror(class).get_object(thread, thread.vm.known().fields.class_protection_domain);
        domains.extend(domain.filter(|domain| !domains.iter().any(|known| known.is_same(thread, *domain))));
    }
    if domains.is_empty() && privileged.is_some() && context.is_none() {
        return Ok(None);
    }
    let fields = ContextFields::get(thread)?;
    let result = thread.new_instance(fields.class)?;
    if !domains.is_empty() {
        let array = thread.new_object_array(fields.domain_class, domains)?;
        result.set_object(thread, fields.domains, array);
    }
    result.set_object(thread, fields.privileged_context, context);
    result.set(thread, fields.is_privileged, privileged.is_some());
    result.set(thread, fields.is_authorized, true);
    Ok(Some(result))
}

/// Of `AccessControlContext`, one of which is made for each new thread.
struct ContextFields {
    class: ClassId,
    domain_class: ClassId,
    domains: Field<Reference>,
    privileged_context: Field<Reference>,
    is_privileged: Field<bool>,
    is_authorized: Field<bool>,
}

impl ContextFields {
    fn get(thread: &mut Thread) -> JavaResult<&'static Self> {
        static FIELDS: OnceLock<ContextFields> = OnceLock::new();
        if let Some(fields) = FIELDS.get() {
            return Ok(fields);
        }
        let class = thread.boot_class("java/security/AccessControlContext")?;
        let domain_class = thread.boot_class("java/security/ProtectionDomain")?;
        Ok(FIELDS.get_or_init(|| Self {
            class,
            domain_class,
            domains: Known::field(class, "context"),
            privileged_context: Known::field(class, "privilegedContext"),
            is_privileged: Known::field(class, "isPrivileged"),
            is_authorized: Known::field(class, "isAuthorized"),
        }))
    }
}

exports! {
    fn JVM_GetCallerClass(thread) -> Option<ClassId> {
        Ok(caller_class(thread))
    }

    fn JVM_GetClassContext(thread) -> Handle<'s> {
        let shown = thread.activations().filter(|&it| !passes_calls_on(it.body) && !it.body.flags.is_native());
        crate::reflection::class_array(thread, shown.map(|activation| activation.body.class).collect::<Vec<_>>())
    }

    fn JVM_LatestUserDefinedLoader(thread) -> Option<Handle<'s>> {
        let is_platform = |loader| {
            let parent = thread.loader_object(loader).and_then(|object| object.get_object(thread, thread.vm.known().fields.loader_parent));
            loaders::is_built_in(loader) && parent.is_none()
        };
        let found = thread.find_activation(|Activation { body, .. }| {
            !is_platform(body.class.loader) && !thread.is_reflection_loader(body.class.loader)
        });
        Ok(found.and_then(|found| thread.loader_object(found.body.class.loader)))
    }

    fn JVM_GetStackAccessControlContext(thread) -> Option<Handle<'s>> {
        access_context(thread)
    }

    fn JVM_GetInheritedAccessControlContext(thread) -> Option<Handle<'s>> {
        Ok(thread.current_thread().and_then(|object| object.read(thread, "inheritedAccessControlContext").object()))
    }
}
