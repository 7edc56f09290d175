//! A remark gives the true reason, and following its advice works.

use crate::Desk;

/// The remarks on the loops of some C.
fn remarks(source: &str, flags: &str) -> String {
    let said =
        Desk::new().with("in.c", source).run(&format!("compile in.c --cpu neoverse-n1 --remarks -o in.s {flags}"));
    said.lines().filter(|line| line.contains("[loop-vectorize]")).collect::<Vec<_>>().join("\n")
}

/// `advice` is said of the source, and no longer once the edits are made, when each loop is vectorized.
#[track_caller]
fn helps(source: &str, advice: &str, edits: &[(&str, &str)]) {
    let before = remarks(source, "");
    assert!(before.contains(advice), "{before}");
    let edited = edits.iter().fold(source.to_owned(), |text, (old, new)| text.replace(old, new));
    let after = remarks(&edited, "");
    assert!(
        after.contains("vectorized loop") && !after.contains("not vectorized") && !after.contains(advice),
        "{after}"
    );
}

#[test]
fn inlining_a_call_helps() {
    let source = "int twice(int); void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = twice(a[i]); }";
    helps(
        source,
        "it calls `twice`: make that inline",
        &[("int twice(int);", "static int twice(int x) { return 2 * x; }")],
    );
}

#[test]
fn restrict_helps() {
    let source = "void f(float *out, float *table, long *at, int n) {
        for (int i = 0; i < n; i++) { float x = table[at[i]]; out[i] = ((x * x + 1) * x + 2) / (x + 3); }
    }";
    helps(source, "`out` may overlap `table`: add `restrict`", &[("*out", "*restrict out")]);
    let tested = "void f(int *out, int *in, int n) { for (int i = 0; i < n; i++) out[i] = in[i] + 1; }";
    helps(tested, "which is tested first: add `restrict`", &[("*out", "*restrict out")]);
}

#[test]
fn a_pointer_for_each_part_helps() {
    let source = "void f(int *a, long k, int n) { for (int i = 0; i < n; i++) a[i] = a[k + i] + 1; }";
    let edits = [("*a, long k", "*restrict a, int *restrict rest"), ("a[k + i]", "rest[i]")];
    helps(source, "give each a `restrict` pointer", &edits);
}

#[test]
fn reassociation_helps() {
    let source = "float f(float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }";
    helps(source, "allow `reassoc`", &[("float s", "\n#pragma clang fp reassociate(on)\nfloat s")]);
}

#[test]
fn always_writing_helps() {
    let source = "void f(long *restrict out, long *a, int n) {
        for (int i = 0; i < n; i++) if (__builtin_expect(a[i] < 0, 0)) out[i] = a[i];
    }";
    let edit = ("if (__builtin_expect(a[i] < 0, 0)) out[i] = a[i];", "out[i] = a[i] < 0 ? a[i] : out[i];");
    helps(source, "only some iterations write `out`: write it in all", &[edit]);
}

#[test]
fn reading_before_the_test_helps() {
    let source = "long f(long *a, long *spare, int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) { long x = a[i]; sum += __builtin_expect(x == 0, 0) ? spare[3 * i] : x; }
        return sum;
    }";
    let edits = [("x = a[i];", "x = a[i], y = spare[3 * i];"), ("? spare[3 * i]", "? y")];
    helps(source, "only some iterations read `spare`: read it before the test", &edits);
}

#[test]
fn splitting_a_large_loop_helps() {
    let half = |array: &str| {
        format!("{{ unsigned x = {array}[i]; {} {array}[i] = x; }}", "x = (x ^ x >> 3) * 5 + 1;".repeat(220))
    };
    let source = format!(
        "void f(unsigned *restrict a, unsigned *restrict b, int n) {{ for (int i = 0; i < n; i++) {{ {} /**/ {} }} }}",
        half("a"),
        half("b")
    );
    helps(&source, "split the loop", &[("/**/", "} for (int i = 0; i < n; i++) {")]);
}

#[test]
fn only_a_float_total_is_told_to_reassociate() {
    for body in ["h = h * 31 + a[i]", "x = x * x + a[i]"] {
        let source = format!(
            "float f(int *a, int n, unsigned h, float x) {{ for (int i = 0; i < n; i++) {body}; return h + x; }}"
        );
        let said = remarks(&source, "");
        assert!(said.contains("each iteration waits for") && !said.contains("reassoc"), "{said}");
    }
}

#[test]
fn a_routine_is_named_as_the_cause() {
    let source = "float logf(float); void f(float *restrict o, float *x, long n) { for (long i = 0; i < n; i++) o[i] = logf(x[i]); }";
    let with_errno = remarks(source, "");
    assert!(with_errno.contains("it calls `logf`, which has no vector form"), "{with_errno}");
    let without = remarks(source, "-X -fno-math-errno");
    assert!(without.contains("not vectorized: `logf` is a call for each lane"), "{without}");
}

#[test]
fn a_wide_step_is_not_said_to_outrun_its_stores() {
    let source = "void f(int *restrict out, int *in, long n) { for (long i = 0; i < n; i++) out[i] = in[i] + 1; }";
    let desk = Desk::new().with("in.c", source);
    let said = desk.run("compile in.c --cpu znver3 --remarks -o in.s");
    let cycles: f32 = said.split("a step: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    // The core stores one vector of eight in a cycle, and the figure is rounded.
    assert!(cycles >= 0.12, "{said}");
}
