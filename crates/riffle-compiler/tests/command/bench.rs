//! `riffle bench`. The tests read what it says, and never how long anything takes.

use crate::{Desk, printed};

const DOT: &str =
    "float dot(float *a, float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }";

#[test]
fn three_builds_are_timed_and_compared() {
    let desk = Desk::new().with("dot.c", DOT);
    let said = desk.run("bench dot.c -X -ffast-math 'dot([random; 999], [-3..3; 999], 999)'");
    let firsts: Vec<&str> = said.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(firsts, ["scalar", "vector", "clang", "all"], "{said}");
    assert!(said.matches(" ns").count() == 3 && said.ends_with("all agree\n"), "{said}");
}

#[test]
fn a_difference_is_reported() {
    // Each build has the counter at an address of its own.
    let desk = Desk::new().with("in.c", "static int counter; void place(long *out) { out[1] = (long)&counter; }");
    let said = printed(desk.command("bench in.c 'place([0; 2])'").output().unwrap(), 1);
    assert!(said.contains("clang DIFFERS from scalar: element 1 of %0"), "{said}");
}

#[test]
fn clang_is_not_needed() {
    let desk = Desk::new().with("in.ll", include_str!("../../../../examples/blend.ll"));
    let mut bench = desk.command("bench in.ll 'blend([random; 99], [random; 99], 99, 51)'");
    let said = printed(bench.env("PATH", "").env_remove("RIFFLE_CLANG").output().unwrap(), 0);
    assert!(said.ends_with("clang is not installed\nall agree\n"), "{said}");
    let other = if cfg!(target_arch = "aarch64") { "x86_64" } else { "aarch64" };
    desk.refuse(&format!("bench in.ll --target {other}-linux-gnu 'blend([1], [2], 1, 3)'"), "cannot run");
}

#[test]
fn random_elements_stay_in_their_range_and_repeat() {
    let source = "int outside(signed char *a, float *b, int n) { int count = 0, low = 0, high = 0;
        while (n--) count += a[n] < -2 || a[n] > 5 || b[n] < -1 || b[n] > 1, low |= a[n] == -2, high |= a[n] == 5;
        return count + !low + !high; }
        long first(long *a, long *b) { return *a - *b; }";
    let desk = Desk::new().with("in.c", source);
    assert_eq!(desk.run("run in.c 'outside(i8[-2..5; 300], f32[random; 300], 300)'"), "0\n");
    let difference = || desk.run("run in.c 'first(i64[random], i64[random])'");
    assert!(difference() == difference() && difference() != "0\n");
    desk.refuse("run in.c 'outside(i8[5..2; 3], null, 0)'", "no range");
    desk.refuse("run in.c 'outside(i8[0..300; 3], null, 0)'", "`300` is no value of type `i8`");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_host_below_the_floor_meets_no_illegal_instruction() {
    use riffle_pipeline::{Architecture, tools::Tool};
    let desk = Desk::new().with("in.ll", include_str!("../../../../examples/blend.ll"));
    let on_old_host = |line: &str, status| {
        let mut qemu = Tool::Qemu(Architecture::X86_64).command().unwrap();
        qemu.current_dir(desk.path("")).args(["-cpu", "Nehalem", env!("CARGO_BIN_EXE_riffle")]);
        printed(qemu.args(line.split(' ')).output().unwrap(), status)
    };
    assert_eq!(on_old_host("run in.ll blend([255,0],[0,255],2,51)", 0), "void\n%1 = [51, 204]\n");
    assert!(on_old_host("compile in.ll --cpu native", 1).contains("`--cpu x86-64-v3`"));
    assert!(on_old_host("bench in.ll --cpu x86-64-v3 blend([1],[2],1,3)", 1).contains("lacks some of x86-64-v3"));
    let shown = on_old_host("bench in.ll blend([1],[2],1,3)", 0);
    assert!(["umlal", "vectorized loop", "Nothing was timed"].iter().all(|part| shown.contains(part)), "{shown}");
    assert!(on_old_host("check in.ll -O0 --cpu x86-64-v3 --inputs 2", 0).contains("1 right"));
}
