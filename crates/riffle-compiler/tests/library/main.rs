//! The library as its users see it: the builder, the interpreter and the JIT.

mod builder;
mod interpreter;
#[cfg(target_arch = "aarch64")]
mod jit;

#[cfg(not(target_arch = "aarch64"))]
#[test]
fn the_jit_explains_that_it_needs_an_arm_host() {
    let error = riffle::Jit::new().compile("define void @f() {\n  ret void\n}").unwrap_err();
    assert!(error.message.contains("interpreter"), "{error}");
}
