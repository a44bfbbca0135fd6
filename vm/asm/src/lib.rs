//! The x86-64 encoder, and the sequences that all tiers share.
