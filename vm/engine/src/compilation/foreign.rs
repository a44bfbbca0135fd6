//! The stubs of foreign calls in memory.

use bromo_layout::{Address, Bytes, CodeAddress};
pub use bromo_runtime::{ForeignPlace, ForeignSignature};

use super::Compilation;
use crate::Map;

#[derive(Default)]
pub(super) struct Stubs {
    /// They are shared and never freed, since a call in progress keeps nothing alive.
    downcalls: Map<ForeignSignature, CodeAddress>,
    /// The size and the context of each.
    upcalls: Map<Address, (Bytes, Address)>,
}

/// Is given its context, and a word for each argument. It returns the bits of the result.
pub type UpcallHandler = unsafe extern "C" fn(Address, *const u64) -> u64;

impl Compilation {
    fn place_foreign(&self, bytes: &[u8], name: &str) -> Option<CodeAddress> {
        let start = self.unoptimized_space.lock().place(bytes)?;
        super::publish_stub(start, bytes, format_args!("{name}"));
        Some(start)
    }

    /// A method entry that calls C. `None` if there is no room for it.
    pub fn downcall_stub(&self, signature: ForeignSignature) -> Option<Address> {
        let downcalls = &mut self.foreign.lock().downcalls;
        let make = || self.place_foreign(&self.stubs().downcall(&signature), "downcall stub");
        let start = downcalls.get(&signature).copied().or_else(make)?;
        downcalls.insert(signature, start);
        Some(start.address())
    }

    /// A C function that calls `handler`. `None` if there is no room for it.
    pub fn upcall_stub(
        &self,
        signature: &ForeignSignature,
        handler: UpcallHandler,
        context: Address,
    ) -> Option<Address> {
        let bytes = self.stubs().upcall(signature, Address::of(handler as *const ()), context);
        let start = self.place_foreign(&bytes, "upcall stub")?.address();
        self.foreign.lock().upcalls.insert(start, (Bytes(bytes.len()), context));
        Some(start)
    }

    /// Gives its context back, if there was such a stub.
    ///
    /// # Safety
    /// The caller owns the stub, and nothing calls it any more.
    pub unsafe fn free_upcall_stub(&self, start: Address) -> Option<Address> {
        let (size, context) = self.foreign.lock().upcalls.remove(&start)?;
        self.unoptimized_space.lock().free(CodeAddress(start.0 as u32), size);
        Some(context)
    }
}
