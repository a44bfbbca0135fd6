//! The reachable objects, counted by class.

use std::cmp::Reverse;
use std::convert::Infallible;

use bromo_engine::Thread;
use bromo_engine::heap_search::Referents;
use bromo_jdk::stack::module_label;
use bromo_layout::{Bytes, ClassId};
use bromo_runtime::Cause;

/// A collection first clears the references that would keep more objects in the count.
pub(super) fn histogram(thread: &mut Thread, collects_first: bool) -> String {
    if collects_first {
        thread.collect(Cause::Explicit);
    }
    // The classes are named while the world is stopped, since none can be unloaded then.
    let mut rows: Vec<_> = thread.inspect_heap(|heap| {
        let mut counts = foldhash::HashMap::<ClassId, (usize, Bytes)>::default();
        let Ok(()) = heap.for_each_object::<Infallible>(Referents::Followed, |object| {
            let (count, size) = counts.entry(object.class(heap.thread)).or_default();
            *count += 1;
            *size += object.size(heap.thread);
            Ok(())
        });
        counts.into_iter().map(|(class, (count, size))| (Reverse(size), describe(class), count)).collect()
    });
    rows.sort();
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    let (mut objects, mut bytes) = (0, 0);
    for (rank, (Reverse(size), name, count)) in (1..).zip(rows) {
        text += &format!("{rank:4}: {count:13} {:14}  {name}\n", size.0);
        objects += count;
        bytes += size.0;
    }
    text + &format!("Total {objects:13} {bytes:14}\n")
}

fn describe(class: ClassId) -> String {
    module_label(class).map_or_else(|| class.to_string(), |module| format!("{class} ({module})"))
}
