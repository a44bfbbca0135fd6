//! The dominator tree. It can grow with the graph, and answers in constant time about one block, the *focus*.

use cranelift_entity::SecondaryMap;

use crate::ir::Block;

#[derive(Clone, Copy, Default)]
struct Link {
    parent: Option<Block>,
    depth: u32,
}

#[derive(Default)]
pub struct Dominators {
    links: SecondaryMap<Block, Link>,
    /// From the entry down to the focus.
    path: Vec<Block>,
}

impl Dominators {
    /// Adds a block that is entered from `predecessors`, all of which are in the tree. Back edges make no difference.
    pub fn add(&mut self, block: Block, predecessors: impl IntoIterator<Item = Block>) {
        let parent = predecessors.into_iter().reduce(|a, b| self.common(a, b));
        self.links[block] = Link { parent, depth: parent.map_or(0, |parent| self.links[parent].depth + 1) };
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.links[block].parent
    }

    pub fn focus(&mut self, block: Block) {
        let known = self.path.len();
        self.path.resize(self.depth(block) + 1, block);
        let mut next = Some(block);
        while let Some(ancestor) = next {
            let depth = self.depth(ancestor);
            if depth < known && self.path[depth] == ancestor {
                break;
            }
            self.path[depth] = ancestor;
            next = self.parent(ancestor);
        }
    }

    #[inline]
    pub fn dominates_focus(&self, block: Block) -> bool {
        self.path.get(self.depth(block)) == Some(&block)
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let mut ancestors = std::iter::successors(Some(below), |&block| self.parent(block));
        ancestors.find(|&block| self.depth(block) <= self.depth(above)) == Some(above)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self.depth(a) >= self.depth(b) { &mut a } else { &mut b };
            *deeper = self.parent(*deeper).expect("all blocks descend from the entry");
        }
        a
    }

    #[inline]
    fn depth(&self, block: Block) -> usize {
        self.links[block].depth as usize
    }
}
