//! `ClassFileLoadHook`: passing a class file through the agents.

use std::ffi::CString;

use bromo_engine::classes::{Definition, find_symbol};
use bromo_engine::{Handle, JavaResult, Thread, Transformed};
use bromo_layout::{Address, LoaderId, Symbol};

use super::capabilities::Capability;
use super::environment::{self, State};
use super::event::Event;
use super::posting::{Listener, Word, listeners};
use super::target::Target;

/// The class that a file is for.
pub(crate) struct Subject<'s> {
    /// Its mirror, if it is loaded already.
    pub mirror: Option<Handle<'s>>,
    pub loader: LoaderId,
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle<'s>>,
}

/// Agents never see hidden classes.
pub fn transform_on_load(thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed {
    let &Definition { loader, name, protection_domain, hidden, .. } = definition;
    if hidden.is_some() || !environment::is_wanted(Event::ClassFileLoadHook) {
        return Transformed::default();
    }
    Subject { mirror: None, loader, name, protection_domain }.transform(thread, bytes)
}

impl Subject<'_> {
    /// The agents that cannot retransform come first, and what they make is where any retransformation starts.
    pub fn transform(&self, thread: &mut Thread, bytes: &[u8]) -> Transformed {
        let once = self.pass(thread, bytes, false);
        match self.pass(thread, once.as_deref().unwrap_or(bytes), true) {
            None => Transformed { bytes: once, initial: None },
            twice => Transformed { bytes: twice, initial: Some(once.unwrap_or_else(|| bytes.into())) },
        }
    }

    /// Through the agents that can retransform, or those that cannot. `None` if they leave it alone.
    pub fn pass(&self, thread: &mut Thread, bytes: &[u8], can_retransform: bool) -> Option<Vec<u8>> {
        let mut changed = None;
        let is_wanted = |state: &mut State| state.capabilities.has(Capability::Retransform) == can_retransform;
        for listener in listeners(Event::ClassFileLoadHook, Target::current(thread).map(|it| it.id), is_wanted) {
            let input = changed.as_deref().unwrap_or(bytes);
            changed = thread.scope(|thread| self.call(thread, listener, input)).or(changed);
        }
        if changed.is_some() && thread.scope(|thread| self.let_module_read_agents(thread)).is_err() {
            thread.take_exception();
        }
        changed
    }

    fn call(&self, thread: &mut Thread, listener: Listener, bytes: &[u8]) -> Option<Vec<u8>> {
        let name = self.name.and_then(|name| CString::new(name.bytes()).ok());
        let (mut length, mut result) = (0_i32, std::ptr::null_mut::<u8>());
        let arguments = [
            Word::Jni,
            self.mirror.into(),
            thread.loader_object(self.loader).into(),
            name.as_ref().map_or(Address::NULL, |name| Address::of(name.as_ptr())).into(),
            self.protection_domain.into(),
            bytes.len().into(),
            Address::of(bytes.as_ptr()).into(),
            Address::of(&raw mut length).into(),
            Address::of(&raw mut result).into(),
        ];
        // SAFETY: these are the callback's arguments. What it gives back is from `Allocate`, and is ours.
        unsafe {
            listener.call(thread, &arguments);
            let changed =
                (!result.is_null()).then(|| std::slice::from_raw_parts(result, length.max(0) as usize).to_vec());
            libc::free(result.cast());
            changed
        }
    }

    /// Code that an agent adds to a named module must be able to call the agent's own. This is done once for each
    /// module, since it loads classes that the agent may change in turn.
    fn let_module_read_agents(&self, thread: &mut Thread) -> JavaResult<()> {
        let name = self.name.map(Symbol::bytes).unwrap_or_default();
        let package = name.iter().rposition(|&byte| byte == b'/').and_then(|slash| find_symbol(&name[..slash]));
        let package = package.filter(|&package| thread.note_transformed(self.loader, package));
        let Some(module) = package.and_then(|package| thread.named_module_object(self.loader, package)) else {
            return Ok(());
        };
        bromo_jdk::agents::let_module_read_agents(thread, module)
    }
}
