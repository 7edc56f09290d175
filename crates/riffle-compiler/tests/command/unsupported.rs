//! Each entry of docs/unsupported.md is refused, with its line and its cause.

use riffle::Compiler;

/// Modules, and part of the message that each gets. `; ` stands for a new line.
const MODULES: &[(&str, &str)] = &[
    ("@g = global ptr addrspace(270) null", "32-bit pointers"),
    ("declare void @f(<vscale x 4 x i32>)", "scalable"),
    ("define void @f(x86_fp80 %a) {; ret void; }", "x86_fp80"),
    ("define void @f(ptr %p) {; %v = load {i8, [2 x x86_fp80]}, ptr %p; ret void; }", "x86_fp80"),
    ("define void @f(ptr addrspace(257) %a) {; ret void; }", "segments"),
    ("@g = global ppc_fp128 zeroinitializer", "ppc_fp128"),
    ("define void @f(x86_mmx %a) {; ret void; }", "x86_mmx"),
    ("define void @f(x86_amx %a) {; ret void; }", "x86_amx"),
    ("define void @f(token %a) {; ret void; }", "token"),
    (r#"define void @f(target("aarch64.svcount") %a) {; ret void; }"#, "target"),
    ("define void @f(label %a) {; ret void; }", "label"),
    ("define void @f(metadata %a) {; ret void; }", "metadata"),
    ("define aarch64_vector_pcs void @f() {; ret void; }", "aarch64_vector_pcs"),
    ("define swiftcc void @f() {; ret void; }", "swiftcc"),
    ("define preserve_mostcc void @f() {; ret void; }", "preserve_mostcc"),
    ("define void @f(ptr swiftself %a) {; ret void; }", "swiftself"),
    ("define void @f(ptr swifterror %a) {; ret void; }", "swifterror"),
    ("define void @f(ptr swiftasync %a) {; ret void; }", "swiftasync"),
    ("define void @f(ptr inalloca(i8) %a) {; ret void; }", "inalloca"),
    ("define void @f(ptr preallocated(i8) %a) {; ret void; }", "preallocated"),
    ("define void @f(ptr byref(i8) %a) {; ret void; }", "byref"),
    ("define void @f() naked {; unreachable; }", "naked"),
    (r#"define void @f() gc "shadow-stack" {; ret void; }"#, "gc"),
    ("define void @f() prefix i32 1 {; ret void; }", "prefix"),
    ("define void @f() prologue i32 1 {; ret void; }", "prologue"),
    (r#"define void @f() partition "a" {; ret void; }"#, "partition"),
    (r#"@g = global i8 0, code_model "large""#, "code_model"),
    ("define void @f(double sret(i8) %a) {; ret void; }", "only a pointer"),
    ("define void @f(ptr nest %a, ptr nest %b) {; ret void; }", "only one parameter"),
    ("define [20 x i64] @f(ptr sret(i8) %a) {; ret [20 x i64] poison; }", "in memory"),
    ("define void @f() {; resume {double, i32} zeroinitializer; }", "landing pad"),
    (r#"define void @f() "aarch64_new_za" {; ret void; }"#, "aarch64_new_za"),
    ("define void @f() shadowcallstack {; ret void; }", "shadowcallstack"),
    (r#"define void @f() "zero-call-used-regs"="all" {; ret void; }"#, "zero-call-used-regs"),
    (r#"define void @f() "target-features"="+harden-sls-blr" {; ret void; }"#, "speculation"),
    ("@g = ifunc void (), ptr @f; define ptr @f() {; ret ptr null; }", "ifunc"),
    (
        "define void @f(ptr %p, ...) {; musttail call void (ptr, ...) %p(ptr %p, ...); ret void; }",
        "forwarding variadic",
    ),
    ("define ptr @f() {; ret ptr blockaddress(@g, %b); }; define void @g() {; br label %b; b:; ret void; }", "block"),
    ("@g = global i8 0; @h = global i64 xor (i64 ptrtoint (ptr @g to i64), i64 1)", "relocation"),
    ("@g = global i8 0; @h = global i8 ptrtoint (ptr @g to i8)", "relocation"),
];

/// As `MODULES`, for the body of a function of a pointer `%p`.
const BODIES: &[(&str, &str)] = &[
    ("%s = catchswitch within none [label %b] unwind to caller; b:", "Windows"),
    ("call void %p(i64 byval(i8) 0)", "only a pointer"),
    ("%v = atomicrmw xchg ptr %p, <2 x ptr> zeroinitializer seq_cst, align 16", "atomic"),
    ("%v = call double @llvm.readcyclecounter(); store double %v, ptr %p", "readcyclecounter"),
    (r#"call void asm "", "=*m,0"(ptr elementtype(i8) %p, i32 1)"#, "another size"),
    (r#"call void %p() "aarch64_pstate_sm_enabled""#, "aarch64_pstate_sm_enabled"),
    ("%q = getelementptr <8 x i1>, ptr %p, i64 0, i64 3", "whole bytes"),
    ("%v = call <4 x i32> @llvm.aarch64.neon.uaddv(<4 x i32> zeroinitializer); store <4 x i32> %v, ptr %p", "uaddv"),
    ("%s = cleanuppad within none []", "Windows"),
    ("%v = load i256, ptr %p; %f = sitofp i256 %v to float; store float %f, ptr %p", "128 bits"),
    (r#"call void %p() ["deopt"()]"#, "bundle"),
    ("%v = va_arg ptr %p, <8 x i32>; store <8 x i32> %v, ptr %p", "va_arg"),
    (
        r#"invoke void asm sideeffect unwind "", ""() to label %a unwind label %b; b:; %l = landingpad {ptr, i32} cleanup; unreachable; a:"#,
        "invoke",
    ),
    (
        "invoke void %p() to label %a unwind label %b; b:; %l = landingpad i8 cleanup; store i8 %l, ptr %p; unreachable; a:",
        "landing pad",
    ),
    (r#"call void asm sideeffect "nop", ""()"#, "needs an assembler"),
    (r#"callbr void asm "", "!i"() to label %a [label %a]; a:"#, "needs an assembler"),
    ("store atomic i32 0, ptr %p seq_cst, align 2", "atomic"),
    ("store atomic i256 0, ptr %p seq_cst, align 32", "atomic"),
];

/// Calls, each of which is refused by the intrinsic's name.
const INTRINSICS: &[&str] = &[
    "<4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %w, <16 x i8> %q, <16 x i8> %q)",
    "<4 x i32> @llvm.vp.add.v4i32(<4 x i32> %w, <4 x i32> %w, <4 x i1> %m, i32 3)",
    "i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %w, <4 x i1> %m, i32 0)",
    "<4 x i32> @llvm.matrix.transpose.v4i32(<4 x i32> %w, i32 2, i32 2)",
    "<4 x i32> @llvm.smul.fix.v4i32(<4 x i32> %w, <4 x i32> %w, i32 3)",
    "i64 @llvm.aarch64.sve.cntb(i32 31)",
    "ptr @llvm.aarch64.irg(ptr %p, i64 0)",
    "i64 @llvm.ptrauth.sign(i64 1, i32 0, i64 0)",
    "i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i64) %p)",
    "<16 x i8> @llvm.aarch64.neon.vluti2.laneq.v16i8.v16i8(<16 x i8> %q, <16 x i8> %q, i32 0)",
    "<4 x i32> @llvm.aarch64.crypto.sm3tt1a(<4 x i32> %w, <4 x i32> %w, <4 x i32> %w, i64 1)",
    "i64 @llvm.coro.size.i64()",
    "i64 @llvm.x86.rdtsc()",
];

#[test]
fn each_is_refused_with_its_line_and_cause() {
    let function = |body: &str| {
        let head = "@f(ptr %p, <4 x i32> %w, <16 x i8> %q, <4 x i1> %m) personality ptr @personality";
        format!("declare i32 @personality(...); define void {head} {{; {body}; ret void; }}")
    };
    let modules = MODULES.iter().map(|&(text, cause)| (text.to_owned(), cause));
    let bodies = BODIES.iter().map(|&(body, cause)| (function(body), cause));
    let calls = INTRINSICS.iter().map(|call| {
        let (ty, name) = call.split_once('(').and_then(|(head, _)| head.split_once(" @")).unwrap();
        (function(&format!("%r = call {call}; store {ty} %r, ptr %p")), name)
    });
    let mut wrong = Vec::new();
    for (text, cause) in modules.chain(bodies).chain(calls) {
        for level in [0, 3] {
            match Compiler::new().level(level).cpu("generic").object(&text.replace("; ", "\n")) {
                Err(error) if error.message.contains(cause) && error.line > 0 && !error.internal => {}
                outcome => wrong.push(format!("{text}\n  -O{level}: {:?}", outcome.map(drop))),
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_concerns_the_whole_module_is_refused_by_its_cause() {
    let cases = [
        (r#"target datalayout = "E-m:e-i64:64""#, "big-endian"),
        (r#"target datalayout = "e-p:32:32""#, "32-bit"),
        (r#"target triple = "aarch64-pc-windows-msvc""#, "windows"),
        (r#"module asm "nop""#, "module-level assembly"),
    ];
    for (text, cause) in cases {
        let error = Compiler::new().object(text).unwrap_err();
        assert!(error.message.to_lowercase().contains(cause) && !error.internal, "{error}");
    }
}
