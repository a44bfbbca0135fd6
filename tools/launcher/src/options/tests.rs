use super::*;

fn try_parse(options: &str) -> Result<VmOptions> {
    let options: Vec<_> = options.split_whitespace().map(OsString::from).collect();
    VmOptions::parse(&options, &Environment::default(), &mut Vec::new())
}

fn parse(options: &str) -> VmOptions {
    try_parse(options).unwrap()
}

fn properties(options: &VmOptions) -> Vec<String> {
    options.properties.iter().map(|(name, value)| format!("{name}={}", value.display())).collect()
}

#[test]
fn another_collector_stands_for_a_pause_goal() {
    let lines = ["", "-XX:+UseZGC", "-XX:+UseShenandoahGC", "-XX:+UseParallelGC", "-XX:MaxGCPauseMillis=7 -XX:+UseZGC"];
    assert_eq!(lines.map(|line| parse(line).flags.max_gc_pause_millis), [10, 2, 2, 200, 7]);
}

#[test]
fn properties_keep_their_first_place_and_their_last_value() {
    let options = parse("-Db=1 -Da -Db=x=y -Xbootclasspath/a:p:q -Xbootclasspath/a:r -XX:MaxDirectMemorySize=1k");
    let expected =
        ["java.class.path=", "b=x=y", "a=", "sun.nio.MaxDirectMemorySize=1024", "jdk.boot.class.path.append=p:q:r"];
    assert_eq!(properties(&options), expected);
}

#[test]
fn module_options_become_properties() {
    let options =
        parse("--add-modules=a -Djdk.module.addmods.7=x --add-modules=b --module-path=p --patch-module=m=x:y");
    let expected =
        ["jdk.module.addmods.0=a", "jdk.module.addmods.1=b", "jdk.module.path=p", "jdk.module.patch.0=m=x:y"];
    assert_eq!(properties(&options)[1..], expected);
    assert_eq!(options.patched_modules, [("m".to_owned(), vec!["x".into(), "y".into()])]);
}

#[test]
fn the_environment_surrounds_the_options() {
    let environment = Environment {
        java_tool_options: Some("-Da=tool -Db=tool".into()),
        java_options: Some("-Dc=last".into()),
        ..Environment::default()
    };
    let mut notices = Vec::new();
    let given = ["-Db=given", "-Dc=given", "-Djava.class.path=x"].map(OsString::from);
    let options = VmOptions::parse(&given, &environment, &mut notices).unwrap();

    assert_eq!(properties(&options), ["java.class.path=x", "a=tool", "b=given", "c=last"]);
    assert_eq!(options.input_arguments, ["-Da=tool", "-Db=tool", "-Db=given", "-Dc=given", "-Dc=last"]);
    assert_eq!(notices, b"Picked up JAVA_TOOL_OPTIONS: -Da=tool -Db=tool\nPicked up _JAVA_OPTIONS: -Dc=last\n");
}

#[test]
fn assertions() {
    let Assertions { user, system, rules } = parse("-ea -da:a.b... -ea:a.b.C -da:... -esa -dsa").assertions;
    let rules: Vec<_> = rules.iter().map(|rule| (rule.name.as_str(), rule.is_package, rule.enabled)).collect();
    assert_eq!((user, system), (true, false));
    assert_eq!(rules, [("a.b", true, false), ("a.b.C", false, true), ("", true, false)]);
}

#[test]
fn sizes_and_flags() {
    let flags =
        parse("-Xmx1G -Xms0x10m -XX:MaxHeapSize=2g -Xss200001 -XX:CompileOnly=A::b,C::* -XX:CompileOnly=D::e").flags;
    assert_eq!((flags.max_heap_size, flags.initial_heap_size), (Some(2 << 30), Some(16 << 20)));
    assert_eq!(flags.thread_stack_size(), 196 * 1024);
    assert_eq!(flags.compile_only, ["A::b", "C::*", "D::e"]);
    assert!(flags.use_g1_gc);
    assert!(!parse("-XX:+UseEpsilonGC").flags.use_g1_gc);
}

#[test]
fn older_and_wider_forms() {
    let flags = parse("-XX:MaxRAMPercentage=10 -XX:MaxRAMFraction=2 -XX:InitialRAMFraction=50 -Xminf0.1").flags;
    assert_eq!((flags.max_ram_percentage, flags.initial_ram_percentage), (10.0, Some(2.0)));
    assert_eq!(flags.min_heap_free_ratio, Some(10));
    let flags = parse("-XX:ActiveProcessorCount=-1 -XX:ConcGCThreads=0 -XX:MaxGCPauseMillis=1t").flags;
    assert_eq!((flags.active_processor_count, flags.concurrent_gc_threads), (None, None));
    assert_eq!(flags.max_gc_pause_millis, u32::MAX);
    assert_eq!(parse("-XX:OnError=a -XX:OnError:=b -XX:OnError=c").flags.on_error.0, ["b", "c"]);
}

#[test]
fn modes() {
    assert_eq!(parse("-Xint -Xmixed").execution, ExecutionMode::Mixed);
    assert_eq!(parse("-XX:TieredStopAtLevel=0").execution, ExecutionMode::Interpret);
    assert!(!parse("-Xcomp").flags.background_compilation);
    assert_eq!(parse("-Xshare:off -Xverify:none").verification, Verification::None);
}

#[test]
fn unknown_options_can_be_ignored_afterwards() {
    assert!(parse("-XX:+Nonsense -Xnonsense -XX:+IgnoreUnrecognizedVMOptions -Xrs").reduce_signal_usage);
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("-Xfoo", "Unrecognized option: -Xfoo"),
        ("-é", "Unrecognized option: -é"),
        ("--add-open=a/b=c", "Did you mean '--add-opens'?"),
        ("-XX:+UseEpsilonGc", "Unrecognized VM option 'UseEpsilonGc'. Did you mean 'UseEpsilonGC'?"),
        ("-XX:", "Unrecognized VM option ''"),
        ("-XX:PerfMap=true", "it needs + or -"),
        ("-XX:+StressGC", "it needs a value (-XX:StressGC=<number>)"),
        ("-XX:StressGC=-1", "it needs a whole number"),
        ("-XX:TieredStopAtLevel=5", "from 0 to 4"),
        ("-XX:MaxRAMPercentage=NaN", "from 0 to 100"),
        ("-XX:NewRatio=two", "it needs a number of the type uintx"),
        ("-XX:NewRatio=-1", "it needs a number of the type uintx"),
        ("-XX:G1ReservePercent=51", "it must be from 0 to 50"),
        ("-XX:UseZGC=true", "it needs + or -"),
        ("-XX:NativeMemoryTracking=all", "it must be off, summary or detail"),
        ("-XX:MinHeapFreeRatio=80", "MinHeapFreeRatio (80) must be less than or equal to MaxHeapFreeRatio (70)"),
        ("-Xmaxf1.5", "It must be from 0 to 1"),
        ("-XX:+UseGraalJIT", "bromo does not support JVMCI"),
        ("-Xmx", "Invalid maximum heap size: -Xmx"),
        ("-Xmx1.5g", "Invalid maximum heap size: -Xmx1.5g"),
        ("-Xms99999999999t", "Invalid initial heap size"),
        ("-Xmx512", "Too small maximum heap"),
        ("-Xms2g -Xmx1g", "Initial heap size set to a larger value"),
        ("-Xss1k", "Specify at least 136k"),
        ("-Xss2g", "Invalid thread stack size: -Xss2g"),
        ("-XX:+UseG1GC -XX:+UseEpsilonGC", "Multiple garbage collectors selected"),
        ("--patch-module=m", "Missing '=' after module name"),
    ];
    for (options, expected) in cases {
        let message = try_parse(options).unwrap_err().0;
        assert!(message.contains(expected), "{options}: {message}");
    }
}
