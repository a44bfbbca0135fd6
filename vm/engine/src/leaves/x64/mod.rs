//! What leaf functions need particular instructions for.

pub mod aes;
pub mod base64;
mod blocks;
pub mod chacha20;
pub mod crc32c;
pub mod ghash;
pub mod keccak;
pub mod level;
pub mod partition;
pub mod poly1305;
pub mod rows;
