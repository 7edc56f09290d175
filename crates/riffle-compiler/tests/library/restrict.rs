//! A promise of `restrict` holds where it is made, and nowhere else.

#![expect(unsafe_code, reason = "generated code is called here")]

use riffle::builder::{Builder, Callee, Compare, FunctionBuilder, Type, Value};
use riffle::{Compiler, Jit};

const PARAMS: [Type; 3] = [Type::Ptr, Type::Ptr, Type::U64];

/// `to[i] = from[i] + 1`
fn add_one(f: &mut FunctionBuilder, [to, from, count]: [Value; 3]) {
    f.repeat(count, |f, i| {
        let old = f.load(Type::I32, from, i);
        let new = f.add(old, f.int(Type::I32, 1));
        f.store(new, to, i);
    });
}

fn params(f: &FunctionBuilder) -> [Value; 3] {
    [0, 1, 2].map(|index| f.param(index))
}

/// `body` must do as `add_one`, and is called with `to` one element past `from`.
#[track_caller]
fn assert_counts_up(body: impl FnOnce(&mut FunctionBuilder, &Callee)) {
    let mut builder = Builder::new();
    let helper = builder.private_function("helper", &PARAMS, None, |f| {
        f.restrict(0);
        add_one(f, params(f));
        f.ret(None);
    });
    builder.function("f", &PARAMS, None, |f| {
        body(f, &helper);
        f.ret(None);
    });
    let module = builder.finish().unwrap();
    for quick in [false, true] {
        let program = Jit::with_compiler(Compiler::new().quick(quick)).compile_module(module.clone()).unwrap();
        let mut values = [0; 100];
        let from = values.as_mut_ptr();
        // SAFETY: this is its signature, and both pointers have 99 elements.
        unsafe { program.function::<extern "C" fn(*mut i32, *mut i32, u64)>("f").unwrap()(from.add(1), from, 99) };
        assert!(values.into_iter().eq(0..100), "{values:?}");
    }
}

#[test]
fn a_promise_says_nothing_of_other_paths_or_of_what_came_before() {
    assert_counts_up(|f, _| {
        let is_short = f.compare(Compare::Less, f.param(2), f.int(Type::U64, 2));
        let promised = |f: &mut FunctionBuilder| {
            f.restrict(0);
            add_one(f, params(f));
        };
        f.when_else(is_short, promised, |f| add_one(f, params(f)));
    });
    assert_counts_up(|f, _| {
        add_one(f, params(f));
        f.restrict(0);
    });
}

#[test]
fn a_promise_within_a_loop_holds_for_one_iteration() {
    let each = |f: &mut FunctionBuilder, body: &dyn Fn(&mut FunctionBuilder, [Value; 3])| {
        f.repeat(f.param(2), |f, i| {
            let [to, from] = [0, 1].map(|index| f.element(Type::I32, f.param(index), i));
            body(f, [to, from, f.int(Type::U64, 1)]);
        });
    };
    assert_counts_up(|f, helper| each(f, &|f, args| _ = f.call(helper, &args)));
    assert_counts_up(|f, _| {
        each(f, &|f, args| {
            f.restrict(args[0]);
            add_one(f, args);
        });
    });
}
