//! The stack protector, stack probes, signed return addresses, unwind rules and the Cortex-A53's erratum.

use riffle::{Compiler, Emit};

use crate::{Built, ELF, LINUX, cxx};

fn assembly(ir: &str, level: u8) -> String {
    String::from_utf8(Compiler::new().target(LINUX).level(level).compile(ir, Emit::Assembly).unwrap().bytes).unwrap()
}

#[test]
fn what_may_overflow_lies_above_what_it_could_harm() {
    let source = r#"
        struct Wide { void (*call)(); long a, b, c, d; };
        struct Small { long a, b, c, d, e, f; char tag[2]; };
        struct Holder { char text[8]; };
        __attribute__((noinline)) bool rise(void *a, void *b, void *c) { return a < b && b < c; }
        int main() {
            char buffer[16]; Holder holder; Small small; Wide wide;
            return !rise(&wide, &small, buffer) || !rise(&wide, &small, &holder);
        }"#;
    for triple in ELF {
        for flag in ["-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"] {
            let ir = cxx(triple, flag, source);
            Built::new(&ir, triple, false).runs();
            let printed = String::from_utf8(Compiler::new().compile(&ir, Emit::Ir).unwrap().bytes).unwrap();
            Built::new(&printed, triple, false).runs();
        }
    }
}

#[test]
fn the_same_functions_get_a_canary_as_from_clang() {
    let bodies = [
        "char a[8]; use(a);",
        "char a[7]; use(a);",
        "int a[50]; use(a);",
        "long a; use(&a);",
        "volatile long a = n; a = a + 1;",
        "struct { long a, b; } s; use(&s);",
        "struct { long a; struct { char b[9]; } c; } s; use(&s);",
        "struct { long a, b; char c[2]; } s; use(&s);",
        "use(__builtin_alloca(n));",
    ];
    for flag in ["-fstack-protector", "-fstack-protector-strong"] {
        for body in bodies {
            let source = format!("void use(void *); void f(long n) {{ {body} }}");
            let theirs = String::from_utf8(crate::clang(LINUX, &format!("-w -S {flag}"), &source)).unwrap();
            let ours = assembly(&cxx(LINUX, &format!("-w {flag}"), &source), 3);
            assert_eq!(ours.contains("__stack_chk_fail"), theirs.contains("__stack_chk_fail"), "{flag}: {body}");
        }
    }
}

/// The instructions and directives of an assembly text, each as its words.
fn statements(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let words = |line| str::split(line, ['\t', ' ', ',', '#', '[', ']']).filter(|word| !word.is_empty()).collect();
    text.lines().filter(|line| line.starts_with('\t')).map(words)
}

/// Follows the stack pointer through functions without branches, and compares it with the rule before each instruction.
#[test]
fn the_frame_is_described_and_probed_after_every_instruction() {
    let shapes = [("", None), (r#""probe-stack"="inline-asm""#, Some(4096))]
        .into_iter()
        .chain([(r#""probe-stack"="inline-asm" "stack-probe-size"="6000""#, Some(6000))]);
    for (attributes, interval) in shapes {
        for (bytes, call) in [24, 600, 5000, 12296, 16000].into_iter().flat_map(|n| [(n, ""), (n, "call void @g()")]) {
            let ir = format!(
                "declare void @g()
                 define void @f() uwtable {attributes} {{
                   %a = alloca [{bytes} x i8]
                   store volatile i8 1, ptr %a
                   {call}
                   ret void
                 }}"
            );
            let text = assembly(&ir, 3);
            let (mut depth, mut described, mut touched, mut deepest) = (0, 0, 0, 0);
            for words in statements(&text) {
                let number = |word: &str| word.parse::<i64>().unwrap();
                if !words[0].starts_with('.') {
                    assert_eq!(described, depth, "before {words:?} in\n{text}");
                }
                match words[..] {
                    [".cfi_def_cfa", _, offset] | [".cfi_def_cfa_offset", offset] => described = number(offset),
                    [op @ ("add" | "sub"), "sp", "sp", step, ref shift @ ..] => {
                        depth +=
                            (if op == "sub" { 1 } else { -1 } * number(step)) << if shift.is_empty() { 0 } else { 12 };
                    }
                    ["str" | "stp", .., "sp", step, "!"] => {
                        (depth, touched) = (depth - number(step), depth - number(step))
                    }
                    ["ldr" | "ldp", .., "sp", step] => depth -= number(step),
                    ["str", "xzr", "sp"] => touched = depth,
                    _ => {}
                }
                deepest = deepest.max(depth);
                assert!(interval.is_none_or(|interval| depth - touched <= interval), "{text}");
            }
            assert!(depth == 0 && deepest >= bytes, "{text}");
        }
    }
}

#[test]
fn a_small_probe_interval_is_kept() {
    let source = r#"
        __attribute__((noinline)) int last(volatile char *bytes, int count) { return bytes[count - 1] = 1; }
        volatile int count = 3000;
        int main() { char fixed[9000]; return last(fixed, 9000) - last((char *)__builtin_alloca(count), count); }"#;
    let built = Built::new(&cxx(LINUX, "-fstack-clash-protection -mstack-probe-size=512", source), LINUX, false);
    assert_eq!(built.text().matches("sub\tsp, sp, #512").count(), 2, "{}", built.text());
    built.runs();
}

#[test]
fn a_return_address_loses_its_signature() {
    let source = r#"
        void *volatile seen[3];
        __attribute__((noinline)) void inner() { seen[0] = __builtin_return_address(1); }
        __attribute__((noinline)) void outer() { inner(); seen[1] = __builtin_return_address(0); }
        int main() { outer(); return seen[0] != seen[1] || (unsigned long)((char *)seen[1] - (char *)main) > 256; }"#;
    let built = Built::new(&cxx(LINUX, "-w -mbranch-protection=standard", source), LINUX, false);
    assert_eq!(built.text().matches("xpaclri").count(), 2);
    built.runs();
}

#[test]
fn no_access_is_followed_by_a_wide_multiply_accumulate() {
    let source = r#"
        #define APART extern "C" __attribute__((noinline))
        APART long plain(long *p, long a, long b, long c) { return *p + (a * b + c); }
        APART long widening(volatile long *p, int a, int b, long c) { *p = 1; return (long)a * b + c; }
        APART long joined(volatile long *p, long a, long b, long c) { if (c & 1) *p = 1; return c - a * b; }
        APART long looping(volatile long *p, long a, long b) { *p = 9; do b = b * a + a; while (--*p); return b; }
        long far = 2;
        int main() {
            return plain(&far, 3, 4, 5) != 19 || widening(&far, 3, 4, 5) != 17 || joined(&far, 3, 4, 5) != -7
                || looping(&far, 1, 1) != 10;
        }"#;
    let hazards = |built: &Built| {
        let code: Vec<_> = statements(built.text()).filter(|words| !words[0].starts_with('.')).collect();
        let is_hazard = |pair: &&[Vec<&str>]| {
            (pair[0][0].starts_with("ld") || pair[0][0].starts_with("st"))
                && matches!(pair[1][..], ["madd" | "msub" | "smaddl", to, ..] if to.starts_with('x'))
        };
        code.windows(2).filter(is_hazard).count()
    };
    let [exposed, fixed] = ["-mno-fix-cortex-a53-835769", "-mfix-cortex-a53-835769"]
        .map(|flag| Built::new(&cxx(LINUX, flag, source), LINUX, false));
    assert!(hazards(&exposed) >= 2, "{}", exposed.text());
    assert_eq!(hazards(&fixed), 0);
    assert_eq!(fixed.text().matches("\tnop").count(), hazards(&exposed));
    fixed.runs();
}
