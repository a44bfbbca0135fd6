//! The default director's rules: by example, under hostile figures, and against a recorded log.

mod properties;
mod replay;
mod rules;
