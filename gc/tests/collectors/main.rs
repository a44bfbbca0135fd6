//! Runs the collectors against a small fake world, with the verifier on.

mod capacity;
mod cycles;
mod graphs;
mod references;
mod runtime;
mod world;
