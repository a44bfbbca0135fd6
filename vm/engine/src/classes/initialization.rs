//! Initialisation (JVMS 5.5).

use std::sync::atomic::Ordering;

use bromo_layout::{Address, Cell, ClassId, ClassState, Tag};
use bromo_runtime::events::ClassInitializing;
use parking_lot::{Condvar, Mutex};

use super::link;
use crate::errors::Error;
use crate::events::ClassLinked;
use crate::{Handle, HandleScope, JavaResult, Map, Thread, Thrown, Value};

#[derive(Default)]
pub(super) struct Initializations {
    /// Who is initialising each class. Its lock guards every change of a class's state.
    running: Mutex<Map<ClassId, Address>>,
    finished: Condvar,
    /// For each erroneous class, an error that tells what went wrong.
    pub failures: Mutex<Map<ClassId, Cell>>,
}

impl Initializations {
    pub fn mark_linked(&self, thread: &mut Thread, class: ClassId) {
        let (channel, mut running) = (&thread.vm.thread_events.class_linked, self.running.lock());
        if class.state() != ClassState::Loaded {
            return;
        }
        class.set_state(ClassState::Linked);
        if channel.has_subscribers() {
            // A debugger sets its breakpoints now, and no other thread may get ahead of it.
            running.insert(class, Address::of(thread.data()));
            drop(running);
            channel.publish(thread, || ClassLinked { class });
            self.running.lock().remove(&class);
            self.finished.notify_all();
        }
    }

    /// Waits for other threads, and returns the state found. If that is `Linked`, the class is now the caller's to initialise.
    fn claim(&self, class: ClassId, thread: Address) -> ClassState {
        let mut running = self.running.lock();
        self.finished.wait_while(&mut running, |running| running.get(&class).is_some_and(|&owner| owner != thread));
        let state = class.state();
        if state == ClassState::Linked {
            running.insert(class, thread);
            class.set_state(ClassState::BeingInitialized);
        }
        state
    }

    fn finish(&self, thread: &Thread, class: ClassId, state: ClassState) {
        thread.pending_links.borrow_mut().clear();
        let mut running = self.running.lock();
        running.remove(&class);
        class.set_state(state);
        self.finished.notify_all();
    }
}

/// Returns once the class is initialised, or if this thread is in the midst of initialising it.
#[inline]
pub fn initialize(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if class.is_initialized() { Ok(()) } else { thread.scope(|thread| initialize_slowly(thread, class)) }
}

fn initialize_slowly(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    link(thread, class)?;
    let (table, own) = (&thread.vm.classes.initializations, Address::of(thread.data()));
    let awaited = &thread.data().awaited_class;
    awaited.store(class);
    let state = thread.blocked(|| table.claim(class, own));
    awaited.take();
    match state {
        ClassState::Linked => {}
        ClassState::Erroneous => {
            let cause = table.failures.lock().get(&class).and_then(|&cell| thread.load_cell(cell));
            let message = format!("Could not initialize class {class}");
            return Err(thread.throw_with(Error::NO_CLASS_DEF_FOUND, Some(&message), cause));
        }
        _ => return Ok(()),
    }
    let prepared = set_constant_values(thread, class).and_then(|()| initialize_supertypes(thread, class));
    let is_own_failure = prepared.is_ok();
    if prepared.and_then(|()| run_initializer(thread, class)).is_err() {
        return Err(fail(thread, class, is_own_failure));
    }
    if class.allocates_plainly() {
        class.allocation_size.store(class.instance_size, Ordering::Release);
    }
    table.finish(thread, class, ClassState::Initialized);
    Ok(())
}

fn set_constant_values(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let Some(pool) = class.pool else { return Ok(()) };
    for field in class.fields.ids().filter(|field| field.constant_value != 0) {
        let index = field.constant_value;
        let value = match pool.tag(index) {
            Tag::String => thread.intern_mutf8(pool.symbol(index).bytes())?.into(),
            Tag::Long | Tag::Double => Value::primitive(field.basic_type, pool.double_word(index)),
            Tag::Float => Value::Float(f32::from_bits(pool.word(index))),
            _ => Value::Int(pool.word(index) as i32),
        };
        thread.mirror(class).set_value(thread, field, value);
    }
    Ok(())
}

fn initialize_supertypes(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if class.is_interface() {
        return Ok(());
    }
    thread.check_native_stack()?;
    class.super_class.map_or(Ok(()), |parent| initialize(thread, parent))?;
    initialize_interfaces(thread, class, &mut Vec::new())
}

/// Only those that declare a default method, and each after its own superinterfaces.
fn initialize_interfaces(thread: &mut Thread, class: ClassId, seen: &mut Vec<ClassId>) -> JavaResult<()> {
    for &interface in class.interfaces.iter() {
        if seen.contains(&interface) {
            continue;
        }
        seen.push(interface);
        initialize_interfaces(thread, interface, seen)?;
        if interface.methods.iter().any(|method| !method.flags().is_abstract() && !method.flags().is_static()) {
            initialize(thread, interface)?;
        }
    }
    Ok(())
}

fn run_initializer(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    thread.vm.events.class_initializing.publish(|| ClassInitializing { class });
    thread.vm.library.note_initialization(thread, class)?;
    let initializer = class.methods.ids().find(|method| method.name.is("<clinit>") && method.descriptor.is("()V"));
    initializer.map_or(Ok(()), |method| thread.call(method, &[]).map(drop))
}

fn fail(thread: &mut Thread, class: ClassId, is_own_failure: bool) -> Thrown {
    let Some(exception) = thread.take_exception() else { return Thrown };
    if remember_failure(thread, class, exception).is_err() {
        thread.take_exception();
    }
    thread.vm.classes.initializations.finish(thread, class, ClassState::Erroneous);
    if !is_own_failure || exception.is_instance_of(thread, thread.vm.known().classes.error) {
        return thread.throw_object(exception);
    }
    let wrapper = thread.boot_class(Error::EXCEPTION_IN_INITIALIZER.0);
    match wrapper.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", &[exception.into()])) {
        Ok(error) => thread.throw_object(error),
        Err(thrown) => thrown,
    }
}

/// Keeps the message and the stack trace, but not the exception, which may hold on to anything.
fn remember_failure(thread: &mut Thread, class: ClassId, exception: Handle) -> JavaResult<()> {
    let known = thread.vm.known();
    let text = |object: Option<Handle>, offset| Some(object?.get_object(thread, offset)?.to_text(thread));
    let detail =
        text(Some(exception), known.fields.throwable_message).map(|text| format!(": {text}")).unwrap_or_default();
    let name = text(thread.java_thread(), known.fields.thread_name).unwrap_or_default();
    let message = format!("Exception {}{detail} [in thread \"{name}\"]", exception.class(thread));
    let record = thread.new_exception(Error::EXCEPTION_IN_INITIALIZER, Some(&message))?;
    let get = thread.method(known.classes.throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;")?;
    let set = thread.method(known.classes.throwable, "setStackTrace", "([Ljava/lang/StackTraceElement;)V")?;
    let trace = thread.call(get, &[exception.into()])?;
    thread.call(set, &[record.into(), trace])?;
    let cell = thread.cell_of(class, Some(record))?;
    thread.vm.classes.initializations.failures.lock().insert(class, cell);
    Ok(())
}
