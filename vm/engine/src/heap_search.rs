//! Searching the heap, for diagnosis. It works with any collector, since it only follows references.

use bromo_layout::{Cell, ObjectRef, Slot, Strength};

use crate::stack::frames;
use crate::stack::stack_maps;
use crate::threads::StoppedThread;
use crate::{Handle, HandleScope, Thread};

/// What holds an object from outside the heap. Threads are given by their place in [`HeapView::threads`].
#[derive(Clone, Copy)]
pub enum Root {
    /// The `java.lang.Thread` of a thread.
    Thread(usize),
    /// `depth` counts activations from the newest. An optimised frame's references go to its outermost method.
    Frame { thread: usize, depth: usize },
    /// A local handle, a monitor or a pending exception.
    Local(usize),
    /// A strong cell.
    Global,
    /// A cell that is kept for as long as some class is.
    Class,
}

/// Whether a search goes through the referents of soft, weak, final and phantom references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Referents {
    Followed,
    Skipped,
}

/// A bit for each possible reference, in pages that are made as they are needed.
#[derive(Default)]
struct Marks(Vec<Option<Box<[u64; Self::PAGE_WORDS]>>>);

impl Marks {
    const PAGE_WORDS: usize = 2048;

    /// Tells whether the mark is new.
    fn mark(&mut self, object: ObjectRef) -> bool {
        let (word, bit) = (object.bits() as usize / 64, 1 << (object.bits() % 64));
        let page = word / Self::PAGE_WORDS;
        if page >= self.0.len() {
            self.0.resize(page + 1, None);
        }
        let word = &mut self.0[page].get_or_insert_with(|| Box::new([0; _]))[word % Self::PAGE_WORDS];
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

fn for_each_slot(thread: &Thread, object: ObjectRef, referents: Referents, mut visit: impl FnMut(&Slot)) {
    object.for_each_slot(&mut visit);
    if referents == Referents::Followed && object.class().reference_kind.is_some() {
        // SAFETY: the object is a `Reference`.
        visit(unsafe { object.field(thread.vm.known().fields.reference_referent.offset()) });
    }
}

/// The heap of a stopped world. Nothing moves while it lasts.
pub struct HeapView<'a> {
    pub thread: &'a Thread<'a>,
    pub threads: &'a [StoppedThread<'a>],
}

impl<'a> HeapView<'a> {
    /// The objects that roots hold. One may come several times.
    pub fn roots(&self) -> Vec<(Root, Handle<'a>)> {
        let mut roots = Vec::new();
        self.for_each_root(|root, object| roots.push((root, object)));
        roots.into_iter().map(|(root, object)| (root, self.thread.local(object))).collect()
    }

    fn for_each_root(&self, mut visit: impl FnMut(Root, ObjectRef)) {
        let mut visit = |root, slot: &Slot| {
            if let Some(object) = slot.load() {
                visit(root, object);
            }
        };
        for (index, other) in self.threads.iter().enumerate() {
            other.for_each_root(|slot| {
                let is_own_object = std::ptr::eq(slot, &other.block.thread_object);
                visit(if is_own_object { Root::Thread(index) } else { Root::Local(index) }, slot);
            });
            let (mut activations, mut slots) = (0, Vec::new());
            for frame in frames::walk(other) {
                activations += frame.activations();
                stack_maps::add_roots(self.thread.vm, &frame, &mut slots);
                slots.drain(..).for_each(|slot| visit(Root::Frame { thread: index, depth: activations - 1 }, slot));
            }
        }
        for (strength, root) in [(Strength::Strong, Root::Global), (Strength::Unloadable, Root::Class)] {
            // SAFETY: the world is stopped, and the slots are only read.
            unsafe { Cell::for_each(strength, |slot| visit(root, slot)) };
        }
    }

    /// Visits each reachable object once, until the visitor fails. The handle is good only for that visit.
    pub fn for_each_object<E>(
        &self,
        referents: Referents,
        mut visit: impl FnMut(Handle) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut marks, mut pending, current) = (Marks::default(), Vec::new(), Slot::default());
        self.for_each_root(|_, object| pending.extend(marks.mark(object).then_some(object)));
        while let Some(object) = pending.pop() {
            current.store(Some(object));
            // SAFETY: nothing moves during the search, so any slot serves as a root.
            let handle = unsafe { Handle::of_root(&current) };
            visit(handle)?;
            for_each_slot(self.thread, object, referents, |slot| {
                pending.extend(slot.load().filter(|&it| marks.mark(it)))
            });
        }
        Ok(())
    }
}

/// A search in which the caller chooses the references to follow.
pub struct Traversal<'a> {
    thread: &'a Thread<'a>,
    marks: Marks,
    pending: Vec<ObjectRef>,
}

impl<'a> Traversal<'a> {
    pub fn new(heap: &HeapView<'a>) -> Self {
        Self { thread: heap.thread, marks: Marks::default(), pending: Vec::new() }
    }

    /// Has the object visited, unless it has been added before.
    pub fn add(&mut self, object: Handle) {
        // SAFETY: nothing moves while the view lasts.
        let object = unsafe { object.raw(self.thread) };
        self.pending.extend(self.marks.mark(object).then_some(object));
    }

    /// Adds all that the object refers to, a referent too.
    pub fn add_all_of(&mut self, object: Handle) {
        let Self { thread, marks, pending } = self;
        // SAFETY: nothing moves while the view lasts.
        let object = unsafe { object.raw(*thread) };
        for_each_slot(thread, object, Referents::Followed, |slot| {
            pending.extend(slot.load().filter(|&it| marks.mark(it)))
        });
    }

    /// Visits each object that is added, in a scope of its own, until the visitor fails.
    pub fn run<E>(
        mut self,
        mut visit: impl for<'i> FnMut(&Thread<'i>, &mut Self, Handle<'i>) -> Result<(), E>,
    ) -> Result<(), E> {
        // SAFETY: this thread runs, and the copy only serves to free the visitor's handles.
        let mut thread = unsafe { Thread::assume_running(self.thread.data()) };
        while let Some(object) = self.pending.pop() {
            thread.scope(|thread| visit(thread, &mut self, thread.local(object)))?;
        }
        Ok(())
    }
}

impl<'s> Thread<'s> {
    /// Stops the world for as long as `inspect` runs.
    pub fn inspect_heap<R>(&mut self, inspect: impl FnOnce(&HeapView<'_>) -> R) -> R {
        self.stop_the_world(|thread, threads| inspect(&HeapView { thread, threads }))
    }

    /// The strongly reachable objects that `is_wanted` accepts.
    pub fn find_objects(&mut self, is_wanted: impl Fn(&Self, Handle) -> bool) -> Vec<Handle<'s>> {
        self.stop_the_world(|thread, threads| {
            let (heap, mut found) = (HeapView { thread, threads }, Vec::new());
            let Ok(()) = heap.for_each_object::<std::convert::Infallible>(Referents::Skipped, |object| {
                if is_wanted(thread, object) {
                    found.push(thread.new_handle(object));
                }
                Ok(())
            });
            found
        })
    }
}
