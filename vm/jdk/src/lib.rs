//! What the class library expects of a VM.
