//! Runs the collectors against a small fake world, with the verifier on.

mod capacity;
mod graphs;
mod references;
mod world;
