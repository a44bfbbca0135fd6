//! Links to the statics of a class that is still being initialised.
//!
//! Other threads must wait for the class, so such a link cannot be marked ready, and its instruction takes a slow path
//! each time. Some programs do much of their work in an initialiser, so that path is kept short, and hot links are made
//! ready where no other thread can meet them.

use bromo_classfile::bytecode;
use bromo_layout::{Bci, BodyId, ClassId, MethodId};

use crate::{JavaResult, Map, Thread};

/// Uses of a link after which it is worth a look at the rest of its class.
const HOT: u32 = 16;

/// One thread's links, each with a count of its uses. They are dropped whenever the thread ends an initialisation.
#[derive(Default)]
pub(crate) struct PendingLinks(Map<(BodyId, Bci), (u64, u32)>);

impl PendingLinks {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// A link, and the class whose initialisation keeps it from being ready.
pub(super) struct Linked {
    pub link: u64,
    pub awaits: Option<ClassId>,
}

/// `resolve` is told whether the instruction is hot.
pub(super) fn link(
    thread: &mut Thread,
    body: BodyId,
    bci: Bci,
    resolve: impl FnOnce(&mut Thread, bool) -> JavaResult<Linked>,
) -> JavaResult<u64> {
    let known = thread.pending_links.borrow_mut().0.get_mut(&(body, bci)).map(|(link, uses)| {
        *uses = uses.saturating_add(1);
        (*link, *uses)
    });
    if let Some((link, _)) = known.filter(|&(_, uses)| uses != HOT) {
        return Ok(link);
    }
    thread.stress();
    let Linked { link, awaits } = resolve(thread, known.is_some())?;
    // The body must stay loaded for as long as it is a key.
    if awaits.is_some_and(|class| class.group == body.group() || body.anchor().is_none()) {
        thread.pending_links.borrow_mut().0.entry((body, bci)).or_insert((link, 0));
    }
    Ok(link)
}

/// Whether `method` has one of these three-byte instructions, with this pool index.
pub(super) fn uses_entry(method: MethodId, opcodes: &[u8], index: u16) -> bool {
    let code = method.body().code.items();
    let is_use = |bytes: &[u8]| bytes.get(1..3) == Some(&index.to_be_bytes()) && opcodes.contains(&bytes[0]);
    code.windows(3).any(is_use) && bytecode::instructions(code).any(|(bci, _)| is_use(&code[bci as usize..]))
}

/// Whether only static methods of `holder` use this entry. A thread that runs one has waited for the class already.
pub(super) fn is_behind_barrier(body: BodyId, holder: ClassId, opcodes: &[u8], index: u16) -> bool {
    body.class == holder
        && !body.is_obsolete()
        && holder.declared_methods().all(|method| method.flags().is_static() || !uses_entry(method, opcodes, index))
}
