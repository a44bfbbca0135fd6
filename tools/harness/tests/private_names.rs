//! Only `vm/jdk` names the JDK's private classes and members, so that a new release of the JDK touches one crate.
//!
//! This reads the string literals of all other crates of the VM, apart from their tests. Whatever looks like the name of
//! a class or a member must be listed here, as one of Java SE's public API.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const PUBLIC_CLASSES: &str = "
    java/io/IOException java/io/Serializable java/lang/ArithmeticException java/lang/ArrayIndexOutOfBoundsException
    java/lang/ArrayStoreException java/lang/Class java/lang/ClassCastException java/lang/ClassFormatError
    java/lang/ClassLoader java/lang/Cloneable java/lang/Error java/lang/Integer java/lang/NoClassDefFoundError
    java/lang/NullPointerException java/lang/Object java/lang/OutOfMemoryError java/lang/Record
    java/lang/StackTraceElement java/lang/String java/lang/System java/lang/ThreadDeath java/lang/Throwable
    java/lang/UnsupportedClassVersionError java/lang/VerifyError java/lang/VirtualMachineError
    java/lang/invoke/ConstantCallSite java/lang/invoke/MethodHandle java/lang/invoke/MethodType
    java/lang/invoke/VarHandle java/lang/management/MemoryManagerMXBean java/lang/management/MemoryPoolMXBean
    java/lang/management/MemoryUsage java/lang/management/ThreadInfo java/lang/ref/PhantomReference
    java/lang/ref/Reference java/lang/ref/SoftReference java/lang/ref/WeakReference java/security/SecureClassLoader
";

/// Members whose names have a capital letter.
const PUBLIC_MEMBERS: &str = "getStackTrace hashCode loadClass printStackTrace runFinalization setStackTrace valueOf";

/// These only look like members.
const OTHER_WORDS: &str = "agentProperties bromoCDS uninitializedThis";

/// A name without a capital letter cannot be told from a word, so only `vm/jdk` may look a field up by a literal.
const FIELD_LOOKUPS: [&str; 2] = ["field_named", "offset"];

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// Whether a word is an internal name, or the start of one, that lies outside the public API.
fn is_private_class(word: &str) -> bool {
    // In a descriptor it follows an `L`, and perhaps primitive types before that.
    let name = word.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    let is_package = name.ends_with('/');
    ["jdk/", "sun/", "com/sun/"].iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with("java/") && !is_package && !is_listed(PUBLIC_CLASSES, name)
}

/// As in `jdk.jartool/sun.tools.jar.Main`.
fn is_private_main_class(text: &str) -> bool {
    let Some((module, class)) = text.split_once('/') else { return false };
    module.contains('.') && ["jdk.", "sun.", "com.sun."].iter().any(|prefix| class.starts_with(prefix))
}

fn is_private_member(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_lowercase())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric())
        && text.contains(|letter: char| letter.is_ascii_uppercase())
        && !is_listed(PUBLIC_MEMBERS, text)
        && !is_listed(OTHER_WORDS, text)
}

fn is_private(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"/$_".contains(letter));
    words.any(is_private_class) || is_private_main_class(text) || is_private_member(text)
}

/// The text between the quotes of a string literal of any kind.
fn text_of(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    Some(literal.to_string().split_once('"')?.1.rsplit_once('"')?.0.to_owned())
}

fn find_private(tokens: TokenStream, found: &mut Vec<String>) {
    let mut tokens = tokens.into_iter();
    let mut previous = String::new();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Group(attribute) if previous == "#" || previous == "!" && is_doc(&attribute.stream()) => {
                if attribute.stream().to_string().replace(' ', "") == "cfg(test)" {
                    tokens.find(ends_item);
                }
            }
            TokenTree::Group(arguments) if FIELD_LOOKUPS.contains(&previous.as_str()) => {
                found.extend(arguments.stream().into_iter().filter_map(|argument| text_of(&argument)));
            }
            TokenTree::Group(group) => find_private(group.stream(), found),
            _ => found.extend(text_of(&token).filter(|text| is_private(text))),
        }
        previous = if let TokenTree::Group(_) = token { String::new() } else { token.to_string() };
    }
}

fn is_doc(attribute: &TokenStream) -> bool {
    attribute.clone().into_iter().next().is_some_and(|first| first.to_string() == "doc")
}

fn ends_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => token.to_string() == ";",
    }
}

fn private_names(source: &str) -> Vec<String> {
    let mut found = Vec::new();
    find_private(source.parse().unwrap(), &mut found);
    found
}

fn add_sources(path: &Path, sources: &mut Vec<PathBuf>) {
    if ["vm/jdk", "tests", "tests.rs", "examples"].iter().any(|exempt| path.ends_with(exempt)) {
        return;
    }
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            add_sources(&entry.unwrap().path(), sources);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        sources.push(path.to_owned());
    }
}

#[test]
fn only_the_jdk_crate_names_private_classes_and_members() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut sources = Vec::new();
    for folder in ["vm", "gc", "jit", "cds", "tools/launcher", "tools/libjvm"] {
        add_sources(&workspace.join(folder), &mut sources);
    }
    assert!(sources.iter().any(|source| source.ends_with("vm/engine/src/lib.rs")));
    let mut report = String::new();
    for source in sources {
        for name in private_names(&std::fs::read_to_string(&source).unwrap()) {
            report += &format!("{}: {name}\n", source.strip_prefix(&workspace).unwrap().display());
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn private_names_are_found_outside_tests_and_comments() {
    let source = r#"
        //! "sun/misc/Signal"
        /// "jdk/internal/misc/VM"
        #[cfg(test)]
        mod tests { const A: &str = "sun/nio/ch/DirectBuffer"; }
        fn f() {
            g("java/lang/Object", "hashCode", "java/lang/invoke/", "value");
            m!(b"(JLjava/lang/ref/Finalizer;)V", "jdk/internal/", "getClass0", "jdk.jartool/sun.tools.jar.Main");
            class.field_named("coder");
        }
    "#;
    let expected =
        ["(JLjava/lang/ref/Finalizer;)V", "jdk/internal/", "getClass0", "jdk.jartool/sun.tools.jar.Main", "coder"];
    assert_eq!(private_names(source), expected);
}
