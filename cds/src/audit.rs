//! Checks that an archive holds nothing which would be wrong in another process.

use bromo_layout::address_space::HEAP;
use bromo_layout::{Address, BasicType, ClassId};
use bromo_runtime::{ArchivedObject, DumpView, Section, Sections};

use crate::inventory::inventory;

/// Ends a dump: audits the VM, saves it, and adds the inventory of its classes. The result is fit for a
/// [`Dumper`](bromo_runtime::Dumper) to return. `first_used` are the classes that every start will use.
pub fn audit_and_save(view: Box<dyn DumpView>, first_used: &[ClassId]) -> Result<Sections, String> {
    check_natives(&*view)?;
    let inventory = inventory(&view.class_sources());
    let mut sections = view.save(first_used, &mut check_object)?;
    sections[Section::Inventory as usize] = inventory;
    Ok(sections)
}

/// Clocks, files, native memory and libraries are all reached through natives.
fn check_natives(view: &dyn DumpView) -> Result<(), String> {
    if let Some(reader) = view.processor_count_reader() {
        return Err(format!("the number of processors has been read by {reader}"));
    }
    let suspects = view.called_natives().into_iter().filter(|&method| !view.is_harmless_native(method));
    let names: Vec<_> = suspects.map(|method| method.to_string()).collect();
    if names.is_empty() { Ok(()) } else { Err(format!("its state may depend on calls of {}", names.join(", "))) }
}

/// Says what the object has from the made-up environment or from this process, if anything.
fn check_object(object: &ArchivedObject) -> Option<String> {
    if let Some(text) = &object.text {
        let is_made_up = text.to_lowercase().contains(ArchivedObject::PLACEHOLDER_TEXT);
        return is_made_up.then(|| format!("{text:?} comes from the environment of the dump"));
    }
    if object.is_running_thread {
        return Some("the thread is running".into());
    }
    object.numbers.iter().find_map(|&(field, value)| match field.basic_type {
        BasicType::Int if value == ArchivedObject::PLACEHOLDER_PROCESSORS as i64 => {
            Some(format!("{field} holds the number of processors"))
        }
        BasicType::Long if is_native_address(Address(value as usize)) => {
            Some(format!("{field} holds a native address"))
        }
        _ => None,
    })
}

/// Whether the process has something mapped there, above the heap and so where libraries, stacks and `malloc` lie.
fn is_native_address(address: Address) -> bool {
    address >= HEAP.end && address.is_mapped()
}
