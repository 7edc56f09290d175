//! Inputs at and past the limits of docs/limits.md, and long ones.

use riffle::Compiler;

use crate::Desk;

/// Compiles on a thread with the stack that Rust gives one by default.
fn compile_on_a_small_stack(text: String) -> Result<Vec<u8>, riffle::Error> {
    let compile = move || Compiler::new().threads(1).object(&text);
    std::thread::Builder::new().stack_size(2 << 20).spawn(compile).unwrap().join().unwrap()
}

/// Modules that nest in each way that the text allows.
fn nests(depth: usize) -> [String; 5] {
    let wrap = |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let chain: String =
        (0..depth / 2).fold(String::new(), |chain, level| chain + &format!("%t{level} = type {{ %t{} }}\n", level + 1));
    [
        format!("@g = global {} zeroinitializer", wrap("[1 x ", "i8", "]")),
        format!("@g = global ptr {}", wrap("getelementptr (i8, ptr ", "@g", ", i64 1)")),
        format!(
            "@g = global i8 0\ndefine i64 @f() {{\nret i64 {}\n}}",
            wrap("xor (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)")
        ),
        format!("!0 = {}", wrap("!{", "", "}")),
        format!("{chain}%t{} = type i8\ndefine %t0 @f(ptr %p) {{\n%v = load %t0, ptr %p\nret %t0 %v\n}}", depth / 2),
    ]
}

#[test]
fn nesting_within_the_limit_fits_a_small_stack() {
    for text in nests(riffle_text::MAX_NESTING as usize - 2) {
        assert!(!compile_on_a_small_stack(text).unwrap().is_empty());
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let deep = nests(20_000).map(|text| (text, "nests deeper than the limit"));
    let large = [
        ("@g = global i4097 0", "from 1 to 4096 bits"),
        ("@g = global <4097 x i8> poison", "from 1 to 4096 lanes"),
        ("@g = global [4294967297 x i8] zeroinitializer", "larger than the limit"),
        ("@g = global [4294967296 x [4294967296 x i64]] zeroinitializer", "larger than the limit"),
        ("define void @f(ptr %p) {\nstore [16385 x i8] zeroinitializer, ptr %p\nret void\n}", "larger than the limit"),
        ("@g = global <129 x i4096> poison", "larger than the limit of 65536"),
        (
            "@a = global {[999999999 x i8], i8} {[999999999 x i8] undef, i8 1}
             @b = global {[999999999 x i8], i8} {[999999999 x i8] undef, i8 1}",
            "`@b` takes the variables with contents past the limit",
        ),
        (
            "define void @f() {\n%a = alloca i8, i64 -1\ncall void @f(ptr %a)\nret void\n}",
            "stack frame is larger than the limit",
        ),
        (
            "define void @f(ptr %p) {\ncall void %p(ptr byval([16777217 x i8]) %p)\nret void\n}",
            "arguments of a call are limited",
        ),
        ("%t = type { %t }\n@g = global %t undef", "contains itself"),
    ];
    for (text, cause) in deep.into_iter().chain(large.map(|(text, cause)| (text.to_owned(), cause))) {
        let error = compile_on_a_small_stack(text).unwrap_err();
        assert!(error.message.contains(cause) && error.line > 0 && !error.internal, "{error}");
    }
}

/// A function of a pointer `%p` and a value `%v0`, which has `step` for each number below `LENGTH`, with `#` for the
/// number and `^` for the next; then `unwind` for each, backwards; and returns the last value.
fn long_function(ty: &str, step: &str, unwind: &str) -> String {
    let steps = numbered(step, 0..LENGTH) + &numbered(unwind, (0..LENGTH).rev());
    let last = if step.contains("%v^") { LENGTH } else { 0 };
    format!("define {ty} @f(ptr %p, {ty} %k, {ty} %v0) {{\nb0:\n{steps}ret {ty} %v{last}\n}}\n")
}

fn numbered(line: &str, numbers: impl Iterator<Item = usize>) -> String {
    let fill = |number: usize| line.replace('#', &number.to_string()).replace('^', &(number + 1).to_string());
    numbers.map(|number| fill(number).replace("; ", "\n") + "\n").collect()
}

const LENGTH: usize = 1000;

/// Too small for `LENGTH` frames of any recursion, so that it stands for longer inputs on a larger stack.
const TINY_STACK: usize = 256 << 10;

#[test]
fn no_pass_recurses_along_a_long_input() {
    const TEST: &str = "%c# = load volatile i1, ptr %p";
    let chains = [
        ("i32", "%v^ = add i32 %v#, %k"),
        ("i1", "%v^ = select i1 %v#, i1 %k, i1 false"),
        ("float", "%v^ = fmul fast float %v#, %v#"),
        ("ptr", "%a# = getelementptr i8, ptr %v#, i64 #; %v^ = call ptr @llvm.ptrmask(ptr %a#, i64 -2)"),
        ("<8 x i16>", "%v^ = add <8 x i16> %v#, %k"),
        ("<2 x i32>", "%v^ = shufflevector <2 x i32> %v#, <2 x i32> %k, <2 x i32> <i32 1, i32 0>"),
        ("[2 x i32]", "%v^ = insertvalue [2 x i32] %v#, i32 #, 1"),
    ];
    let mut texts = Vec::from(chains.map(|(ty, step)| long_function(ty, step, "")));
    let flows = [
        ("br i1 %c#, label %b^, label %e#; b^:", "br label %e#; e#:; store volatile i8 0, ptr %p"),
        (
            "br label %b^; b^:",
            "store volatile i8 0, ptr %p; %d# = load volatile i1, ptr %p; br i1 %d#, label %b^, label %e#; e#:",
        ),
        (
            "br i1 %c#, label %t#, label %b^; t#:; %l# = load volatile i8, ptr %p; br label %b^; \
          b^:; %v^ = phi i8 [%v#, %b#], [%l#, %t#]",
            "",
        ),
    ];
    texts.extend(flows.map(|(step, unwind)| long_function("i8", &format!("{TEST}; {step}"), unwind)));
    let all = |line| numbered(line, 0..LENGTH);
    texts.extend([
        format!(
            "define void @f(ptr %p, i32 %x) {{\nswitch i32 %x, label %b0 [{}]\n{}b{LENGTH}:\nret void\n}}",
            all("i32 ^00, label %b#"),
            all("b#:; store volatile i32 #, ptr %p; br label %b^")
        ),
        all("@g# = internal global ptr @g^") + &format!("@g{LENGTH} = global ptr @g0"),
        all("define void @f#() {; call void @f^(); fence seq_cst; ret void; }") + &format!("declare void @f{LENGTH}()"),
        all("!# = !{!^}") + &format!("!{LENGTH} = !{{}}"),
    ]);
    for text in texts {
        let compile = move || assert!(!Compiler::new().threads(1).object(&text).unwrap().is_empty());
        std::thread::Builder::new().stack_size(TINY_STACK).spawn(compile).unwrap().join().unwrap();
    }
}

#[test]
fn a_nest_too_high_to_analyse_still_runs() {
    let enter = numbered("br label %b^; b^:; %i^ = phi i8 [0, %b#], [%j^, %e^]", 0..40);
    let leave = "br label %e^; e^:; %s# = load i32, ptr %p; %t# = add i32 %s#, ^; store i32 %t#, ptr %p; \
                 %j^ = add i8 %i^, 1; %c# = icmp ult i32 %t#, ^00; br i1 %c#, label %b^, label %x#; x#:";
    let text = format!(
        "define void @f(ptr %p) {{\nb0:\nstore i32 0, ptr %p\n{enter}{}ret void\n}}",
        numbered(leave, (0..40).rev())
    );
    assert!(Desk::new().with("in.ll", text).run("check in.ll --inputs 1").contains("1 right"));
}
