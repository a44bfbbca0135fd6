//! The fields of the objects in which `StackWalker` keeps frames. They are found at the first walk.

use std::sync::OnceLock;

use bromo_engine::classes::Known;
use bromo_engine::{JavaResult, Thread};
use bromo_layout::MethodId;
use bromo_objects::{Field, Reference};

use crate::release;
use crate::release::StackWalks;

/// How a frame names its method.
#[derive(Clone, Copy)]
pub(super) enum Member {
    /// By a `MemberName`, which the library has made.
    Name(Field<Reference>),
    /// By its class, or by a `ResolvedMethodName` that has the class as its `holder`.
    ClassOrMethod { field: Field<Reference>, flags: Field<u32>, holder: Field<Reference> },
}

pub(super) struct FrameFields {
    pub member: Member,
    /// The method's name and descriptor, in the releases where a frame has them itself.
    pub texts: Option<[Field<Reference>; 2]>,
    pub original_bci: Field<u32>,
    /// This and the next two are injected.
    pub bci: Field<u32>,
    pub body: Field<u32>,
    pub anchor: Field<Reference>,
    /// The method that is given the first batch.
    pub consume: MethodId,
}

impl FrameFields {
    #[inline]
    pub fn get(thread: &mut Thread) -> JavaResult<&'static Self> {
        static FIELDS: OnceLock<FrameFields> = OnceLock::new();
        FIELDS.get().map_or_else(|| Self::find(thread).map(|found| FIELDS.get_or_init(|| found)), Ok)
    }

    fn find(thread: &mut Thread) -> JavaResult<Self> {
        let frame = thread.boot_class("java/lang/StackFrameInfo")?;
        let (member, texts) = if release().stack_walks == StackWalks::WithClassFrames {
            let class_frame = thread.boot_class("java/lang/ClassFrameInfo")?;
            let member = Member::ClassOrMethod {
                field: Known::field(class_frame, "classOrMemberName"),
                flags: Known::field(class_frame, "flags"),
                holder: Known::field(thread.boot_class("java/lang/invoke/ResolvedMethodName")?, "vmholder"),
            };
            (member, Some(["name", "type"].map(|name| Known::field(frame, name))))
        } else {
            (Member::Name(Known::field(frame, "memberName")), None)
        };
        let walker = thread.boot_class("java/lang/StackStreamFactory$AbstractStackWalker")?;
        Ok(Self {
            member,
            texts,
            original_bci: Known::field(frame, "bci"),
            bci: Known::field(frame, "vmbci"),
            body: Known::field(frame, "vmtarget"),
            anchor: Known::field(frame, "vmanchor"),
            consume: thread.method(walker, "doStackWalk", "(JIIII)Ljava/lang/Object;")?,
        })
    }
}
