//! The classes that a constant pool names.

use bromo_layout::{BodyId, ClassId, ConstantLink, Meta, Pool, Tag};

use super::link_failures::link_once;
use super::{access, resolve_name};
use crate::errors::Error;
use crate::{JavaResult, Thread};

/// A pool, and the class that it belongs to. A class that has been redefined has one for each version of its methods.
#[derive(Clone, Copy)]
pub struct Context {
    pub class: ClassId,
    pub pool: Meta<Pool>,
}

/// The pool that the class was first defined with, for the attributes that no redefinition can change.
impl From<ClassId> for Context {
    fn from(class: ClassId) -> Self {
        Self { class, pool: class.pool.expect("only a class with a pool has references") }
    }
}

/// For code.
impl From<BodyId> for Context {
    fn from(body: BodyId) -> Self {
        Self { class: body.class, pool: body.pool }
    }
}

/// Resolves the `Class` entry at `index` of `context`'s pool (JVMS 5.4.3.1).
pub fn class_at(thread: &mut Thread, context: impl Into<Context>, index: u16) -> JavaResult<ClassId> {
    let owner @ Context { class: context, pool } = context.into();
    // The link of another kind of entry would be taken for a class.
    if pool.tag(index) != Tag::Class {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("constant {index} of {context} is not a class")));
    }
    let link = link_once(thread, owner.into(), &pool.links[usize::from(index)], |thread| {
        let name = pool.symbol(index);
        let class = if name == context.name { context } else { resolve_name(thread, context.loader, name)? };
        thread.vm.library.check_package_access(thread, context, class)?;
        access::check_class(thread, context, class)?;
        Ok(ConstantLink::of_class(class).0)
    })?;
    Ok(ConstantLink(link).class().expect("the link of a Class entry has a class"))
}
