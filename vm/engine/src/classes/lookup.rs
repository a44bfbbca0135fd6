//! Searching a class and its supertypes for a member. Nothing here loads, checks or throws.

use bromo_classfile::descriptor::external_method_name;
use bromo_layout::{ClassId, FieldId, MethodId, Symbol};

/// JVMS 5.4.3.2
pub fn field(class: ClassId, name: Symbol, descriptor: Symbol) -> Option<FieldId> {
    let declared_in = |class: ClassId| {
        class.fields.ids().find(|field| field.name == name && field.descriptor == descriptor && !field.injected)
    };
    class.ancestry().find_map(|class| {
        let inherited = class.super_class.map_or(0, |parent| parent.all_interfaces.len());
        let interfaces = class.all_interfaces.get(inherited..).unwrap_or_default();
        declared_in(class).or_else(|| interfaces.iter().find_map(|&interface| declared_in(interface)))
    })
}

/// The method that `class` declares, or else its nearest superclass.
pub fn method_in_classes(class: ClassId, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
    class.ancestry().find_map(|class| class.method(name, descriptor))
}

/// The maximally specific superinterface methods (JVMS 5.4.3.3).
pub fn maximally_specific(class: ClassId, name: Symbol, descriptor: Symbol) -> Vec<MethodId> {
    let declared = class.all_interfaces.iter().filter_map(|interface| interface.method(name, descriptor));
    let all: Vec<_> = declared.filter(|method| !method.flags().is_private() && !method.flags().is_static()).collect();
    let is_overridden =
        |method: MethodId| all.iter().any(|other| other.class().all_interfaces.contains(&method.class()));
    all.iter().copied().filter(|&method| !is_overridden(method)).collect()
}

/// JVMS 5.4.3.3 and 5.4.3.4, without the rule for signature-polymorphic methods.
pub fn method(class: ClassId, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
    let is_member = |method: &MethodId| {
        !class.is_interface() || method.class() == class || method.flags().is_public() && !method.flags().is_static()
    };
    method_in_classes(class, name, descriptor).filter(is_member).or_else(|| {
        let candidates = maximally_specific(class, name, descriptor);
        candidates.iter().find(|method| !method.flags().is_abstract()).or(candidates.first()).copied()
    })
}

/// As in `void java.lang.Thread.sleep(long)`.
pub fn external_name(method: MethodId) -> String {
    external_method_name(method.class().name.bytes(), method.name.bytes(), method.descriptor.bytes())
}
