//! Builds a softmax at run time, as an array language would, and times it beside the same loops in Rust.
//!
//! ```sh
//! cargo run --release --example softmax
//! ```

use std::error::Error;
use std::time::Instant;

use riffle::builder::{Builder, Type};
use riffle::{Compiler, Jit, Module, Program};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// `void softmax(float *values, size_t count)`
fn build() -> Outcome<Module> {
    let mut builder = Builder::new();
    builder.function("softmax", &[Type::Ptr, Type::U64], None, |f| {
        let (values, count) = (f.param(0), f.param(1));
        f.allow_regrouping(true);

        f.source(file!(), line!());
        let largest = f.variable(f.float(Type::F32, f64::NEG_INFINITY));
        f.repeat(count, |f, i| {
            let (so_far, value) = (f.get(largest), f.load(Type::F32, values, i));
            let larger = f.max(so_far, value);
            f.set(largest, larger);
        });

        f.source(file!(), line!());
        let (largest, total) = (f.get(largest), f.variable(f.float(Type::F32, 0.0)));
        f.repeat(count, |f, i| {
            let (so_far, value) = (f.get(total), f.load(Type::F32, values, i));
            let lowered = f.sub(value, largest);
            let weight = f.exp(lowered);
            let sum = f.add(so_far, weight);
            f.store(weight, values, i);
            f.set(total, sum);
        });

        f.source(file!(), line!());
        let total = f.get(total);
        let scale = f.div(f.float(Type::F32, 1.0), total);
        f.repeat(count, |f, i| {
            let weight = f.load(Type::F32, values, i);
            let share = f.mul(weight, scale);
            f.store(share, values, i);
        });
        f.ret(None);
    });
    Ok(builder.finish()?)
}

fn generated(program: &Program, values: &mut [f32]) -> Outcome<()> {
    // SAFETY: this is the signature that `build` gave it.
    #[expect(unsafe_code, reason = "the generated code is called here")]
    let softmax = unsafe { program.function::<extern "C" fn(*mut f32, usize)>("softmax") }.ok_or("no function")?;
    softmax(values.as_mut_ptr(), values.len());
    Ok(())
}

fn in_rust(values: &mut [f32]) {
    let largest = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    values.iter_mut().for_each(|value| *value = (*value - largest).exp());
    let total: f64 = values.iter().copied().map(f64::from).sum();
    values.iter_mut().for_each(|value| *value /= total as f32);
}

fn scores(count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| 20.0 * rng.f32()).collect()
}

fn main() -> Outcome<()> {
    let program = Jit::with_compiler(Compiler::new().remarks(true)).compile_module(build()?)?;
    for remark in program.remarks().iter().filter(|remark| remark.applied) {
        println!("line {}: {}", remark.line, remark.message);
    }
    let (mut ours, mut theirs) = (scores(100_000), scores(100_000));
    let start = Instant::now();
    generated(&program, &mut ours)?;
    let middle = Instant::now();
    in_rust(&mut theirs);
    println!("{} values: {:.0?} by Riffle, {:.0?} in Rust", ours.len(), middle - start, middle.elapsed());
    println!("the first is {:e}, and {:e} in Rust", ours[0], theirs[0]);
    Ok(())
}

#[test]
fn all_three_loops_are_vectorized_and_agree_with_rust() {
    let program = Jit::with_compiler(Compiler::new().remarks(true)).compile_module(build().unwrap()).unwrap();
    assert_eq!(program.remarks().iter().filter(|remark| remark.applied).count(), 3);
    for count in [0, 1, 7, 1003] {
        let (mut ours, mut theirs) = (scores(count), scores(count));
        generated(&program, &mut ours).unwrap();
        in_rust(&mut theirs);
        assert!(ours.iter().zip(&theirs).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-5));
    }
}
