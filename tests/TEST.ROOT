# The root of the regression suite, for bromo-suite and for jtreg. See docs/testing.md.
requiredVersion = 7.3+1

# System properties that @requires may name.
requires.properties = java.vm.name
