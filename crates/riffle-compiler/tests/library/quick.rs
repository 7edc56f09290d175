#![expect(unsafe_code, reason = "generated code is called here")]

use riffle::builder::{Builder, Compare, FunctionBuilder, Type, Value};
use riffle::{Compiler, Jit, Module, Program};

const COUNTS: [usize; 8] = [0, 1, 7, 8, 9, 31, 64, 99];

fn compile(module: Module) -> Program {
    Jit::with_compiler(Compiler::new().quick(true).remarks(true)).compile_module(module).unwrap()
}

fn is_vectorized(program: &Program) -> bool {
    program.remarks().iter().any(|remark| remark.applied && remark.message.starts_with("vectorized loop"))
}

/// `for (i = 0; i < n; i++) out[i] = body(in[i], i)`, over `i32`s that may overlap.
fn map(body: impl FnOnce(&mut FunctionBuilder, Value, Value) -> Value) -> Program {
    let mut builder = Builder::new();
    builder.function("map", &[Type::Ptr, Type::Ptr, Type::U64], None, |f| {
        let (input, output, count) = (f.param(0), f.param(1), f.param(2));
        f.repeat(count, |f, i| {
            let element = f.load(Type::I32, input, i);
            let result = body(f, element, i);
            f.store(result, output, i);
        });
        f.ret(None);
    });
    compile(builder.finish().unwrap())
}

/// Runs it in one array, with the output apart from the input, on it, and just after it.
fn check_map(program: &Program, expected: impl Fn(i32, i32) -> i32) {
    // SAFETY: this is its signature, and every call stays within the array.
    let map = unsafe { program.function::<extern "C" fn(*const i32, *mut i32, usize)>("map") }.unwrap();
    for (count, offset) in COUNTS.into_iter().flat_map(|count| [100, 0, 1].map(|offset| (count, offset))) {
        let mut actual: Vec<i32> = (0..200).map(|i| i * 7919 % 201 - 100).collect();
        let mut wanted = actual.clone();
        (0..count).for_each(|i| wanted[offset + i] = expected(wanted[i], i as i32));
        let start = actual.as_mut_ptr();
        map(start, start.wrapping_add(offset), count);
        assert_eq!(actual, wanted, "{count} elements, {offset} apart");
    }
}

#[test]
fn a_sum_is_vectorized_and_right_for_every_remainder() {
    let program = compile(crate::builder::dot());
    assert!(is_vectorized(&program));
    // SAFETY: this is its signature, and no count is above the length.
    let dot = unsafe { program.function::<extern "C" fn(*const f32, *const f32, usize) -> f32>("dot") }.unwrap();
    let data: Vec<f32> = (0..100u8).map(f32::from).collect();
    for count in COUNTS {
        assert_eq!(dot(data.as_ptr(), data.as_ptr(), count), data[..count].iter().map(|x| x * x).sum::<f32>());
    }
}

#[test]
fn a_branch_is_vectorized_behind_a_test_for_overlap() {
    let program = map(|f, x, i| {
        let (result, i) = (f.variable(x), f.cast(i, Type::I32));
        let is_less = f.compare(Compare::Less, x, i);
        f.when(is_less, |f| {
            let difference = f.sub(i, x);
            f.set(result, difference);
        });
        f.get(result)
    });
    assert!(is_vectorized(&program));
    check_map(&program, |x, i| if x < i { i - x } else { x });
}

#[test]
fn an_operation_that_no_target_has_in_vectors_is_right() {
    let program = map(|f, x, _| {
        let (wide, one, large) = (f.cast(x, Type::U64), f.int(Type::U64, 1), f.int(Type::U64, -1));
        let divisor = f.or(wide, one);
        let quotient = f.div(large, divisor);
        f.cast(quotient, Type::I32)
    });
    check_map(&program, |x, _| (u64::MAX / (x as u64 | 1)) as i32);
}
