//! Virtual method tables, and overriding (JVMS 5.4.5).
//!
//! A table has the methods that classes declare. Calls that resolve to an interface's method go by selector instead.

use bromo_layout::{AccessFlags, Body, ClassId, LoaderId, MethodId, Symbol};

use crate::errors::Error;
use crate::{JavaResult, Map, Thread};

/// A run-time package.
pub(super) type Package = (LoaderId, Option<Symbol>);

pub(super) struct Vtable {
    pub entries: Vec<MethodId>,
    /// For each declared method, its index or [`Body::NOT_IN_VTABLE`].
    pub indices: Vec<u16>,
}

fn is_virtual(method: MethodId, flags: AccessFlags) -> bool {
    !flags.is_static() && !flags.is_private() && !method.name.bytes().starts_with(b"<")
}

fn is_exported(flags: AccessFlags) -> bool {
    flags.is_public() || flags.is_protected()
}

fn is_overridable_from(method: MethodId, package: Package) -> bool {
    is_exported(method.flags()) || (method.class().loader, method.class().package) == package
}

impl Vtable {
    /// The declared methods have no bodies yet, so their flags come beside them. `None` if there are too many entries.
    pub fn new(
        parent: Option<ClassId>,
        class_flags: AccessFlags,
        package: Package,
        declared: &[(MethodId, AccessFlags)],
    ) -> Option<Self> {
        let mut entries = parent.map_or_else(Vec::new, |parent| parent.vtable().to_vec());
        let mut indices = vec![Body::NOT_IN_VTABLE; declared.len()];
        if class_flags.is_interface() {
            return Some(Self { entries, indices });
        }
        let virtuals = || declared.iter().enumerate().filter(|&(_, &(method, flags))| is_virtual(method, flags));
        let by_signature: Map<_, _> =
            virtuals().map(|(at, (method, _))| ((method.name, method.descriptor), at)).collect();
        for (index, entry) in entries.iter_mut().enumerate() {
            let Some(&at) = by_signature.get(&(entry.name, entry.descriptor)) else { continue };
            // Overriding is transitive, so any method that has had this entry will do.
            let mut earlier = parent?.ancestry().map_while(|class| class.vtable().get(index).copied());
            if earlier.clone().any(|method| is_overridable_from(method, package)) {
                let (method, flags) = declared[at];
                // Otherwise another package could take the entry without overriding this method.
                if is_exported(flags) || !earlier.any(|method| is_exported(method.flags())) {
                    indices[at] = index as u16;
                }
                *entry = method;
            }
        }
        for (at, &(method, flags)) in virtuals() {
            if indices[at] == Body::NOT_IN_VTABLE && !flags.is_final() && !class_flags.is_final() {
                indices[at] = u16::try_from(entries.len()).ok().filter(|&index| index != Body::NOT_IN_VTABLE)?;
                entries.push(method);
            }
        }
        Some(Self { entries, indices })
    }
}

pub(super) fn check_final_overrides(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let virtuals = |class: ClassId| class.methods.ids().filter(|&method| is_virtual(method, method.flags()));
    let declared: crate::Set<_> = virtuals(class).map(|method| (method.name, method.descriptor)).collect();
    let overridden = class.ancestry().skip(1).flat_map(virtuals).find(|&method| {
        method.flags().is_final()
            && declared.contains(&(method.name, method.descriptor))
            && is_overridable_from(method, (class.loader, class.package))
    });
    let Some(method) = overridden else { return Ok(()) };
    let message =
        format!("class {class} overrides final method {}.{}{}", method.class(), method.name, method.descriptor);
    Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message))
}
