//! Code that must not compile. Each line that has an error ends with its codes.

use bromo::engine::classes::{self, Definition};
use bromo::engine::execution::natives::{self, NativeCode};
use bromo::engine::objects::{Field, Global, Reference};
use bromo::engine::threads::{StoppedThread, ThreadData};
use bromo::engine::{Handle, JavaResult, Thread};
use bromo::layout::{Address, BodyId, Bytes, ClassId, FieldOffset, LoaderId, MethodId};
use bromo::runtime::{Cause, Runtime};

fn a_handle_outlives_its_scope(thread: &mut Thread) {
    let _ = thread.scope(|thread| thread.new_string("inner")); //~ error
}

fn a_handle_leaves_through_a_capture(thread: &mut Thread) {
    let mut kept = None;
    thread.scope(|thread| kept = thread.new_string("inner").ok()); //~ E0521
}

fn a_handle_goes_to_another_thread(object: Handle<'static>) {
    std::thread::spawn(move || object.root_address()); //~ E0277
}

fn a_thread_goes_to_another_thread(thread: Thread<'static>) {
    std::thread::spawn(move || thread.detach()); //~ E0277
}

fn elements_are_kept_across_a_safepoint(thread: &mut Thread, array: Handle) -> u8 {
    let elements = array.elements::<u8>(thread);
    thread.collect(Cause::Explicit); //~ E0502
    elements.get(0)
}

fn elements_are_a_mutable_slice(thread: &Thread, array: Handle) {
    array.elements::<u8>(thread)[0] = 1; //~ E0608
}

fn a_blocked_thread_touches_the_heap(thread: &mut Thread, object: Handle) {
    thread.blocked(|| object.class(thread)); //~ E0502
}

fn a_stopped_world_allocates(thread: &mut Thread) {
    thread.stop_the_world(|thread, _| thread.new_string("more").is_ok()); //~ E0596
}

fn a_thread_is_read_after_its_handshake(thread: &mut Thread, other: &'static ThreadData) {
    let mut kept: Option<StoppedThread> = None;
    thread.handshake(|_, handshakes| handshakes.with(&[other], |stopped| kept = Some(stopped[0]))); //~ E0521
}

fn a_running_thread_is_read(thread: &Thread, other: &'static ThreadData) {
    thread.virtual_thread_of(other); //~ E0308
}

fn the_thread_block_is_written(thread: &Thread) {
    thread.block.lock_top.set(0); //~ E0616
}

fn a_field_is_read_as_another_type(thread: &Thread, object: Handle, field: Field<i32>) -> i64 {
    object.get(thread, field) //~ E0308
}

fn a_number_goes_into_a_reference(thread: &Thread, object: Handle, field: Field<Reference>) {
    object.set(thread, field, 8); //~ E0277 E0308
}

fn a_field_is_read_by_offset(thread: &Thread, object: Handle) -> i64 {
    object.get_at(thread, FieldOffset(16)) //~ E0133
}

fn a_bare_reference_is_taken(thread: &Thread, object: Handle, class: ClassId) {
    object.raw(thread); //~ E0133
    class.mirror.slot(); //~ E0133
}

fn a_cell_of_the_vm_is_freed(class: ClassId) {
    class.mirror.free(); //~ E0133
}

fn a_global_is_used_after_it_is_freed(thread: &Thread, global: Global) {
    global.free();
    global.get(thread); //~ E0382
}

fn a_call_skips_its_checks(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let method = thread.method(class, "run", "()V")?;
    thread.call_unchecked(method, &[]).map(drop) //~ E0133
}

fn the_roots_are_visited(runtime: &dyn Runtime) {
    runtime.stop_the_world(&mut |_| {}); //~ E0133
}

fn the_collector_is_called(thread: &Thread) {
    thread.vm.collector.adopt_image(&[]); //~ E0616
}

fn workers_are_given_bare_references(thread: &mut Thread, table: Handle) {
    let _ = thread.run_workers(table, Bytes::kib(256), |_, _| {}); //~ E0133
}

fn a_native_method_gets_code_of_any_signature(method: MethodId, [code, other]: [NativeCode; 2]) {
    natives::bind(method, code); //~ E0133
    natives::register(method, Address::NULL, || other); //~ E0133
}

fn a_class_skips_verification(thread: &mut Thread, bytes: &[u8]) {
    let _ = classes::define(thread, bytes, Definition::default()); //~ E0133
}

fn frames_are_moved_or_read(thread: &mut Thread, continuation: Handle, body: BodyId) {
    let _ = thread.run_continuation(continuation, true, false); //~ E0133
    let _ = thread.yield_continuation(); //~ E0133
    thread.frozen_stack(continuation); //~ E0133
    thread.reference_local(body, 0); //~ E0133
}

fn code_or_classes_in_use_are_dropped(thread: &Thread, stub: Address, class: ClassId) {
    thread.vm.compilation.free_upcall_stub(stub); //~ E0133
    thread.vm.classes.retain_archived(|_| false); //~ E0133
    thread.vm.drop_archived(LoaderId::BOOT, vec![class]); //~ E0133
}
