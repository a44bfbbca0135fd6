//! What graphs in text can name: `int[]`, and `class Cell { int count; Cell next; static void f(); }`.

use bromo_layout::*;
use bromo_runtime::*;

pub struct World {
    pub cell: ClassId,
    pub ints: ClassId,
    pub method: MethodId,
}

fn symbol(arena: &mut Arena, text: &str) -> Symbol {
    let bytes = arena.constants(text.bytes()).unwrap();
    Symbol(arena.constant(bytes).unwrap())
}

fn class(arena: &mut Arena, name: &str, kind: ClassKind) -> Class {
    Class::new(symbol(arena, name), kind, Cell::new(None, Strength::Strong).unwrap())
}

fn field(arena: &mut Arena, class: ClassId, (name, descriptor): (&str, &str), basic_type: BasicType) -> Field {
    Field {
        class,
        name: symbol(arena, name),
        descriptor: symbol(arena, descriptor),
        offset: FieldOffset::default(),
        reflective: None,
        flags: AccessFlags::default(),
        annotations: Annotations::default(),
        constant_value: 0,
        basic_type,
        injected: false,
    }
}

fn method(arena: &mut Arena, class: ClassId) -> MethodId {
    let method = Method::new(symbol(arena, "f"), symbol(arena, "()V"), CodeAddress(0));
    let method = arena.changing(method).unwrap();
    let pool = Pool::default();
    let body = Body {
        code: Slice::EMPTY,
        links: Slice::EMPTY,
        pool: arena.constant(pool).unwrap(),
        method,
        class,
        max_locals: 0,
        max_stack: 0,
        argument_slots: 0,
        flags: AccessFlags(AccessFlags::STATIC),
        annotations: Annotations::default(),
        vtable_index: Body::NOT_IN_VTABLE,
        result: BasicType::Void,
        polymorphic: None,
        is_prepared: true,
        call_sites: Slice::EMPTY,
        handlers: Slice::EMPTY,
        lines: Slice::EMPTY,
        attributes: None,
    };
    method.body.store(arena.constant(body).unwrap());
    method
}

impl World {
    pub fn new() -> Self {
        let arena = &mut Arena::default();
        let mut ints = class(arena, "[I", ClassKind::PrimitiveArray);
        (ints.element_type, ints.element_shift) = (BasicType::Int, 2);
        let ints = arena.class(&[], |_, _| Ok(ints)).unwrap();

        let with_fields = |arena: &mut Arena, id| {
            let count = field(arena, id, ("count", "I"), BasicType::Int);
            let next = field(arena, id, ("next", "LCell;"), BasicType::Reference);
            let mut cell = class(arena, "Cell", ClassKind::Instance);
            cell.fields = arena.constants([count, next])?;
            Ok(cell)
        };
        let cell = arena.class(&[], with_fields).unwrap();
        Self { cell, ints, method: method(arena, cell) }
    }
}

/// Passes ask the VM for little, and nothing here is a constant.
macro_rules! unasked {
    ($($name:ident($($parameter:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $(_: $parameter),*) -> $answer {
            unreachable!(concat!("a pass has asked for ", stringify!($name)))
        }
    )*};
}

impl CompilerView for World {
    fn trap_count(&self, _: MethodId, _: Bci, _: TrapReason) -> u32 {
        0
    }

    unasked! {
        known_class(KnownClass) -> ClassId;
        prepared_body(MethodId) -> Option<BodyId>;
        resolved_call(BodyId, Bci) -> Option<Dispatch>;
        resolved_constant(BodyId, u16) -> Option<Constant>;
        object_in(Cell) -> Constant;
        class_of(ObjectConstant) -> ClassId;
        fast_paths() -> FastPaths;
        profile(MethodId) -> Option<Meta<Profile>>;
        invalidations(MethodId) -> u32;
        resolved_class(BodyId, u16) -> Option<ClassId>;
        resolved_field(BodyId, u16, FieldAccess) -> Option<FieldId>;
        loaded_class(ClassId, &[u8]) -> Option<ClassId>;
        is_initialized(ClassId) -> bool;
        select(ClassId, MethodId) -> Option<MethodId>;
        assume_unique_target(ClassId, MethodId) -> Option<MethodId>;
        assume_unique_subtype(ClassId) -> Option<ClassId>;
        assumptions() -> Vec<Assumption>;
        mirrored_class(ObjectConstant) -> Option<ClassId>;
        constant_field(Option<ObjectConstant>, FieldId) -> Option<Constant>;
        array_length(ObjectConstant) -> Option<i32>;
        array_element(ObjectConstant, i32) -> Option<Constant>;
        method_handle_entry(ObjectConstant) -> Option<MethodId>;
        member_name_target(ObjectConstant) -> Option<Dispatch>;
    }
}
