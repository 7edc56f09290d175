//! Inline and module-level assembly, from C to a running program.

mod random;

use std::fs;
use std::process::Command;

use riffle::{Compiler, Emit};
use riffle_pipeline::Architecture::{self, Aarch64, X86_64};
use riffle_pipeline::tools::{self, Tool};
use tempfile::TempDir;

/// Runs the command in a folder, and returns its output, or its error if it fails.
fn riffle(folder: &TempDir, line: &str) -> Result<String, String> {
    let mut riffle = Command::new(env!("CARGO_BIN_EXE_riffle"));
    let output = tools::output(riffle.current_dir(folder.path()).args(line.split_whitespace()), &[]);
    output.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.message)
}

fn folder_with(name: &str, source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    folder
}

/// Links `out.o` and returns what it prints.
fn run_object(folder: &TempDir, libraries: &[&str]) -> String {
    run_object_of(Aarch64, folder, libraries)
}

fn run_object_of(architecture: Architecture, folder: &TempDir, libraries: &[&str]) -> String {
    let program = folder.path().join("program");
    tools::output(tools::linker(architecture, &program).unwrap().arg(folder.path().join("out.o")).args(libraries), &[])
        .unwrap();
    String::from_utf8(tools::output(&mut tools::runner(architecture, &program, None).unwrap(), &[]).unwrap()).unwrap()
}

#[test]
fn every_kind_of_x86_operand_gives_what_c_does() {
    let folder = folder_with("in.c", include_str!("operands_x86.c"));
    for flags in ["-O0", "-O2 -g", "-O2 -fno-omit-frame-pointer -fcf-protection -fPIC"] {
        riffle(&folder, &format!("cc --target=x86_64-linux-gnu -w {flags} -c in.c -o out.o")).unwrap();
        assert_eq!(run_object_of(X86_64, &folder, &[]), "done\n", "with {flags}");
    }
}

#[test]
fn a_template_in_intel_syntax_has_its_destination_first() {
    let source = r#"
        int printf(const char *, ...);
        int main(void) {
            volatile long five = 5;
            long result, cell[2] = {100, 2000};
            __asm__("mov %0, %1; add %0, %2; add %0, %H2; imul {%3, %0|%0, %3}"
                    : "=&r"(result) : "r"(five), "m"(cell), "i"(2));
            printf("%ld", result);
        }"#;
    let folder = folder_with("in.c", source);
    riffle(&folder, "compile in.c --cpu x86-64-v3 -X -masm=intel --emit ir -o printed.ll").unwrap();
    riffle(&folder, "compile printed.ll -o out.o").unwrap();
    assert_eq!(run_object_of(X86_64, &folder, &[]), "4210");
}

#[test]
fn every_kind_of_operand_gives_what_c_does() {
    let folder = folder_with("in.c", include_str!("operands.c"));
    for flags in ["-O0", "-O2 -g", "-O2 -fomit-frame-pointer -mbranch-protection=standard -mfix-cortex-a53-835769"] {
        riffle(&folder, &format!("cc -w {flags} -c in.c -o out.o")).unwrap();
        assert_eq!(run_object(&folder, &[]), "done\n", "with {flags}");
    }
}

#[test]
fn the_ir_that_is_printed_means_the_same_to_llvm() {
    let (before, after) = include_str!("operands.c").split_once("/* Branches, a jump table").unwrap();
    // LLVM's own branches do not reach across `.space`, and it takes a clobber of x29 for a mistake.
    let main = &after[after.find("int main").unwrap()..];
    let source = format!("{before}#define distances(which, bits) (bits == 4 ? 108 : bits == 1 ? 35 : -5)\n{main}");
    // It also keeps `y` for SVE, and copies a statement that defines a label.
    let source = source.replace("    clobbers(five, seven);\n", "").replace("+y", "+w").replace("i < 3", "i < 1");
    // And it crashes on an integer of 128 bits that is tied to a vector.
    let folder = folder_with("in.c", &source.replace("    wide_integers(five, seven);\n", ""));
    riffle(&folder, "compile in.c -X -w --emit ir -o once.ll").unwrap();
    riffle(&folder, "compile once.ll -O0 --emit ir -o twice.ll").unwrap();
    let mut clang = tools::clang(Aarch64).unwrap();
    tools::output(clang.current_dir(folder.path()).args(["-w", "-O1", "-c", "twice.ll", "-o", "out.o"]), &[]).unwrap();
    // Only Riffle promises that a byte fills its register.
    assert!(run_object(&folder, &[]).ends_with("done\n"));
    riffle(&folder, "compile twice.ll -o out.o").unwrap();
    assert_eq!(run_object(&folder, &[]), "done\n");
}

#[test]
fn random_statements_keep_their_registers_apart() {
    for (architecture, flags) in [(Aarch64, "-O0"), (Aarch64, "-O2"), (X86_64, "-O0"), (X86_64, "-O2")] {
        let (folder, triple) =
            (folder_with("in.c", &random::program(architecture, 1, 12)), tools::triple(architecture));
        riffle(&folder, &format!("cc --target={triple} -w {flags} -c in.c -o out.o")).unwrap();
        assert_eq!(run_object_of(architecture, &folder, &[]), "done\n", "for {architecture} with {flags}");
    }
}

const THROWER: &str = r#"
    extern "C" int puts(const char *);
    struct Guard { ~Guard() { asm volatile("nop\nnop\nnop"); puts("cleaned"); } };
    [[gnu::noinline]] void fail(int code) { asm volatile(".rept 9\nnop\n.endr"); if (code) throw code; }
    int main(int count, char **) {
        asm volatile("nop\nnop" ::: "x19", "d8");
        try { Guard guard; fail(0); asm volatile("nop\nnop\nnop\nnop\nnop"); fail(count); }
        catch (int) { puts("caught"); }
    }"#;

#[test]
fn exceptions_find_their_landing_pads_past_a_template() {
    let folder = folder_with("in.cpp", THROWER);
    riffle(&folder, "c++ -O2 -c in.cpp -o out.o").unwrap();
    assert_eq!(run_object(&folder, &["-lstdc++"]), "cleaned\ncaught\n");
}

#[test]
fn mach_o_objects_are_assembled_and_link() {
    let switch = "int pick(int n, int x) { switch (n) { case 0: asm(\"nop\"); return x; case 1: return x / 3; \
        case 2: return x * x; case 3: return -x; case 4: fail(x); } asm goto(\"cbz %w0, %l1\" :: \"r\"(x) :: out); \
        return 7; out: return 9; }";
    let folder = folder_with("in.cpp", &format!("{THROWER}{switch}"));
    riffle(&folder, "c++ --target=arm64-apple-macosx11 -O2 -g -c in.cpp -o out.o").unwrap();
    let mut linker = Tool::Llvm("ld64.lld").command().unwrap();
    let line = "-arch arm64 -platform_version macos 11 11 -dylib -undefined dynamic_lookup out.o -o out.dylib";
    tools::output(linker.current_dir(folder.path()).args(line.split(' ')), &[]).unwrap();
    let mut dump = Tool::Llvm("llvm-objdump").command().unwrap();
    let code = tools::output(dump.current_dir(folder.path()).args(["-d", "out.dylib"]), &[]).unwrap();
    assert!(String::from_utf8(code).unwrap().matches("nop").count() >= 20);
}

#[test]
fn a_debugger_finds_the_lines_and_the_frame_past_a_template() {
    let source = "int g(int);\nint f(int x) {\n__asm__ volatile(\".rept 64\\nnop\\n.endr\");\nreturn g(x) + 1;\n}\n";
    let folder = folder_with("in.c", source);
    let tool = |name, line: &str| {
        let mut tool = Tool::Llvm(name).command().unwrap();
        String::from_utf8(tools::output(tool.current_dir(folder.path()).args(line.split(' ')), &[]).unwrap()).unwrap()
    };
    for triple in ["arm64-apple-macosx11", "aarch64-linux-gnu"] {
        riffle(&folder, &format!("cc --target={triple} -O2 -g -c in.c -o out.o")).unwrap();
        tool("llvm-dwarfdump", "--verify out.o");
        let code = tool("llvm-objdump", "-d out.o");
        for (mnemonic, place) in [("\tnop", "in.c:3:"), ("\tbl\t", "in.c:4:")] {
            let address = code.lines().rfind(|line| line.contains(mnemonic)).unwrap().split(':').next().unwrap().trim();
            let found = tool("llvm-symbolizer", &format!("--obj out.o 0x{address}"));
            assert!(found.starts_with("f\n") && found.contains(place), "{triple}: {found}");
        }
    }
    let size = 4 * tool("llvm-objdump", "-d out.o").lines().filter(|line| line.starts_with(' ')).count();
    assert!(size > 256 && tool("llvm-nm", "-S out.o").contains(&format!("{size:016x} T f")));
    assert!(tool("llvm-dwarfdump", "--eh-frame out.o").contains(&format!("pc=00000000...{size:08x}")));
}

#[test]
fn the_assembler_gets_its_flags_and_its_warnings_have_their_lines() {
    let folder = folder_with("in.c", "void f(void) {\n__asm__(\".include \\\"more.s\\\"\");\n}");
    fs::create_dir(folder.path().join("parts")).unwrap();
    fs::write(folder.path().join("parts/more.s"), ".macro old\n.warning \"outdated\"\n.endm\n").unwrap();
    assert!(riffle(&folder, "cc -c in.c").unwrap_err().contains("in.c:2"));
    for flags in ["-Iparts", "-Wa,-Iparts", "-Xassembler -Iparts"] {
        riffle(&folder, &format!("cc {flags} -ffixed-x18 -mstack-probe-size=8192 -c in.c")).unwrap();
    }
    fs::write(
        folder.path().join("in.c"),
        "__asm__(\".include \\\"parts/more.s\\\"\");\nvoid f(void) {\n__asm__(\"old\");\n}",
    )
    .unwrap();
    riffle(&folder, "cc -c in.c").unwrap();
    for flag in ["-Werror", "-Wa,--fatal-warnings"] {
        let error = riffle(&folder, &format!("cc {flag} -c in.c")).unwrap_err();
        assert!(error.contains("in.c:3") && error.contains("outdated"), "{error}");
    }
}

#[test]
fn run_calls_a_function_that_has_assembly() {
    let source = r#"void reverse(unsigned *word) { __asm__("rev %w0, %w0" : "+r"(*word)); }"#;
    assert_eq!(
        riffle(&folder_with("in.c", source), "run in.c --target aarch64-linux-gnu reverse([1])").unwrap(),
        "void\n%0 = [16777216]\n"
    );
}

/// Build systems ask what the assembler knows by compiling such files.
#[test]
fn a_probe_passes_only_where_the_assembler_takes_it() {
    let dot = "sdot v3.4s, v4.16b, v5.16b";
    for (text, flags, passes) in [
        (format!("__asm__(\"{dot}\");"), "", false),
        (format!("__asm__(\"{dot}\");"), "-march=armv8.4-a", true),
        (format!("__asm__(\".arch armv8.4-a\\n{dot}\");"), "", true),
        (format!("void f(void) {{ __asm__(\"{dot}\"); }}"), "", false),
        (format!("__attribute__((target(\"dotprod\"))) void f(void) {{ __asm__(\"{dot}\"); }}"), "", true),
        ("void f(void) { __asm__(\"ptrue p0.b\" ::: \"p0\"); }".into(), "", false),
        ("void f(void) { __asm__(\"ptrue p0.b\" ::: \"p0\"); }".into(), "-march=armv9-a", true),
        ("void f(void) { __asm__(\"ptrue p0.b\" ::: \"p0\"); }".into(), "-mcpu=cortex-x925", true),
        ("void f(void) { __asm__(\"smstart\"); }".into(), "-mcpu=apple-m4", true),
    ] {
        let folder = folder_with("in.c", &text);
        let outcome = riffle(&folder, &format!("cc {flags} -c in.c -o out.o"));
        assert_eq!(outcome.is_ok(), passes, "{text} with `{flags}`: {outcome:?}");
        assert_eq!(folder.path().join("out.o").exists(), passes);
    }
}

fn function(body: &str) -> String {
    format!(
        "target triple = \"aarch64-linux-gnu\"\ndefine void @f(i64 %x, <4 x i32> %v) {{\n  {body}\n  ret void\n}}\n"
    )
}

#[test]
fn a_template_that_changes_the_architecture_leaves_riffles_own_instructions_alone() {
    let body = r#"call void asm sideeffect ".arch armv8-a", ""()
        %p = inttoptr i64 %x to ptr
        %old = atomicrmw add ptr %p, i32 1 seq_cst"#;
    riffle(&folder_with("in.ll", &function(body)), "compile in.ll --cpu neoverse-n1 -o out.o").unwrap();
}

#[test]
fn the_assemblers_error_has_the_statements_line() {
    let folder = folder_with("in.ll", &function(r#"call void asm sideeffect "nop\0Afrobnicate x0", ""()"#));
    let error = riffle(&folder, "compile in.ll -o out.o").unwrap_err();
    assert!(error.contains("in.ll:3") && error.contains("frobnicate"), "{error}");
    assert!(!folder.path().join("out.o").exists());

    let error = riffle(&folder_with("in.ll", "\nmodule asm \"nop\"\nmodule asm \"nup\""), "llc in.ll -filetype=obj");
    assert!(error.unwrap_err().contains("in.ll:3"));
}

#[test]
fn the_library_pastes_templates_and_makes_objects_only_without_instructions() {
    let text = function(r#"call void asm sideeffect "prfm pldl1keep, ${0:a} // $$5 @", "r"(i64 %x)"#);
    assert!(Compiler::new().assembly(&text).unwrap().contains("prfm pldl1keep, [x0] // $5 @"));
    let error = Compiler::new().compile(&text, Emit::Object).unwrap_err();
    assert!(error.line == 3 && error.message.contains("Emit::Assembly"), "{error}");
    let error = Compiler::new().compile("module asm \"nop\"", Emit::Object).unwrap_err();
    assert!(error.line == 1 && error.message.contains("module-level assembly"), "{error}");

    let text =
        "module asm \"// first\"\n".to_owned() + &function(r##"call void asm sideeffect "# at $0", "r"(i64 %x)"##);
    assert!(Compiler::new().assembly(&text).unwrap().contains("# at x0"));
    Compiler::new().object(&text).unwrap();
}

#[test]
fn statements_that_cannot_be_met_are_refused() {
    let many = format!(r#"call void asm "nop", "{}"({})"#, ["r"; 30].join(","), ["i64 %x"; 30].join(","));
    for (body, cause) in [
        (r#"call void asm "add x0, x0, $0", "I"(i64 %x)"#, "not a constant that fits its constraint `I`"),
        (r#"call void asm "add x0, x0, $0", "I"(i64 4097)"#, "not a constant that fits"),
        (r#"call void asm "nop", "@3Upa"(i64 %x)"#, "`@3Upa` of this inline assembly is not supported"),
        (r#"call void asm "nop", "r"(<4 x i32> %v)"#, "a type that does not fit"),
        (r#"call void asm "mov ${0:q}, x0", "r"(i64 %x)"#, "the modifier `q`"),
        (r#"call void asm "mov $1, x0", "r"(i64 %x)"#, "`$1` is no operand"),
        (r#"call void asm "nop", "{x1},{x1}"(i64 %x, i64 1)"#, "one of them twice"),
        (r#"call void asm "nop", "0"(i64 %x)"#, "tied to no output"),
        (r#"%r = call i64 asm "nop", ""()"#, "does not match the outputs"),
        ("%p = alloca i8, i64 %x\ncall void asm sideeffect \"nop\", \"r,~{fp}\"(ptr %p)", "the frame pointer"),
        (&many.replace("asm", "asm sideeffect"), "more registers than there are"),
    ] {
        let error = Compiler::new().assembly(&function(body)).unwrap_err();
        assert!(error.message.contains(cause) && error.line >= 3, "{body}: {error}");
    }
}
