//! The VM as a compiler sees it.
//!
//! The compiler's thread is safe while it works, so collections go on. It runs only for the span of a query.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_classfile::{ReferenceKind, descriptor};
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{
    Address, BasicType, Bci, BodyId, CallLink, Cell, ClassId, ClassState, ConstantLink, Dispatch, FieldAccess, FieldId,
    FieldLink, FieldOffset, LoaderId, Meta, MethodId, Profile,
};
use bromo_runtime::events::Events;
use bromo_runtime::vector_intrinsics::VectorClass;
use bromo_runtime::{Assumption, CompilerView, Constant, FastPaths, Intrinsic, KnownClass, ObjectConstant, TrapReason};
use parking_lot::Mutex;

use super::archived::DumpContext;
use super::{constants, preparation, tiering};
use crate::classes::{self, constraints, lookup, selection};
use crate::code::FoldedReference;
use crate::threads::ThreadData;
use crate::{Handle, HandleScope, Map, Set, Thread, Value, Vm, resolution};

/// What a compilation has been shown, which stays loaded until it ends. All else that it can reach is kept by these.
#[derive(Default)]
pub(super) struct CompilationRoots {
    classes: Set<ClassId>,
    profiles: Set<Meta<Profile>>,
    /// The anchors of all versions that have been replaced since it began. It reads bodies without asking.
    pub replaced: Vec<Cell>,
    /// Since it began, a method has ceased to be an intrinsic, or a debugger has come.
    pub is_stale: bool,
}

impl CompilationRoots {
    pub fn for_each_class(&self, mut visit: impl FnMut(ClassId)) {
        for &class in &self.classes {
            visit(class);
        }
        for profile in &self.profiles {
            let rows =
                profile.sites.iter().filter_map(|site| profile.types(site.bci)).flat_map(|counts| counts.classes);
            for (class, _) in rows {
                visit(class);
            }
        }
    }
}

pub(super) struct View<'a> {
    /// Set in a dump.
    dump: Option<&'a DumpContext>,
    vm: &'static Vm,
    thread: &'static ThreadData,
    pub is_for_debugging: bool,
    roots: Arc<Mutex<CompilationRoots>>,
    objects: RefCell<Vec<ObjectConstant>>,
    folded: RefCell<Set<FoldedReference>>,
    assumptions: RefCell<Vec<Assumption>>,
    /// The one version of each method that the compilation sees.
    bodies: RefCell<Map<MethodId, BodyId>>,
}

pub(crate) fn with_view(thread: &mut Thread, work: &mut dyn FnMut(&dyn CompilerView)) {
    let view = View::new(thread, None);
    thread.blocked(|| work(&view));
}

/// How a `linkTo…` method calls what a resolved `MemberName` names.
pub fn member_name_dispatch(thread: &Thread, member: Handle) -> Option<Dispatch> {
    let fields = &thread.vm.known().fields;
    let kind = ReferenceKind::from_u8((member.get(thread, fields.member_flags) >> 24 & 15) as u8)?;
    let (target, index): (u32, u32) =
        (member.get(thread, fields.member_target), member.get(thread, fields.member_index));
    // SAFETY: resolution stored a method or zero, and for an interface call a selector. The `MemberName` keeps them loaded.
    unsafe {
        let method = Meta::from_bits(target)?;
        match kind {
            ReferenceKind::InvokeVirtual if index <= u16::MAX.into() => Some(Dispatch::Vtable(method)),
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface => {
                Meta::from_bits(index).map(Dispatch::Interface)
            }
            _ => Some(Dispatch::Direct(method)),
        }
    }
}

impl<'a> View<'a> {
    /// The view is made and dropped while the thread runs, and queried while it is blocked.
    pub fn new(thread: &Thread, dump: Option<&'a DumpContext>) -> Self {
        let roots = Arc::<Mutex<CompilationRoots>>::default();
        thread.vm.compilation.in_progress.lock().push(roots.clone());
        Self {
            dump,
            vm: thread.vm,
            thread: thread.data(),
            is_for_debugging: thread.vm.compilation.is_for_debugging(),
            roots,
            objects: RefCell::default(),
            folded: RefCell::default(),
            assumptions: RefCell::default(),
            bodies: RefCell::default(),
        }
    }

    pub fn hold(&self, class: ClassId) -> ClassId {
        if class.is_unloadable {
            self.roots.lock().classes.insert(class);
        }
        class
    }

    /// The body, or the version of its method that was read first.
    pub fn read(&self, body: BodyId) -> BodyId {
        *self.bodies.borrow_mut().entry(body.method).or_insert(body)
    }

    /// The classes whose bytecode has been read. `None` if one has been redefined or has got a probe since.
    pub fn sources(&self) -> Option<Box<[ClassId]>> {
        let bodies = self.bodies.borrow();
        let is_usable = |body: BodyId| !body.is_obsolete() && !self.vm.compilation.probes.is_in(body);
        let classes: Option<Set<_>> = bodies.values().map(|&body| is_usable(body).then_some(body.class)).collect();
        classes.filter(|_| !self.roots.lock().is_stale).map(Box::from_iter)
    }

    /// The mirror cells of the unloadable classes that the code may name, and the anchors of its bodies.
    pub fn mirrors(&self) -> Box<[Cell]> {
        let mut mirrors = Set::default();
        self.roots.lock().for_each_class(|class| mirrors.extend(class.is_unloadable.then_some(class.mirror)));
        mirrors.extend(self.bodies.borrow().values().filter_map(|body| body.anchor()));
        mirrors.into_iter().collect()
    }

    pub fn folded_references(&self) -> Box<[FoldedReference]> {
        self.folded.borrow().iter().copied().collect()
    }

    /// Hands over the cells that the code uses, assumes something about or has folded a reference of, each once.
    pub fn take_constants(&self, used: Vec<ObjectConstant>, assumptions: &[Assumption]) -> Vec<ObjectConstant> {
        let mut wanted: Set<_> = used.into_iter().collect();
        for assumption in assumptions {
            if let Assumption::CallSiteTarget { site, target } = *assumption {
                wanted.extend([site, target]);
            }
        }
        for reference in self.folded.borrow().iter() {
            wanted.extend([reference.holder, reference.value].map(ObjectConstant));
        }
        self.objects.borrow_mut().extract_if(.., |constant| wanted.contains(constant)).collect()
    }

    fn running<R>(&self, query: impl FnOnce(&Thread) -> R) -> R {
        // SAFETY: a view is not `Send`, and is queried only while its thread is blocked.
        let mut thread = unsafe { self.thread.resume() };
        let result = crate::panics::outside_compiler(|| thread.scope(|thread| query(thread)));
        thread.suspend();
        result
    }

    fn with_object<R>(&self, object: ObjectConstant, query: impl FnOnce(&Thread, Handle) -> R) -> R {
        self.running(|thread| query(thread, thread.load_cell(object.0).expect("a view's constants stay alive")))
    }

    fn object_constant(&self, thread: &Thread, object: Handle) -> ObjectConstant {
        if let Some(dump) = self.dump {
            return dump.constant(thread, object);
        }
        let mut objects = self.objects.borrow_mut();
        objects.iter().copied().find(|known| known.0.contents() == object.bits(thread)).unwrap_or_else(|| {
            // SAFETY: the reference goes straight into a root.
            let cell = Cell::from_reserve(Some(unsafe { object.raw(thread) }))
                .unwrap_or_else(|_| crate::fatal("there is no memory for a root"));
            self.hold(object.mirrored_class(thread).unwrap_or(object.class(thread)));
            objects.push(ObjectConstant(cell));
            ObjectConstant(cell)
        })
    }

    fn constant(&self, thread: &Thread, value: Value) -> Constant {
        match value {
            Value::Int(value) => Constant::Int(value),
            Value::Long(value) => Constant::Long(value),
            Value::Float(value) => Constant::Float(value),
            Value::Double(value) => Constant::Double(value),
            Value::Object(Some(object)) => Constant::Object(self.object_constant(thread, object)),
            Value::Object(None) | Value::Void => Constant::Null,
        }
    }

    /// The same for what an object holds at `offset`.
    fn fold(&self, thread: &Thread, holder: Cell, offset: FieldOffset, value: Value) -> Constant {
        let constant = self.constant(thread, value);
        if let Constant::Object(ObjectConstant(value)) = constant {
            self.folded.borrow_mut().insert(FoldedReference { holder, offset, value });
        }
        constant
    }

    /// Code that waits for a class which a run will have initialised is worth another compilation then.
    fn note_if_uninitialized_in_dump(&self, class: ClassId) -> bool {
        let Some(dump) = self.dump.filter(|_| !class.is_initialized()) else { return false };
        dump.mark_provisional();
        true
    }

    fn may_use(&self, class: ClassId) -> bool {
        class.is_initialized() || self.must_test_initialization(class)
    }

    fn assume(&self, assumption: Assumption) {
        let mut assumptions = self.assumptions.borrow_mut();
        if !assumptions.contains(&assumption) {
            assumptions.push(assumption);
        }
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        for constant in self.objects.take() {
            // SAFETY: code that is installed has taken its cells out of the view.
            unsafe { constant.0.free() };
        }
        self.vm.compilation.in_progress.lock().retain(|roots| !Arc::ptr_eq(roots, &self.roots));
    }
}

impl CompilerView for View<'_> {
    fn events(&self) -> &Events {
        &self.vm.events
    }

    fn intrinsic(&self, method: MethodId) -> Option<Intrinsic> {
        let class = method.class();
        if class.loader != LoaderId::BOOT || self.vm.compilation.probes.is_in(method.body()) {
            return None;
        }
        self.vm.library.intrinsic(method, &|descriptor| self.loaded_class(class, descriptor))
    }

    fn vector_class(&self, class: ClassId) -> Option<VectorClass> {
        self.vm.library.vector_class(class)
    }

    /// An archive cannot hold the address, which differs between runs.
    fn vector_function(&self, name: &str, lane: BasicType, count: u8) -> Option<Address> {
        self.dump.is_none().then(|| self.vm.library.vector_function(name, lane, count)).flatten()
    }

    fn passes_calls_on(&self, body: BodyId) -> bool {
        self.vm.library.passes_calls_on(body)
    }

    fn fast_paths(&self) -> FastPaths {
        self.dump.map_or(self.vm.fast_paths, |dump| dump.fast_paths)
    }

    fn is_for_debugging(&self) -> bool {
        self.is_for_debugging
    }

    fn known_class(&self, class: KnownClass) -> ClassId {
        let known = self.vm.known();
        match class {
            KnownClass::Object => known.classes.object,
            KnownClass::Class => known.classes.class,
            KnownClass::String => known.classes.string,
            KnownClass::Thread => known.classes.thread,
            KnownClass::Throwable => known.classes.throwable,
            KnownClass::ArrayOf(element) => known.array_of(element),
        }
    }

    fn prepared_body(&self, method: MethodId) -> Option<BodyId> {
        let is_usable = !method.body().code.is_empty() && method.class().state() >= ClassState::Linked;
        let has_probes = self.vm.compilation.probes.is_in(method.body());
        if !is_usable || has_probes || tiering::is_excluded(&self.vm.options, method) {
            return None;
        }
        self.hold(method.class());
        preparation::prepared_body(self.vm, method).ok().map(|body| self.read(body))
    }

    fn profile(&self, method: MethodId) -> Option<Meta<Profile>> {
        let is_current = |_: &_| !self.bodies.borrow().get(&method).is_some_and(|body| body.is_obsolete());
        self.running(|_| {
            method.profile.load().filter(is_current).inspect(|&profile| _ = self.roots.lock().profiles.insert(profile))
        })
    }

    fn trap_count(&self, method: MethodId, bci: Bci, reason: TrapReason) -> u32 {
        let state = self.vm.compilation.state.lock();
        let count = match state.methods.get(&method) {
            Some(history) => history.traps.get(&(bci, reason)).copied(),
            None => self.vm.compilation.archived.traps(method).iter().find(|it| it.0 == (bci, reason)).map(|it| it.1),
        };
        count.unwrap_or(0)
    }

    fn invalidations(&self, method: MethodId) -> u32 {
        self.vm.compilation.state.lock().methods.get(&method).map_or(0, |history| history.invalidations)
    }

    fn resolved_class(&self, body: BodyId, index: u16) -> Option<ClassId> {
        ConstantLink(body.pool.link(index)).class()
    }

    fn resolved_field(&self, body: BodyId, index: u16, access: FieldAccess) -> Option<FieldId> {
        let (link, member) = (FieldLink(body.pool.link(index)), body.pool.member(index));
        let field = || lookup::field(self.resolved_class(body, member.class)?, member.name, member.descriptor);
        if link.is_ready(access) {
            return field();
        }
        // A dump has checked the access to any static that it has linked, but not a store into a final one.
        let is_checked = access.is_static() && (link.awaits_class() || link.is_ready(FieldAccess::GetStatic));
        let is_usable = |field: &FieldId| !(access.is_put() && field.flags.is_final()) && self.may_use(field.class);
        is_checked.then(field)?.filter(is_usable)
    }

    fn resolved_call(&self, body: BodyId, bci: Bci) -> Option<Dispatch> {
        let (Instruction::Invoke(invoke, index), _) = bytecode::decode(&body.code, bci)? else { return None };
        let (word, kind) = resolution::link_word(body, bci, invoke, index);
        let awaited = CallLink(word.load(Ordering::Acquire)).awaited_method().filter(|_| invoke == InvokeKind::Static);
        match awaited {
            Some(method) => self.may_use(method.class()).then_some(Dispatch::Direct(method)),
            None => resolution::call_link(word, kind)?.dispatch(kind),
        }
    }

    fn resolved_constant(&self, body: BodyId, index: u16) -> Option<Constant> {
        self.running(|thread| {
            resolution::linked_constant(thread, &body.pool, index).map(|value| self.constant(thread, value))
        })
    }

    fn loaded_class(&self, context: ClassId, field: &[u8]) -> Option<ClassId> {
        let dimensions = descriptor::dimensions(field);
        let element = match descriptor::class_name(&field[dimensions..]) {
            Some(name) => self.running(|_| {
                let name = classes::find_symbol(name)?;
                let constrained = || constraints::constrained_class(&self.vm.classes, context.loader, name);
                let found =
                    classes::find_loaded(context.loader, name).filter(|_| !context.is_hidden || name != context.name);
                found.or_else(|| constrained().map(|class| self.hold(class)))
            })?,
            None if dimensions == 0 => return None,
            None => self.vm.known().class_of(descriptor::field_type(&field[dimensions..])),
        };
        (0..dimensions).try_fold(element, |class, _| class.array_class.load())
    }

    fn is_initialized(&self, class: ClassId) -> bool {
        !self.note_if_uninitialized_in_dump(class) && class.is_initialized()
    }

    fn must_test_initialization(&self, class: ClassId) -> bool {
        self.note_if_uninitialized_in_dump(class)
    }

    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        class.is_subtype_of(method.class()).then(|| selection::select(class, method).ok()).flatten()
    }

    fn assume_unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        if class.is_array() {
            return self.select(class, method);
        }
        let class = Some(class).filter(|class| class.is_subtype_of(method.class()))?;
        let target = self.running(|_| {
            self.vm
                .classes
                .hierarchy
                .lock()
                .unique_target(class, method)
                .inspect(|target| _ = self.hold(target.class()))
        })?;
        self.assume(Assumption::UniqueTarget { class, method, target });
        Some(target)
    }

    fn assume_unique_subtype(&self, class: ClassId) -> Option<ClassId> {
        let element = class.element();
        if element.is_primitive() || element.flags.is_final() {
            return Some(class);
        }
        // An array of a subclass can exist before that subclass is linked, and so before the hierarchy knows of it.
        let class = Some(class).filter(|class| !class.is_array())?;
        let only =
            self.running(|_| self.vm.classes.hierarchy.lock().unique_subtype(class).map(|only| self.hold(only)))?;
        self.assume(Assumption::UniqueSubtype { class, only });
        Some(only)
    }

    fn assumptions(&self) -> Vec<Assumption> {
        self.assumptions.borrow().clone()
    }

    fn object_in(&self, cell: Cell) -> Constant {
        self.running(|thread| self.constant(thread, thread.load_cell(cell).into()))
    }

    fn class_of(&self, object: ObjectConstant) -> ClassId {
        self.with_object(object, |thread, object| object.class(thread))
    }

    fn mirrored_class(&self, object: ObjectConstant) -> Option<ClassId> {
        self.with_object(object, |thread, object| object.mirrored_class(thread))
    }

    fn constant_field(&self, holder: Option<ObjectConstant>, field: FieldId) -> Option<Constant> {
        let known = self.vm.known();
        let is_target = field == known.fields.call_site_target.id() && holder.is_some();
        if !is_target && !constants::is_constant(field, true) {
            return None;
        }
        self.running(|thread| {
            let (cell, object) = if field.flags.is_static() {
                (field.class.mirror, thread.mirror(field.class))
            } else {
                (holder?.0, thread.load_cell(holder?.0).filter(|object| object.is_instance_of(thread, field.class))?)
            };
            let value = object.get_value(thread, field);
            let is_set = value.to_bits(thread) != 0;
            if let Some(dump) = self.dump.filter(|dump| dump.may_differ(field, is_set)) {
                dump.mark_provisional();
                return None;
            }
            if let Some((site, target)) = holder.zip(value.object()).filter(|_| is_target) {
                if !object.class(thread).name.is("java/lang/invoke/ConstantCallSite") {
                    self.assume(Assumption::CallSiteTarget { site, target: self.object_constant(thread, target) });
                }
            } else if is_target || !constants::is_constant(field, is_set) {
                return None;
            }
            Some(self.fold(thread, cell, field.offset, value))
        })
    }

    fn array_length(&self, array: ObjectConstant) -> Option<i32> {
        self.with_object(array, |thread, array| array.class(thread).is_array().then(|| array.length(thread) as i32))
    }

    fn array_element(&self, array: ObjectConstant, index: i32) -> Option<Constant> {
        let cell = array.0;
        self.with_object(array, |thread, array| {
            let (class, index) =
                (array.class(thread), usize::try_from(index).ok().filter(|&at| at < array.length(thread))?);
            let offset = FieldOffset(ARRAY_ELEMENTS.0.checked_add((index << class.element_shift).try_into().ok()?)?);
            let element = class.component.map_or(BasicType::Void, |component| component.basic_type());
            // SAFETY: the array has that element.
            Some(self.fold(thread, cell, offset, unsafe { array.value_at(thread, offset, element) }))
        })
    }

    fn method_handle_entry(&self, handle: ObjectConstant) -> Option<MethodId> {
        let (known, cell) = (self.vm.known(), handle.0);
        self.with_object(handle, |thread, handle| {
            let handle = Some(handle).filter(|handle| handle.is_instance_of(thread, known.classes.method_handle))?;
            let form = handle.get_object(thread, known.fields.handle_form)?;
            let entry = form.get_object(thread, known.fields.form_entry)?;
            let Dispatch::Direct(method) = member_name_dispatch(thread, entry)? else { return None };
            // The library replaces both, after which nothing may lead to the method's class.
            if method.class().is_unloadable {
                self.fold(thread, cell, known.fields.handle_form.offset(), form.into());
                self.fold(thread, self.object_constant(thread, form).0, known.fields.form_entry.offset(), entry.into());
            }
            self.hold(method.class());
            Some(method)
        })
    }

    fn member_name_target(&self, member: ObjectConstant) -> Option<Dispatch> {
        self.with_object(member, |thread, member| {
            let member =
                Some(member).filter(|member| member.is_instance_of(thread, self.vm.known().classes.member_name))?;
            member_name_dispatch(thread, member).inspect(|dispatch| match *dispatch {
                Dispatch::Direct(method) | Dispatch::Vtable(method) => _ = self.hold(method.class()),
                Dispatch::Interface(selector) => _ = self.hold(selector.class),
                Dispatch::Site(_) => {}
            })
        })
    }
}
