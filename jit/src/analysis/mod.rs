//! Facts about the shape of a graph. None survives a change to its edges.

mod cfg;
mod dominators;
mod induction;

pub use cfg::{Cfg, Frequencies, Loop};
pub use dominators::Dominators;
pub use induction::{CountedLoop, progression};
