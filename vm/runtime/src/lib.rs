//! The contract between the VM and its subsystems.
