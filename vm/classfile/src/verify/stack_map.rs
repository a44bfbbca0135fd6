//! The `StackMapTable` attribute (JVMS 4.7.4).

use std::ops::Range;

use super::Hierarchy;
use super::frame::Frame;
use super::method::MethodVerifier;
use super::problem::Problem;
use super::types::Type;
use crate::bytecode::op;
use crate::reader::Reader;

type Result<T> = std::result::Result<T, Problem>;

const BAD_SIZE: Problem = Problem::UnfitStackMap("bad type array size");

/// A list of locals, as the position of its last [`Local`].
type List = usize;

const EMPTY: List = 0;

/// Frames share the locals that they keep, as they do in the attribute, so the table takes no more room than it.
#[derive(Clone, Copy)]
struct Local {
    ty: Type,
    /// The locals before this one.
    rest: List,
    /// How many there are, with this one.
    count: usize,
    has_uninitialized_this: bool,
}

#[derive(Clone)]
pub(super) struct MappedFrame {
    pub bci: u32,
    pub this_uninitialized: bool,
    locals: List,
    stack: Range<usize>,
}

#[derive(Default)]
pub(super) struct StackMap {
    /// In order of bci.
    pub frames: Vec<MappedFrame>,
    locals: Vec<Local>,
    stacks: Vec<Type>,
}

impl StackMap {
    pub fn at(&self, bci: u32) -> Option<&MappedFrame> {
        self.frames.binary_search_by_key(&bci, |frame| frame.bci).ok().map(|position| &self.frames[position])
    }

    /// `(index, type)` of each local, from the last to the first.
    pub fn locals(&self, frame: &MappedFrame) -> impl Iterator<Item = (usize, Type)> {
        let list = std::iter::successors(Some(&self.locals[frame.locals]), |local| Some(&self.locals[local.rest]));
        list.map_while(|local| Some((local.count.checked_sub(1)?, local.ty)))
    }

    pub fn stack(&self, frame: &MappedFrame) -> &[Type] {
        &self.stacks[frame.stack.clone()]
    }

    pub fn copy_to(&self, mapped: &MappedFrame, frame: &mut Frame) {
        frame.locals.resize(self.locals[mapped.locals].count, Type::Top);
        self.locals(mapped).for_each(|(index, ty)| frame.locals[index] = ty);
        self.stack(mapped).clone_into(&mut frame.stack);
        frame.this_uninitialized = mapped.this_uninitialized;
    }

    fn append(&mut self, rest: List, ty: Type) -> List {
        let Local { count, has_uninitialized_this, .. } = self.locals[rest];
        let has_uninitialized_this = has_uninitialized_this || ty == Type::UninitializedThis;
        self.locals.push(Local { ty, rest, count: count + 1, has_uninitialized_this });
        self.locals.len() - 1
    }

    /// The list without its last value, which may take two slots.
    fn chop(&self, list: List) -> Result<List> {
        match self.locals[list] {
            Local { count: 0, .. } => Err(BAD_SIZE),
            Local { ty: Type::SecondHalf, rest, .. } => Ok(self.locals[rest].rest),
            Local { rest, .. } => Ok(rest),
        }
    }
}

/// The slots that a value of type `ty` takes.
fn slots(ty: Type) -> impl Iterator<Item = Type> {
    std::iter::once(ty).chain(ty.is_category2().then_some(Type::SecondHalf))
}

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    /// Reads the method's stack map. The frame must be the one in which the method starts.
    pub fn read_stack_map(&mut self) -> Result<StackMap> {
        let mut map = StackMap::default();
        let Some(attribute @ [_, ..]) = self.code.stack_map_table else { return Ok(map) };
        let reader = &mut Reader(attribute);
        let count = reader.u2()?;
        map.frames = reader.vec_for(count, 1);
        map.locals.reserve(1 + self.frame.locals.len() + attribute.len() / 2);
        map.locals.push(Local { ty: Type::Top, rest: EMPTY, count: 0, has_uninitialized_this: false });

        let locals = self.frame.locals.iter().fold(EMPTY, |list, &ty| map.append(list, ty));
        // The first offset counts from one before the start.
        let mut frame =
            MappedFrame { bci: u32::MAX, this_uninitialized: self.frame.this_uninitialized, locals, stack: 0..0 };
        for _ in 0..count {
            frame = self.read_frame(reader, &frame, &mut map)?;
            if !self.starts_instruction(frame.bci) {
                return Err(Problem::BadFrameOffset);
            }
            map.frames.push(frame.clone());
        }
        if reader.is_empty() { Ok(map) } else { Err(Problem::MalformedStackMap("wrong attribute size")) }
    }

    fn read_frame(
        &mut self,
        reader: &mut Reader<'_>,
        previous: &MappedFrame,
        map: &mut StackMap,
    ) -> Result<MappedFrame> {
        let frame_type = reader.u1()?;
        let delta = match frame_type {
            0..=127 => u16::from(frame_type % 64),
            128..=246 => return Err(Problem::MalformedStackMap("reserved frame type")),
            247.. => reader.u2()?,
        };

        let (mut locals, new_locals) = match frame_type {
            248..=250 => ((frame_type..251).try_fold(previous.locals, |list, _| map.chop(list))?, 0),
            252..=254 => (previous.locals, u16::from(frame_type - 251)),
            255 => (EMPTY, reader.u2()?),
            _ => (previous.locals, 0),
        };
        for _ in 0..new_locals {
            locals = slots(self.read_type(reader)?).fold(locals, |list, ty| map.append(list, ty));
        }
        if map.locals[locals].count > self.code.max_locals.into() {
            return Err(BAD_SIZE);
        }

        let values = match frame_type {
            64..=127 | 247 => 1,
            255 => reader.u2()?,
            _ => 0,
        };
        let bottom = map.stacks.len();
        for _ in 0..values {
            map.stacks.extend(slots(self.read_type(reader)?));
        }
        let stack = bottom..map.stacks.len();
        if stack.len() > self.code.max_stack.into() {
            return Err(BAD_SIZE);
        }

        let keeps_flags = !matches!(frame_type, 248..=250 | 255);
        let this_uninitialized = keeps_flags && previous.this_uninitialized
            || map.locals[locals].has_uninitialized_this
            || map.stacks[bottom..].contains(&Type::UninitializedThis);
        Ok(MappedFrame { bci: previous.bci.wrapping_add(1) + u32::from(delta), this_uninitialized, locals, stack })
    }

    /// Reads a `verification_type_info`.
    fn read_type(&mut self, reader: &mut Reader<'_>) -> Result<Type> {
        const SIMPLE: [Type; 7] =
            [Type::Top, Type::Int, Type::Float, Type::Double, Type::Long, Type::Null, Type::UninitializedThis];
        match reader.u1()? {
            tag @ 0..=6 => Ok(SIMPLE[usize::from(tag)]),
            7 => {
                let class = self.lattice.class_type(&self.class.constant_pool, reader.u2()?);
                class.ok_or(Problem::MalformedStackMap("bad class index"))
            }
            8 => match reader.u2()? {
                bci if self.starts_instruction(bci.into()) && self.code.bytecode[usize::from(bci)] == op::NEW => {
                    Ok(Type::Uninitialized(bci))
                }
                _ => Err(Problem::UnfitStackMap("bad offset for Uninitialized")),
            },
            _ => Err(Problem::MalformedStackMap("bad verification type")),
        }
    }
}
