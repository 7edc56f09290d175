//! Times a dot-product loop from the first builder call to AArch64 machine code, in Riffle and in Cranelift.
//!
//! Riffle starts afresh each time, verifies, vectorizes, and goes on to write an ELF object. Cranelift keeps its target
//! and buffers between runs, and stops at a buffer of code. It is timed with its verifier, as by default, and without.

use std::hint::black_box;
use std::time::Instant;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlags, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use riffle::builder::{Builder, Type};
use riffle::{Compiler, Emit};

const ROUNDS: usize = 2000;

fn with_riffle(compiler: &Compiler, emit: Emit) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.function("dot", &[Type::Ptr, Type::Ptr, Type::U64], Some(Type::F32), |f| {
        let zero = f.float(Type::F32, 0.0);
        let (total, [a, b, n]) = (f.variable(zero), [0, 1, 2].map(|index| f.param(index)));
        f.allow_regrouping(true);
        f.repeat(n, |f, i| {
            let [x, y] = [a, b].map(|array| f.load(Type::F32, array, i));
            let (sum, product) = (f.get(total), f.mul(x, y));
            let sum = f.add(sum, product);
            f.set(total, sum);
        });
        let total = f.get(total);
        f.ret(Some(total));
    });
    compiler.compile_module(builder.finish().unwrap(), emit).unwrap().bytes
}

fn with_cranelift(target: &dyn isa::TargetIsa, context: &mut Context, scratch: &mut FunctionBuilderContext) -> usize {
    context.clear();
    context.func.signature.params.extend([AbiParam::new(types::I64); 3]);
    context.func.signature.returns.push(AbiParam::new(types::F32));
    let mut f = FunctionBuilder::new(&mut context.func, scratch);
    let [entry, test, body, exit] = [(); 4].map(|()| f.create_block());
    let (total, counter) = (f.declare_var(types::F32), f.declare_var(types::I64));

    f.append_block_params_for_function_params(entry);
    f.switch_to_block(entry);
    let [a, b, n] = f.block_params(entry).try_into().unwrap();
    let (no_sum, no_count) = (f.ins().f32const(0.0), f.ins().iconst(types::I64, 0));
    f.def_var(total, no_sum);
    f.def_var(counter, no_count);
    f.ins().jump(test, &[]);

    f.switch_to_block(test);
    let i = f.use_var(counter);
    let goes_on = f.ins().icmp(IntCC::UnsignedLessThan, i, n);
    f.ins().brif(goes_on, body, &[], exit, &[]);

    f.switch_to_block(body);
    let offset = f.ins().ishl_imm(i, 2);
    let [x, y] = [a, b].map(|array| {
        let address = f.ins().iadd(array, offset);
        f.ins().load(types::F32, MemFlags::trusted(), address, 0)
    });
    let (sum, product) = (f.use_var(total), f.ins().fmul(x, y));
    let (sum, next) = (f.ins().fadd(sum, product), f.ins().iadd_imm(i, 1));
    f.def_var(total, sum);
    f.def_var(counter, next);
    f.ins().jump(test, &[]);

    f.switch_to_block(exit);
    let result = f.use_var(total);
    f.ins().return_(&[result]);
    f.seal_all_blocks();
    f.finalize();
    context.compile(target, &mut Default::default()).unwrap().code_buffer().len()
}

fn median_microseconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..ROUNDS).map(time).collect();
    times.sort();
    times[ROUNDS / 2].as_secs_f64() * 1e6
}

fn time_cranelift(verifies: bool) -> f64 {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed").unwrap();
    flags.set("enable_verifier", &verifies.to_string()).unwrap();
    let target = isa::lookup_by_name("aarch64-unknown-linux-gnu").unwrap().finish(settings::Flags::new(flags)).unwrap();
    let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
    median_microseconds(|| with_cranelift(&*target, &mut context, &mut scratch))
}

fn main() {
    let [cranelift, verifying] = [false, true].map(time_cranelift);
    println!("Cranelift, scalar code: {cranelift:6.1} µs, or {verifying:.1} µs with its verifier");

    for (level, kind) in [(1, "scalar"), (3, "vector")] {
        let compiler = Compiler::new().level(level).cpu("neoverse-n1");
        let is_vector = String::from_utf8(with_riffle(&compiler, Emit::Assembly)).unwrap().contains(".4s");
        assert_eq!(is_vector, kind == "vector");
        let riffle = median_microseconds(|| with_riffle(&compiler, Emit::Object));
        println!("Riffle,    {kind} code: {riffle:6.1} µs, {:.2} times Cranelift's", riffle / cranelift);
    }
}
