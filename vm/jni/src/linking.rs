//! Finding the C function of a native method by its name.

use bromo_classfile::mutf8;
use bromo_engine::classes::lookup;
use bromo_engine::errors::Error;
use bromo_engine::{JavaResult, Thread};
use bromo_layout::{Address, MethodId};

use crate::library::library;
use crate::tool_interface;

/// `None` if a part of the name starts with a digit that would read as an escape, and so could name another method.
fn mangle(name: &[u8]) -> Option<String> {
    let mut mangled = String::with_capacity(name.len());
    let mut starts_part = true;
    for unit in mutf8::units(name) {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if starts_part => return None,
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => mangled.push_str(&format!("_0{unit:04x}")),
        }
        starts_part = unit == u16::from(b'/');
    }
    Some(mangled)
}

/// The short name, and then the long one, which tells overloads apart.
fn symbol_names(class: &[u8], name: &[u8], descriptor: &[u8]) -> Vec<String> {
    let Some((class, name)) = mangle(class).zip(mangle(name)) else { return Vec::new() };
    let short = format!("Java_{class}_{name}");
    let parameters_end = descriptor.len() - bromo_classfile::descriptor::return_type(descriptor).descriptor.len() - 1;
    let long = mangle(&descriptor[1..parameters_end]).map(|parameters| format!("{short}__{parameters}"));
    [short].into_iter().chain(long).collect()
}

/// The C function of a native method. If no library has one, this throws `UnsatisfiedLinkError`.
pub fn find_native(thread: &mut Thread, method: MethodId) -> JavaResult<Address> {
    let function = find_in_libraries(thread, method)?;
    log::debug!(target: "jni+resolve", "Linking the native method {method} by its name");
    Ok(tool_interface::function_to_bind(thread, method, function))
}

fn find_in_libraries(thread: &mut Thread, method: MethodId) -> JavaResult<Address> {
    if let Some(function) = find_named_as(thread, method)? {
        return Ok(function);
    }
    let by_old_name = tool_interface::wrapper_of(method).map(|wrapper| find_named_as(thread, wrapper)).transpose()?;
    let missing = || thread.throw(Error::UNSATISFIED_LINK, format_args!("'{}'", lookup::external_name(method)));
    by_old_name.flatten().ok_or_else(missing)
}

fn find_named_as(thread: &mut Thread, method: MethodId) -> JavaResult<Option<Address>> {
    let class = method.class();
    let names = symbol_names(class.name.bytes(), method.name.bytes(), method.descriptor.bytes());
    library().find_native(thread, method, &names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped() {
        assert_eq!(
            symbol_names(b"a/b/Outer$Inner", "caf\u{e9}_x".as_bytes(), b"([ILjava/lang/String;)[J"),
            [
                "Java_a_b_Outer_00024Inner_caf_000e9_1x",
                "Java_a_b_Outer_00024Inner_caf_000e9_1x___3ILjava_lang_String_2"
            ],
        );
    }

    #[test]
    fn a_name_that_reads_as_an_escape_is_not_looked_up() {
        assert!(symbol_names(b"a/1b", b"run", b"()V").is_empty());
        assert_eq!(symbol_names(b"A", b"run", b"(La/2b;)V"), ["Java_A_run"]);
    }
}
