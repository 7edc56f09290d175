//! Objects that are stored, and loaded later.

#![expect(unsafe_code, reason = "generated code is called here")]

use riffle::{Compiler, Jit, Module};

/// It has code, constants, variables, an address in data, and an import.
const IR: &str = include_str!("stored/module.ll");

/// `Jit::object` wrote these, in format 1. They are never written again.
const AARCH64: &[u8] = include_bytes!("stored/aarch64-linux.o");
const X86_64: &[u8] = include_bytes!("stored/x86_64-linux.o");

fn jit() -> Jit {
    extern "C" fn triple(x: i64) -> i64 {
        3 * x
    }
    Jit::new().define("triple", triple as *const ())
}

fn object(jit: &Jit) -> Vec<u8> {
    jit.object(Module::parse(IR).unwrap()).unwrap()
}

fn assert_runs(object: &[u8]) {
    let program = jit().load_object(object).unwrap();
    // SAFETY: this is its signature, and the table has four entries.
    let next = unsafe { program.function::<extern "C" fn(u64) -> i64>("next") }.unwrap();
    assert_eq!([next(2), next(0), next(3)], [3 * 30 + 101, 3 * 10 + 102, 3 * 40 + 103]);
    assert!(program.address("calls").is_some() && program.address("table").is_none());
}

#[test]
fn each_load_of_an_object_has_variables_of_its_own() {
    let object = object(&jit());
    assert_runs(&object);
    assert_runs(&object);
    assert!(Jit::new().load_object(&object).unwrap_err().message.contains("triple"));
}

#[test]
fn a_stored_object_loads_on_its_own_kind_of_machine_alone() {
    let (own, other) = if cfg!(target_arch = "aarch64") { (AARCH64, X86_64) } else { (X86_64, AARCH64) };
    assert!(jit().load_object(other).unwrap_err().message.contains("which this machine is not"));
    if cfg!(target_os = "linux") {
        assert_runs(own);
    } else {
        assert!(jit().load_object(own).unwrap_err().message.contains("for linux"));
    }
}

#[test]
fn any_damage_is_an_error() {
    let (jit, whole) = (jit(), object(&jit()));
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 1 << (at % 8);
        for damaged in [&changed[..], &whole[..at]] {
            assert!(jit.load_object(damaged).unwrap_err().message.contains("damaged"), "at byte {at}");
        }
    }
    let plain = Compiler::new().cpu("native").compile(IR, riffle::Emit::Object).unwrap().bytes;
    assert!(jit.load_object(&plain).unwrap_err().message.contains("`Jit::object` did not write it"));
}
