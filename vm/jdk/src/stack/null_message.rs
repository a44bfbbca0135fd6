//! Saying what was null.

use std::sync::atomic::Ordering;

use bromo_classfile::MemberRef;
use bromo_classfile::null_message::{Names, null_message};
use bromo_engine::Handle;
use bromo_layout::{BodyId, Tag};

use crate::jdk;

struct NamesIn(BodyId);

impl Names for NamesIn {
    fn member(&self, index: u16) -> Option<MemberRef<'_>> {
        let pool = self.0.pool;
        let member =
            matches!(pool.tag(index), Tag::Field | Tag::Method | Tag::InterfaceMethod).then(|| pool.member(index))?;
        Some(MemberRef {
            class: pool.symbol(member.class).bytes(),
            name: member.name.bytes(),
            descriptor: member.descriptor.bytes(),
        })
    }

    fn local_variable(&self, slot: u16, bci: u32) -> Option<&[u8]> {
        let (variables, bci) = (self.0.attributes?.local_variables, self.0.original_bci(bci));
        let variable = variables.iter().find(|variable| {
            let start = u32::from(variable.start_pc);
            variable.index == slot && (start..=start + u32::from(variable.length)).contains(&bci)
        })?;
        Some(self.0.pool.optional_symbol(variable.name)?.bytes())
    }
}

exports! {
    fn JVM_GetExtendedNPEMessage(thread, exception: Handle<'s>) -> Option<Handle<'s>> {
        let is_wanted = jdk().explains_null_pointers.load(Ordering::Relaxed);
        let origin = super::backtrace::origin(thread, exception).filter(|_| is_wanted);
        let message = origin.and_then(|at| null_message(&at.body.flow_body(), at.bci, &NamesIn(at.body)));
        message.map(|message| thread.new_string(&message)).transpose()
    }
}
