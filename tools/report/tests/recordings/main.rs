//! Reports of JFR recordings.

mod builder;
mod report;

mod damage;
mod events;
mod flame_graphs;
mod hotspot;
