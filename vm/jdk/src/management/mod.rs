//! The management interface, behind `java.lang.management`.
