//! What leaf functions need particular instructions for.

pub mod aes;
pub mod rows;
