//! Copying a parsed class file into an arena.

use bromo_classfile::{ClassFile, Constant};
use bromo_layout::object::{HEADER_SIZE, mirror};
use bromo_layout::{
    AccessFlags, Arena, BasicType, Bootstrap, Class, ClassAttributes, ClassId, ClassKind, LoaderId, Meta, Method,
    OutOfMetadata, Pool, RecordComponent, ReferenceKind, Slice, Symbol, Tag,
};
use bromo_runtime::SlowPath;

use super::InjectedField;
use super::field_layout::{FieldLayout, Group, Shape};
use super::members::Members;
use super::symbols::HeldSymbols;
use super::unpublished::Placement;
use super::vtable::Vtable;
use crate::errors::Error;
use crate::stub_table::slow_path_address;
use crate::{Thread, Thrown, Vm};

/// All that is decided about a class before its mirror and metadata are allocated.
pub(crate) struct Blueprint<'a> {
    pub file: &'a ClassFile<'a>,
    pub name: Symbol,
    pub loader: LoaderId,
    super_class: Option<ClassId>,
    interfaces: Vec<ClassId>,
    is_hidden: bool,
    /// Whether the JDK's annotations count in it.
    pub is_privileged: bool,
    pub injected: Vec<InjectedField>,
    /// The declared fields, and then the injected ones.
    pub fields: FieldLayout,
}

pub(crate) enum Failure {
    OutOfMetadata,
    TooManyMethods,
}

impl From<OutOfMetadata> for Failure {
    fn from(_: OutOfMetadata) -> Self {
        Self::OutOfMetadata
    }
}

impl Failure {
    pub fn throw(self, thread: &mut Thread, name: Symbol) -> Thrown {
        match self {
            Self::OutOfMetadata => thread.throw_out_of_memory("Metaspace"),
            Self::TooManyMethods => thread.throw(Error::LINKAGE, format_args!("{name} has over 65534 virtual methods")),
        }
    }
}

pub(super) fn package_of<'a>(name: Symbol) -> Option<&'a [u8]> {
    name.bytes().iter().rposition(|&byte| byte == b'/').map(|slash| &name.bytes()[..slash])
}

impl<'a> Blueprint<'a> {
    pub fn new(
        file: &'a ClassFile<'a>,
        name: Symbol,
        loader: LoaderId,
        super_class: Option<ClassId>,
        interfaces: Vec<ClassId>,
        is_hidden: bool,
        is_privileged: bool,
    ) -> Self {
        let vm = Vm::get();
        let is_boot = |wanted: &str| loader == LoaderId::BOOT && name.is(wanted);
        let candidates = vm.library.injected_fields().iter();
        let is_declared = |name: &str| file.fields.iter().any(|field| file.utf8(field.name) == name.as_bytes());
        let injected: Vec<_> =
            candidates.filter(|field| is_boot(field.class) && !is_declared(field.name)).copied().collect();
        let (contention, contended) = (vm.options.contention, vm.library.names().contended);
        let group_of = |annotations| {
            Group::named_in(file, annotations, contended).filter(|_| is_privileged || !contention.is_restricted)
        };
        let shape = |descriptor, is_static| Shape {
            basic_type: bromo_classfile::descriptor::field_type(descriptor),
            is_static,
            group: None,
        };
        let declared = file.fields.iter().map(|field| Shape {
            group: group_of(field.annotations),
            ..shape(file.utf8(field.descriptor), field.access_flags.is_static())
        });
        let shapes: Vec<_> =
            declared.chain(injected.iter().map(|field| shape(field.descriptor.as_bytes(), false))).collect();
        let start = match super_class {
            _ if is_boot("java/lang/Class") => mirror::FIXED_END.0,
            Some(parent) => parent.fields_end,
            None => HEADER_SIZE.0 as u32,
        };
        let mirror_size = vm.classes.mirror_class.get().map(|class| class.instance_size);
        let is_contended = group_of(file.annotations).is_some();
        let fields = FieldLayout::new(&shapes, start, mirror_size, contention.padding, is_contended)
            .with_hotspot_offset(&shapes, super_class);
        Self { file, name, loader, super_class, interfaces, is_hidden, is_privileged, injected, fields }
    }

    fn is_boot(&self, name: &str) -> bool {
        self.loader == LoaderId::BOOT && self.name.is(name)
    }

    /// Adds all symbols that the class names to `symbols`.
    pub fn build(
        &self,
        arena: &mut Arena,
        symbols: &mut HeldSymbols,
        Placement { mirror, group, is_unloadable }: Placement,
    ) -> Result<ClassId, Failure> {
        let (file, pool) = (self.file, self.pool(arena, symbols)?);
        let package = package_of(self.name).map(|package| symbols.hold(package));
        let first_call = slow_path_address(SlowPath::FirstCall);
        let record = |method: &bromo_classfile::Method<'_>| {
            Method::new(pool.symbol(method.name), pool.symbol(method.descriptor), first_call)
        };
        let methods = arena.methods(file.methods.iter().map(record))?;
        let declared: Vec<_> = methods.ids().zip(file.methods.iter().map(|method| method.access_flags)).collect();
        let vtable = Vtable::new(self.super_class, file.access_flags, (self.loader, package), &declared)
            .ok_or(Failure::TooManyMethods)?;

        let class = arena.class(&vtable.entries, |arena, id| {
            let kind = if self.is_boot("java/lang/Class") { ClassKind::Mirror } else { ClassKind::Instance };
            let mut class = Class::new(self.name, kind, mirror);
            (class.loader, class.group, class.package) = (self.loader, group, package);
            (class.is_hidden, class.is_unloadable) = (self.is_hidden, is_unloadable);
            (class.flags, class.modifiers) = (file.access_flags, self.modifiers());
            let mut members = Members { blueprint: self, arena, pool, class: id, annotation_constants: None };
            members.give_bodies(methods, &vtable.indices)?;
            (class.fields, class.methods, class.pool) = (members.fields()?, methods, Some(pool));
            class.attributes = Some(self.attributes(&mut members)?);
            self.inherit(arena, &mut class)?;
            self.describe_instances(arena, &mut class)?;
            Ok(class)
        })?;
        let own = bromo_layout::ConstantLink::of_class(class).0;
        pool.links[usize::from(file.this_class)].store(own, std::sync::atomic::Ordering::Release);
        Ok(class)
    }

    pub fn pool(&self, arena: &mut Arena, symbols: &mut HeldSymbols) -> Result<Meta<Pool>, OutOfMetadata> {
        let constants = self.file.constant_pool.entries();
        let mut entries: Vec<_> = (0..constants.len()).map(|index| direct_entry(constants, index, symbols)).collect();
        for (index, constant) in constants.iter().enumerate() {
            if let Constant::Class { name: text }
            | Constant::String { utf8: text }
            | Constant::MethodType { descriptor: text } = *constant
            {
                entries[index].1 = entries[usize::from(text)].1;
            }
        }
        entries[usize::from(self.file.this_class)].1 = symbols.hold(self.name.bytes()).0.bits();
        let mut bootstraps = Vec::with_capacity(self.file.bootstrap_methods.len());
        for bootstrap in &self.file.bootstrap_methods {
            bootstraps.push(Bootstrap {
                method: bootstrap.method_handle,
                arguments: arena.constants(bootstrap.arguments.iter())?,
            });
        }
        // The names of members and locals tend to come last, and are never resolved.
        let last_linked = entries.iter().rposition(|(tag, _)| !matches!(tag, Tag::Utf8 | Tag::NameAndType));
        let pool = Pool {
            tags: arena.constants(entries.iter().map(|&(tag, _)| tag))?,
            entries: arena.constants(entries.iter().map(|&(_, word)| word))?,
            links: arena.words(last_linked.map_or(0, |last| last + 1))?,
            bootstraps: arena.constants(bootstraps)?,
            version: Default::default(),
        };
        arena.constant(pool)
    }

    /// A nested class has its source-level modifiers in `InnerClasses`.
    fn modifiers(&self) -> u16 {
        let is_own = |index| self.file.constant_pool.class_name(index) == Some(self.file.name());
        let nested = self.file.inner_classes.iter().find(|entry| is_own(entry.inner_class));
        nested.map_or(self.file.access_flags.0, |entry| entry.access_flags)
            & !(AccessFlags::SUPER | AccessFlags::MODULE)
    }

    pub fn attributes(&self, members: &mut Members<'_>) -> Result<Meta<ClassAttributes>, OutOfMetadata> {
        let (file, pool) = (self.file, members.pool);
        let mut components = Vec::new();
        for component in file.record_components.iter().flatten() {
            let reflective = members.reflective(component.signature, component.annotations)?;
            let (name, descriptor) = (pool.symbol(component.name), pool.symbol(component.descriptor));
            components.push(RecordComponent { name, descriptor, reflective });
        }
        let reflective = members.reflective(file.signature, file.annotations)?;
        let arena = &mut *members.arena;
        let attributes = ClassAttributes {
            source_file: file.source_file.map(|index| pool.symbol(index)),
            source_debug_extension: arena.constants(file.source_debug_extension.unwrap_or_default().iter().copied())?,
            reflective,
            inner_classes: arena.constants(file.inner_classes.iter())?,
            enclosing_method: arena.constants(file.enclosing_method)?,
            nest_members: arena.constants(file.nest_members.iter())?,
            permitted_subclasses: arena.constants(file.permitted_subclasses.unwrap_or_default().iter())?,
            record_components: arena.constants(components)?,
            nest_host: file.nest_host.unwrap_or(0),
            major_version: file.version.major,
            minor_version: file.version.minor,
            is_sealed: file.permitted_subclasses.is_some(),
            has_record_attribute: file.record_components.is_some(),
        };
        arena.constant(attributes)
    }

    fn inherit(&self, arena: &mut Arena, class: &mut Class) -> Result<(), OutOfMetadata> {
        class.super_class = self.super_class;
        match self.super_class.filter(|_| class.is_interface()) {
            Some(object) => class.display = object.display,
            None => class.descend_from(self.super_class),
        }
        let inherited = self.super_class.map_or(Slice::EMPTY, |parent| parent.all_interfaces);
        let mut all = inherited.to_vec();
        let mut seen: crate::Set<_> =
            if self.interfaces.is_empty() { Default::default() } else { all.iter().copied().collect() };
        for &interface in &self.interfaces {
            all.extend([interface].iter().chain(interface.all_interfaces.iter()).filter(|&&class| seen.insert(class)));
        }
        let is_cloneable = |class: &ClassId| class.loader == LoaderId::BOOT && class.name.is("java/lang/Cloneable");
        class.is_cloneable = all.iter().any(is_cloneable);
        class.all_interfaces = if all.len() == inherited.len() { inherited } else { arena.constants(all)? };
        class.interfaces = arena.constants(self.interfaces.iter().copied())?;
        Ok(())
    }

    fn describe_instances(&self, arena: &mut Arena, class: &mut Class) -> Result<(), OutOfMetadata> {
        (class.fields_end, class.instance_size) = (self.fields.instance_end, self.fields.instance_size());
        let names = Vm::get().library.names();
        let is_referent =
            |field: &bromo_layout::Field| self.is_boot("java/lang/ref/Reference") && field.name.is(names.referent);
        let inherited = self.super_class.map_or(Slice::EMPTY, |parent| parent.reference_offsets);
        let own =
            class.fields.iter().filter(|field| field.basic_type == BasicType::Reference && !field.flags.is_static());
        let all: Vec<_> = inherited
            .iter()
            .copied()
            .chain(own.filter(|field| !is_referent(field)).map(|field| field.offset))
            .collect();
        class.reference_offsets = if all.len() == inherited.len() { inherited } else { arena.constants(all)? };

        let kinds = [
            ("java/lang/ref/SoftReference", ReferenceKind::Soft),
            ("java/lang/ref/WeakReference", ReferenceKind::Weak),
            (names.final_reference, ReferenceKind::Final),
            ("java/lang/ref/PhantomReference", ReferenceKind::Phantom),
        ];
        let own_kind = kinds.iter().find(|(name, _)| self.is_boot(name)).map(|&(_, kind)| kind);
        class.reference_kind = own_kind.or(self.super_class.and_then(|parent| parent.reference_kind));

        // A finalizer that only returns is not worth running.
        let finalizer = class.methods.iter().find(|method| method.name.is("finalize") && method.descriptor.is("()V"));
        class.has_finalizer = match finalizer.filter(|method| !method.flags().is_static()) {
            Some(method) => *method.body().code != [bromo_classfile::bytecode::op::RETURN],
            None => self.super_class.is_some_and(|parent| parent.has_finalizer),
        };
        Ok(())
    }
}

/// The tag and word of a pool entry. Those that stand for another entry's text are filled in afterwards.
fn direct_entry(constants: &[Constant<'_>], index: usize, symbols: &mut HeldSymbols) -> (Tag, u32) {
    let pair = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    match constants[index] {
        Constant::Unusable => match constants.get(index.wrapping_sub(1)) {
            Some(&Constant::Long(value)) => (Tag::Unusable, (value >> 32) as u32),
            Some(&Constant::Double(value)) => (Tag::Unusable, (value.to_bits() >> 32) as u32),
            _ => (Tag::Unusable, 0),
        },
        Constant::Utf8(bytes) => (Tag::Utf8, symbols.hold(bytes).0.bits()),
        Constant::Integer(value) => (Tag::Integer, value as u32),
        Constant::Float(value) => (Tag::Float, value.to_bits()),
        Constant::Long(value) => (Tag::Long, value as u32),
        Constant::Double(value) => (Tag::Double, value.to_bits() as u32),
        Constant::Class { .. } => (Tag::Class, 0),
        Constant::String { .. } => (Tag::String, 0),
        Constant::MethodType { .. } => (Tag::MethodType, 0),
        Constant::Fieldref { class, name_and_type } => (Tag::Field, pair(class, name_and_type)),
        Constant::Methodref { class, name_and_type } => (Tag::Method, pair(class, name_and_type)),
        Constant::InterfaceMethodref { class, name_and_type } => (Tag::InterfaceMethod, pair(class, name_and_type)),
        Constant::NameAndType { name, descriptor } => (Tag::NameAndType, pair(name, descriptor)),
        Constant::MethodHandle { kind, reference } => (Tag::MethodHandle, pair(kind as u16, reference)),
        Constant::Dynamic { bootstrap_method, name_and_type } => (Tag::Dynamic, pair(bootstrap_method, name_and_type)),
        Constant::InvokeDynamic { bootstrap_method, name_and_type } => {
            (Tag::InvokeDynamic, pair(bootstrap_method, name_and_type))
        }
    }
}
