//! Asking a security manager whether a class may use a package.

use bromo_engine::{JavaResult, Thread};
use bromo_layout::{Arena, ClassId, ClassState, LoaderId};

use crate::known;

/// Under a security manager, has `loader` check that the code of `user` may use the package of `class`.
pub(crate) fn check_package_access(
    thread: &mut Thread,
    loader: LoaderId,
    user: ClassId,
    class: ClassId,
) -> JavaResult<()> {
    thread.scope(|thread| {
        let manager = |field| thread.mirror(known().classes.system).get_object(thread, field);
        if known().security_manager.and_then(manager).is_none() {
            return Ok(());
        }
        check_supertypes(thread, class.element())?;
        let core = thread.vm.known();
        let domain = thread.mirror(user).get_object(thread, core.fields.class_protection_domain);
        let own = thread.mirror(class.element()).get_object(thread, core.fields.class_protection_domain);
        let domain = domain.filter(|domain| !own.is_some_and(|own| own.is_same(thread, *domain)));
        let Some((loader, domain)) =
            thread.loader_object(loader).zip(domain).filter(|_| !class.element().is_primitive())
        else {
            return Ok(());
        };
        let check = thread.method(
            core.classes.class_loader,
            "checkPackageAccess",
            "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V",
        )?;
        thread.call(check, &[loader.into(), thread.mirror(class.element()).into(), domain.into()]).map(drop)
    })
}

/// An archived class counts as loaded from the start. So the checks of its loading are made when it is first named.
fn check_supertypes(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if class.loader != LoaderId::BOOT
        && Arena::is_archived(class)
        && !class.is_unloadable
        && class.state() <= ClassState::Linked
    {
        for &parent in class.super_class.iter().chain(class.interfaces.iter()) {
            check_package_access(thread, class.loader, class, parent)?;
        }
    }
    Ok(())
}
