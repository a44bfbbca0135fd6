//! The classes that have no class file: arrays (JVMS 5.3.3) and primitive types.

use bromo_classfile::descriptor;
use bromo_layout::object::size_shift;
use bromo_layout::{AccessFlags, BasicType, Cell, Class, ClassId, ClassKind, ClassState, GroupId, Strength};

use super::mirrors::{self, Statics};
use super::symbol;
use super::symbols::HeldSymbols;
use crate::errors::Error;
use crate::{HandleScope, JavaResult, Thread};

const MAX_DIMENSIONS: usize = 255;
const ABSTRACT_FINAL: u16 = AccessFlags::ABSTRACT | AccessFlags::FINAL;

pub(super) fn define_primitive(thread: &mut Thread, basic_type: BasicType) -> JavaResult<ClassId> {
    let mirror = mirrors::allocate(thread, Statics::default())?;
    let cell = thread.metadata(Cell::new(None, Strength::Strong))?;
    let mut class = Class::new(symbol(basic_type.name()), ClassKind::Primitive, cell);
    class.element_type = basic_type;
    class.modifiers = AccessFlags::PUBLIC | ABSTRACT_FINAL;
    class.flags = AccessFlags(class.modifiers);
    class.set_state(ClassState::Initialized);
    let placed = thread.vm.classes.groups.lock(GroupId::default()).arena.class(&[], |_, _| Ok(class));
    let class = thread.metadata(placed)?;
    thread.vm.classes.groups.lock(class.group).classes.push(class);
    if let Some(mirror) = mirror {
        mirrors::attach(thread, class, mirror);
    }
    Ok(class)
}

/// The class of arrays whose elements are of class `component`.
#[inline]
pub fn array_of(thread: &mut Thread, component: ClassId) -> JavaResult<ClassId> {
    component.array_class.load().map_or_else(|| thread.scope(|thread| define_array(thread, component)), Ok)
}

fn define_array(thread: &mut Thread, component: ClassId) -> JavaResult<ClassId> {
    if component.element_type == BasicType::Void {
        return Err(thread.throw_with(Error::ILLEGAL_ARGUMENT, None, None));
    }
    if descriptor::dimensions(component.name.bytes()) >= MAX_DIMENSIONS {
        return Err(thread.throw(Error::NO_CLASS_DEF_FOUND, format_args!("[{}", component.name)));
    }
    let known = &thread.vm.known().classes;
    let mirror = mirrors::allocate(thread, Statics::default())?;
    let mut symbols = HeldSymbols::default();
    let mut class = describe(component, thread.cell_of(component, mirror)?, &mut symbols);
    thread.vm.classes.groups.lock(component.group).hold(symbols);
    class.super_class = Some(known.object);
    take_place_in_display(thread, &mut class, component)?;
    let class = thread.in_arena_of(component, |arena| {
        class.interfaces = arena.constants([known.cloneable, known.serializable])?;
        class.all_interfaces = class.interfaces;
        arena.class(known.object.vtable(), |_, _| Ok(class))
    })?;
    if let Some(mirror) = mirror {
        mirrors::attach(thread, class, mirror);
    }
    let winner = component.array_class.publish(class);
    if winner == class {
        thread.vm.classes.groups.lock(class.group).classes.push(class);
    }
    Ok(winner)
}

/// An array's display is `Object`, and then the arrays of what is in its component's display.
fn take_place_in_display(thread: &mut Thread, class: &mut Class, component: ClassId) -> JavaResult<()> {
    let above = component.display.iter().rev().flatten().find(|&&ancestor| ancestor != component);
    let parent = match above {
        Some(&above) => array_of(thread, above)?,
        None => thread.vm.known().classes.object,
    };
    if component.is_primitive() || component.depth != Class::NOT_IN_DISPLAY {
        class.descend_from(Some(parent));
    } else {
        class.display = parent.display;
    }
    Ok(())
}

fn describe(component: ClassId, mirror: Cell, symbols: &mut HeldSymbols) -> Class {
    let (name, kind) = match component.kind {
        ClassKind::Primitive => (vec![b'[', component.element_type.descriptor()], ClassKind::PrimitiveArray),
        _ if component.is_array() => ([b"[", component.name.bytes()].concat(), ClassKind::ObjectArray),
        _ => ([b"[L", component.name.bytes(), b";"].concat(), ClassKind::ObjectArray),
    };
    let visibility = AccessFlags::PUBLIC | AccessFlags::PRIVATE | AccessFlags::PROTECTED;
    let mut class = Class::new(symbols.hold(&name), kind, mirror);
    class.component = Some(component);
    class.element_type = component.basic_type();
    class.element_shift = size_shift(class.element_type);
    (class.loader, class.group, class.package) = (component.loader, component.group, component.package);
    class.flags = AccessFlags(component.flags.0 & AccessFlags::PUBLIC | ABSTRACT_FINAL);
    class.modifiers = component.modifiers & visibility | ABSTRACT_FINAL;
    class.is_unloadable = component.is_unloadable;
    class.is_cloneable = true;
    class.set_state(ClassState::Initialized);
    class
}
