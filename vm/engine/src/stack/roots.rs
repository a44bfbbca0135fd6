//! The references in the frames of all threads, as one collection needs them.
//!
//! A thread that has not run since a collection found no young object in its frames has none now, and is left alone.

use std::cell::OnceCell;

use bromo_layout::{Cell, Slot};

use super::frames::{self, FrameKind};
use super::stack_maps;
use crate::code::CodeInUse;
use crate::threads::StoppedThread;
use crate::{Map, Set, Vm};

/// What one walk of a thread's frames has found.
struct Frames<'a> {
    references: Vec<&'a Slot>,
    /// They keep the classes of unoptimised frames loaded.
    anchors: Set<Cell>,
}

pub(crate) struct StackRoots<'a> {
    vm: &'a Vm,
    threads: &'a [StoppedThread<'a>],
    /// For each thread.
    walks: Vec<OnceCell<Box<Frames<'a>>>>,
}

impl<'a> StackRoots<'a> {
    /// Afterwards it is known of all code whether it is in use.
    pub fn new(vm: &'a Vm, threads: &'a [StoppedThread<'a>]) -> Self {
        let roots = Self { vm, threads, walks: threads.iter().map(|_| OnceCell::new()).collect() };
        for index in (0..threads.len()).filter(|&index| !threads[index].control().is_unchanged()) {
            roots.frames(index);
        }
        roots
    }

    fn frames(&self, index: usize) -> &Frames<'a> {
        self.walks[index].get_or_init(|| {
            let (thread, mut code) = (&self.threads[index], Map::default());
            let mut found = Frames { references: Vec::new(), anchors: Set::default() };
            for frame in frames::walk(thread) {
                stack_maps::add_roots(self.vm, &frame, &mut found.references);
                match frame.kind() {
                    FrameKind::Entry => {}
                    FrameKind::Unoptimized => found.anchors.extend(frame.body().anchor()),
                    FrameKind::Optimized(used, _) => {
                        _ = code.entry(used.start.address()).or_insert_with(|| CodeInUse::new(used))
                    }
                }
            }
            thread.code_in_use.replace(code.into_values().collect());
            Box::new(found)
        })
    }

    pub fn for_each(&self, visit: &mut dyn FnMut(&Slot)) {
        (0..self.threads.len()).flat_map(|index| &self.frames(index).references).for_each(|slot| visit(slot));
    }

    /// As [`StoppedWorld::for_each_young_root`](bromo_runtime::StoppedWorld::for_each_young_root).
    pub fn for_each_young(&self, wants_all: bool, visit: &mut dyn FnMut(&Slot) -> bool) {
        for (index, control) in self.threads.iter().map(|thread| thread.control()).enumerate() {
            if wants_all || !control.is_unchanged() {
                let has_young = self.frames(index).references.iter().fold(false, |any, slot| visit(slot) | any);
                control.set_unchanged(!has_young);
            }
        }
    }

    /// The cells that keep alive the classes and the constants of all frames, with repeats.
    pub fn for_each_anchor(&self, mut visit: impl FnMut(Cell)) {
        for (index, thread) in self.threads.iter().enumerate() {
            self.frames(index).anchors.iter().copied().for_each(&mut visit);
            thread.code_in_use.borrow().iter().flat_map(CodeInUse::cells).for_each(&mut visit);
        }
    }
}
