//! The host's functions of `include/bromo/donor.h`.

use std::ffi::c_void;

use bromo_engine::Handle;
use bromo_engine::objects::donation::{Pool, Shape};
use bromo_layout::{Bytes, ClassId, Field, Slot};

type Work = unsafe extern "C" fn(pool: *const Pool, table: *const Slot, length: usize, context: *mut c_void);

exports! {
    fn bromo_shape_of(thread, class: ClassId, shape: *mut Shape) -> bool {
        let found = thread.shape_of(class)?;
        // SAFETY: the header asks for a pointer to a shape.
        unsafe { shape.write(found) };
        Ok(true)
    }

    fn bromo_field_offset(thread, field: *const Field) -> i32 {
        // SAFETY: a `jfieldID` is the address of the field's record.
        unsafe { field.as_ref() }.map(|field| field.offset.0 as i32).ok_or_else(|| thread.throw_null_pointer())
    }

    fn bromo_run_workers(thread, table: Handle<'s>, budget: usize, work: *const c_void, context: *mut c_void) -> usize {
        // SAFETY: the header gives the function this type.
        let work = unsafe { std::mem::transmute::<*const c_void, Option<Work>>(work) }.ok_or_else(|| thread.throw_null_pointer())?;
        let round = |pool: &Pool, table: &[Slot]| {
            // SAFETY: as above.
            unsafe { work(pool, table.as_ptr(), table.len(), context) };
            crate::x64::float_mode::reset_float_mode();
        };
        // SAFETY: the header gives workers the same rules.
        unsafe { thread.run_workers(table, Bytes(budget), round) }
    }
}
