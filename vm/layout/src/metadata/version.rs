//! What one redefinition has made of a class.

use crate::{Cell, ClassAttributes, GroupId, Meta, MethodId, Pool, Reflective, Slice};

/// It lies in a group of its own, with its pool, its bodies and all that they have been linked to. That group is freed
/// once its anchor is dead. The class holds the anchor of its latest version, and whatever names a body holds that body's.
#[repr(C)]
pub struct Version {
    pub anchor: Cell,
    pub group: GroupId,
    pub pool: Meta<Pool>,
    pub attributes: Meta<ClassAttributes>,
    /// The methods that the class declares now.
    pub methods: Slice<MethodId>,
    /// All that this or an earlier version has added, deleted ones too. Their records lie in the class's own group.
    pub added_methods: Slice<MethodId>,
    /// For each declared field.
    pub fields: Slice<Reflective>,
    /// Annotations index the class's first pool, and past its end this one. Later versions only add to it, since the
    /// library may parse annotations long after it has fetched them.
    pub annotation_constants: Meta<Pool>,
}
