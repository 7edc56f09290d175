//! What the interpreter makes of small programs. Each expected value is worked out from LLVM's language reference.

use riffle_interp::{Cause, Datum, Machine, Options};

/// Runs `@f`, and shows its lanes or why it stopped.
fn run_with(text: &str, options: Options) -> String {
    let module = riffle_text::parse(text).unwrap_or_else(|error| panic!("{error} in {text}"));
    let result =
        Machine::new(&module, options).and_then(|mut machine| machine.call(module.cx.symbol("f").unwrap(), &[]));
    match result.map_err(|stop| stop.cause) {
        Ok(Datum(lanes)) => {
            let shown = lanes.iter().map(|lane| lane.as_ref().map_or("poison".into(), ToString::to_string));
            shown.collect::<Vec<_>>().join(" ")
        }
        Err(Cause::Undefined(_)) => "undefined".into(),
        Err(cause) => format!("{cause:?}"),
    }
}

/// Each case is a result type, a body whose last instruction gives the result, and that result.
fn check(cases: &[(&str, &str, &str)]) {
    for (ty, body, expected) in cases {
        let (before, last) = body.rsplit_once(';').unwrap_or(("", body));
        let text = format!(
            "@table = constant [2 x i16] [i16 258, i16 -1]\n@word = constant [3 x i8] c\"hi\\00\"\n\
             declare ptr @malloc(i64)\ndeclare void @free(ptr)\ndeclare i64 @strlen(ptr)\ndeclare double @pow(double, double)\n\
             define {ty} @f() {{\n{}\n%result = {last}\nret {ty} %result\n}}",
            before.replace(';', "\n")
        );
        assert_eq!(run_with(&text, Options::default()), *expected, "{body}");
    }
}

#[test]
fn flags_and_bad_counts_give_poison_lane_by_lane() {
    check(&[
        ("<2 x i8>", "add nsw <2 x i8> <i8 127, i8 -1>, <i8 1, i8 1>", "poison 0"),
        ("<2 x i8>", "add nuw <2 x i8> <i8 127, i8 -1>, <i8 1, i8 1>", "128 poison"),
        ("<2 x i8>", "shl <2 x i8> <i8 3, i8 3>, <i8 7, i8 8>", "128 poison"),
        ("<2 x i8>", "ashr exact <2 x i8> <i8 -4, i8 5>, <i8 1, i8 1>", "254 poison"),
        ("<2 x i4>", "trunc nsw <2 x i8> <i8 -8, i8 8> to <2 x i4>", "8 poison"),
        ("i8", "or disjoint i8 3, 1", "poison"),
        ("i1", "icmp samesign ult i8 1, -1", "poison"),
        ("i8", "select i1 true, i8 1, i8 poison", "1"),
        ("i8", "freeze i8 poison", "0"),
        ("<2 x i16>", "bitcast <4 x i8> <i8 1, i8 2, i8 poison, i8 4> to <2 x i16>", "513 poison"),
        ("i3", "bitcast <3 x i1> <i1 true, i1 false, i1 true> to i3", "5"),
        ("i8", "extractelement <2 x i8> zeroinitializer, i64 2", "poison"),
        ("i8", "sdiv i8 -128, -1", "undefined"),
        ("i8", "urem i8 1, poison", "undefined"),
        ("ptr", "%p = alloca ptr; store ptr null, ptr %p; load ptr, ptr %p, !nonnull !{}", "poison"),
        ("ptr", "%p = alloca ptr; store ptr null, ptr %p; load ptr, ptr %p, !nonnull !{}, !noundef !{}", "undefined"),
    ]);
}

#[test]
fn integers_are_exact_at_any_width() {
    check(&[
        ("i129", "add i129 340282366920938463463374607431768211455, 1", "340282366920938463463374607431768211456"),
        ("i8", "%p = mul i256 -3, 5; %q = ashr i256 %p, 200; trunc i256 %q to i8", "255"),
        ("{i64, i1}", "call {i64, i1} @llvm.umul.with.overflow.i64(i64 -1, i64 -1)", "1 1"),
        ("i8", "call i8 @llvm.fshl.i8(i8 -127, i8 -64, i8 10)", "7"),
        ("i32", "call i32 @llvm.bswap.i32(i32 258)", "33619968"),
        ("i8", "call i8 @llvm.ssub.sat.i8(i8 -100, i8 100)", "128"),
        ("i8", "srem i8 -7, 2", "255"),
        ("<2 x i8>", "call <2 x i8> @llvm.riffle.urhadd.v2i8(<2 x i8> <i8 -1, i8 2>, <2 x i8> <i8 -1, i8 3>)", "255 3"),
        (
            "<1 x i16>",
            "call <1 x i16> @llvm.riffle.sqrdmulh.v1i16(<1 x i16> <i16 -32768>, <1 x i16> <i16 -32768>)",
            "32767",
        ),
    ]);
}

#[test]
fn floats_round_once_and_keep_their_signs() {
    check(&[
        ("float", "call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)", "1065353216"),
        ("float", "call float @llvm.minimum.f32(float 0.0, float -0.0)", "2147483648"),
        ("float", "call float @llvm.maxnum.f32(float 0x7FF8000000000000, float 1.0)", "1065353216"),
        ("float", "fdiv ninf float 1.0, 0.0", "poison"),
        ("half", "sitofp i32 2049 to half", "26624"),
        ("<3 x i8>", "fptosi <3 x float> <float -128.5, float 128.0, float -0.5> to <3 x i8>", "128 poison 0"),
        ("<2 x i8>", "call <2 x i8> @llvm.fptoui.sat(<2 x float> <float 300.0, float 0x7FF8000000000000>)", "255 0"),
        ("i1", "call i1 @llvm.is.fpclass.f32(float -0.0, i32 32)", "1"),
        ("i32", "%p = call double @pow(double 2.0, double 10.0); fptosi double %p to i32", "1024"),
    ]);
}

#[test]
fn memory_has_bounds_alignment_and_lifetimes() {
    check(&[
        ("<3 x i8>", "load <3 x i8>, ptr @table, align 1", "2 1 255"),
        ("i64", "load i64, ptr @table, align 1", "undefined"),
        ("i16", "%p = getelementptr i8, ptr @table, i64 1; load i16, ptr %p, align 2", "undefined"),
        ("ptr", "%p = alloca i32; getelementptr inbounds i8, ptr %p, i64 5", "poison"),
        ("i8", "store i8 0, ptr @table; load i8, ptr @table", "undefined"),
        ("i16", "%p = alloca i16; store i8 poison, ptr %p; load i16, ptr %p", "poison"),
        ("i8", "%p = call ptr @malloc(i64 1); call void @free(ptr %p); load i8, ptr %p", "undefined"),
        ("i64", "call i64 @strlen(ptr @word)", "2"),
        ("{i8, i1}", "%p = alloca i8; store i8 4, ptr %p; cmpxchg ptr %p, i8 4, i8 5 seq_cst seq_cst", "4 1"),
        (
            "<3 x i16>",
            "call <3 x i16> @llvm.masked.load.v3i16.p0(ptr @table, i32 2, <3 x i1> <i1 1, i1 0, i1 0>, <3 x i16> splat (i16 9))",
            "258 9 9",
        ),
        ("{<2 x i8>, <2 x i8>}", "call {<2 x i8>, <2 x i8>} @llvm.aarch64.neon.ld2.v2i8.p0(ptr @table)", "2 255 1 255"),
    ]);
}

#[test]
fn what_the_program_leaves_open_follows_the_option() {
    let text = "define i16 @f() {\n%p = alloca i16\n%x = load i16, ptr %p\nret i16 %x\n}";
    assert_eq!(run_with(text, Options { arbitrary: 1, ..Options::default() }), "257");
}

#[test]
fn variadic_arguments_arrive_in_order() {
    let text = "define i64 @second(i32 %n, ...) {\n%list = alloca [4 x i64]\ncall void @llvm.va_start(ptr %list)\n\
        %a = va_arg ptr %list, i32\n%b = va_arg ptr %list, i64\nret i64 %b\n}\n\
        define i64 @f() {\n%r = call i64 (i32, ...) @second(i32 2, i32 7, i64 8)\nret i64 %r\n}";
    assert_eq!(run_with(text, Options::default()), "8");
}

#[test]
fn runaway_programs_meet_a_limit_and_not_the_host_stack() {
    let options = Options { steps: 100_000, memory: 4 << 20, ..Options::default() };
    assert_eq!(run_with("define void @f() {\nbr label %again\nagain:\nbr label %again\n}", options), "StepLimit");
    assert_eq!(run_with("define void @f() {\ncall void @f()\nret void\n}", options), "MemoryLimit");
    assert_eq!(
        run_with(
            "define void @f() {\n%p = alloca i8, i64 100000000\nret void\n}",
            Options { steps: u64::MAX, ..options }
        ),
        "MemoryLimit"
    );
    assert_eq!(run_with("define void @f() {\nbr i1 poison, label %a, label %a\na:\nret void\n}", options), "undefined");
}
