//! `riffle check` must catch each kind of fault that a vectorizer can make, and name the pass that made it.
//!
//! Each case is a function and a wrong optimization of it. A planted pass puts the second in the place of the first.

use riffle_check::{Call, Checker, Rig, Verdict};
use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::{Emit, Settings};

/// What the check says when a pass turns the body `right` into the body `wrong`.
fn verdict(signature: &str, right: &str, wrong: &str) -> Verdict {
    let define = |name: &str, body: &str| {
        format!("define {} {{\n{}\n}}\n", signature.replace("@f", name), body.replace("; ", "\n"))
    };
    let text = define("@f", right) + &define("@twin", wrong).replace("define", "define internal");
    let settings = Settings::default();
    let checker = Checker { settings: &settings, inputs: 60, seed: 0, rig: None };
    let verdicts = checker.check_passes(&text, |pipeline, module| {
        let twin = module.functions[1].clone();
        pipeline.run_named("verify", module)?;
        pipeline.run_pass("planted", module, |func, _| {
            let symbol = func.symbol;
            *func = twin.clone();
            func.symbol = symbol;
        })
    });
    verdicts.unwrap().remove(0).1
}

#[track_caller]
fn assert_caught(signature: &str, right: &str, wrong: &str) {
    let found = verdict(signature, right, wrong);
    assert!(matches!(found, Verdict::Differs { pass: "planted", .. }), "{found}");
    let found = verdict(signature, right, right);
    assert!(matches!(found, Verdict::Agrees { .. }), "{found}");
}

#[test]
fn a_flag_kept_when_narrowing() {
    assert_caught(
        "i8 @f(i8 %a, i8 %b)",
        "%x = sext i8 %a to i32; %y = sext i8 %b to i32; %s = add nsw i32 %x, %y; %r = trunc i32 %s to i8; ret i8 %r",
        "%r = add nsw i8 %a, %b; ret i8 %r",
    );
}

#[test]
fn a_flag_kept_when_regrouping() {
    assert_caught(
        "i8 @f(i8 %a, i8 %b, i8 %c)",
        "%s = add nsw i8 %a, %b; %r = add nsw i8 %s, %c; ret i8 %r",
        "%s = add nsw i8 %b, %c; %r = add nsw i8 %a, %s; ret i8 %r",
    );
}

#[test]
fn a_shift_count_that_outgrows_its_lane() {
    assert_caught(
        "i8 @f(i8 %a, i8 %n)",
        "%m = and i8 %n, 15; %x = zext i8 %a to i32; %c = zext i8 %m to i32; %s = shl i32 %x, %c; %r = trunc i32 %s to i8; ret i8 %r",
        "%m = and i8 %n, 15; %r = shl i8 %a, %m; ret i8 %r",
    );
}

#[test]
fn poison_let_out_of_a_short_circuit() {
    let tests = "%p = icmp ult i8 %n, 8; %s = shl i8 1, %n; %q = icmp ugt i8 %s, 3";
    assert_caught(
        "i1 @f(i8 %n)",
        &format!("{tests}; %r = select i1 %p, i1 %q, i1 false; ret i1 %r"),
        &format!("{tests}; %r = and i1 %p, %q; ret i1 %r"),
    );
}

#[test]
fn a_near_miss_taken_for_a_deinterleave() {
    let pick = |last| {
        format!(
            "%r = shufflevector <8 x i8> %v, <8 x i8> poison, <4 x i32> <i32 0, i32 poison, i32 4, i32 {last}>; ret <4 x i8> %r"
        )
    };
    assert_caught("<4 x i8> @f(<8 x i8> %v)", &pick(7), &pick(6));
}

#[test]
fn a_load_past_the_last_record() {
    assert_caught(
        "i32 @f(ptr %p)",
        "%a = load i32, ptr %p; %q = getelementptr i32, ptr %p, i64 2; %b = load i32, ptr %q; %r = add i32 %a, %b; ret i32 %r",
        "%v = load <4 x i32>, ptr %p, align 4; %a = extractelement <4 x i32> %v, i64 0; %b = extractelement <4 x i32> %v, i64 2; %r = add i32 %a, %b; ret i32 %r",
    );
}

#[test]
fn a_load_past_an_early_exit() {
    let (first, second) = (
        "%a = load i8, ptr %p; %stop = icmp slt i8 %a, 0",
        "%q = getelementptr i8, ptr %p, i64 1; %b = load i8, ptr %q",
    );
    assert_caught(
        "i8 @f(ptr %p)",
        &format!("{first}; br i1 %stop, label %early, label %late; early:; ret i8 0; late:; {second}; ret i8 %b"),
        &format!("{first}; {second}; %r = select i1 %stop, i8 0, i8 %b; ret i8 %r"),
    );
}

#[test]
fn a_store_to_a_lane_that_the_source_leaves() {
    assert_caught(
        "void @f(ptr %p, i8 %x)",
        "store i8 %x, ptr %p; %q = getelementptr i8, ptr %p, i64 2; store i8 %x, ptr %q; ret void",
        "call void @llvm.memset.p0.i64(ptr %p, i8 %x, i64 3, i1 false); ret void",
    );
}

#[test]
fn a_load_moved_across_a_store_to_it() {
    let (load, store) =
        ("%b = load i32, ptr %q", "%a = load i32, ptr %p; %not = xor i32 %a, -1; store i32 %not, ptr %p");
    assert_caught(
        "i32 @f(ptr %p, ptr %q)",
        &format!("{store}; {load}; ret i32 %b"),
        &format!("{load}; {store}; ret i32 %b"),
    );
}

#[test]
fn floats_regrouped_without_leave() {
    assert_caught(
        "float @f(float %a, float %b, float %c)",
        "%s = fadd float %a, %b; %r = fadd float %s, %c; ret float %r",
        "%s = fadd float %b, %c; %r = fadd float %a, %s; ret float %r",
    );
}

#[test]
fn a_multiply_add_left_unfused() {
    assert_caught(
        "<4 x float> @f(<4 x float> %a, <4 x float> %b, <4 x float> %c)",
        "%r = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c); ret <4 x float> %r",
        "%m = fmul <4 x float> %a, %b; %r = fadd <4 x float> %m, %c; ret <4 x float> %r",
    );
}

#[test]
fn a_select_that_loses_the_sign_of_zero() {
    assert_caught(
        "float @f(float %p)",
        "%c = fcmp ult float %p, 0.0; %r = select i1 %c, float %p, float 0.0; ret float %r",
        "%r = call float @llvm.minimum.f32(float %p, float 0.0); ret float %r",
    );
}

#[test]
fn comparisons_joined_through_a_maximum() {
    let maximum = "call <4 x float> @llvm.aarch64.neon.fmaxnm.v4f32(<4 x float> %a, <4 x float> %b)";
    assert_caught(
        "<4 x i1> @f(<4 x float> %a, <4 x float> %b, <4 x float> %c)",
        "%p = fcmp oge <4 x float> %a, %c; %q = fcmp oge <4 x float> %b, %c; %r = or <4 x i1> %p, %q; ret <4 x i1> %r",
        &format!("%m = {maximum}; %r = fcmp oge <4 x float> %m, %c; ret <4 x i1> %r"),
    );
}

#[test]
fn a_refinement_is_no_fault() {
    for (source, refined) in [
        ("%r = add nsw i8 %a, 100; ret i8 %r", "%r = add i8 %a, 100; ret i8 %r"),
        ("%r = or i8 %a, undef; ret i8 %r", "ret i8 -1"),
        ("%r = udiv i8 %a, %a; ret i8 %r", "ret i8 1"),
    ] {
        let found = verdict("i8 @f(i8 %a)", source, refined);
        assert!(matches!(found, Verdict::Agrees { .. }), "{source}: {found}");
    }
}

#[test]
fn the_bits_of_a_computed_nan_are_open_but_not_whether_it_is_one() {
    let read_as_integer = |value| format!("%y = fsub float %x, 0.0; %r = bitcast float {value} to i32; ret i32 %r");
    let found = verdict("i32 @f(float %x)", &read_as_integer("%y"), &read_as_integer("%x"));
    assert!(matches!(found, Verdict::Agrees { .. }), "{found}");
    assert_caught("float @f(float %x)", "%r = fsub float %x, %x; ret float %r", "ret float 0.0");
}

#[test]
fn the_padding_of_a_stored_bit_is_open_but_not_the_bit() {
    let found = verdict("void @f(ptr %p)", "%v = load i7, ptr %p; store i7 %v, ptr %p; ret void", "ret void");
    assert!(matches!(found, Verdict::Agrees { .. }), "{found}");
    assert_caught("void @f(ptr %p, i1 %b)", "store i1 %b, ptr %p; ret void", "store i1 true, ptr %p; ret void");
}

#[test]
fn an_integer_beside_inexact_floats_must_be_exact() {
    let storing = |number| format!("store i32 {number}, ptr %p; %r = fdiv fast float %x, 3.0; ret float %r");
    assert_caught("float @f(ptr %p, float %x)", &storing(1), &storing(2));
    assert_caught("float @f(ptr %p, float %x)", &storing(-1), &storing(-2));
}

#[test]
fn an_integer_made_of_an_inexact_float_is_open() {
    let bits = |value| format!("%y = {value}; %r = bitcast float %y to i32; ret i32 %r");
    let found =
        verdict("i32 @f(float %x)", &bits("fdiv arcp float %x, 13.0"), &bits("fmul float %x, 0x3FB3B13B20000000"));
    assert!(matches!(found, Verdict::Agrees { .. }), "{found}");
}

#[test]
fn a_fault_behind_a_pointer_in_a_record() {
    let storing = |number| {
        format!(
            "%n = load i32, ptr %v; %some = icmp sgt i32 %n, 0; br i1 %some, label %go, label %end; go:; \
             %field = getelementptr i8, ptr %v, i64 8; %data = load ptr, ptr %field; store i16 {number}, ptr %data; \
             ret void; end:; ret void"
        )
    };
    assert_caught("void @f(ptr %v)", &storing(1), &storing(2));
}

#[test]
fn a_fault_between_two_pointers() {
    let storing = |number| {
        format!(
            "e:; br label %l; l:; %p = phi ptr [%begin, %e], [%next, %l]; store i32 {number}, ptr %p; \
             %next = getelementptr i32, ptr %p, i64 1; %more = icmp ne ptr %next, %end; br i1 %more, label %l, label %x; \
             x:; ret void"
        )
    };
    assert_caught("void @f(ptr %begin, ptr %end)", &storing(1), &storing(2));
}

#[test]
fn code_that_no_input_runs_is_reported() {
    let body =
        "%is = icmp eq i32 %a, 123456789; br i1 %is, label %rare, label %usual; rare:; ret i8 1; usual:; ret i8 0";
    assert_eq!(
        verdict("i8 @f(i32 %a)", body, body).to_string(),
        "agrees on 60 inputs, running 75% of its instructions"
    );
}

#[test]
fn a_function_that_cannot_run_is_reported_as_such() {
    let found = verdict("void @f(i8 %a)", "unreachable", "unreachable");
    assert!(matches!(&found, Verdict::NotExercised(reason) if reason.contains("undefined behaviour")), "{found}");
}

#[test]
fn wrong_machine_code_shows_in_its_result_or_at_a_guard_page() {
    let text = "define i8 @f(i8 %a) {\n%r = add i8 %a, 1\nret i8 %r\n}\ndefine i8 @g(ptr %p) {\n%r = load i8, ptr %p\nret i8 %r\n}";
    let (settings, rig) = (Settings::default(), Rig::new(Aarch64).unwrap());
    let verdicts = Checker { settings: &settings, inputs: 4, seed: 0, rig: Some(&rig) }.check(text).unwrap();
    assert!(
        verdicts.iter().all(|(_, verdict)| *verdict == Verdict::Agrees { inputs: 4, coverage: 100 }),
        "{verdicts:?}"
    );

    let module = riffle_text::parse(text).unwrap();
    let calls = ["f(1)", "g([0; 64]+63)"].map(|call| Call::parse(call, &module).unwrap());
    let wrong = text
        .replace("add", "sub")
        .replace("%r = load i8, ptr %p", "%wide = load volatile i16, ptr %p, align 1\n%r = trunc i16 %wide to i8");
    let outcomes = rig
        .run(text, &Settings::default().compile(&wrong, Emit::Object).unwrap().bytes, None, &[&calls[0], &calls[1]])
        .unwrap();
    assert_eq!(outcomes[0].as_ref().unwrap().result.bits(0), Some(0));
    assert_eq!(outcomes[1].as_ref().unwrap_err().to_string(), "it touches memory that it was not given");
}

#[test]
fn an_array_of_flags_stands_beside_wild_numbers() {
    let body = |op: &str| {
        format!(
            "%v = load <32 x i8>, ptr %p, align 1; %b = trunc nuw <32 x i8> %v to <32 x i1>; %m = bitcast <32 x i1> %b to i32; \
             %one = load i8, ptr %p; %first = trunc nuw i8 %one to i1; %x = load i32, ptr %q; %y = {op} i32 %x, 30; \
             %z = xor i32 %y, %m; %r = select i1 %first, i32 %z, i32 0; ret i32 %r"
        )
    };
    assert_caught("i32 @f(ptr noalias %p, ptr noalias %q)", &body("ashr"), &body("lshr"));
}
