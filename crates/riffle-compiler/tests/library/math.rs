//! The elementary functions: their error, and that all ways of running them give the same bits.

use std::ops::RangeInclusive;

use fastrand::Rng;
use riffle::builder::{Builder, FunctionBuilder, Type};
use riffle::{Compiler, Emit, Jit};

use super::mapping::{Mapping, Operation};

const MOST_ULPS: f64 = 3.5;

struct Function {
    name: &'static str,
    built: Operation,
    /// Correctly rounded.
    exact: fn(f64, f64) -> f64,
}

const FUNCTIONS: [Function; 9] = [
    Function { name: "exp", built: |f, x, _| f.exp(x), exact: |x, _| pxfm::f_exp(x) },
    Function { name: "exp2", built: |f, x, _| f.exp2(x), exact: |x, _| pxfm::f_exp2(x) },
    Function { name: "log", built: |f, x, _| f.log(x), exact: |x, _| pxfm::f_log(x) },
    Function { name: "log2", built: |f, x, _| f.log2(x), exact: |x, _| pxfm::f_log2(x) },
    Function { name: "sin", built: |f, x, _| f.sin(x), exact: |x, _| pxfm::f_sin(x) },
    Function { name: "cos", built: |f, x, _| f.cos(x), exact: |x, _| pxfm::f_cos(x) },
    Function { name: "tanh", built: |f, x, _| f.tanh(x), exact: |x, _| pxfm::f_tanh(x) },
    Function { name: "erf", built: |f, x, _| f.erf(x), exact: |x, _| pxfm::f_erf(x) },
    Function { name: "pow", built: |f, x, y| f.pow(x, y), exact: pxfm::f_pow },
];

/// The error of a `float`, or infinity if its kind or the sign of its zero is wrong.
fn float_ulps(found: f32, exact: f64) -> f64 {
    if exact.is_nan() || found.is_nan() || found.is_sign_negative() != exact.is_sign_negative() {
        return if exact.is_nan() && found.is_nan() { 0.0 } else { f64::INFINITY };
    }
    // Infinity stands where the next power of two would.
    let [found, exact] = [found.into(), exact].map(|value: f64| value.abs().min((1u128 << 127) as f64 * 2.0));
    let power = f64::from_bits(exact.to_bits() >> 52 << 52).max(f32::MIN_POSITIVE.into());
    (found - exact).abs() / (power * f64::from(f32::EPSILON))
}

/// The same for a `double`, at the most: its distance from the rounded value, and half a unit.
fn double_ulps(found: f64, rounded: f64) -> f64 {
    match (found.is_nan(), rounded.is_nan()) {
        (true, true) => 0.0,
        _ => found.to_bits().abs_diff(rounded.to_bits()) as f64 + 0.5,
    }
}

/// Pairs of special values, and then random ones: of any bits, of any moderate size, near a multiple of π/2, and near 1.
fn sample(count: usize, exponents: RangeInclusive<i32>) -> (Vec<f64>, Vec<f64>) {
    let (least, most) = (2f64.powi(*exponents.start()), 2f64.powi(*exponents.end()));
    let sizes = [0.0, least, least / 64.0, 0.5, 1.0, 2.0, 3.0, 1e9 + 1.0, most, f64::INFINITY, f64::NAN];
    let special = sizes.iter().flat_map(|&size| [size, -size]);
    let mut pairs = Vec::from_iter(special.clone().flat_map(|x| special.clone().map(move |y| (x, y))));
    let mut rng = Rng::with_seed(1);
    while pairs.len() < count {
        let exponent = if rng.u8(..4) == 0 { rng.i32(exponents.clone()) } else { rng.i32(-12..11) };
        let x = match rng.u8(..6) {
            0 => f64::from(rng.u32(..) >> rng.u32(8..32)) * std::f64::consts::FRAC_PI_2,
            1 => 1.0 + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(..=40).max(0)),
            2 => least * rng.f64().powi(8),
            _ => (1.0 + rng.f64()) * 2f64.powi(exponent),
        };
        // The power covers the format's whole range, and a little more.
        let y = (rng.f64() * 2.4 - 1.2) * most.ln() / x.ln();
        pairs.push(if rng.u8(..4) == 0 { (-x, y.round()) } else { (x, y) });
    }
    pairs.into_iter().unzip()
}

/// The interpreter has a C library of its own, which may round otherwise.
fn is_left_to_library(name: &str, x: f64, largest_angle: u32) -> bool {
    matches!(name, "sin" | "cos") && x.abs() >= largest_angle.into() || name == "pow" && x.is_subnormal()
}

/// One call for each element runs a loop's remainder. The interpreter is slow, so it takes a part.
macro_rules! formats {
    ($($name:ident: $float:ident, $ty:ident, $ulps:ident, $largest_angle:expr;)*) => {$(
        #[test]
        fn $name() {
            const PART: usize = 900;
            let (x, y) = sample(30_000, $float::MIN_EXP - 1..=$float::MAX_EXP - 1);
            let [x, y]: [Vec<$float>; 2] = [x, y].map(|values| values.into_iter().map(|value| value as $float).collect());
            for Function { name, built, exact } in FUNCTIONS {
                let mapping = Mapping::new(Type::$ty, built);
                assert!(mapping.is_vectorized(), "{name}");
                let results: Vec<$float> = mapping.compiled(&x, &y);
                let same = |index: usize, other: $float| {
                    let (x, y, result) = (x[index], y[index], results[index]);
                    assert_eq!(format!("{result:?}"), format!("{other:?}"), "{name}({x:e}, {y:e})");
                };
                for (index, ((&x, &y), &found)) in x.iter().zip(&y).zip(&results).enumerate() {
                    let error = $ulps(found, exact(x.into(), y.into()));
                    assert!(error <= MOST_ULPS, "{name}({x:e}, {y:e}) is {found:e}, {error} ulps out");
                    same(index, mapping.compiled(&[x], &[y])[0]);
                }
                for (index, own) in mapping.interpreted(&x[..PART], &y[..PART]).into_iter().enumerate() {
                    if !is_left_to_library(name, x[index].into(), $largest_angle) {
                        same(index, own);
                    }
                }
            }
        }
    )*};
}

formats! {
    floats_are_close_and_the_same_every_way: f32, F32, float_ulps, 1 << 18;
    doubles_are_close_and_the_same_every_way: f64, F64, double_ulps, 1 << 23;
}

#[test]
#[ignore = "is slow: cargo test --profile fuzz --test library every_float -- --ignored --nocapture"]
fn every_float_is_close() {
    const CHUNK: u32 = 1 << 14;
    for Function { name, built, exact } in FUNCTIONS {
        let (mapping, mut rng, mut worst) = (Mapping::new(Type::F32, built), Rng::with_seed(1), 0f64);
        for start in (0..=u32::MAX).step_by(CHUNK as usize) {
            let x = Vec::from_iter((0..CHUNK).map(|offset| f32::from_bits(start + offset)));
            // Each base gets one exponent, which takes it somewhere in the format's range.
            let reach = 100.0 / x[0].abs().ln().abs().clamp(f32::EPSILON, 100.0);
            let y = Vec::from_iter((0..CHUNK).map(|_| (rng.f32() * 2.0 - 1.0) * reach));
            for ((&x, &y), found) in x.iter().zip(&y).zip(mapping.compiled(&x, &y)) {
                let error = float_ulps(found, exact(x.into(), y.into()));
                assert!(error <= MOST_ULPS, "{name}({x:e}, {y:e}) is {found:e}, {error} ulps out");
                worst = worst.max(error);
            }
        }
        println!("{name}: {worst:.2} ulps at most");
    }
}

#[test]
#[expect(unsafe_code, reason = "generated code is called here")]
fn the_slow_path_calls_the_library_and_no_namesake() {
    let build = |is_private: bool| {
        let mut builder = Builder::new();
        let body = |f: &mut FunctionBuilder| {
            let sine = f.sin(f.param(0));
            f.ret(Some(sine));
        };
        let define = if is_private { Builder::private_function } else { Builder::function };
        let sin = define(&mut builder, "sin", &[Type::F64], Some(Type::F64), body);
        builder.function("f", &[Type::F64], Some(Type::F64), |f| {
            let sine = f.call(&sin, &[f.param(0)]);
            f.ret(sine);
        });
        builder.finish().unwrap()
    };
    for (is_private, level) in [(false, 3), (true, 3), (true, 0)] {
        let (compiler, module) = (Compiler::new().level(level), build(is_private));
        assert_eq!(compiler.compile_module(module.clone(), Emit::Assembly).is_ok(), is_private);
        let jit = Jit::with_compiler(compiler);
        for program in [jit.load_object(&jit.object(module.clone()).unwrap()), jit.compile_module(module)] {
            // SAFETY: this is its signature.
            let sine = unsafe { program.as_ref().unwrap().function::<extern "C" fn(f64) -> f64>("f") }.unwrap()(1e10);
            assert!(double_ulps(sine, pxfm::f_sin(1e10)) < 2.0);
        }
    }
}
