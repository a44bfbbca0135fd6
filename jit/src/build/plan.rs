//! The order in which a method's blocks are built, and what its loops assign.
//!
//! A loop that is entered from the side, by on-stack replacement or by a jump, would make the graph irreducible. So its
//! blocks are built again for that way in, up to where control first reaches the header. A block's *version* says which
//! of the loops around it have been entered from the side, with one bit for each from the outermost.

use bromo_classfile::bytecode::{self, Instruction};
use bromo_classfile::flow::{Blocks, Liveness, Monitors, Slot, State, Types};
use bromo_layout::{Bci, BodyId};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

/// On average, a block may have so many versions.
const MAX_GROWTH: usize = 8;

type Version = u64;

pub struct Plan {
    pub body: BodyId,
    pub blocks: Blocks,
    kept: KeptLocals,
    /// In reverse postorder.
    pub steps: Vec<Step>,
    /// For each block, its versions and their positions.
    versions: Vec<SmallVec<[(Version, usize); 1]>>,
    /// For each block, the headers of the loops around it, outermost first. Empty until loops have been found.
    nests: Vec<SmallVec<[usize; 4]>>,
}

/// The locals that frame states have.
enum KeptLocals {
    Live(Liveness),
    /// For a debugger, all that have a value. The sets are those at the start of each block.
    Assigned(Types, Vec<FixedBitSet>),
}

impl KeptLocals {
    fn assigned(body: BodyId, blocks: &Blocks) -> Self {
        let types = Types::new(&body.flow_body(), blocks);
        let at_blocks = (0..blocks.len()).map(|block| assigned_in(types.at_block(block))).collect();
        Self::Assigned(types, at_blocks)
    }
}

fn assigned_in(state: Option<&State>) -> FixedBitSet {
    let locals = state.into_iter().flat_map(|state| state.locals.iter().enumerate());
    locals.filter(|&(_, &slot)| slot != Slot::Unusable).map(|(index, _)| index).collect()
}

#[derive(Clone)]
pub struct Step {
    pub block: usize,
    version: Version,
    pub loop_depth: u32,
    /// For a loop header, the locals that the loop assigns.
    pub assigned: Option<FixedBitSet>,
}

/// Blocks are known by their positions.
struct NaturalLoop {
    header: usize,
    members: FixedBitSet,
    has_side_entry: bool,
}

impl Plan {
    /// The error says why the method cannot be compiled.
    pub fn new(body: BodyId, osr: Option<Bci>, is_for_debugging: bool) -> Result<Self, &'static str> {
        let code = body.flow_body();
        let blocks = Blocks::new(code.code, code.handlers);
        let locks = |(_, instruction)| matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
        if bytecode::instructions(code.code).any(locks) && Monitors::balanced(&code, &blocks).is_none() {
            return Err("its monitors are not balanced");
        }
        let entry = blocks.containing(osr.unwrap_or(0)).ok_or("it has no code")?;
        let kept = match is_for_debugging {
            true => KeptLocals::assigned(body, &blocks),
            false => KeptLocals::Live(Liveness::new(&code, &blocks)),
        };
        let mut plan = Self { body, blocks, kept, steps: Vec::new(), versions: Vec::new(), nests: Vec::new() };

        let mut loops = plan.order_from(0)?;
        if osr.is_some() || loops.iter().any(|found| found.has_side_entry) {
            plan.record_nests(&loops)?;
            loops = plan.order_from(entry)?;
        }
        for found in &loops {
            plan.mark_loop(found);
        }
        Ok(plan)
    }

    pub fn starts_at(&self, bci: Bci) -> bool {
        self.blocks[self.steps[0].block].start == bci
    }

    /// The position of the step that the one at `from` reaches by going to `bci`.
    pub fn successor(&self, from: usize, bci: Bci) -> Option<usize> {
        self.position(&self.arrive(Some(&self.steps[from]), self.blocks.containing(bci)?))
    }

    pub fn live_at_step(&self, position: usize) -> &FixedBitSet {
        let block = self.steps[position].block;
        match &self.kept {
            KeptLocals::Live(liveness) => liveness.at_block(block),
            KeptLocals::Assigned(_, at_blocks) => &at_blocks[block],
        }
    }

    pub fn live_locals(&self, bci: Bci) -> FixedBitSet {
        let code = self.body.flow_body();
        match &self.kept {
            KeptLocals::Live(liveness) => liveness.at(&code, &self.blocks, bci),
            KeptLocals::Assigned(types, _) => assigned_in(types.at(&code, &self.blocks, bci).as_ref()),
        }
    }

    fn position(&self, step: &Step) -> Option<usize> {
        self.versions[step.block].iter().find(|&&(version, _)| version == step.version).map(|&(_, position)| position)
    }

    /// The step at which control arrives in `block`, from another or from outside the method.
    fn arrive(&self, from: Option<&Step>, block: usize) -> Step {
        let nest = |block: usize| self.nests.get(block).map_or(&[][..], |nest| nest);
        let is_from_side = |&(depth, &header): &(usize, &usize)| {
            let within = from.filter(|from| nest(from.block).get(depth) == Some(&header));
            header != block && within.is_none_or(|from| from.version >> depth & 1 == 1)
        };
        let version = nest(block).iter().enumerate().filter(is_from_side).map(|(depth, _)| 1 << depth).sum();
        Step { block, version, loop_depth: 0, assigned: None }
    }

    /// The last comes first.
    fn successors(&self, from: Step) -> impl Iterator<Item = Step> {
        let handlers = self.blocks.exception_edges(from.block).iter().map(|edge| edge.block);
        let all = self.blocks.successors(from.block).iter().copied().chain(handlers);
        all.rev().map(move |next| self.arrive(Some(&from), next))
    }

    fn order_from(&mut self, entry: usize) -> Result<Vec<NaturalLoop>, &'static str> {
        let mut versions = vec![SmallVec::<[(Version, usize); 1]>::new(); self.blocks.len()];
        let mut is_new = |step: &Step| {
            let is_new = !versions[step.block].contains(&(step.version, 0));
            versions[step.block].extend(is_new.then_some((step.version, 0)));
            is_new
        };
        let mut steps = Vec::with_capacity(self.blocks.len());
        let mut stack = Vec::new();
        let mut next = Some(self.arrive(None, entry)).filter(&mut is_new);
        loop {
            match next {
                Some(step) => stack.push((step.clone(), self.successors(step))),
                None => steps.extend(stack.pop().map(|(step, _)| step)),
            }
            if steps.len() > MAX_GROWTH * self.blocks.len() {
                return Err("its loops have too many entries");
            }
            let Some((_, successors)) = stack.last_mut() else { break };
            next = successors.find(&mut is_new);
        }
        drop(stack);

        steps.reverse();
        versions.iter_mut().for_each(SmallVec::clear);
        for (position, step) in steps.iter().enumerate() {
            versions[step.block].push((step.version, position));
        }
        (self.steps, self.versions) = (steps, versions);
        Ok(self.natural_loops())
    }

    /// Outer loops come first.
    fn natural_loops(&self) -> Vec<NaturalLoop> {
        let edges = || {
            self.steps.iter().enumerate().flat_map(|(from, step)| {
                self.successors(step.clone()).filter_map(move |next| Some((from, self.position(&next)?)))
            })
        };
        if edges().all(|(from, to)| from < to) {
            return Vec::new();
        }
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.steps.len()];
        edges().for_each(|(from, to)| predecessors[to].push(from));

        let natural_loop = |header: usize| {
            let mut pending: Vec<_> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            pending.first()?;
            let mut found =
                NaturalLoop { header, members: FixedBitSet::with_capacity(self.steps.len()), has_side_entry: false };
            found.members.insert(header);
            while let Some(member) = pending.pop() {
                if member < header {
                    found.has_side_entry = true;
                } else if !found.members.contains(member) {
                    found.members.insert(member);
                    pending.extend(&predecessors[member]);
                }
            }
            Some(found)
        };
        (0..self.steps.len()).filter_map(natural_loop).collect()
    }

    fn record_nests(&mut self, loops: &[NaturalLoop]) -> Result<(), &'static str> {
        self.nests = vec![SmallVec::new(); self.blocks.len()];
        for NaturalLoop { header, members, .. } in loops {
            for member in members.ones() {
                self.nests[self.steps[member].block].push(self.steps[*header].block);
            }
        }
        let fits = self.nests.iter().all(|nest| nest.len() <= Version::BITS as usize);
        fits.then_some(()).ok_or("its loops are nested too deeply")
    }

    fn mark_loop(&mut self, found: &NaturalLoop) {
        let mut assigned = FixedBitSet::default();
        for member in found.members.ones() {
            self.steps[member].loop_depth += 1;
            for (_, instruction) in self.blocks[self.steps[member].block].instructions(&self.body.code) {
                if let Instruction::Store(_, local) | Instruction::Iinc(local, _) = instruction {
                    assigned.grow_and_insert(local.into());
                }
            }
        }
        self.steps[found.header].assigned = Some(assigned);
    }
}
