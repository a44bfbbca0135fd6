//! The metadata of a program, and a view of it that has no profiles and no objects.

use std::collections::HashMap;

use bromo_layout::*;
use bromo_runtime::*;

use crate::assemble::{MAX_LOCALS, assemble};
use crate::syntax::{DESCRIPTOR, Function, Number};

pub struct View {
    pub methods: Vec<MethodId>,
    pub int_array: ClassId,
    pub traps: HashMap<(MethodId, Bci, TrapReason), u32>,
    constants: HashMap<BodyId, Vec<Number>>,
}

fn symbol(arena: &mut Arena, text: &str) -> Symbol {
    let bytes = arena.constants(text.bytes()).unwrap();
    Symbol(arena.constant(bytes).unwrap())
}

/// Each function's index is that of a method entry.
fn pool(arena: &mut Arena, functions: usize) -> Meta<Pool> {
    let (text, name_and_type) = (functions as u32, functions as u32 + 1);
    let mut entries = vec![(Tag::Method, name_and_type << 16); functions];
    entries.extend([(Tag::Utf8, symbol(arena, DESCRIPTOR).0.bits()), (Tag::NameAndType, text << 16 | text)]);
    let tags = arena.constants(entries.iter().map(|entry| entry.0)).unwrap();
    let entries = arena.constants(entries.iter().map(|entry| entry.1)).unwrap();
    arena.constant(Pool { tags, entries, ..Pool::default() }).unwrap()
}

impl View {
    pub fn new(functions: &[Function]) -> Self {
        let arena = &mut Arena::default();
        let mut class =
            Class::new(symbol(arena, "[I"), ClassKind::PrimitiveArray, Cell::new(None, Strength::Strong).unwrap());
        (class.element_type, class.element_shift) = (BasicType::Int, 2);
        let int_array = arena.class(&[], |_, _| Ok(class)).unwrap();
        let mut view = Self { methods: Vec::new(), int_array, traps: HashMap::new(), constants: HashMap::new() };
        let pool = pool(arena, functions.len());
        for function in functions {
            view.define(arena, pool, function);
        }
        view
    }

    fn define(&mut self, arena: &mut Arena, pool: Meta<Pool>, function: &Function) {
        let code = assemble(function);
        let method =
            Method::new(symbol(arena, &format!("f{}", self.methods.len())), symbol(arena, DESCRIPTOR), CodeAddress(0));
        let method = arena.changing(method).unwrap();
        let body = Body {
            code: arena.constants(code.bytes).unwrap(),
            links: Slice::EMPTY,
            pool,
            method,
            class: self.int_array,
            max_locals: MAX_LOCALS,
            max_stack: 64,
            argument_slots: 6,
            flags: AccessFlags(AccessFlags::STATIC),
            annotations: Annotations::default(),
            vtable_index: Body::NOT_IN_VTABLE,
            result: BasicType::Long,
            polymorphic: None,
            is_prepared: true,
            call_sites: Slice::EMPTY,
            handlers: Slice::EMPTY,
            lines: Slice::EMPTY,
            attributes: None,
        };
        method.body.store(arena.constant(body).unwrap());
        self.constants.insert(method.body(), code.constants);
        self.methods.push(method);
    }
}

/// Queries whose answer is always "not now".
macro_rules! unanswered {
    ($($name:ident($($parameter:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $(_: $parameter),*) -> $answer {
            Default::default()
        }
    )*};
}

impl CompilerView for View {
    fn known_class(&self, _: KnownClass) -> ClassId {
        self.int_array
    }

    fn prepared_body(&self, method: MethodId) -> Option<BodyId> {
        Some(method.body())
    }

    fn trap_count(&self, method: MethodId, bci: Bci, reason: TrapReason) -> u32 {
        self.traps.get(&(method, bci, reason)).copied().unwrap_or(0)
    }

    fn resolved_call(&self, body: BodyId, bci: Bci) -> Option<Dispatch> {
        Some(Dispatch::Direct(self.methods[usize::from(body.code[bci as usize + 2])]))
    }

    fn resolved_constant(&self, body: BodyId, index: u16) -> Option<Constant> {
        Some(match self.constants[&body][usize::from(index)] {
            Number::Int(int) => Constant::Int(int),
            Number::Long(long) => Constant::Long(long),
            Number::Double(double) => Constant::Double(double),
        })
    }

    fn object_in(&self, _: Cell) -> Constant {
        Constant::Null
    }

    fn class_of(&self, _: ObjectConstant) -> ClassId {
        self.int_array
    }

    unanswered! {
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
