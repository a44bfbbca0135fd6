//! How verification types relate, and the types that the constant pool names.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::Hierarchy;
use super::types::{Name, Type};
use crate::{BasicType, ClassFile, Constant, ConstantPool, MemberRef, descriptor, mutf8};

struct Named<'a, C> {
    text: Cow<'a, [u8]>,
    loaded: Option<C>,
}

/// The types of a method descriptor, as positions for [`Lattice::parsed`].
#[derive(Clone)]
pub(super) struct Signature {
    pub parameters: Range<usize>,
    pub result: Option<Type>,
}

/// Lives as long as the verification of one class, so that each name and descriptor is parsed and loaded once.
pub(super) struct Lattice<'a, 'h, H: Hierarchy> {
    hierarchy: &'h mut H,
    names: Vec<Named<'a, H::Class>>,
    by_text: HashMap<Cow<'a, [u8]>, Name>,
    /// The types of each `Class` and each descriptor that has been parsed, one after another.
    parsed: Vec<Type>,
    /// For each index of the constant pool, where in `parsed` its types are. Empty until then.
    parsed_at: Vec<Range<u32>>,
    /// The class being verified.
    pub current: Type,
}

impl<'a, 'h, H: Hierarchy> Lattice<'a, 'h, H> {
    pub fn new(class: &ClassFile<'a>, hierarchy: &'h mut H) -> Self {
        let constants = class.constant_pool.entries().len();
        let names = Name::WELL_KNOWN.len() + constants / 8;
        let mut lattice = Self {
            hierarchy,
            names: Vec::with_capacity(names),
            by_text: HashMap::with_capacity(names),
            parsed: Vec::with_capacity(constants / 2),
            parsed_at: vec![0..0; constants],
            current: Type::Top,
        };
        for text in Name::WELL_KNOWN {
            lattice.intern(text.as_bytes().into());
        }
        // A hidden class has another name than its file gives it, and only `this_class` stands for that.
        let current = lattice.hierarchy.current();
        let name = lattice.intern(lattice.hierarchy.name(current).to_vec().into());
        lattice.names[name.0 as usize].loaded = Some(current);
        lattice.current = Type::class(name);
        lattice.parsed.push(lattice.current);
        lattice.parsed_at[usize::from(class.this_class)] = 0..1;
        lattice
    }

    fn intern(&mut self, text: Cow<'a, [u8]>) -> Name {
        *self.by_text.entry(text).or_insert_with_key(|text| {
            self.names.push(Named { text: text.clone(), loaded: None });
            Name(self.names.len() as u32 - 1)
        })
    }

    /// The type of a field descriptor. `V` gives `Top`.
    fn parse_descriptor(&mut self, text: &'a [u8]) -> Type {
        let dimensions = descriptor::dimensions(text);
        let element = &text[dimensions..];
        match (u8::try_from(dimensions), descriptor::class_name(element), descriptor::field_type(element)) {
            (Ok(dimensions), Some(name), _) => Type::Object { dimensions, name: self.intern(name.into()) },
            // Only a class whose names went unchecked gets here. Loading a class of this name will fail.
            (Err(_), ..) | (_, _, BasicType::Reference) | (Ok(1..), _, BasicType::Void) => {
                Type::class(self.intern(text.into()))
            }
            (Ok(0), _, primitive) => Type::of_basic(primitive),
            (Ok(dimensions), _, element) => Type::PrimitiveArray { dimensions, element },
        }
    }

    /// The types that the `Class` or the descriptor at `index` names. The last of a method descriptor is its result.
    #[inline]
    fn parse(&mut self, pool: &ConstantPool<'a>, index: u16) -> Range<usize> {
        if self.parsed_at[usize::from(index)].is_empty() {
            self.parse_anew(pool, index);
        }
        let range = &self.parsed_at[usize::from(index)];
        range.start as usize..range.end as usize
    }

    fn parse_anew(&mut self, pool: &ConstantPool<'a>, index: u16) {
        let start = self.parsed.len() as u32;
        let last = match (pool.class_name(index), pool.utf8(index).unwrap_or_default()) {
            (Some(array @ [b'[', ..]), _) => self.parse_descriptor(array),
            (Some(name), _) => Type::class(self.intern(name.into())),
            (None, method @ [b'(', ..]) => {
                let mut parameters = descriptor::parameters(method);
                for parameter in parameters.by_ref() {
                    let ty = self.parse_descriptor(parameter.descriptor);
                    self.parsed.push(ty);
                }
                self.parse_descriptor(parameters.return_type().descriptor)
            }
            (None, field) => self.parse_descriptor(field),
        };
        self.parsed.push(last);
        self.parsed_at[usize::from(index)] = start..self.parsed.len() as u32;
    }

    #[inline]
    pub fn parsed(&self, position: usize) -> Type {
        self.parsed[position]
    }

    /// The type that the `Class` at `index` names, if that is what the entry is.
    #[inline]
    pub fn class_type(&mut self, pool: &ConstantPool<'a>, index: u16) -> Option<Type> {
        matches!(pool.get(index), Constant::Class { .. }).then(|| self.field_type(pool, index))
    }

    /// The type of the field descriptor at `index`, which is in range.
    #[inline]
    pub fn field_type(&mut self, pool: &ConstantPool<'a>, index: u16) -> Type {
        let types = self.parse(pool, index);
        self.parsed[types.start]
    }

    /// The types of the method descriptor at `index`, which is in range.
    #[inline]
    pub fn signature(&mut self, pool: &ConstantPool<'a>, index: u16) -> Signature {
        let types = self.parse(pool, index);
        let result = Some(self.parsed[types.end - 1]).filter(|&ty| ty != Type::Top);
        Signature { parameters: types.start..types.end - 1, result }
    }

    fn load(&mut self, name: Name) -> Result<H::Class, H::Error> {
        let named = &mut self.names[name.0 as usize];
        match named.loaded {
            Some(class) => Ok(class),
            None => Ok(*named.loaded.insert(self.hierarchy.load(&named.text)?)),
        }
    }

    /// `class`, its superclass, and so on up to `Object`.
    fn ancestry(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    /// The proper superclass of the current class that has this name.
    pub fn superclass_named(&self, name: &[u8]) -> Option<H::Class> {
        self.ancestry(self.hierarchy.current()).skip(1).find(|&class| self.hierarchy.name(class) == name)
    }

    /// Whether using `member` needs an object of the current class (JVMS 4.10.1.8).
    pub fn needs_protected_check(&self, member: MemberRef<'_>) -> bool {
        let class = self.superclass_named(member.class);
        class.is_some_and(|class| self.hierarchy.is_protected_in_other_package(class, member))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool, H::Error> {
        if from == to || to == Type::Top { Ok(true) } else { self.is_proper_subtype(from, to) }
    }

    fn is_proper_subtype(&mut self, from: Type, to: Type) -> Result<bool, H::Error> {
        let Type::Object { dimensions, name: to_name } = to else {
            return Ok(from == Type::Null && to.is_initialized_reference());
        };
        let Some((from_dimensions, from_name)) = from.as_objects() else { return Ok(from == Type::Null) };
        if from_dimensions < dimensions || to_name == Name::OBJECT {
            return Ok(from_dimensions >= dimensions);
        }
        if from.dimensions() > dimensions {
            return Ok(to_name.is_array_interface());
        }
        // Whether an object implements an interface is left to run time.
        let target = self.load(to_name)?;
        if self.hierarchy.is_interface(target) {
            return Ok(true);
        }
        let source = self.load(from_name)?;
        Ok(self.ancestry(source).any(|class| class == target))
    }

    /// The most specific type that both are assignable to (JVMS 4.10.2.2).
    #[inline]
    pub fn merge(&mut self, known: Type, incoming: Type) -> Result<Type, H::Error> {
        if known == incoming { Ok(known) } else { self.merge_distinct(known, incoming) }
    }

    fn merge_distinct(&mut self, known: Type, incoming: Type) -> Result<Type, H::Error> {
        if !known.is_initialized_reference() || !incoming.is_initialized_reference() {
            return Ok(Type::Top);
        }
        let (Some(a), Some(b)) = (known.as_objects(), incoming.as_objects()) else {
            return Ok(if known == Type::Null { incoming } else { known });
        };
        let dimensions = a.0.min(b.0);
        // Where one side still has dimensions left, its element is an array.
        let element = |ty: Type, name| (ty.dimensions() == dimensions).then_some(name);
        let name = match (element(known, a.1), element(incoming, b.1)) {
            (Some(known), Some(incoming)) => self.common_superclass(known, incoming)?,
            (Some(name), None) | (None, Some(name)) if name.is_array_interface() => name,
            _ => Name::OBJECT,
        };
        Ok(Type::Object { dimensions, name })
    }

    fn common_superclass(&mut self, known: Name, incoming: Name) -> Result<Name, H::Error> {
        if known == Name::OBJECT || incoming == Name::OBJECT {
            return Ok(Name::OBJECT);
        }
        // Any class is assignable to an interface, so an interface will do.
        let first = self.load(known)?;
        if self.hierarchy.is_interface(first) {
            return Ok(known);
        }
        let second = self.load(incoming)?;
        if self.hierarchy.is_interface(second) {
            return Ok(incoming);
        }
        let ancestors: Vec<_> = self.ancestry(first).collect();
        let common = self.ancestry(second).find(|class| ancestors.contains(class));
        Ok(match common {
            Some(common) if common == first => known,
            Some(common) if common == second => incoming,
            Some(common) => {
                // The loader of the current class may not be able to see it by name.
                let name = self.intern(self.hierarchy.name(common).to_vec().into());
                self.names[name.0 as usize].loaded.get_or_insert(common);
                name
            }
            None => Name::OBJECT,
        })
    }

    /// The type as HotSpot's messages write it.
    pub fn describe(&self, ty: Type) -> String {
        let text = |name: Name| mutf8::to_str_lossy(&self.names[name.0 as usize].text);
        let brackets = "[".repeat(ty.dimensions().into());
        match ty {
            Type::Top => "top".into(),
            Type::Int => "integer".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::Null => "null".into(),
            Type::UninitializedThis => "uninitializedThis".into(),
            Type::Uninitialized(bci) => format!("uninitialized {bci}"),
            Type::ReturnAddress(_) => "return address".into(),
            Type::Object { dimensions: 0, name } => format!("'{}'", text(name)),
            Type::Object { name, .. } => format!("'{brackets}L{};'", text(name)),
            Type::PrimitiveArray { element, .. } => format!("'{brackets}{}'", char::from(element.descriptor())),
        }
    }
}
