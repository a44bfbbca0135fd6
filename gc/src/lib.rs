//! Garbage collectors.
