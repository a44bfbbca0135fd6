//! Taking an archive's page faults on another thread, ahead of the one that starts the VM. They are most of a start's time.

use std::collections::BTreeSet;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ClassId};
use bromo_os::page_size;
use bromo_threads::startup_tasks;
use serde::{Deserialize, Serialize};

/// What Linux maps of a file at one fault.
const WINDOW: Bytes = Bytes::kib(64);

/// The numbers of the pages, or windows, that some records lie on.
struct Blocks {
    size: Bytes,
    numbers: BTreeSet<usize>,
}

impl Blocks {
    fn new(size: Bytes) -> Self {
        Self { size, numbers: BTreeSet::new() }
    }

    fn add_range(&mut self, range: Range) {
        if range.size() > Bytes::ZERO {
            self.numbers.extend(range.start.0 / self.size.0..range.end.0.div_ceil(self.size.0));
        }
    }

    fn add<T: ?Sized>(&mut self, record: &T) {
        self.add_range(Range::new(Address::of(std::ptr::from_ref(record).cast::<u8>()), Bytes(size_of_val(record))));
    }
}

/// The numbers of the pages that a start writes to, and of the windows that it reads.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedBlocks {
    written: Vec<usize>,
    read: Vec<usize>,
}

/// `classes` are those that every start uses, and `lookup_tables` is where names are found.
pub(super) fn save(classes: &[ClassId], lookup_tables: Range) -> SavedBlocks {
    let (mut written, mut read) = (Blocks::new(page_size()), Blocks::new(WINDOW));
    read.add_range(lookup_tables);
    for class in classes {
        written.add(class.methods.items());
        // Links and class records are written too, but so sparsely that copying all their pages costs more.
        read.add(class.get());
        if let Some(pool) = class.pool {
            read.add(pool.links.items());
        }
        read.add(class.name.bytes());
        for method in class.methods.iter() {
            read.add(method.body().get());
        }
    }
    SavedBlocks { written: Vec::from_iter(written.numbers), read: Vec::from_iter(read.numbers) }
}

/// The metadata has just been mapped.
pub(super) fn start(saved: SavedBlocks) {
    let block = |number: usize, size: Bytes| Range::new(Address(number * size.0), size);
    // One block at a time, since no other thread can map memory during such a call.
    startup_tasks::offer(move || {
        // If the kernel refuses, the faults are taken when the pages are used.
        for number in saved.written {
            let _ = block(number, page_size()).prefault_for_writing();
        }
        for number in saved.read {
            let _ = block(number, WINDOW).prefault_for_reading();
        }
    });
}
