//! Shapes on which a pass could do quadratic work. The measure is the values that the passes leave, never the clock.

use std::sync::atomic::{AtomicUsize, Ordering};

use riffle_ir::{Context, Function};
use riffle_simplify::{Options, simplify_module};

fn work(text: &str) -> usize {
    let total = AtomicUsize::new(0);
    let count =
        |_: &'static str, func: &Function, _: &Context| _ = total.fetch_add(func.values.len(), Ordering::Relaxed);
    simplify_module(&mut super::parse(text), &Options { after_pass: Some(&count), ..Options::default() });
    total.into_inner()
}

fn chain(length: usize) -> String {
    let link = |number: usize| {
        format!(
            "define internal i32 @f{}(i32 %a, i32 %b) alwaysinline {{
               %scaled = mul i32 %a, 3
               %mixed = xor i32 %scaled, %b
               %inner = call i32 @f{number}(i32 %mixed, i32 %b)
               %result = sub i32 %inner, %mixed
               ret i32 %result
             }}\n",
            number + 1
        )
    };
    format!(
        "define internal i32 @f0(i32 %a, i32 %b) alwaysinline {{ ret i32 %a }}\n{}
         define i32 @f(i32 %a, i32 %b) {{\n%result = call i32 @f{length}(i32 %a, i32 %b)\nret i32 %result\n}}",
        (0..length).map(link).collect::<String>()
    )
}

/// A function that resumes at one of many points, each inside a loop on the same location.
fn resumable(points: usize) -> String {
    let point = |number: usize| {
        format!(
            "test{number}:
               %total{number} = load i32, ptr %task
               %waits{number} = icmp slt i32 %total{number}, {number}
               br i1 %waits{number}, label %yield{number}, label %test{}
             yield{number}:
               %old{number} = load i32, ptr %task
               %new{number} = add i32 %old{number}, 100
               store i32 %new{number}, ptr %task
               ret i32 {number}\n",
            number + 1
        )
    };
    format!(
        "define i32 @f(ptr %task, i32 %at) {{\nswitch i32 %at, label %test0 [{}]\n{}test{points}:\nret i32 -1\n}}",
        (0..points).map(|number| format!("i32 {number}, label %test{number} ")).collect::<String>(),
        (0..points).map(point).collect::<String>()
    )
}

#[test]
fn a_chain_of_forced_inlining_is_copied_once() {
    let [short, long] = [400, 1600].map(|length| work(&chain(length)));
    assert!(long < 5 * short, "four times the input takes {long} values after {short}");
    let (printed, defined) = super::check(&chain(300), [[1, 2], [77, 5]]);
    assert!(defined == 2 && !printed.contains("call "), "{printed}");
}

#[test]
fn a_link_whose_address_is_taken_is_completed() {
    let text = chain(300).replace("call i32 @f300(", "call i32 %link(");
    let text = text.replace("@f(i32 %a, i32 %b) {", "@f(i32 %a, i32 %b) {\n%link = load volatile ptr, ptr @link");
    let (printed, defined) = super::check(&format!("@link = global ptr @f300\n{text}"), [[1, 2], [77, 5]]);
    assert!(defined == 2 && !printed.contains("call i32 @"), "{printed}");
}

#[test]
fn a_resumable_function_keeps_its_meaning() {
    assert_eq!(super::check(&resumable(50), [[0, 0], [7, 0], [49, 0]]).1, 3);
}
