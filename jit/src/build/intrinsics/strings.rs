//! The helpers behind `String`, and comparison of arrays. Those that work in bulk need vector instructions.

use bromo_layout::BasicType;
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::{ArraysIntrinsic, Coder, StringIntrinsic, Utf16Array};

use super::{Builder, Expansion, Flow, Outcomes};
use crate::ir::{Access, Binary, Bulk, Op, Place, Range, Region, Relation, Routine, Stamp, Value};

/// The characters of a UTF-16 string, in its array of bytes.
const CHAR_IN_BYTES: Access = Access::plain(Place::Raw(Region::PrimitiveData), BasicType::Char);

/// An array, and where in it an operation starts.
#[derive(Clone, Copy)]
struct Run {
    array: Value,
    start: Value,
    /// The size of an item, and of an element of the array, as shifts. They differ for chars in a `byte[]`.
    item: i64,
    element: i64,
}

impl Run {
    fn bytes(array: Value, start: Value) -> Self {
        Self { array, start, item: 0, element: 0 }
    }

    fn chars(array: Value, start: Value, is_char_array: bool) -> Self {
        Self { array, start, item: 1, element: is_char_array.into() }
    }
}

impl Builder<'_> {
    pub(super) fn string_intrinsic(&mut self, operation: StringIntrinsic, args: &[Value]) -> Expansion {
        if !self.may_require() {
            return Ok(None);
        }
        let result = match operation {
            StringIntrinsic::GetChar => {
                let address = self.address_of(Run::chars(args[0], args[1], false))?;
                self.ir.load(CHAR_IN_BYTES, &address, Stamp::of_type(BasicType::Char))
            }
            StringIntrinsic::PutChar => {
                let [array, offset] = self.address_of(Run::chars(args[0], args[1], false))?;
                self.perform(Op::Store(CHAR_IN_BYTES), &[array, offset, args[2]])
            }
            StringIntrinsic::HashCode(coder) => self.hash_text(args[0], coder == Coder::Latin1)?,
            StringIntrinsic::IndexOfInUtf16 { pattern: Coder::Utf16 } => {
                return self.find_text(Routine::Leaf(Leaf::FindUtf16), [1, 1], args).map(Some);
            }
            StringIntrinsic::IndexOfInUtf16 { pattern: Coder::Latin1 } => {
                return self.find_text(Routine::Leaf(Leaf::FindLatin1), [1, 0], args).map(Some);
            }
            StringIntrinsic::IndexOfInWholeUtf16 { pattern: Coder::Utf16 } => {
                return self.find_whole(Leaf::FindUtf16, 1, args).map(Some);
            }
            StringIntrinsic::IndexOfInWholeUtf16 { pattern: Coder::Latin1 } => {
                return self.find_whole(Leaf::FindLatin1, 0, args).map(Some);
            }
            StringIntrinsic::GetChars => {
                let count = self.ir.binary(Binary::Sub, args[2], args[1]);
                self.copy_chars([Run::chars(args[0], args[1], false), Run::chars(args[3], args[4], true)], count)?
            }
            StringIntrinsic::ToBytes => self.bytes_of_chars(args)?,
            StringIntrinsic::CompareToOther(Coder::Latin1) => self.compare_mixed(args[0], args[1])?,
            StringIntrinsic::CompareToOther(Coder::Utf16) => {
                let (reversed, zero) = (self.compare_mixed(args[1], args[0])?, self.ir.int(0));
                self.ir.binary(Binary::Sub, zero, reversed)
            }
            _ if !self.compilation.cpu.has_vectors() => return Ok(None),
            StringIntrinsic::Equals => return self.equal_bytes(args[0], args[1]).map(Some),
            StringIntrinsic::CompareTo(coder) => {
                return self.compare_text(args[0], args[1], coder == Coder::Latin1).map(Some);
            }
            StringIntrinsic::IndexOfChar(Coder::Latin1) => {
                self.find(Bulk::FindByte, Run::bytes(args[0], args[2]), args)?
            }
            StringIntrinsic::IndexOfChar(Coder::Utf16) => {
                self.find(Bulk::FindChar, Run::chars(args[0], args[2], false), args)?
            }
            StringIntrinsic::IndexOfInLatin1 => return self.find_text(Routine::FindBytes, [0, 0], args).map(Some),
            StringIntrinsic::HasNegatives => {
                let positive = self.bulk(Bulk::PositivePrefix, &[Run::bytes(args[0], args[1])], &[args[2]])?;
                self.ir.pure(Op::Compare(Relation::Less), &[positive, args[2]])
            }
            StringIntrinsic::CountPositives => {
                self.bulk(Bulk::PositivePrefix, &[Run::bytes(args[0], args[1])], &[args[2]])?
            }
            StringIntrinsic::Inflate(array) => {
                let target = Run::chars(args[2], args[3], array == Utf16Array::Chars);
                self.bulk(Bulk::Inflate, &[Run::bytes(args[0], args[1]), target], &[args[4]])?
            }
            StringIntrinsic::Compress(array) => self.compress(Bulk::Compress, array, args)?,
            StringIntrinsic::CompressAscii(array) => self.compress(Bulk::CompressAscii, array, args)?,
            StringIntrinsic::CompressOrZero(array) => {
                let done = self.compress(Bulk::Compress, array, args)?;
                let (is_whole, zero) = (self.ir.compare(Relation::Equal, done, args[4]), self.ir.int(0));
                self.ir.select(is_whole, done, zero)
            }
        };
        self.expand_to(result)
    }

    pub(super) fn comparison_intrinsic(&mut self, operation: ArraysIntrinsic, args: &[Value]) -> Expansion {
        if !self.may_require() || !self.compilation.cpu.has_vectors() {
            return Ok(None);
        }
        match operation {
            ArraysIntrinsic::EqualBytes => self.equal_bytes(args[0], args[1]).map(Some),
            ArraysIntrinsic::Mismatch => self.mismatch(args),
            ArraysIntrinsic::HashCode => self.hash_items(args),
            ArraysIntrinsic::HashCodeOfAll(element) => self.hash_array(element, args[0]),
        }
    }

    /// The array and the byte offset at which a run starts.
    fn address_of(&mut self, run: Run) -> Flow<[Value; 2]> {
        self.require_not_null(run.array)?;
        let start = self.ir.pure(Op::ZeroExtend, &[run.start]);
        let bytes = self.ir.binary_with(Binary::Shl, start, run.item);
        Ok([run.array, self.ir.binary_with(Binary::Add, bytes, ARRAY_ELEMENTS.0.into())])
    }

    /// Checks that each run has `count` items, and gives their addresses.
    fn addresses(&mut self, runs: &[Run], count: Value) -> Flow<Vec<Value>> {
        let mut args = Vec::new();
        for &run in runs {
            args.extend(self.address_of(run)?);
            let elements = self.ir.length(run.array);
            let items = self.ir.binary_with(Binary::Shr, elements, run.item - run.element);
            self.require_span(run.start, count, items)?;
        }
        Ok(args)
    }

    fn copy_chars(&mut self, runs: [Run; 2], count: Value) -> Flow<Value> {
        let mut args = self.addresses(&runs, count)?;
        let chars = self.ir.pure(Op::ZeroExtend, &[count]);
        args.push(self.ir.binary_with(Binary::Shl, chars, 1));
        Ok(self.perform(Op::CopyMemory, &args))
    }

    /// `(chars, start, count)`
    fn bytes_of_chars(&mut self, args: &[Value]) -> Flow<Value> {
        let (zero, class) = (self.ir.int(0), self.array_class(BasicType::Byte));
        self.require_below(args[2], i32::MAX / 2)?;
        let length = self.ir.binary_with(Binary::Shl, args[2], 1);
        let bytes = self.allocate(Op::NewArray(class), &[length], Stamp::instance(class))?;
        self.copy_chars([Run::chars(args[0], args[1], true), Run::chars(bytes, zero, false)], args[2])?;
        Ok(bytes)
    }

    /// The first of the `rest` is the count.
    fn bulk(&mut self, bulk: Bulk, runs: &[Run], rest: &[Value]) -> Flow<Value> {
        let mut args = self.addresses(runs, rest[0])?;
        args.extend(rest);
        let stamp = if bulk == Bulk::Inflate { Stamp::Void } else { Stamp::LENGTH };
        Ok(self.effect(Op::Bulk(bulk), &args, stamp, None))
    }

    /// `(source, start, target, start, count)`
    fn compress(&mut self, bulk: Bulk, source: Utf16Array, args: &[Value]) -> Flow<Value> {
        let source = Run::chars(args[0], args[1], source == Utf16Array::Chars);
        self.bulk(bulk, &[source, Run::bytes(args[2], args[3])], &[args[4]])
    }

    fn lengths(&mut self, arrays: [Value; 2]) -> Flow<[Value; 2]> {
        arrays.iter().try_for_each(|&array| self.require_not_null(array))?;
        Ok(arrays.map(|array| self.ir.length(array)))
    }

    /// How many of the first `count` bytes agree. Both arrays have so many.
    fn common_prefix(&mut self, a: Value, b: Value, count: Value) -> Value {
        let start = self.ir.long(ARRAY_ELEMENTS.0.into());
        self.effect(Op::Bulk(Bulk::CommonPrefix), &[a, start, b, start, count], Stamp::LENGTH, None)
    }

    fn equal_bytes(&mut self, a: Value, b: Value) -> Flow<Outcomes> {
        let [length, other] = self.lengths([a, b])?;
        let (is_as_long, no) = (self.ir.compare(Relation::Equal, length, other), self.ir.int(0));
        let compare = |builder: &mut Self| {
            let same = builder.common_prefix(a, b, length);
            let is_whole = builder.ir.pure(Op::Compare(Relation::Equal), &[same, length]);
            builder.complete(is_whole)
        };
        self.either((is_as_long, 0.6), compare, |builder| builder.complete(no))
    }

    fn hash_text(&mut self, bytes: Value, is_latin1: bool) -> Flow<Value> {
        let (text, length) = (self.prefix(BasicType::Byte, bytes, 0)?, self.ir.length(bytes));
        let count = self.ir.binary_with(Binary::Shr, length, (!is_latin1).into());
        let leaf = if is_latin1 { Leaf::HashLatin1 } else { Leaf::HashUtf16 };
        let zero = self.ir.int(0);
        Ok(self.run(Routine::Leaf(leaf), &[text], &[count, zero]))
    }

    /// `(array, start, count, hash so far, type)`. The type has the numbers of `newarray`.
    fn hash_items(&mut self, args: &[Value]) -> Expansion {
        let element = self.ir.object_type(args[0]).class.filter(|class| class.is_array()).map(|it| it.element_type);
        let (leaf, shift) = match (self.ir.graph.integer(args[4]), element) {
            (Some(4), Some(BasicType::Byte)) => (Leaf::HashLatin1, 0),
            (Some(5), Some(BasicType::Byte)) => (Leaf::HashUtf16, 1),
            (Some(5), Some(BasicType::Char)) => (Leaf::HashUtf16, 0),
            (Some(8), Some(BasicType::Byte)) => (Leaf::HashBytes, 0),
            (Some(9), Some(BasicType::Short)) => (Leaf::HashShorts, 0),
            (Some(10), Some(BasicType::Int)) => (Leaf::HashInts, 0),
            _ => return Ok(None),
        };
        let items = match element.filter(|&element| element != BasicType::Byte) {
            Some(element) => self.span(element, args[0], args[1], args[2])?,
            None => self.text_span(shift, args[0], args[1], args[2])?,
        };
        let hash = self.run(Routine::Leaf(leaf), &[items], &args[2..4]);
        self.expand_to(hash)
    }

    /// An array that is known to be short is left to the method's own loop, so that it need not be allocated.
    fn hash_array(&mut self, element: BasicType, array: Value) -> Expansion {
        const SHORT: i64 = 8;
        if self.ir.object_type(array).is_non_null {
            let length = self.ir.length(array);
            if self.ir.graph.integer(length).is_some_and(|length| length <= SHORT) {
                return Ok(None);
            }
        }
        let leaf = match element {
            BasicType::Byte => Leaf::HashBytes,
            BasicType::Char => Leaf::HashUtf16,
            BasicType::Short => Leaf::HashShorts,
            BasicType::Int => Leaf::HashInts,
            BasicType::Long => Leaf::HashLongs,
            _ => return Ok(None),
        };
        let (items, count, one) = (self.prefix(element, array, 0)?, self.ir.length(array), self.ir.int(1));
        let hash = self.run(Routine::Leaf(leaf), &[items], &[count, one]);
        self.expand_to(hash)
    }

    fn compare_mixed(&mut self, latin1: Value, utf16: Value) -> Flow<Value> {
        let [length, bytes] = self.lengths([latin1, utf16])?;
        let other = self.ir.binary_with(Binary::Shr, bytes, 1);
        let texts = [self.prefix(BasicType::Byte, latin1, 0)?, self.prefix(BasicType::Byte, utf16, 0)?];
        Ok(self.run(Routine::Leaf(Leaf::CompareLatin1WithUtf16), &texts, &[length, other]))
    }

    /// The first characters often decide, so they are compared before any loop starts.
    fn compare_text(&mut self, a: Value, b: Value, is_latin1: bool) -> Flow<Outcomes> {
        let ([length, other], item) = (self.lengths([a, b])?, i64::from(!is_latin1));
        let shorter_bytes = self.ir.binary(Binary::Min, length, other);
        let [length, other, shorter] =
            [length, other, shorter_bytes].map(|bytes| self.ir.binary_with(Binary::Shr, bytes, item));
        let difference_at = move |builder: &mut Self, index| -> Flow<Value> {
            let left = builder.character(Run { item, ..Run::bytes(a, index) })?;
            let right = builder.character(Run { item, ..Run::bytes(b, index) })?;
            Ok(builder.ir.binary(Binary::Sub, left, right))
        };
        let by_lengths = move |builder: &mut Self| {
            let difference = builder.ir.binary(Binary::Sub, length, other);
            builder.complete(difference)
        };
        let by_all = move |builder: &mut Self| {
            let same_bytes = builder.common_prefix(a, b, shorter_bytes);
            let same = builder.ir.binary_with(Binary::Shr, same_bytes, item);
            let differs = builder.ir.compare(Relation::Less, same, shorter);
            let by_characters = |builder: &mut Self| difference_at(builder, same).and_then(|it| builder.complete(it));
            builder.either((differs, 0.7), by_characters, by_lengths)
        };
        let by_first = move |builder: &mut Self| {
            let zero = builder.ir.int(0);
            let difference = difference_at(builder, zero)?;
            let is_same = builder.ir.is_zero(difference);
            builder.either((is_same, 0.5), by_all, |builder| builder.complete(difference))
        };
        let is_empty = self.ir.is_zero(shorter);
        self.either((is_empty, 0.01), by_lengths, by_first)
    }

    fn character(&mut self, at: Run) -> Flow<Value> {
        let address = self.address_of(at)?;
        if at.item > 0 {
            return Ok(self.ir.load(CHAR_IN_BYTES, &address, Stamp::of_type(BasicType::Char)));
        }
        let byte =
            self.ir.load(Access { ty: BasicType::Byte, ..CHAR_IN_BYTES }, &address, Stamp::of_type(BasicType::Byte));
        Ok(self.ir.binary_with(Binary::And, byte, 0xff))
    }

    /// `(array, character, from, to)`: the index of the character, or minus one.
    fn find(&mut self, bulk: Bulk, run: Run, args: &[Value]) -> Flow<Value> {
        let missing = self.ir.int(-1);
        self.require_below(args[1], 0x100 << (8 * run.item))?;
        let count = self.ir.binary(Binary::Sub, args[3], args[2]);
        let before = self.bulk(bulk, &[run], &[count, args[1]])?;
        let (is_found, index) =
            (self.ir.compare(Relation::Less, before, count), self.ir.binary(Binary::Add, args[2], before));
        Ok(self.ir.select(is_found, index, missing))
    }

    /// `(UTF-16 text, pattern)`
    fn find_whole(&mut self, leaf: Leaf, pattern_shift: i64, args: &[Value]) -> Flow<Outcomes> {
        let [text, pattern] = self.lengths([args[0], args[1]])?;
        let text = self.ir.binary_with(Binary::Shr, text, 1);
        let (pattern, zero) = (self.ir.binary_with(Binary::Shr, pattern, pattern_shift), self.ir.int(0));
        self.find_text(Routine::Leaf(leaf), [1, pattern_shift], &[args[0], text, args[1], pattern, zero])
    }

    /// `(text, its length, pattern, its length, from)`. The `shifts` give the sizes of their characters.
    fn find_text(&mut self, routine: Routine, shifts: [i64; 2], args: &[Value]) -> Flow<Outcomes> {
        let (length, from, zero, missing) = (args[3], args[4], self.ir.int(0), self.ir.int(-1));
        let is_empty = self.ir.is_zero(length);
        self.require(!is_empty)?;
        let rest = self.ir.binary(Binary::Sub, args[1], from);
        let text = self.text_span(shifts[0], args[0], from, rest)?;
        let pattern = self.text_span(shifts[1], args[2], zero, length)?;
        let search = |builder: &mut Self| {
            let slack = builder.ir.binary(Binary::Sub, rest, length);
            let places = builder.ir.binary_with(Binary::Add, slack, 1);
            let place = builder.run(routine, &[text, pattern], &[places, length]);
            let (is_missing, index) = (builder.ir.is_negative(place), builder.ir.binary(Binary::Add, from, place));
            let result = builder.ir.select(is_missing, missing, index);
            builder.complete(result)
        };
        let is_too_long = self.ir.compare(Relation::Less, rest, length);
        self.either((is_too_long, 0.1), |builder| builder.complete(missing), search)
    }

    /// `(a, offset, b, offset, count, log2 of the element size)`: the index of the first difference, or minus one,
    /// which says that no elements are left to compare.
    fn mismatch(&mut self, args: &[Value]) -> Expansion {
        let Some(shift) = self.ir.range(args[5]).single().filter(|&shift| Range::new(0, 3).contains(shift)) else {
            return Ok(None);
        };
        let none = self.ir.int(-1);
        self.require_below(args[4], i32::MAX >> shift)?;
        let bytes = self.ir.binary_with(Binary::Shl, args[4], shift);
        let same = self.effect(
            Op::Bulk(Bulk::CommonPrefix),
            &[args[0], args[1], args[2], args[3], bytes],
            Stamp::LENGTH,
            None,
        );
        let (differs, index) =
            (self.ir.compare(Relation::Less, same, bytes), self.ir.binary_with(Binary::Shr, same, shift));
        let result = self.ir.select(differs, index, none);
        self.expand_to(result)
    }
}
