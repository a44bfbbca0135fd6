//! Measuring the native memory of each part of the VM.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bromo_engine::Thread;
use bromo_layout::{Arena, address_space};
use bromo_os::tracking::{self, Purpose};
use bromo_os::usage::{self, Accessible};
use bromo_os::{Bytes, Range, page_size};

#[derive(Clone, Default)]
pub(super) struct Category {
    pub name: &'static str,
    /// What is counted, such as threads, and how many there are.
    pub count: Option<(&'static str, usize)>,
    /// The address space that it has mapped.
    pub ranges: Vec<Range>,
    /// Of the ranges.
    pub committed: Bytes,
    /// What it has of the C heap.
    pub malloc: Bytes,
    pub blocks: Option<usize>,
}

fn total(ranges: impl IntoIterator<Item = Range>) -> Bytes {
    Bytes(ranges.into_iter().map(|range| range.size().0).sum())
}

impl Category {
    pub fn reserved(&self) -> Bytes {
        total(self.ranges.iter().copied())
    }

    fn mapped(name: &'static str, ranges: Vec<Range>, accessible: &Accessible) -> Self {
        let committed = total(ranges.iter().flat_map(|&range| accessible.parts_of(range)));
        Self { name, ranges, committed, ..Self::default() }
    }
}

/// Those of the threads that are attached, and of the others that the VM has started.
fn stacks(thread: &mut Thread) -> Vec<Range> {
    let mut stacks = tracking::ranges_for(Purpose::Stack);
    thread.handshake(|thread, all| all.with_each(|_| true, |other| stacks.extend(thread.stacks_of(other))));
    stacks.sort_unstable_by_key(|stack| stack.start);
    stacks.dedup();
    stacks
}

/// A stack can be accessed whole from the start, so only the pages that have been touched count as committed.
fn threads(stacks: Vec<Range>, accessible: &Accessible) -> io::Result<Category> {
    let resident =
        |part: Range| Range { start: part.start.align_up(page_size()).min(part.end), ..part }.resident_size();
    // The stack of a thread that has just ended may be gone.
    let sizes = stacks.iter().flat_map(|&stack| accessible.parts_of(stack)).flat_map(resident);
    let committed = Bytes(sizes.map(|size| size.0).sum());
    let count = Some(("threads", bromo_os::thread::all()?.len()));
    Ok(Category { name: "Thread", count, ranges: stacks, committed, ..Category::default() })
}

/// The blocks of `Unsafe`, and then the rest, if the C library tells.
fn c_heap() -> Vec<Category> {
    let blocks = tracking::ranges_for(Purpose::ProgramBlock);
    let (count, size) = (blocks.len(), total(blocks));
    let part = |name, malloc| Category { name, malloc, ..Category::default() };
    let mut parts = vec![Category { blocks: Some(count), ..part("Other", size) }];
    if let Some(heap) = usage::c_heap() {
        parts.push(part("C Heap", heap.used - size.min(heap.used)));
        parts.push(part("C Heap, free", heap.free));
    }
    parts
}

/// The categories are the same each time, and come in the same order.
pub(super) fn measure(thread: &mut Thread) -> io::Result<Vec<Category>> {
    let (vm, stacks) = (thread.vm, stacks(thread));
    let heap_size = vm.heap().usage().capacity;
    let [interpreter, unoptimized, optimized] = vm.compilation.code_usage().map(|space| space.memory.range());
    let unloaded = vm.classes.unloaded_count.load(Relaxed);
    let classes = Some(("classes", vm.classes.loaded_count.load(Relaxed) - unloaded));

    let (metadata, arenas) = (address_space::metadata(), address_space::arenas());
    let archive = Range::new(arenas.start, Arena::archived_size());
    let cells = vec![Range { end: interpreter.start, ..metadata }, Range { start: interpreter.end, end: arenas.start }];
    let code = [vec![interpreter, unoptimized, optimized], tracking::ranges_for(Purpose::CodeIndex)].concat();
    thread.blocked(|| {
        let accessible = Accessible::now()?;
        let mapped = |name, ranges| Category::mapped(name, ranges, &accessible);
        let mut categories = vec![
            // What the heap gives back stays accessible, so the collector is asked.
            Category { committed: heap_size, ..mapped("Java Heap", vec![address_space::heap()]) },
            Category { count: classes, ..mapped("Class", vec![Range { start: archive.end, ..arenas }]) },
            threads(stacks, &accessible)?,
            mapped("Code", code),
            mapped("GC", tracking::ranges_for(Purpose::CollectorTable)),
            mapped("Compiler", tracking::ranges_for(Purpose::Compilations)),
            mapped("Internal", cells),
            mapped("Shared class space", vec![archive]),
        ];
        categories.extend(c_heap());
        Ok(categories)
    })
}
