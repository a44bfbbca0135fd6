//! What the verifiers accept, what they refuse, and what they load to decide.

use bromo_classfile::bytecode::op::*;
use bromo_classfile::verify::{self, Strategy};

use crate::jdk::hotspot_verdicts;
use crate::library::{CLASSES, Library, parse, verdict};
use crate::programs::Program;
use crate::programs::constant::*;

const OLD: Program = Program { version: 49, descriptor: "()V", code: &[], handlers: &[] };
const MODERN: Program = Program { version: 61, ..OLD };

#[test]
fn java_base_passes_both_verifiers() {
    for class in CLASSES.values() {
        for strategy in [Strategy::TypeChecking, Strategy::TypeInference] {
            let result = verify::verify_by(strategy, class, &mut Library::around(class));
            assert_eq!(result, Ok(()), "{strategy:?} of {}", String::from_utf8_lossy(class.name()));
        }
    }
}

/// Each verdict must be HotSpot's, and end as given.
fn check(cases: &[(Program<'_>, &str)]) {
    let classes: Vec<_> = cases.iter().map(|(program, _)| program.assemble()).collect();
    for ((class, hotspot), (program, ending)) in classes.iter().zip(hotspot_verdicts(&classes)).zip(cases) {
        let ours = verdict(class);
        assert_eq!(ours, hotspot, "{:x?}", program.code);
        assert!(ours.ends_with(ending), "{:x?}: {ours}", program.code);
    }
}

#[test]
fn type_checking_refuses_as_hotspot_does() {
    let code = |code| Program { code, ..MODERN };
    let typed = |descriptor, code| Program { descriptor, code, ..MODERN };
    check(&[
        (code(&[RETURN]), "ok"),
        (code(&[POP, RETURN]), "Operand stack underflow"),
        (code(&[LCONST_0, LCONST_0, ICONST_0, RETURN]), "Operand stack overflow"),
        (code(&[FCONST_0, INEG, RETURN]), "Bad type on operand stack"),
        (code(&[LCONST_0, POP, RETURN]), "Bad type on operand stack"),
        (code(&[ILOAD_0, RETURN]), "Bad local variable type"),
        (code(&[LCONST_0, LSTORE_0, ICONST_0, ISTORE_1, LLOAD_0, RETURN]), "Bad local variable type"),
        (code(&[NOP]), "Control flow falls through code end"),
        (code(&[GOTO, 0, 3, RETURN]), "Expecting a stackmap frame at branch target 3"),
        (code(&[RETURN, RETURN]), "Expecting a stack map frame"),
        (code(&[NEW, 0, OBJECT, ATHROW]), "Bad type on operand stack"),
        (code(&[NEW, 0, STRING, INVOKESPECIAL, 0, OBJECT_INIT, RETURN]), "Call to wrong <init> method"),
        (typed("()I", &[RETURN]), "Method expects a return value"),
        (typed("(Ljava/lang/Object;)Ljava/lang/String;", &[ALOAD_0, ARETURN]), "Bad return type"),
        (typed("(Ljava/lang/Object;)Ljava/lang/Runnable;", &[ALOAD_0, ARETURN]), "ok"),
        (typed("([I)Ljava/lang/Runnable;", &[ALOAD_0, ARETURN]), "Bad return type"),
        (typed("(LAbsent;)Ljava/lang/String;", &[ALOAD_0, ARETURN]), "NoClassDefFoundError: Absent"),
        (typed("([F)V", &[ALOAD_0, ICONST_0, IALOAD, RETURN]), "Bad type on operand stack in iaload"),
        (typed("([I)V", &[ALOAD_0, INVOKEVIRTUAL, 0, OBJECT_CLONE, RETURN]), "ok"),
        (
            typed("(Ljava/lang/String;)V", &[ALOAD_0, INVOKEVIRTUAL, 0, OBJECT_CLONE, RETURN]),
            "Bad access to protected data in invokevirtual",
        ),
    ]);
}

#[test]
fn inference_refuses_as_hotspot_does() {
    let code = |code| Program { code, ..OLD };
    check(&[
        (code(&[GOTO, 0, 3, RETURN]), "ok"),
        (Program { version: 50, ..code(&[GOTO, 0, 3, RETURN]) }, "ok"),
        (code(&[POP, RETURN]), "Unable to pop operand off an empty stack"),
        (code(&[FCONST_0, INEG, RETURN]), "Expecting to find integer on stack"),
        (code(&[ILOAD_0, RETURN]), "Accessing value from uninitialized register 0"),
        (code(&[GOTO, 0, 1, RETURN]), "Illegal target of jump or branch"),
        (code(&[NOP]), "Falling off the end of the code"),
        (code(&[ICONST_0, ICONST_0, IFEQ, 0, 5, POP, FCONST_0, RETURN]), "Mismatched stack types"),
        (code(&[JSR, 0, 4, RETURN, ASTORE_0, RET, 0]), "ok"),
        (code(&[JSR, 0, 4, RETURN, ASTORE_0, JSR, 0xFF, 0xFF, RET, 0]), "Recursive call to jsr entry"),
        (code(&[JSR, 0, 4, RETURN, ASTORE_0, ALOAD_0, RETURN]), "Cannot load return address from register 0"),
        (
            Program { handlers: &[[0, 1, 1, STRING as u16]], ..code(&[RETURN, RETURN]) },
            "catch_type not a subclass of Throwable",
        ),
    ]);
}

#[test]
fn classes_are_loaded_only_when_names_cannot_decide() {
    let cases: [(&str, &[&str]); 4] = [
        ("(LAbsent;)LAbsent;", &[]),
        ("(LAbsent;)Ljava/lang/Object;", &[]),
        ("(LAbsent;)Ljava/util/List;", &["java/util/List"]),
        ("([Ljava/lang/Long;)[Ljava/lang/Number;", &["java/lang/Number", "java/lang/Long"]),
    ];
    for (descriptor, loaded) in cases {
        let bytes = Program { descriptor, code: &[ALOAD_0, ARETURN], ..MODERN }.assemble();
        let class = parse(&bytes);
        let mut library = Library::around(&class);
        assert_eq!(verify::verify(&class, &mut library), Ok(()));
        assert_eq!(library.loaded, loaded, "{descriptor}");
    }
}
