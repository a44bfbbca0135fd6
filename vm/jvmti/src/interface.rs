//! What JNI asks of this interface.

use std::sync::Once;

use bromo_engine::{Handle, Thread, Value, Vm};
use bromo_jni::tool_interface::ToolInterface;
use bromo_layout::{Address, FieldId, MethodId};

use super::environment::{self, Environment, VERSION_INTERFACE};
use super::event::Event;
use super::ids::JMethod;
use super::phase::Phase;
use super::posting::{Word, listeners, post};
use super::target::Target;
use super::{debugger, table};

/// How JNI reaches this interface.
pub struct Interface;

impl ToolInterface for Interface {
    fn new_environment(&self, version: i32) -> Option<Address> {
        const INTERFACE_MASK: i32 = 0x7000_0000;
        static SUBSCRIPTIONS: Once = Once::new();
        let major = version >> 16 & 0xfff;
        if version & INTERFACE_MASK != VERSION_INTERFACE || major > bromo_jdk::jdk().settings.release as i32 {
            return None;
        }
        SUBSCRIPTIONS.call_once(|| follow_threads(Vm::get()));
        super::agents::follow_exit(Vm::get());
        Some(Address::of(Environment::create(table::functions())))
    }

    fn native_prefixes(&self) -> Vec<Box<[u8]>> {
        environment::prefixes()
    }

    fn bind_native(&self, thread: &mut Thread, method: MethodId, mut function: Address) -> Address {
        if !environment::is_wanted(Event::NativeMethodBind) {
            return function;
        }
        let current = Target::current(thread);
        for listener in listeners(Event::NativeMethodBind, current.map(|it| it.id), |_| true) {
            let current = current.filter(|_| listener.environment.phase() != Phase::Primordial);
            let jni = if current.is_some() { Word::Jni } else { Address::NULL.into() };
            let (object, method, given) = (current.map(|it| it.object), JMethod::from(method), function);
            let arguments = [jni, object.into(), method.into(), given.into(), Address::of(&raw mut function).into()];
            // SAFETY: these are the callback's arguments.
            unsafe { listener.call(thread, &arguments) };
        }
        function
    }

    fn access_field(&self, thread: &mut Thread, field: FieldId, object: Option<Handle>, new_value: Option<Value>) {
        if let Some(place) = thread.find_activation(|_| true) {
            debugger::post_field(thread, place, field, object, new_value);
        }
    }
}

/// Every environment keeps something for each thread.
fn follow_threads(vm: &Vm) {
    let events = &vm.thread_events;
    events.thread_started.subscribe(|thread, _| {
        thread.follow_debugger(thread.as_stopped());
        // SAFETY: this event has no more arguments.
        unsafe { post(thread, Event::ThreadStart, &[]) };
        thread.wait_while_suspended();
    });
    events.thread_ended.subscribe(|thread, _| debugger::note_end(thread, Event::ThreadEnd));
}
