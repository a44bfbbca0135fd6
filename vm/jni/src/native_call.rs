//! Calling a native method that is written in C.

use bromo_classfile::descriptor;
use bromo_engine::execution::natives::{Arguments, JniCall, NativeCode};
use bromo_engine::{JavaResult, Thread, ThreadData, Thrown, Value};
use bromo_layout::{Address, BasicType, ClassId, MethodId};

use super::check_state;
use super::local_frames::{self, NativeFrame};
use super::references::{handle_bits, local_from_bits};
use super::x64::calling_convention::{Outgoing, Place, Placement};
use crate::library::library;
use crate::x64::float_mode::{IS_MODE_KEPT, leaving_vm};

/// What is worked out once for each method.
struct Plan {
    function: Address,
    env: Place,
    /// The class of a static method, which takes the place of the receiver.
    class: Option<(ClassId, Place)>,
    /// The arguments in the method's frame, the receiver first.
    arguments: Box<[(BasicType, Place)]>,
    placement: Placement,
    result: BasicType,
    keeps_float_mode: bool,
}

impl Plan {
    fn new(method: MethodId, function: Address) -> Self {
        let is_static = method.flags().is_static();
        let mut placement = Placement::default();
        let env = placement.next(BasicType::Long);
        let class = is_static.then(|| (method.class(), placement.next(BasicType::Reference)));
        let receiver = (!is_static).then_some(BasicType::Reference);
        let parameters = descriptor::parameters(method.descriptor.bytes()).map(|parameter| parameter.basic_type);
        let types = receiver.into_iter().chain(parameters);
        let arguments = types.map(|basic_type| (basic_type, placement.next(basic_type))).collect();
        Self {
            function,
            env,
            class,
            arguments,
            placement,
            result: method.body().result,
            keeps_float_mode: library().keeps_float_mode(method),
        }
    }

    fn for_stub(&self) -> JniCall {
        JniCall {
            function: self.function,
            env: self.env.into(),
            class: self.class.map(|(_, place)| place.into()),
            arguments: self.arguments.iter().map(|&(basic_type, place)| (basic_type, place.into())).collect(),
            keeps_float_mode: self.keeps_float_mode,
            is_mode_kept: ThreadData::library_data_offset(IS_MODE_KEPT),
            pushed_frames: ThreadData::library_data_offset(local_frames::PUSHED),
            abandon_frames: Address::of(local_frames::abandon_for_stub as *const ()),
        }
    }

    #[inline(always)]
    fn call<'s>(&self, thread: &mut Thread<'s>, mut arguments: Arguments) -> JavaResult<Value<'s>> {
        let mut outgoing = Outgoing::new();
        outgoing.set(self.env, thread.block_address().0 as u64);
        if let Some((class, place)) = self.class {
            outgoing.set(place, handle_bits(Some(thread.mirror(class))));
        }
        for &(basic_type, place) in &self.arguments {
            let bits = match basic_type {
                BasicType::Reference => handle_bits(arguments.next_object()),
                _ => arguments.next_bits(basic_type),
            };
            outgoing.set(place, bits);
        }

        let frame = NativeFrame::open(thread);
        // SAFETY: a library that binds a function to a method vouches for its signature.
        let call = || unsafe { outgoing.call(self.function, &self.placement) };
        let data = thread.data();
        let returned = thread.blocked(|| leaving_vm(data, self.keeps_float_mode, call));
        frame.close(thread);

        let bits = returned.bits(self.result);
        match self.result {
            _ if thread.has_exception() => Err(Thrown),
            // SAFETY: as above, the function returns a `jobject`.
            BasicType::Reference => Ok(unsafe { local_from_bits(thread, bits) }.into()),
            primitive => Ok(Value::primitive(primitive, bits)),
        }
    }
}

/// The code of a native method for which `function` was found or registered.
pub fn native_code(method: MethodId, function: Address) -> NativeCode {
    let plan = Plan::new(method, function);
    if !check_state::is_enabled() {
        let direct = plan.for_stub();
        let code = NativeCode::new(move |thread, arguments| plan.call(thread, arguments));
        // SAFETY: both follow the one plan.
        return unsafe { code.with_direct_call(direct) };
    }
    NativeCode::new(move |thread, arguments| {
        // A method that returns leaves an exception to its caller, and so need not look for one.
        let outer = check_state::unchecked_call(thread).take();
        let result = plan.call(thread, arguments);
        check_state::unchecked_call(thread).set(outer);
        result
    })
}
