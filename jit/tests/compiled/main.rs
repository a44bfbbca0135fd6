//! Compiles small programs without a VM, runs them, and compares them with an evaluator of their syntax trees.

mod assemble;
mod evaluate;
mod generate;
mod machine;
mod syntax;
mod view;

use bromo_classfile::bytecode::{BinaryOp, Condition, Kind};
use bromo_runtime::{SlowPath, TrapReason};

use machine::Machine;
use syntax::{Expression::*, Function, Number, Statement::*};

/// Gives the traps that were taken on the way to code that runs to the end.
fn check(functions: &[Function], inputs: impl IntoIterator<Item = (i32, i64, f64)>) -> Vec<TrapReason> {
    let mut machine = Machine::new(functions);
    for (int, long, double) in inputs {
        let arguments = [Number::Int(int), Number::Long(long), Number::Double(double)];
        let elements: Vec<i32> = (0..20).map(|index| int.wrapping_mul(index).rotate_left(index as u32)).collect();
        let mut expected_elements = elements.clone();
        let expected = evaluate::call(functions, functions.len() - 1, arguments, &mut expected_elements);
        assert_eq!(machine.call(arguments, &elements), (expected, expected_elements), "{arguments:?} {functions:#?}");
    }
    machine.traps
}

#[test]
fn random_programs_agree_with_the_evaluator() {
    for seed in 0..400 {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let functions = generate::program(&mut random);
        check(&functions, (0..6).map(|_| generate::inputs(&mut random)));
    }
}

#[test]
fn division_by_a_constant_is_exact() {
    let divisors = [2, 3, 5, 7, 10, 64, 641, 1 << 30, i32::MAX.into(), 1 << 31, 1_000_000_000_039, i64::MAX];
    let extremes = [i64::MIN, i32::MIN.into(), -1, i32::MAX.into(), i64::MAX];
    for divisor in divisors.into_iter().flat_map(|divisor| [divisor, -divisor]) {
        let near = [divisor, divisor.wrapping_mul(-3)].into_iter().chain(extremes);
        let dividends = near.flat_map(|center| [center.wrapping_sub(1), center, center.wrapping_add(1)]);
        for op in [BinaryOp::Div, BinaryOp::Rem] {
            let by = |kind, divisor| Binary(op, Box::new(Local(kind, 0)), Box::new(Literal(divisor)));
            let narrow = Convert(Kind::Long.basic_type(), Box::new(by(Kind::Int, Number::Int(divisor as i32))));
            for result in [narrow, by(Kind::Long, Number::Long(divisor))] {
                check(&[Function { body: Vec::new(), result }], dividends.clone().map(|n| (n as i32, n, 0.0)));
            }
        }
    }
}

/// `for (i = 0; i < n; i++) if (i < stop) a[i] = i;`
fn fill_up_to(stop: Option<i32>) -> Function {
    let counter = || Local(Kind::Int, syntax::COUNTERS);
    let store = Store(counter(), counter());
    let body = match stop {
        Some(stop) => If(Condition::Lt, [counter(), Literal(Number::Int(stop))], vec![store], Vec::new()),
        None => store,
    };
    let bounds = [Literal(Number::Int(0)), Local(Kind::Int, 0)];
    let body = vec![Loop {
        counter: syntax::COUNTERS,
        bounds,
        test: Condition::Lt,
        stride: 1,
        side_entry: None,
        body: vec![body],
    }];
    Function { body, result: Literal(Number::Long(0)) }
}

#[test]
fn a_range_check_leaves_its_loop_until_that_fails() {
    assert_eq!(check(&[fill_up_to(None)], [(0, 0, 0.0), (20, 0, 0.0)]), []);
    assert_eq!(check(&[fill_up_to(Some(20))], [(25, 0, 0.0), (30, 0, 0.0)]), [TrapReason::Predicate]);
}

#[test]
fn an_exception_stops_deoptimising() {
    let traps = check(&[fill_up_to(None)], [(21, 0, 0.0); 6]);
    assert_eq!(traps, [&[TrapReason::Predicate; 4][..], &[TrapReason::RangeCheck]].concat());
    let outcome = evaluate::call(&[fill_up_to(None)], 0, [Number::Int(1); 3], &mut []);
    assert_eq!(outcome, Err(SlowPath::ThrowIndexOutOfBounds));
}

#[test]
fn a_confined_array_is_never_allocated() {
    let allocated = |index| {
        let body = vec![StoreScratch(Literal(Number::Int(1)), Local(Kind::Int, 0))];
        let result = Convert(Kind::Long.basic_type(), Box::new(LoadScratch(Box::new(index))));
        let mut machine = Machine::new(&[Function { body, result }]);
        assert_eq!(machine.call([Number::Int(1), Number::Long(0), Number::Double(0.0)], &[]).0, Ok(1));
        machine.has_allocated()
    };
    assert!(!allocated(Literal(Number::Int(1))));
    assert!(allocated(Local(Kind::Int, 0)));
}
