//! Runs hand-made bytecode in both tiers, on a machine that has just enough of an engine.

mod arithmetic;
mod calls;
mod control;
mod machine;
mod objects;
mod program;
mod runtime;
