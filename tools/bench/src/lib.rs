//! Times Java programs on bromo beside HotSpot.
