//! The JIT beside other programs: helpers from clang and rustc, and GDB.

#![expect(unsafe_code, reason = "generated code is called here")]

use std::process::Command;

use riffle::builder::{Builder, Callee, Type};
use riffle::{Compiler, Jit, Module};
use riffle_pipeline::tools::{self, Tool};

const C: &str = "static int low(int x) { return x & 15; } int from_c(int x) { return low(x) * 3; }";
const RUST: &str = "#[unsafe(no_mangle)] pub extern \"C\" fn from_rust(x: i32) -> i32 { x.clamp(5, 40) }";

fn module_from(command: &mut Command, source: &str) -> Module {
    Module::parse(str::from_utf8(&tools::output(command, source.as_bytes()).unwrap()).unwrap()).unwrap()
}

#[test]
fn helpers_from_c_and_rust_are_inlined_into_a_vector_loop() {
    let mut builder = Builder::new();
    builder.function("map", &[Type::Ptr, Type::U64], None, |f| {
        f.repeat(f.param(1), |f, i| {
            let mut value = f.load(Type::I32, f.param(0), i);
            for helper in ["from_c", "from_rust"] {
                value = f.call(&Callee::new(helper, &[Type::I32], Some(Type::I32)), &[value]).unwrap();
            }
            f.store(value, f.param(0), i);
        });
        f.ret(None);
    });
    let mut clang = tools::clang(riffle_pipeline::Architecture::HOST.unwrap()).unwrap();
    let from_c = module_from(clang.args(["-O1", "-g", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]), C);
    let mut rustc = Command::new("rustc");
    let from_rust = module_from(rustc.args(["-O", "--crate-type=lib", "--emit=llvm-ir", "-", "-o", "-"]), RUST);
    let module = builder.finish().unwrap().link(from_c).unwrap().link(from_rust).unwrap();
    let jit = Jit::with_compiler(Compiler::new().remarks(true));
    let program = jit.compile_module(module.export_only(&["map"]).unwrap()).unwrap();
    assert!(program.remarks().iter().any(|remark| remark.applied && remark.function == "map"));
    assert!(program.address("from_c").is_none());

    let mut values = Vec::from_iter(0..100);
    // SAFETY: this is the signature that the builder was given.
    unsafe { program.function::<extern "C" fn(*mut i32, usize)>("map") }.unwrap()(values.as_mut_ptr(), 100);
    assert_eq!(values, Vec::from_iter((0..100).map(|x| (x % 16 * 3).clamp(5, 40))));
}

/// The test runs itself in GDB, and there stops in generated code.
#[test]
fn a_backtrace_names_generated_functions() {
    const IN_GDB: &str = "RIFFLE_TEST_IN_GDB";
    if std::env::var_os(IN_GDB).is_some() {
        let ir = "
            define internal void @scan_rows() noinline { call void @llvm.debugtrap()\n ret void }
            define i32 @run_query() { call void @scan_rows()\n ret i32 1 }";
        let jit = Jit::new().debugger(true);
        drop(jit.compile("define void @forgotten() { ret void }").unwrap());
        let program = jit.compile(ir).unwrap();
        // SAFETY: this is its signature.
        unsafe { program.function::<extern "C" fn() -> i32>("run_query") }.unwrap()();
        return;
    }
    let mut gdb = Tool::Gdb.command().unwrap();
    gdb.env(IN_GDB, "1").env_remove("DEBUGINFOD_URLS").args(["-nx", "-batch", "-ex", "run", "-ex", "backtrace"]);
    gdb.args(["-ex", "info functions -q ^forgotten$", "--args"]).arg(std::env::current_exe().unwrap());
    gdb.arg("a_backtrace_names_generated_functions");
    let printed = String::from_utf8(tools::output(&mut gdb, b"").unwrap()).unwrap();
    let frames = Vec::from_iter(printed.lines().filter(|line| line.starts_with('#')));
    let is_named =
        frames.iter().zip(["scan_rows", "run_query", "a_backtrace_names"]).all(|(frame, name)| frame.contains(name));
    assert!(frames.len() > 3 && is_named && !printed.contains("forgotten"), "{printed}");
}
