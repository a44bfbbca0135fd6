//! A dump refuses a heap that has kept something of its surroundings.

use bromo::cds::ListDumper;
use bromo::engine::{ExecutionMode, Options, Parts, Vm};
use bromo::gc::{Epsilon, HeapOptions};
use bromo::installation::Installation;
use bromo::jdk::{Jdk, SUPPORTED_RELEASES, archive};
use bromo::layout::Bytes;
use bromo::runtime::DumpRequest;

#[test]
fn the_error_has_the_path_from_a_root() {
    let jdk = Installation::find(&bromo::Environment::of_process(), SUPPORTED_RELEASES).unwrap();
    let mut settings = archive::dump_settings(jdk.home, jdk.feature_release);
    // The library keeps this one in a static field, which a dump does not clear.
    let made_up = settings.properties[0].1.clone();
    settings.properties.push(("line.separator".into(), made_up));
    let heap = HeapOptions::new(Bytes::mib(256), 1);
    let mut thread = Vm::start(Parts {
        options: Options { mode: ExecutionMode::Interpret, is_dumping: true, ..Options::default() },
        library: Jdk::open(settings).unwrap(),
        collector: Box::new(Epsilon::new(heap).unwrap()),
        compiler: None,
        archive: None,
    })
    .unwrap();

    assert_eq!(
        thread.run_dumper(&ListDumper::default(), &DumpRequest::default()).unwrap_err(),
        "java.lang.System.lineSeparator (java.lang.String): \"/@dump@\" comes from the environment of the dump"
    );
}
