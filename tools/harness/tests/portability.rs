//! Holds what is known of the processor to `vm/arch` and to modules named `x64`, and the system's calls for memory,
//! threads and signals to `vm/os`. Comments count too: a reason that holds on one processor belongs with its code.

use std::path::{Path, PathBuf};

const CRATES: [&str; 6] = ["vm", "gc", "jit", "cds", "tools/launcher", "tools/libjvm"];

/// Each is found in any letter case, wherever no letter or digit adjoins it.
const PROCESSOR_WORDS: &str = "\
    x86 amd64 aarch64 sysv64 target_arch target_feature std::arch core::arch bromo_arch::x64 asm! \
    rax rbx rcx rdx rsi rdi rsp rbp rip eax ebx ecx edx esi edi r8 r9 r10 r11 r12 r13 r14 r15 xmm ymm mxcsr \
    sse sse2 sse4 avx avx2 bmi1 bmi2 aes-ni pclmul popcnt lzcnt tzcnt mfence cmov cmpxchg xchg lea movsb \
    ucontext_t gregs page_size:";

/// These are `libc`'s, and found at the start of a name.
const SYSTEM_CALLS: &str = "\
    mmap munmap mremap mprotect madvise mincore mlock pthread_ sched_ gettid prctl getpriority setpriority \
    sigaction sigaltstack signal sigprocmask raise kill alarm getrlimit setrlimit getrusage sysconf getauxval \
    clock_gettime syscall";

fn add_sources(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("tests") {
            add_sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// The lines of the VM's sources for which `is_wrong` holds, given the path within the workspace and the line.
fn find_lines(is_wrong: impl Fn(&Path, &str) -> bool) -> String {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut sources, mut report) = (Vec::new(), String::new());
    for folder in CRATES {
        add_sources(&workspace.join(folder), &mut sources);
    }
    for source in sources {
        let path = source.strip_prefix(&workspace).unwrap();
        for (number, line) in (1..).zip(std::fs::read_to_string(&source).unwrap().lines()) {
            if is_wrong(path, line) {
                report += &format!("{}:{number}: {}\n", path.display(), line.trim());
            }
        }
    }
    report
}

fn names_processor(line: &str) -> bool {
    let line = line.to_lowercase();
    let stands_alone = |(start, word): (usize, &str)| {
        !line[..start].ends_with(char::is_alphanumeric)
            && !line[start + word.len()..].starts_with(char::is_alphanumeric)
    };
    PROCESSOR_WORDS.split(' ').any(|word| line.contains(word) && line.match_indices(word).any(stands_alone))
}

fn calls_system(line: &str) -> bool {
    // An import of a list would hide the names.
    let is_call =
        |rest: &str| rest.starts_with(['{', '*']) || SYSTEM_CALLS.split(' ').any(|name| rest.starts_with(name));
    line.split("libc::").skip(1).any(is_call)
}

#[test]
fn only_arch_and_its_like_know_the_processor() {
    let may_know =
        |path: &Path| path.starts_with("vm/arch") || path.with_extension("").iter().any(|name| name == "x64");
    let report = find_lines(|path, line| !may_know(path) && names_processor(line));
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn only_os_calls_the_system_for_memory_threads_and_signals() {
    let report = find_lines(|path, line| !path.starts_with("vm/os") && calls_system(line));
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn whole_words_are_found() {
    for line in ["registers[libc::REG_RIP]", "is_x86_feature_detected!(a)", "const PAGE_SIZE: usize", "// Needs AVX2."]
    {
        assert!(names_processor(line), "{line}");
    }
    assert!(!names_processor("0x86 I2F, // A trip leaves page_size() bytes in utf8."));
    assert!(calls_system("unsafe { libc::madvise(a) }") && !calls_system("libc::dlsym(library, name)"));
}
