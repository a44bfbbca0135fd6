//! Runs jtreg-style Java tests.
