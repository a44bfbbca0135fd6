//! Misuse that compiles, and gives a Java exception or a panic before it touches anything.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bromo::engine::objects::{Field, Global, Reference};
use bromo::engine::threads::ThreadRegistration;
use bromo::engine::{JavaResult, Options, Parts, Thread, Value, Vm, classes, resolution};
use bromo::gc::{AdaptiveDirector, HeapOptions, RegionCollector};
use bromo::installation::Installation;
use bromo::jdk::{self, Jdk, Settings};
use bromo::layout::{Bytes, Strength, Tag};
use bromo::runtime::Cause;

fn start() -> Thread<'static> {
    let installed = Installation::find(&bromo::Environment::of_process(), jdk::SUPPORTED_RELEASES).unwrap();
    let heap = HeapOptions::new(Bytes::mib(64), 1);
    let parts = Parts {
        options: Options::default(),
        library: Jdk::open(Settings::new(installed.home, installed.feature_release)).unwrap(),
        collector: Box::new(RegionCollector::new(heap, Box::new(AdaptiveDirector)).unwrap()),
        archive: None,
        compiler: None,
    };
    let mut thread = Vm::start(parts).unwrap();
    jdk::boot(&mut thread).unwrap();
    thread
}

fn panic_of<R>(misuse: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(misuse)).map(drop).expect_err("it panics");
    *payload.downcast().unwrap()
}

fn exception_of<R>(thread: &mut Thread, misuse: impl FnOnce(&mut Thread) -> JavaResult<R>) -> String {
    assert!(misuse(thread).is_err());
    thread.take_exception().unwrap().class(thread).to_string()
}

fn fields(thread: &mut Thread) -> JavaResult<()> {
    let class = thread.boot_class("java/io/StreamTokenizer")?;
    let (tokenizer, text) = (thread.new_instance(class)?, thread.new_string("text")?);
    let (kind, word): (Field<i32>, Field<Reference>) = (thread.field(class, "ttype")?, thread.field(class, "sval")?);
    let end_of_file: Field<i32> = thread.field(class, "TT_EOF")?;
    tokenizer.set(thread, kind, 7);
    tokenizer.set_object(thread, word, text);
    assert_eq!((tokenizer.get(thread, kind), thread.mirror(class).get(thread, end_of_file)), (7, -1));

    assert_eq!(exception_of(thread, |thread| thread.field::<i64>(class, "ttype")), "java.lang.NoSuchFieldError");
    assert_eq!(
        panic_of(|| text.set(thread, kind, 7)),
        "an instance of java.lang.String has no field java.io.StreamTokenizer.ttype"
    );
    assert_eq!(
        panic_of(|| tokenizer.get(thread, end_of_file)),
        "an instance of java.io.StreamTokenizer has no field java.io.StreamTokenizer.TT_EOF"
    );
    assert_eq!(
        panic_of(|| tokenizer.set_object(thread, word, tokenizer)),
        "java.io.StreamTokenizer.sval does not take an instance of java.io.StreamTokenizer"
    );
    assert!(panic_of(|| tokenizer.to_text(thread)).contains("has no field java.lang.String."));
    assert_eq!(tokenizer.get_object(thread, word).unwrap().to_text(thread), "text");
    Ok(())
}

fn arrays(thread: &mut Thread) -> JavaResult<()> {
    let string = thread.boot_class("java/lang/String")?;
    let array = thread.new_array_of(string, 1)?;
    assert_eq!(panic_of(|| array.set_element(thread, 0, array)), "[Ljava.lang.String; does not take such an element");
    assert_eq!(panic_of(|| array.element(thread, 1)), "[Ljava.lang.String; has no reference at 1");
    assert!(array.elements::<u32>(thread).is_empty());
    let not_an_array = exception_of(thread, |thread| thread.new_array(string, 1).map(drop));
    assert_eq!(not_an_array, "java.lang.IllegalArgumentException");
    Ok(())
}

fn calls(thread: &mut Thread) -> JavaResult<()> {
    let (string, text) = (thread.boot_class("java/lang/String")?, thread.new_string("text")?);
    let other = Value::from(thread.mirror(string));
    let contains = thread.method(string, "contains", "(Ljava/lang/CharSequence;)Z")?;
    assert_eq!(thread.call(contains, &[text.into(), text.into()])?.int(), 1);
    let text = Value::from(text);
    for arguments in [&[text][..], &[text, other], &[text, Value::Int(8)], &[other, text]] {
        let thrown = exception_of(thread, |thread| thread.call(contains, arguments).map(drop));
        assert_eq!(thrown, "java.lang.IllegalArgumentException");
    }
    let on_null = exception_of(thread, |thread| thread.call(contains, &[Value::NULL, text]).map(drop));
    assert_eq!(on_null, "java.lang.NullPointerException");
    let no_throwable = exception_of::<()>(thread, |thread| Err(thread.throw_object(text.object().unwrap())));
    assert_eq!(no_throwable, "java.lang.ClassCastException");

    let byte = thread.boot_class("java/lang/Byte")?;
    assert_eq!(thread.call_static(byte, "hashCode", "(B)I", &[Value::Int(0x1ff)])?.int(), -1);
    Ok(())
}

fn constants(thread: &mut Thread) -> JavaResult<()> {
    let class = thread.boot_class("java/lang/String")?;
    let method = (1..).find(|&index| class.pool.unwrap().tag(index) == Tag::Method).unwrap();
    let as_class = exception_of(thread, |thread| classes::class_at(thread, class, method));
    let as_object = exception_of(thread, |thread| resolution::constant_at(thread, class.into(), method).map(drop));
    assert_eq!([as_class, as_object], ["java.lang.IllegalArgumentException"; 2]);
    Ok(())
}

fn attaching_twice(thread: &mut Thread) -> JavaResult<()> {
    let own = thread.java_thread().unwrap();
    let registration = ThreadRegistration::of(thread, own).unwrap();
    assert_eq!(panic_of(|| registration.attach()), "this thread is attached already");
    Ok(())
}

fn ending_without_detaching(thread: &mut Thread) -> JavaResult<()> {
    let attach_and_end = || {
        let mut thread = Thread::attach().unwrap();
        jdk::threads::attach(&mut thread, None, None, false).unwrap();
        let object = thread.java_thread();
        Global::new(&mut thread, object, Strength::Strong).unwrap()
    };
    let ended = thread.blocked(|| std::thread::spawn(attach_and_end).join().unwrap()).get(thread).unwrap();
    let is_alive = thread.method(ended.class(thread), "isAlive", "()Z")?;
    assert_eq!(thread.call(is_alive, &[ended.into()])?.int(), 0);
    thread.collect(Cause::Explicit);
    Ok(())
}

/// A process has one VM, so this is one test.
#[test]
fn each_misuse_is_caught() {
    let mut thread = start();
    for check in [fields, arrays, calls, constants, attaching_twice, ending_without_detaching] {
        assert_eq!(thread.scope(check), Ok(()));
    }
    jdk::threads::exit(thread);
}
