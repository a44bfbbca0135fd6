# docs/testing.md describes the targets.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.NOTPARALLEL:

# `make suite PROFILE=quick` rebuilds in seconds.
PROFILE ?= release
UNIT_PROFILE ?= dev
# For the runner of `make suite`, `make apps`, `make bench` or `make jtreg`.
ARGS ?=
PREFIX ?= /usr/local
# The release of the JDK to use: 17, 21 or 25. Unset, it is that of JAVA_HOME or of javac.
JDK ?=
STRESS_GC ?= 100
STRESS_DEOPT ?= 100

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BIN := $(TARGET)/$(patsubst dev,debug,$(PROFILE))
BROMO := $(BIN)/bromo
PRODUCTS := -p bromo -p bromo-libjvm -p bromo-archive -p bromo-report
RUNNERS := -p bromo-suite -p bromo-bench
WORK := $(TARGET)/java

# Starts a command that needs the JDK. It is looked for only then, since an earlier step may have installed it.
WITH_JDK = JAVA_HOME="$$(scripts/jdk $(JDK))" && export JAVA_HOME &&
SUITE = $(WITH_JDK) "$(BIN)/bromo-suite" --vm "$(BROMO)" --work "$(WORK)"
RELEASE = $$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$$JAVA_HOME/release")
BENCH = $(WITH_JDK) "$(BIN)/bromo-bench" --vm "$(BROMO)" --work "$(WORK)"

# These take over half of that mode's time.
SLOW_UNDER_STRESS_GC := compiler/PartialEscape gc/ConcurrentCycles gc/Mutator jit/Shortcuts jit/VectorLoops jni/NativeMethods recording/ threads/Monitors
NEWER_TESTS := virtual/ foreign/ launcher/NewerRules
RELEASE_TESTS := lang/ debugging/ recording/ agents/NativeAgent jni/ management/ jit/Intrinsics jit/Routines archive/SameBehaviour archive/Application dropin/Libjvm launcher/EveryFlag

.PHONY: all install dist classlist startup-order run debug embed audit check test test-long lint unit suite modes releases later-release apps bench soak soak-tomcat systems hotspot-flags fuzz fuzz-readers jtreg runners packages clean

# A VM survives a panic in its optimiser, which would hide the bug from a test.
test test-long check soak soak-tomcat systems fuzz jtreg: export BROMO_FATAL_COMPILER_PANICS = 1

all:
	scripts/install gcc libc6-dev
	cargo build --profile $(PROFILE) $(PRODUCTS)
	$(WITH_JDK) "$(BROMO)" -Xshare:dump
	$(WITH_JDK) "$$JAVA_HOME/bin/java" -XXaltjvm="$(BIN)" -Xshare:dump

install: all
	scripts/stage "$(BIN)" "$(PREFIX)"
	$(WITH_JDK) "$(PREFIX)/bin/bromo" -Xshare:dump
	$(WITH_JDK) "$$JAVA_HOME/bin/java" -XXaltjvm="$(PREFIX)/lib/bromo" -Xshare:dump

dist: all
	scripts/dist "$(BIN)" "$(TARGET)/dist"
	$(WITH_JDK) scripts/check-dist "$(TARGET)/dist"

classlist: all
	mkdir -p "$(WORK)"
	$(WITH_JDK) scripts/classlist "$(BROMO)" "$(WORK)" >"$(WORK)/classlist"
	$(WITH_JDK) mv "$(WORK)/classlist" "cds/lists/$(RELEASE).classlist"

startup-order: classlist
	$(WITH_JDK) scripts/startup-order "$(BROMO)" "$(WORK)/exercise.jar" "$(WORK)" >"$(WORK)/order"
	mv "$(WORK)/order" tools/launcher/startup-order.txt

run: all
	$(WITH_JDK) "$(BROMO)" -m jdk.compiler/com.sun.tools.javac.Main -d "$(WORK)/examples" examples/Hello.java
	$(WITH_JDK) "$(BROMO)" -cp "$(WORK)/examples" Hello

# These use what `make unit` builds.
debug:
	cargo build --workspace --all-targets

embed: debug
	$(WITH_JDK) "$(TARGET)/debug/examples/embed" | grep -x '19767408 in base 36 is bromo'
	$(WITH_JDK) "$(TARGET)/debug/examples/fixed_director" | grep -x 'the fixed threshold started a marking cycle'
	$(WITH_JDK) "$(TARGET)/debug/examples/own_inliner" | grep 'Long::toUnsignedString0 -> inline: it is on the main path'
	$(WITH_JDK) "$(TARGET)/debug/examples/counting_interpreter" | grep -x 'filling 1000 elements took 9009 bytecodes'
	$(WITH_JDK) "$(TARGET)/debug/examples/mark_sweep" | grep -x '64 MiB went through a heap of 16 MiB, and the sum is 2147450880'
	$(WITH_JDK) "$(TARGET)/debug/examples/own_dumper" | \
		grep -x 'java.math.BitSieve is archived, java.util.regex.Matcher is not archived, and 1.5 cubed is 3.375'

audit: all
	$(WITH_JDK) "$(BIN)/bromo-archive" audit --jdk "$$JAVA_HOME" \
		"$(BIN)/bromo-$(RELEASE)-$$(basename "$$(realpath "$$JAVA_HOME")").jsa"

# For after each change. The unit tests and the suite share one build, so no crate is compiled twice.
check:
	$(MAKE) PROFILE=quick UNIT_PROFILE=quick PRODUCTS='--workspace --lib --bins --tests --examples' \
		RUNNERS='$$(PRODUCTS)' lint unit suite

test: JDK = 17
test: STRESS_GC_FILTER = $(addprefix --exclude ,$(SLOW_UNDER_STRESS_GC))
test: lint unit run embed audit suite modes releases apps dist

# What `make test` has no time for.
test-long:
	$(MAKE) modes JDK=17
	$(MAKE) suite JDK=21
	$(MAKE) suite JDK=25

lint: packages
	scripts/install checkstyle cppcheck eslint git node-typescript shellcheck
	cargo fmt --all --check
	cargo check --workspace --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(WITH_JDK) scripts/lint
	$(SUITE) --lint
	$(BENCH) --lint
	JAVA_HOME="$$(scripts/jdk 25)" "$(BIN)/bromo-bench" --work "$(WORK)" --lint modern

unit:
	scripts/install chromium
	$(WITH_JDK) cargo test --profile $(UNIT_PROFILE) --workspace --no-fail-fast

suite: all runners
	$(SUITE) --junit "$(WORK)/junit/default.xml" $(ARGS)

# The suite in each of the other tiers, and under each stress mode.
modes: all runners
	$(SUITE) --junit "$(WORK)/junit/interpreter.xml" --timeout-factor 2 -o -Xint
	$(SUITE) --junit "$(WORK)/junit/baseline.xml" -o -XX:-UseOptimizer -o -Xshare:off
	$(SUITE) --junit "$(WORK)/junit/compiled.xml" --timeout-factor 2 -o -Xcomp
	$(SUITE) --junit "$(WORK)/junit/stress-gc.xml" --timeout-factor 4 $(STRESS_GC_FILTER) \
		-o -XX:StressGC=$(STRESS_GC) -o -XX:+VerifyHeap
	$(SUITE) --junit "$(WORK)/junit/stress-deopt.xml" --timeout-factor 2 -o -XX:StressDeopt=$(STRESS_DEOPT)

# What is most likely to break on the later releases. `make suite JDK=25` runs all.
releases:
	$(MAKE) later-release JDK=21
	$(MAKE) later-release JDK=25

later-release: all runners
	$(SUITE) --lint $(NEWER_TESTS)
	$(SUITE) --junit "$(WORK)/junit/jdk-$(JDK).xml" $(NEWER_TESTS) $(RELEASE_TESTS)
	$(SUITE) --junit "$(WORK)/junit/jdk-$(JDK)-stress.xml" --timeout-factor 4 virtual/ \
		-o -XX:StressGC=1000 -o -XX:+VerifyHeap -o -XX:StressDeopt=$(STRESS_DEOPT)
	$(BENCH) --check startup/

apps: all packages
	$(BENCH) --check --timeout 180 $(or $(ARGS),apps/)

bench: all packages
	$(BENCH) $(or $(ARGS),startup/ kernels/ apps/ memory/ operations/)
	$(if $(ARGS),,$(MAKE) bench JDK=25 ARGS=modern)

soak: all
	$(WITH_JDK) scripts/soak "$(BROMO)" "$(WORK)/soak" $(or $(ARGS),20)

soak-tomcat: all runners
	$(WITH_JDK) scripts/soak-tomcat "$(BROMO)" "$(WORK)/tomcat" $(or $(ARGS),1200 50)

systems: JDK = 25
systems: all
	scripts/install python3-venv
	$(WITH_JDK) scripts/systems "$(BROMO)" "$(WORK)/systems" $(or $(ARGS),opensearch spark)

hotspot-flags:
	mkdir -p "$(WORK)"
	scripts/hotspot-flags 17 21 25 >"$(WORK)/hotspot-flags"
	mv "$(WORK)/hotspot-flags" tools/launcher/src/options/hotspot_flags.txt

fuzz: all
	$(WITH_JDK) scripts/fuzz "$(BROMO)" "$(WORK)/fuzz" $(or $(ARGS),20000)

fuzz-readers:
	$(WITH_JDK) scripts/fuzz-readers "$(TARGET)/fuzz" $(or $(ARGS),1800)

jtreg: all
	scripts/install jtreg7
	$(WITH_JDK) scripts/jtreg "$(BROMO)" "$(WORK)/jtreg" $(or $(ARGS),tests)

runners:
	scripts/install gcc libc6-dev ocl-icd-opencl-dev pocl-opencl-icd
	scripts/install ant junit4 libbyte-buddy-java libjacoco-java libsurefire-java maven maven-debian-helper tomcat10-user
	cargo build --profile $(PROFILE) $(RUNNERS)

# What the applications in tests/apps need.
packages: runners
	"$(BIN)/bromo-bench" --packages | xargs scripts/install

clean:
	cargo clean
