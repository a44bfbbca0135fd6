//! Bytecode templates: the interpreter and the baseline compiler.
