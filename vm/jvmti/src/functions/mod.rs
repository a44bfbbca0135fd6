//! The functions of the interface, by family.

pub mod breakpoints;
pub mod classes;
pub mod frames;
pub mod general;
pub mod heap;
pub mod members;
pub mod modules;
pub mod monitors;
pub mod objects;
pub mod raw_monitors;
pub mod redefinition;
pub mod stacks;
pub mod suspension;
pub mod system;
pub mod threads;
