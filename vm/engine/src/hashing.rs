//! Hash tables with a fixed seed, so that a dump does not vary from run to run.

pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
