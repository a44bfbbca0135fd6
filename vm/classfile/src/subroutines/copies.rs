//! Which copies of each block are needed, and where each one leads.
//!
//! A block is copied once for each chain of calls that reaches it. A subroutine can be left by a branch or an
//! exception, and nothing marks the place. But code that a caller reaches by itself cannot use the return address of
//! a callee, or verification would have failed. So callers are explored first, and callees share their copies.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{InlineError, MAX_LENGTH};
use crate::bytecode::Instruction;
use crate::flow::{Blocks, Body, Effect};

/// The index of a [`Call`].
type CallId = usize;

/// The method itself, as the root of all calls.
const METHOD: CallId = 0;

/// Bounds the time and memory of exploring, in units of about one instruction or one slot.
const MAX_WORK: usize = 16 * MAX_LENGTH;

/// One inlined call of a subroutine.
#[derive(Clone, Copy)]
struct Call {
    /// The block that ends in the `jsr`.
    site: BlockCopy,
    /// The first block of the subroutine.
    entry: usize,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct BlockCopy {
    call: CallId,
    pub block: usize,
}

/// Where the return addresses are, each given as the first block of its subroutine. In verified code all paths agree on
/// those that are used, so the first path to a copy is as good as any.
#[derive(Clone, Default)]
struct Addresses {
    locals: BTreeMap<u16, usize>,
    stack: Vec<Option<usize>>,
}

enum Task {
    Visit,
    /// Follow the `jsr` that ends the block, to the subroutine that starts at this block.
    Call(usize),
}

pub(super) struct Copies<'a> {
    blocks: &'a Blocks,
    calls: Vec<Call>,
    call_at: HashMap<BlockCopy, CallId>,
    visited: HashSet<BlockCopy>,
    /// Where each copy that ends in `jsr` or `ret` goes.
    jumps: HashMap<BlockCopy, BlockCopy>,
    /// Keyed by depth of calls, so that callers come first.
    pending: BTreeMap<usize, Vec<(Task, BlockCopy, Addresses)>>,
    work: usize,
}

impl<'a> Copies<'a> {
    pub fn find(body: &Body<'_>, blocks: &'a Blocks) -> Result<Self, InlineError> {
        let start = BlockCopy { call: METHOD, block: 0 };
        let mut copies = Self {
            blocks,
            calls: vec![Call { site: start, entry: usize::MAX, depth: 0 }],
            call_at: HashMap::default(),
            visited: HashSet::default(),
            jumps: HashMap::default(),
            pending: BTreeMap::new(),
            work: 0,
        };
        copies.reach(start, &Addresses::default())?;
        while let Some(mut shallowest) = copies.pending.first_entry() {
            match shallowest.get_mut().pop() {
                None => _ = shallowest.remove(),
                // A caller has reached the block in the meantime.
                Some((_, copy, _)) if copies.shared(copy) != copy => {}
                Some((Task::Visit, copy, addresses)) => copies.visit(body, copy, addresses)?,
                Some((Task::Call(entry), copy, addresses)) => copies.call(copy, entry, &addresses)?,
            }
        }
        Ok(copies)
    }

    /// The copies that the method can reach, in the order to lay them out. The entry is first.
    pub fn reachable(&self) -> BTreeSet<BlockCopy> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![BlockCopy { call: METHOD, block: 0 }];
        while let Some(copy) = pending.pop() {
            if reached.insert(copy) {
                match self.jump(copy) {
                    Some(target) => pending.push(target),
                    None => pending.extend(self.blocks.successors(copy.block).iter().map(|&to| self.edge(copy, to))),
                }
                pending.extend(self.blocks.exception_edges(copy.block).iter().map(|edge| self.edge(copy, edge.block)));
            }
        }
        reached
    }

    /// The copy of `block` that a branch or an exception in `from` leads to.
    pub fn edge(&self, from: BlockCopy, block: usize) -> BlockCopy {
        self.shared(BlockCopy { block, ..from })
    }

    /// Where `from` goes, if it ends in `jsr` or `ret`.
    pub fn jump(&self, from: BlockCopy) -> Option<BlockCopy> {
        self.jumps.get(&from).map(|&to| self.shared(to))
    }

    /// `call`, its caller, and so on up to the method.
    fn chain(&self, call: CallId) -> impl Iterator<Item = CallId> {
        std::iter::successors(Some(call), |&call| (call != METHOD).then(|| self.calls[call].site.call))
    }

    /// The copy of the same block in the outermost caller that has one.
    fn shared(&self, copy: BlockCopy) -> BlockCopy {
        let candidates = self.chain(copy.call).map(|call| BlockCopy { call, ..copy });
        candidates.filter(|candidate| self.visited.contains(candidate)).last().unwrap_or(copy)
    }

    /// The call in the chain of `from` that runs the subroutine at `entry`.
    fn running(&self, from: BlockCopy, entry: usize) -> Option<Call> {
        self.chain(from.call).map(|call| self.calls[call]).find(|call| call.entry == entry)
    }

    fn spend(&mut self, work: usize) -> Result<(), InlineError> {
        self.work += work;
        if self.work > MAX_WORK { Err(InlineError::TooLarge) } else { Ok(()) }
    }

    fn reach(&mut self, copy: BlockCopy, addresses: &Addresses) -> Result<(), InlineError> {
        let block = self.blocks.get(copy.block).ok_or(InlineError::Invalid)?;
        let depth = self.calls[copy.call].depth;
        self.spend(1 + depth)?;
        if self.visited.insert(self.shared(copy)) {
            self.spend((block.end - block.start) as usize + addresses.locals.len() + addresses.stack.len())?;
            self.pending.entry(depth).or_default().push((Task::Visit, copy, addresses.clone()));
        }
        Ok(())
    }

    fn visit(&mut self, body: &Body<'_>, copy: BlockCopy, mut addresses: Addresses) -> Result<(), InlineError> {
        let blocks = self.blocks;
        let caught = Addresses { locals: addresses.locals.clone(), stack: vec![None] };
        for edge in blocks.exception_edges(copy.block) {
            self.reach(BlockCopy { block: edge.block, ..copy }, &caught)?;
        }
        for (_, instruction) in blocks[copy.block].instructions(body.code) {
            match instruction {
                Instruction::Jsr(target) => {
                    let entry = blocks.containing(target).ok_or(InlineError::Invalid)?;
                    addresses.stack.push(Some(entry));
                    let depth = self.calls[copy.call].depth + 1;
                    self.pending.entry(depth).or_default().push((Task::Call(entry), copy, addresses));
                    return Ok(());
                }
                Instruction::Ret(local) => {
                    let call = addresses.locals.get(&local).and_then(|&entry| self.running(copy, entry));
                    let site = call.ok_or(InlineError::Invalid)?.site;
                    return self.jump_to(copy, BlockCopy { block: site.block + 1, ..site }, &addresses);
                }
                Instruction::Store(_, local) => match addresses.stack.last() {
                    Some(&Some(entry)) => _ = addresses.locals.insert(local, entry),
                    _ => _ = addresses.locals.remove(&local),
                },
                _ => {}
            }
            Effect::of(&instruction, body.pool).apply(&mut addresses.stack, |_| [None; 2]);
        }
        blocks.successors(copy.block).iter().try_for_each(|&block| self.reach(BlockCopy { block, ..copy }, &addresses))
    }

    fn call(&mut self, from: BlockCopy, entry: usize, addresses: &Addresses) -> Result<(), InlineError> {
        // Subroutines do not recurse, so if this one seems to be running, it has been left without a `ret`.
        let caller = self.running(from, entry).map_or(from.call, |abandoned| abandoned.site.call);
        let site = BlockCopy { call: caller, ..from };
        let call = *self.call_at.entry(site).or_insert_with(|| {
            self.calls.push(Call { site, entry, depth: self.calls[caller].depth + 1 });
            self.calls.len() - 1
        });
        self.jump_to(from, BlockCopy { call, block: entry }, addresses)
    }

    fn jump_to(&mut self, from: BlockCopy, to: BlockCopy, addresses: &Addresses) -> Result<(), InlineError> {
        self.jumps.insert(from, to);
        self.reach(to, addresses)
    }
}
