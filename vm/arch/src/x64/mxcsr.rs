//! The register that holds the floating-point mode. All generated code assumes the default.

/// All but the bits that only record exceptions.
pub const CONTROL: u32 = 0xffc0;
/// Round to nearest, keep subnormals, and trap nothing.
pub const DEFAULT: u32 = 0x1f80;
