//! Holds the encoder against an independent decoder.

mod control;
mod decode;
mod float;
mod integer;
mod masks;
mod vector;
