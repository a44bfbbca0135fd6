//! The System V calling convention: calls to C with any signature, and variadic calls from it.

use std::mem::MaybeUninit;

use bromo_arch::x64::sequences::C_ARGUMENTS;
use bromo_engine::execution::natives::ForeignPlace;
use bromo_layout::thread::MAX_ARGUMENT_SLOTS;
use bromo_layout::{Address, BasicType};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const REGISTERS: usize = INTEGER_REGISTERS + FLOAT_REGISTERS;

fn is_float(basic_type: BasicType) -> bool {
    matches!(basic_type, BasicType::Float | BasicType::Double)
}

/// Where an argument travels: an index into the integer registers, then the float registers, then the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(u16);

impl From<Place> for ForeignPlace {
    fn from(Place(index): Place) -> Self {
        match usize::from(index) {
            index @ ..INTEGER_REGISTERS => Self::Integer(C_ARGUMENTS[index].number()),
            index @ ..REGISTERS => Self::Float((index - INTEGER_REGISTERS) as u8),
            index => Self::Stack(((index - REGISTERS) * size_of::<u64>()) as u16),
        }
    }
}

/// Gives each argument of a call its place, from left to right.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    integers: usize,
    floats: usize,
    stack_words: usize,
}

impl Placement {
    pub fn next(&mut self, basic_type: BasicType) -> Place {
        let (first, used) = match is_float(basic_type) {
            false if self.integers < INTEGER_REGISTERS => (0, &mut self.integers),
            true if self.floats < FLOAT_REGISTERS => (INTEGER_REGISTERS, &mut self.floats),
            _ => (REGISTERS, &mut self.stack_words),
        };
        *used += 1;
        Place((first + *used - 1) as u16)
    }
}

/// The arguments of one call, by [`Place`].
pub(crate) struct Outgoing([MaybeUninit<u64>; REGISTERS + MAX_ARGUMENT_SLOTS]);

/// Both result registers.
#[repr(C)]
pub(crate) struct Returned {
    pub integer: u64,
    float: f64,
}

impl Returned {
    #[inline]
    pub fn bits(&self, basic_type: BasicType) -> u64 {
        if is_float(basic_type) { self.float.to_bits() } else { self.integer }
    }
}

impl Outgoing {
    #[inline]
    pub fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; _])
    }

    #[inline]
    pub fn set(&mut self, place: Place, bits: u64) {
        self.0[usize::from(place.0)].write(bits);
    }

    /// # Safety
    /// `function` takes the arguments that `placement` placed, and they have all been set.
    #[inline]
    pub unsafe fn call(&self, function: Address, placement: &Placement) -> Returned {
        // SAFETY: the caller's contract.
        unsafe { call_with(function, self.0.as_ptr(), placement.stack_words) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_with(function: Address, words: *const MaybeUninit<u64>, stack_words: usize) -> Returned {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov r11, rdi",
        "mov r10, rsi",
        "test rdx, rdx",
        "jz 3f",
        // An odd number of words would leave the stack misaligned.
        "test dl, 1",
        "jz 2f",
        "push rax",
        "2:",
        "push qword ptr [r10 + {stack} + 8 * rdx - 8]",
        "dec rdx",
        "jnz 2b",
        "3:",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, qword ptr [r10 + {floats} + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const 8 * INTEGER_REGISTERS,
        stack = const 8 * REGISTERS,
    )
}

/// What a `va_list` points to.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u64,
}

impl VaList {
    const INTEGERS_END: u32 = 8 * INTEGER_REGISTERS as u32;
    const FLOATS_END: u32 = Self::INTEGERS_END + 16 * FLOAT_REGISTERS as u32;

    /// The next argument, in the low bits of the result.
    ///
    /// # Safety
    /// There is one, and it is of this type.
    pub(crate) unsafe fn next_bits(&mut self, basic_type: BasicType) -> u64 {
        let (offset, end, step) = match is_float(basic_type) {
            false => (&mut self.integer_offset, Self::INTEGERS_END, 8),
            true => (&mut self.float_offset, Self::FLOATS_END, 16),
        };
        let mut place = self.stack;
        if *offset < end {
            place = self.registers.wrapping_byte_add(*offset as usize);
            *offset += step;
        } else {
            self.stack = place.wrapping_add(1);
        }
        // SAFETY: the caller's contract.
        let bits = unsafe { place.read() };
        // C promotes a variadic float to a double.
        if basic_type == BasicType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
    }
}

/// The body of a naked variadic function with so many named arguments, none of them floats. It calls `$target` with
/// these and a [`VaList`] of the rest.
macro_rules! forward_variadic {
    (2, $target:path) => { forward_variadic!(2, "rdx", $target) };
    (3, $target:path) => { forward_variadic!(3, "rcx", $target) };
    (4, $target:path) => { forward_variadic!(4, "r8", $target) };
    ($named:literal, $list_register:literal, $target:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // The list lies at the bottom of the frame, and the saved registers from offset 32.
            "sub rsp, 216",
            ".cfi_adjust_cfa_offset 216",
            "mov [rsp + 48], rdx",
            "mov [rsp + 56], rcx",
            "mov [rsp + 64], r8",
            "mov [rsp + 72], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movaps [rsp + 80 + 16 * \\n], xmm\\n",
            ".endr",
            "mov dword ptr [rsp], {integer_offset}",
            "mov dword ptr [rsp + 4], 48",
            "lea rax, [rsp + 224]",
            "mov [rsp + 8], rax",
            "lea rax, [rsp + 32]",
            "mov [rsp + 16], rax",
            concat!("mov ", $list_register, ", rsp"),
            "call {target}",
            "add rsp, 216",
            ".cfi_adjust_cfa_offset -216",
            "ret",
            ".cfi_endproc",
            integer_offset = const 8 * $named,
            target = sym $target,
        )
    };
}
