//! The library as its users see it: the builder, the interpreter and the JIT.

mod builder;
mod interpreter;
mod linking;

/// The tests that load code.
#[cfg(any(target_arch = "aarch64", all(target_arch = "x86_64", target_os = "linux")))]
#[path = "."]
mod loaded {
    mod cache;
    mod jit;
    mod mapping;
    mod math;
    mod operations;
    mod quick;
    mod restrict;
}

#[test]
fn the_jit_sends_another_architecture_to_the_interpreter() {
    let other = if cfg!(target_arch = "aarch64") { "x86_64" } else { "aarch64" };
    let ir = format!("target triple = \"{other}-linux-gnu\"\ndefine i32 @f() {{\n  ret i32 7\n}}");
    let error = riffle::Jit::new().compile(&ir).unwrap_err();
    assert!(error.message.contains("interpreter"), "{error}");
    assert_eq!(riffle::Module::parse(&ir).unwrap().interpret::<i32>("f", []).unwrap(), 7);
}
