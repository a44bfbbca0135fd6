//! `ClassFileLoadHook`: passing a class file through the agents.

use std::ffi::{CString, c_char};

use bromo_engine::classes::{Definition, find_symbol};
use bromo_engine::{Handle, JavaResult, Thread, Transformed};
use bromo_jni::entry::Env;
use bromo_jni::local_frames::NativeFrame;
use bromo_layout::{Address, LoaderId, Symbol};

use super::environment::{Capabilities, Event, Jvmti, listeners};

type Callback = unsafe extern "C" fn(
    Jvmti,
    Env,
    Option<Handle>,
    Option<Handle>,
    *const c_char,
    Option<Handle>,
    i32,
    *const u8,
    &mut i32,
    &mut *mut u8,
);

/// The class that a file is for.
pub(super) struct Subject<'s> {
    /// Its mirror, if it is loaded already.
    pub mirror: Option<Handle<'s>>,
    pub loader: LoaderId,
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle<'s>>,
}

/// Agents never see hidden classes.
pub(crate) fn transform_on_load(thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed {
    let &Definition { loader, name, protection_domain, hidden, .. } = definition;
    if hidden.is_some() || thread.java_thread().is_none() {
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
        for (environment, callback) in listeners(Event::ClassFileLoadHook) {
            if environment.can(Capabilities::RETRANSFORM) == can_retransform {
                let input = changed.as_deref().unwrap_or(bytes);
                changed = thread.scope(|thread| self.call(thread, environment, callback, input)).or(changed);
            }
        }
        if changed.is_some() && thread.scope(|thread| self.let_module_read_agents(thread)).is_err() {
            thread.take_exception();
        }
        changed
    }

    fn call(&self, thread: &mut Thread, environment: Jvmti, callback: Address, bytes: &[u8]) -> Option<Vec<u8>> {
        let text = self.name.and_then(|name| CString::new(name.bytes()).ok());
        let name = text.as_ref().map_or(std::ptr::null(), |text| text.as_ptr());
        // C code may delete its references, so it gets its own.
        let own = |object: Option<Handle>| object?.upgrade(thread);
        let [mirror, loader, domain] =
            [self.mirror, thread.loader_object(self.loader), self.protection_domain].map(own);
        let (frame, mut length, mut result) = (NativeFrame::open(thread), 0, std::ptr::null_mut());
        // SAFETY: that is the callback's signature in `jvmti.h`. What it gives back is from `Allocate`, and is ours.
        unsafe {
            let callback = std::mem::transmute::<usize, Callback>(callback.0);
            let (env, size, data) = (Env::of(thread), bytes.len() as i32, bytes.as_ptr());
            thread.blocked(|| {
                callback(environment, env, mirror, loader, name, domain, size, data, &mut length, &mut result)
            });
            frame.close(thread);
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
