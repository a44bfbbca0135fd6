//! The data that all parts of the VM share.
