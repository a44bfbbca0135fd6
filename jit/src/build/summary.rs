//! What a method's profile says about its body, without building it.

use bromo_classfile::bytecode::{Instruction, Kind};
use bromo_classfile::flow::{Block, Blocks};
use bromo_layout::{Bci, BodyId, Profile};
use smallvec::SmallVec;

/// A profile of fewer calls may have missed any path.
const ENOUGH_INVOCATIONS: u64 = 48;

#[derive(Default)]
pub struct Summary {
    pub live_size: u32,
    pub returns_new: bool,
    /// Locals that are likely receivers of calls or type tests which have seen several classes, each with the
    /// frequency of one such instruction.
    mixed_uses: SmallVec<[(u16, f32); 2]>,
}

impl Summary {
    pub fn unprofiled(body: BodyId) -> Self {
        Self { live_size: body.code.len() as u32, ..Self::default() }
    }

    pub fn new(body: BodyId, profile: &Profile, invocations: u64) -> Self {
        if invocations < ENOUGH_INVOCATIONS {
            return Self::unprofiled(body);
        }
        let blocks = Blocks::new(&body.code, &body.handlers);
        let mut summary = Self::default();
        for (index, count) in block_counts(body, &blocks, profile, invocations).into_iter().enumerate() {
            if count > 0 {
                summary.add(body, &blocks[index], profile, invocations);
            }
        }
        summary
    }

    /// The operand stack is not followed. Any local that the block has loaded since its last call may be the receiver.
    fn add(&mut self, body: BodyId, block: &Block, profile: &Profile, invocations: u64) {
        self.live_size += block.end - block.start;
        let mut loaded = SmallVec::<[u16; 4]>::new();
        let mut has_allocated = false;
        for (bci, instruction) in block.instructions(&body.code) {
            match instruction {
                Instruction::Load(Kind::Reference, local) => loaded.push(local),
                Instruction::GetField(_) => _ = loaded.pop(),
                Instruction::New(_) => has_allocated = true,
                Instruction::Return(Some(Kind::Reference)) => self.returns_new |= has_allocated,
                Instruction::Invoke(..) | Instruction::CheckCast(_) | Instruction::InstanceOf(_) => {
                    let Some(seen) = profile.types(bci) else { continue };
                    if seen.classes.len() > 1 {
                        let frequency = seen.total() as f32 / invocations as f32;
                        self.mixed_uses.extend(loaded.drain(..).map(|local| (local, frequency)));
                    }
                }
                _ => {}
            }
        }
    }

    /// How often one call dispatches on this local where the profile cannot predict its class.
    pub fn mixed_uses_of(&self, local: u16) -> f32 {
        self.mixed_uses.iter().filter(|&&(used, _)| used == local).map(|&(_, frequency)| frequency).sum()
    }
}

/// About how often each block has run. A handler counts only if it has a counter of its own.
pub fn block_counts(body: BodyId, blocks: &Blocks, profile: &Profile, invocations: u64) -> Vec<u64> {
    let edges: Vec<_> = (0..blocks.len()).map(|index| counted_edges(body, &blocks[index], profile)).collect();
    let mut counts = vec![0; blocks.len()];
    counts[0] = invocations;
    for &(target, count) in edges.iter().flatten() {
        if let Some(target) = blocks.containing(target) {
            counts[target] += count;
        }
    }
    for (index, edges) in edges.iter().enumerate() {
        counts[index] = counts[index].max(edges.iter().map(|&(_, count)| count).sum());
        if let ([], &[next]) = (&edges[..], blocks.successors(index)) {
            counts[next] += counts[index];
        }
    }
    counts
}

/// The targets of the block's last instruction with their counts, if it has counters for them.
fn counted_edges(body: BodyId, block: &Block, profile: &Profile) -> SmallVec<[(Bci, u64); 2]> {
    let last = bromo_classfile::bytecode::decode(&body.code, block.last).zip(profile.site(block.last));
    let Some(((instruction, next), site)) = last else { return SmallVec::new() };
    let targets: SmallVec<[Bci; 2]> = match instruction {
        Instruction::TableSwitch(table) => [table.default()].into_iter().chain(table.cases().map(|it| it.1)).collect(),
        Instruction::LookupSwitch(table) => [table.default()].into_iter().chain(table.cases().map(|it| it.1)).collect(),
        Instruction::Goto(target) => SmallVec::from_slice(&[target]),
        branch => branch.target().into_iter().flat_map(|target| [target, next]).collect(),
    };
    targets.into_iter().enumerate().map(|(index, target)| (target, profile.count(site, index).into())).collect()
}
