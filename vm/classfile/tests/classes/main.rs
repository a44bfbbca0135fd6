//! Tests on whole classes. They need a JDK 17, whose classes are the corpus and whose HotSpot is the oracle.

mod corruption;
mod differential;
mod jdk;
mod library;
mod null_messages;
mod programs;
mod verification;
