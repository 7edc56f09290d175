use riffle::builder::{Builder, Callee, Compare, FunctionBuilder, Type, Value};
use riffle::{Compiler, Emit, Module, Scalar};

/// `float dot(const float *a, const float *b, size_t n)`
pub fn dot() -> Module {
    let mut builder = Builder::new();
    builder.function("dot", &[Type::Ptr, Type::Ptr, Type::U64], Some(Type::F32), |f| {
        let (a, b, n, zero) = (f.param(0), f.param(1), f.param(2), f.float(Type::F32, 0.0));
        let total = f.variable(zero);
        f.allow_regrouping(true);
        f.repeat(n, |f, i| {
            let (x, y, sum) = (f.load(Type::F32, a, i), f.load(Type::F32, b, i), f.get(total));
            let product = f.mul(x, y);
            let sum = f.add(sum, product);
            f.set(total, sum);
        });
        let total = f.get(total);
        f.ret(Some(total));
    });
    builder.finish().unwrap()
}

/// What `body` returns.
fn evaluate<R: Scalar>(result: Type, body: impl FnOnce(&mut FunctionBuilder) -> Value) -> R {
    let mut builder = Builder::new();
    builder.function("f", &[], Some(result), |f| {
        let value = body(f);
        f.ret(Some(value));
    });
    builder.finish().unwrap().interpret("f", []).unwrap()
}

#[test]
fn a_loop_over_variables_computes_its_sum() {
    let data = [1.0f32, 2.0, 3.0].as_slice();
    for module in [dot(), Module::parse(&dot().to_string()).unwrap()] {
        assert_eq!(module.interpret("dot", [data.into(), data.into(), 3u64.into()]), Ok(14f32));
    }
}

#[test]
fn a_built_loop_is_vectorized() {
    let assembly = Compiler::new().compile_module(dot(), Emit::Assembly).unwrap().bytes;
    assert!(String::from_utf8(assembly).unwrap().contains("fmla\tv"));
}

#[test]
fn the_type_decides_the_sign() {
    type Operation = fn(&mut FunctionBuilder, Value, Value) -> Value;
    let (a, b) = (-100i8, 11i8);
    let cases: [(Operation, i8, u8); 6] = [
        (|f, a, b| f.div(a, b), a / b, a as u8 / b as u8),
        (|f, a, b| f.rem(a, b), a % b, a as u8 % b as u8),
        (|f, a, b| f.max(a, b), b, a as u8),
        (|f, a, b| f.shr(a, b), a.wrapping_shr(11), (a as u8).wrapping_shr(11)),
        (|f, a, _| f.saturating_add(a, a), i8::MIN, u8::MAX),
        (
            |f, a, b| {
                let less = f.compare(Compare::Less, a, b);
                f.cast(less, a.ty())
            },
            1,
            0,
        ),
    ];
    for (operation, signed, unsigned) in cases {
        for (ty, expected) in [(Type::I8, signed as u8), (Type::U8, unsigned)] {
            let body = |f: &mut FunctionBuilder| {
                let (a, b) = (f.int(ty, a.into()), f.int(ty, b.into()));
                operation(f, a, b)
            };
            assert_eq!(evaluate::<u8>(ty, body), expected);
        }
    }
}

#[test]
fn casts_agree_with_rust() {
    fn through<R: Scalar>(value: f64, types: &[Type]) -> R {
        evaluate(types[types.len() - 1], |f| {
            let start = f.float(Type::F64, value);
            types.iter().fold(start, |value, &ty| f.cast(value, ty))
        })
    }
    assert_eq!(through::<u32>(-300.5, &[Type::I8, Type::U32]), -300.5 as i8 as u32);
    assert_eq!(through::<f32>(-1.0, &[Type::I16, Type::U16, Type::F32]), 65535.0);
    assert_eq!(through::<u64>(f64::NAN, &[Type::U64]), 0);
    assert_eq!(through::<i8>(256.0, &[Type::I32, Type::Bool, Type::I8]), 1);
}

#[test]
fn calls_tables_and_early_returns_work_together() {
    let mut builder = Builder::new();
    let find = builder.function("find", &[Type::U8], Some(Type::I32), |f| {
        let (wanted, table, length) = (f.param(0), f.bytes(b"riffle"), f.int(Type::I32, 6));
        f.repeat(length, |f, i| {
            let letter = f.load(Type::U8, table, i);
            let found = f.compare(Compare::Equal, letter, wanted);
            f.when(found, |f| f.ret(Some(i)));
        });
        f.ret(Some(length));
    });
    builder.function("main", &[], Some(Type::I32), |f| {
        let letter = f.int(Type::U8, b'l'.into());
        let position = f.call(&find, &[letter]);
        f.ret(position);
    });
    assert_eq!(builder.finish().unwrap().interpret("main", []), Ok(4));
}

#[test]
fn the_upper_bits_of_a_small_argument_are_not_trusted() {
    let mut builder = Builder::new();
    builder.function("widen", &[Type::U8], Some(Type::U32), |f| {
        let byte = f.param(0);
        let word = f.cast(byte, Type::U32);
        f.ret(Some(word));
    });
    let assembly = Compiler::new().compile_module(builder.finish().unwrap(), Emit::Assembly).unwrap().bytes;
    let assembly = String::from_utf8(assembly).unwrap();
    assert!(assembly.contains("and\tw0, w0, #0xff") || assembly.contains("uxtb\tw0, w0"), "{assembly}");
}

#[test]
fn each_misuse_is_an_error_that_names_it() {
    type Misuse = fn(&mut FunctionBuilder, Value);
    let cases: [(Misuse, &str); 9] = [
        (|_, _| {}, "no jump, branch or return"),
        (|f, _| _ = f.param(1), "no parameter 1"),
        (|f, x| _ = f.sqrt(x), "`sqrt` does not apply to I32"),
        (|f, x| _ = f.load(Type::U8, x, x), "an array must be Ptr, not I32"),
        (|f, x| _ = f.cast(x, Type::Ptr), "I32 cannot be cast to Ptr"),
        (|f, x| f.ret(Some(x)), "the result must be None"),
        (|f, _| (0..2).for_each(|_| f.ret(None)), "already ended"),
        (|f, x| f.when(x, |_| {}), "a condition must be Bool"),
        (|f, _| _ = f.call(&Callee::new("f", &[], None), &[]), "two different signatures"),
    ];
    for (misuse, expected) in cases {
        let mut builder = Builder::new();
        builder.function("f", &[Type::I32], None, |f| {
            let x = f.param(0);
            misuse(f, x);
        });
        let message = builder.finish().unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_value_cannot_leave_its_function_or_its_branch() {
    let (mut builder, mut escaped) = (Builder::new(), None);
    builder.function("f", &[Type::I32], Some(Type::I32), |f| {
        escaped = Some(f.param(0));
        f.ret(escaped);
    });
    builder.function("g", &[], Some(Type::I32), |f| f.ret(escaped));
    assert!(builder.finish().unwrap_err().message.contains("another function"));

    let mut builder = Builder::new();
    builder.function("f", &[Type::Bool], Some(Type::I32), |f| {
        let condition = f.param(0);
        f.when(condition, |f| escaped = Some(f.cast(condition, Type::I32)));
        f.ret(escaped);
    });
    assert!(!Compiler::new().compile_module(builder.finish().unwrap(), Emit::Object).unwrap_err().internal);
}

/// A module whose `f` passes these constants to `callee`, and returns the result.
fn calling(callee: &str, args: &[(Type, i64)], result: Type) -> Result<riffle::Module, riffle::Error> {
    let mut builder = Builder::new();
    builder.function("f", &[], Some(result), |f| {
        let constant =
            |&(ty, value): &(Type, i64)| if ty == Type::F32 { f.float(ty, value as f64) } else { f.int(ty, value) };
        let values: Vec<Value> = args.iter().map(constant).collect();
        let types: Vec<Type> = args.iter().map(|arg| arg.0).collect();
        let returned = f.call(&Callee::new(callee, &types, Some(result)), &values);
        f.ret(returned);
    });
    builder.finish()
}

#[test]
fn a_callee_that_names_an_intrinsic_is_that_intrinsic() {
    let zeros = calling("llvm.cttz.i64", &[(Type::U64, 96), (Type::Bool, 0)], Type::U64).unwrap();
    assert_eq!(zeros.interpret::<u64>("f", []).unwrap(), 5);
    let fused = calling("llvm.fma.f32", &[(Type::F32, 2), (Type::F32, 3), (Type::F32, 4)], Type::F32).unwrap();
    assert_eq!(fused.interpret::<f32>("f", []).unwrap(), 10.0);
    let checksum = calling("llvm.aarch64.crc32b", &[(Type::U32, 1), (Type::U32, 2)], Type::U32).unwrap();
    let compiler = Compiler::new().cpu("neoverse-n1").level(0);
    for module in [zeros, fused, checksum] {
        let from_text = compiler.assembly(&module.to_string()).unwrap();
        assert_eq!(compiler.compile_module(module, Emit::Assembly).unwrap().bytes, from_text.as_bytes());
        assert!(!from_text.contains("llvm."), "{from_text}");
    }

    let unknown = calling("llvm.no.such.thing", &[], Type::U64).unwrap();
    assert!(compiler.compile_module(unknown, Emit::Object).unwrap_err().message.contains("llvm.no.such.thing"));
    assert!(calling("llvm.fma.f32", &[(Type::U64, 1)], Type::F32).is_err());
    let mut builder = Builder::new();
    builder.function("llvm.trap", &[], None, |f| f.ret(None));
    assert!(builder.finish().unwrap_err().message.contains("cannot be defined"));
}

#[test]
fn else_while_and_private_functions_count_the_steps_of_collatz() {
    let mut builder = Builder::new();
    let step = builder.private_function("step", &[Type::U64], Some(Type::U64), |f| {
        let (n, one) = (f.param(0), f.int(Type::U64, 1));
        let (next, low) = (f.variable(n), f.and(n, one));
        let is_odd = f.cast(low, Type::Bool);
        let grow = |f: &mut FunctionBuilder| {
            let tripled = f.mul(n, f.int(Type::U64, 3));
            let grown = f.add(tripled, one);
            f.set(next, grown);
        };
        f.when_else(is_odd, grow, |f| {
            let half = f.shr(n, one);
            f.set(next, half);
        });
        let next = f.get(next);
        f.ret(Some(next));
    });
    builder.function("steps", &[Type::U64], Some(Type::U64), |f| {
        let (n, steps, one) = (f.variable(f.param(0)), f.variable(f.int(Type::U64, 0)), f.int(Type::U64, 1));
        let goes_on = |f: &mut FunctionBuilder| {
            let n = f.get(n);
            f.compare(Compare::NotEqual, n, one)
        };
        f.repeat_while(goes_on, |f| {
            let (old, count) = (f.get(n), f.get(steps));
            let (new, count) = (f.call(&step, &[old]).unwrap(), f.add(count, one));
            f.set(n, new);
            f.set(steps, count);
        });
        let steps = f.get(steps);
        f.ret(Some(steps));
    });
    let module = builder.finish().unwrap();
    assert_eq!(module.interpret("steps", [27u64.into()]), Ok(111u64));
    assert!(!assembly(module).contains("step:"));
}

fn assembly(module: Module) -> String {
    String::from_utf8(Compiler::new().compile_module(module, Emit::Assembly).unwrap().bytes).unwrap()
}

#[test]
fn a_local_array_starts_as_zeros_and_takes_unaligned_accesses() {
    let word: u64 = evaluate(Type::U64, |f| {
        let array = f.array(Type::U32, 3);
        f.store_unaligned(f.int(Type::U32, 0x0403_0201), array, f.int(Type::U8, 3));
        f.load_unaligned(Type::U64, array, f.int(Type::U8, 1))
    });
    assert_eq!(word, 0x0403_0201_0000);
}

/// Adds one column to another. The pointers to both come from memory.
fn adding_columns(restricts: bool) -> Module {
    let mut builder = Builder::new();
    let plus = builder.private_function("plus", &[Type::I32; 2], Some(Type::I32), |f| {
        let sum = f.add(f.param(0), f.param(1));
        f.ret(Some(sum));
    });
    builder.function("add", &[Type::Ptr, Type::U64], None, |f| {
        f.source("query.sql", 3);
        let [to, from] = [0, 1].map(|index| f.load(Type::Ptr, f.param(0), f.int(Type::U64, index)));
        if restricts {
            f.restrict(to);
        }
        f.source("query.sql", 7);
        f.repeat(f.param(1), |f, i| {
            f.source("query.sql", 8);
            let (a, b) = (f.load(Type::I32, to, i), f.load(Type::I32, from, i));
            let sum = f.call(&plus, &[a, b]).unwrap();
            f.name(sum, "total");
            f.store(sum, to, i);
        });
        f.ret(None);
    });
    builder.finish().unwrap()
}

#[test]
fn a_restricted_column_needs_no_test_for_overlap() {
    for (restricts, quick) in [(false, false), (true, false), (true, true)] {
        let module = adding_columns(restricts).link(Module::parse("").unwrap()).unwrap();
        let output = Compiler::new().quick(quick).remarks(true).compile_module(module, Emit::Object).unwrap();
        let remark = &output.remarks[0];
        assert!(remark.applied && remark.message.contains("overlap") != restricts, "{}", remark.message);
    }
}

#[test]
fn names_and_lines_reach_remarks_errors_and_text() {
    let text = adding_columns(true).to_string();
    assert!(text.contains("%total = call"), "{text}");
    for module in [adding_columns(true), Module::parse(&text).unwrap()] {
        let output = Compiler::new().remarks(true).compile_module(module, Emit::Object).unwrap();
        let source = output.remarks[0].source.as_ref().unwrap();
        assert_eq!((source.file.as_str(), source.line), ("query.sql", 7));
    }

    let mut builder = Builder::new();
    builder.function("f", &[Type::F32], None, |f| {
        let price = f.name(f.param(0), "price");
        f.source("query.sql", 12);
        f.add(f.int(Type::I32, 1), price);
    });
    let error = builder.finish().unwrap_err();
    assert!(error.line == 12 && error.message.contains("query.sql") && error.message.contains("`price`"), "{error}");
}
