//! Loading, linking, threads, safepoints, monitors, stack walks and deoptimisation.
