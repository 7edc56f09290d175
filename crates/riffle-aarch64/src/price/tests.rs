//! What prices count: latency, pipes, spills and set-up.

use riffle_ir::{CostModel, Price};

use crate::Target;
use crate::cpu::Cpu;

fn price(body: &str) -> Price {
    let text = format!("define void @f(ptr %p, ptr %q, i64 %n, <4 x float> %k) {{\nentry:\n{body}\nret void\n}}");
    let module = riffle_text::parse(&text).unwrap();
    Target::new(Cpu::from_name("neoverse-n1").unwrap()).price(&module.functions[0], &module.cx).unwrap()
}

/// A loop with this many sums, each of which takes `step` of its old value.
fn sums(count: usize, step: &str) -> Price {
    let each = |line: &str| (0..count).map(|index| line.replace('#', &index.to_string()) + "\n").collect::<String>();
    price(&format!(
        "br label %loop\nloop:\n%i = phi i64 [0, %entry], [%j, %loop]\n{}{}%j = add i64 %i, 1\n\
         %c = icmp ne i64 %j, %n\nbr i1 %c, label %loop, label %exit\nexit:\n{}",
        each("%s# = phi <4 x float> [splat (float #.0), %entry], [%t#, %loop]"),
        each(&format!("%t# = {step}")),
        each("store volatile <4 x float> %t#, ptr %p"),
    ))
}

#[test]
fn one_sum_waits_for_its_latency_and_many_for_the_pipes() {
    let step = "fmul <4 x float> %s#, %k";
    let (one, many) = (sums(1, step).body, sums(24, step).body);
    assert_eq!((one.latency, one.cycles()), (3.0, 3.0));
    assert_eq!((many.latency, many.cycles(), many.busiest, many.spills), (3.0, 12.0, "vector pipes", 0));
}

#[test]
fn sums_beyond_the_registers_are_spilled() {
    let crowded = sums(40, "fmul <4 x float> %s#, %k").body;
    assert_eq!(crowded.spills, 9);
    assert!(crowded.cycles() > 24.0, "{crowded:?}");
}

#[test]
fn constants_are_set_up_apart_from_the_body() {
    let straight =
        price("%x = fmul <4 x float> %k, <float 1.0, float 2.0, float 3.0, float 4.0>\nstore <4 x float> %x, ptr %p");
    assert_eq!((straight.setup.instructions, straight.body.instructions, straight.body.latency), (2, 2, 5.0));
    let [plain, constant] =
        ["%k", "<float 1.0, float 2.0, float 3.0, float 4.0>"].map(|k| sums(1, &format!("fmul <4 x float> %s#, {k}")));
    assert_eq!(constant.body, plain.body);
    assert_eq!(constant.setup.instructions, plain.setup.instructions + 2);
}
