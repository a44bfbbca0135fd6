//! Which access flags may go together (JVMS 4.1, 4.5 and 4.6). Old versions are held to fewer rules.

use super::{Parser, Result, format_error, text};
use crate::{AccessFlags as F, Error, ErrorKind, Version};

const VISIBILITY: u16 = F::PUBLIC | F::PRIVATE | F::PROTECTED;

// The flags that are defined in each place.
pub(super) const CLASS: u16 =
    F::PUBLIC | F::FINAL | F::SUPER | F::INTERFACE | F::ABSTRACT | F::SYNTHETIC | F::ANNOTATION | F::ENUM;
pub(super) const INNER_CLASS: u16 = CLASS | VISIBILITY | F::STATIC;
const FIELD: u16 = VISIBILITY | F::STATIC | F::FINAL | F::VOLATILE | F::TRANSIENT | F::SYNTHETIC | F::ENUM;
const METHOD: u16 = VISIBILITY
    | F::STATIC
    | F::FINAL
    | F::SYNCHRONIZED
    | F::BRIDGE
    | F::VARARGS
    | F::NATIVE
    | F::ABSTRACT
    | F::STRICT
    | F::SYNTHETIC;

fn all(flags: F, bits: u16) -> bool {
    flags.0 & bits == bits
}

fn none(flags: F, bits: u16) -> bool {
    flags.0 & bits == 0
}

fn has_one_visibility(flags: F) -> bool {
    (flags.0 & VISIBILITY).count_ones() <= 1
}

impl Parser<'_, '_> {
    /// `bits` from version `major` on, and nothing before it.
    fn since(&self, major: u16, bits: u16) -> u16 {
        if self.major >= major { bits } else { 0 }
    }

    /// `ACC_STRICT` lost its meaning in Java 17.
    fn strict(&self) -> u16 {
        F::STRICT & !self.since(Version::JAVA_17, F::STRICT)
    }

    pub(super) fn class_flags(&self, raw: u16, defined: u16) -> Result<F> {
        if raw & self.since(Version::JAVA_9, F::MODULE) != 0 {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", self.class_name());
            return Err(Error::new(ErrorKind::NoClassDefFound, message));
        }
        let mut flags = F(raw & defined);
        if flags.is_interface() && self.major < Version::JAVA_6 {
            flags.0 |= F::ABSTRACT;
        }
        let suits_sort = if flags.is_interface() {
            flags.is_abstract() && none(flags, self.since(Version::JAVA_5, F::SUPER | F::ENUM))
        } else {
            none(flags, self.since(Version::JAVA_5, F::ANNOTATION))
        };
        if self.options.trusted || suits_sort && !all(flags, F::ABSTRACT | F::FINAL) {
            return Ok(flags);
        }
        Err(format_error(format!("Illegal class modifiers in class {}: 0x{:X}", self.class_name(), flags.0)))
    }

    pub(super) fn field_flags(&self, raw: u16, in_interface: bool) -> Result<F> {
        let flags = F(raw & FIELD);
        let suits_class = if in_interface {
            all(flags, F::PUBLIC | F::STATIC | F::FINAL)
                && none(flags, F::TRANSIENT | self.since(Version::JAVA_5, F::ENUM))
        } else {
            true
        };
        if self.options.trusted || suits_class && has_one_visibility(flags) && !all(flags, F::FINAL | F::VOLATILE) {
            return Ok(flags);
        }
        Err(format_error(format!("Illegal field modifiers in class {}: 0x{:X}", self.class_name(), flags.0)))
    }

    pub(super) fn method_flags(&self, raw: u16, name: &[u8], in_interface: bool) -> Result<F> {
        let flags = F(raw & METHOD);
        if name == b"<clinit>" {
            require!(self, flags.is_static() || self.major < Version::JAVA_7, "Method <clinit> is not static");
            return Ok(F(F::STATIC | flags.0 & self.since(Version::JAVA_7, self.strict())));
        }
        let legal = if in_interface { self.suit_interface_method(flags) } else { self.suit_class_method(flags, name) };
        if self.options.trusted || legal {
            return Ok(flags);
        }
        let (name, class) = (text(name), self.class_name());
        Err(format_error(format!("Method {name} in class {class} has illegal modifiers: 0x{:X}", flags.0)))
    }

    fn suit_interface_method(&self, flags: F) -> bool {
        if self.major >= Version::JAVA_8 {
            flags.is_public() != flags.is_private()
                && none(flags, F::PROTECTED | F::FINAL | F::SYNCHRONIZED | F::NATIVE)
                && (!flags.is_abstract() || none(flags, F::PRIVATE | F::STATIC | self.strict()))
        } else {
            let later = self.since(Version::JAVA_5, F::PRIVATE | F::PROTECTED | F::SYNCHRONIZED | F::STRICT);
            all(flags, F::PUBLIC | F::ABSTRACT) && none(flags, F::STATIC | F::FINAL | F::NATIVE | later)
        }
    }

    fn suit_class_method(&self, flags: F, name: &[u8]) -> bool {
        let forbidden = if name == b"<init>" {
            F::STATIC | F::FINAL | F::SYNCHRONIZED | F::NATIVE | F::ABSTRACT | self.since(Version::JAVA_5, F::BRIDGE)
        } else if flags.is_abstract() {
            F::PRIVATE | F::STATIC | F::FINAL | F::NATIVE | self.since(Version::JAVA_5, F::SYNCHRONIZED | self.strict())
        } else {
            0
        };
        has_one_visibility(flags) && none(flags, forbidden)
    }
}
