//! Assembly text and object files, judged by other people's assemblers, linkers and unwinders.

mod apple;
mod apple_calls;
mod atomics;
#[cfg(target_os = "linux")]
mod embedding;
mod programs;
mod protections;
mod requests;
mod systems;
mod x86;

use std::ffi::OsStr;
use std::path::PathBuf;

use riffle::{Compiler, Emit};
use riffle_pipeline::Architecture::{self, Aarch64, X86_64};
use riffle_pipeline::tools::{self, Tool};

const LINUX: &str = "aarch64-unknown-linux-gnu";
const X86: &str = "x86_64-unknown-linux-gnu";
const ELF: [&str; 2] = [LINUX, X86];
const APPLE: &str = "arm64-apple-macosx11.0.0";
const LINKAGE: &str = include_str!("linkage.ll");

/// Returns 0 if destructors run, handlers are chosen by type, filters hold, and saved registers come back.
const EXCEPTIONS: &str = r#"
    int log;
    struct Guard { int digit; ~Guard() { log = log * 10 + digit; } };
    template <class T> __attribute__((noinline)) void raise(T value) { Guard guard{1}; if (log >= 0) throw value; }
    __attribute__((noinline)) void filtered() throw(int, char) { raise('c'); }
    __attribute__((noinline)) double survive(double kept, int kind) {
        try {
            Guard guard{2};
            if (kind == 0) raise(3); else if (kind == 1) filtered(); else raise(0.5);
        } catch (char) { return kept + 1; } catch (int thrown) { return kept + thrown; } catch (...) { return kept; }
        return -1;
    }
    int main() { return survive(10, 0) + survive(20, 1) + survive(30, 2) != 64 || log != 121212; }
"#;

/// On x86, GNU's assembler misreads a name with a quote, a comma or a semicolon in it.
fn linkage(triple: &str) -> String {
    if triple == X86 { LINKAGE.replace(r"\22expect\22", "expect").replace("; c $,", " c $") } else { LINKAGE.into() }
}

fn run(tool: Tool, args: &[&dyn AsRef<OsStr>], input: &[u8]) -> String {
    let output = tools::output(tool.command().unwrap().args(args), input).unwrap_or_else(|error| panic!("{error}"));
    String::from_utf8_lossy(&output).into_owned()
}

fn clang(triple: &str, flags: &str, source: &str) -> Vec<u8> {
    let mut clang = Tool::Clang.command().unwrap();
    clang.args((triple == X86).then_some("-march=x86-64-v3"));
    clang.args(["-target", triple, "-std=c++14", "-O2", "-xc++", "-", "-o", "-"]).args(flags.split(' '));
    tools::output(&mut clang, source.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// Unoptimised IR for a C++ source.
fn cxx(triple: &str, flag: &str, source: &str) -> String {
    String::from_utf8(clang(triple, &format!("{flag} -Xclang -disable-llvm-passes -S -emit-llvm"), source)).unwrap()
}

/// One module, as Riffle's object and as what `llvm-mc` makes of Riffle's assembly.
struct Built {
    architecture: Architecture,
    folder: tempfile::TempDir,
    assembly: Vec<u8>,
    objects: [PathBuf; 2],
}

impl Built {
    fn new(ir: &str, triple: &str, shared: bool) -> Built {
        let compiler = Compiler::new().target(triple).pic(shared);
        let compile = |emit| compiler.compile(ir, emit).unwrap().bytes;
        let (folder, assembly) = (tempfile::tempdir().unwrap(), compile(Emit::Assembly));
        let objects = ["direct.o", "assembled.o"].map(|name| folder.path().join(name));
        std::fs::write(&objects[0], compile(Emit::Object)).unwrap();
        run(Tool::Llvm("llvm-mc"), &[&"-triple", &triple, &"-filetype=obj", &"-o", &objects[1]], &assembly);
        Built { architecture: if triple == X86 { X86_64 } else { Aarch64 }, folder, assembly, objects }
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.assembly).unwrap()
    }

    /// Both objects, and the one from GNU's assembler.
    fn all_objects(&self) -> Vec<PathBuf> {
        let gnu = self.folder.path().join("gnu.o");
        run(
            Tool::Gcc(self.architecture),
            &[&"-Wa,--fatal-warnings", &"-c", &"-xassembler", &"-", &"-o", &gnu],
            &self.assembly,
        );
        self.objects.iter().cloned().chain([gnu]).collect()
    }

    /// All objects link into programs that succeed.
    fn runs(&self) {
        let program = self.folder.path().join("program");
        for object in &self.all_objects() {
            tools::output(
                tools::linker(self.architecture, &program).unwrap().arg(object).args(["-lstdc++", "-lm"]),
                &[],
            )
            .unwrap();
            tools::output(&mut tools::runner(self.architecture, &program, None).unwrap(), &[])
                .unwrap_or_else(|error| panic!("{object:?}: {error}"));
        }
    }

    /// Both objects link into libraries with the same contents in these sections, and gives one's path.
    fn links_alike(&self, linker: &'static str, flags: &str, sections: &[&str]) -> PathBuf {
        let library = self.folder.path().join("library");
        let [assembled, direct] = [&self.objects[1], &self.objects[0]].map(|object| {
            let mut link = Tool::Llvm(linker).command().unwrap();
            tools::output(link.args(flags.split(' ')).arg(object).arg("-o").arg(&library), &[]).unwrap();
            let mut dump = Tool::Llvm("llvm-objdump").command().unwrap();
            let is_data = |section: &&&str| self.architecture != X86_64 || **section != ".text";
            dump.arg("-s").args(sections.iter().filter(is_data).flat_map(|section| ["-j", section])).arg(&library);
            let code = if sections.iter().all(|section| is_data(&section)) {
                String::new()
            } else {
                x86::instructions(&library)
            };
            code + str::from_utf8(&tools::output(&mut dump, &[]).unwrap()).unwrap()
        });
        assert_eq!(direct.lines().zip(assembled.lines()).find(|(a, b)| a != b), None);
        assert_eq!(direct.len(), assembled.len());
        library
    }

    fn links_alike_for_apple(&self, sections: &[&str]) -> PathBuf {
        let flags = "-dylib -arch arm64 -platform_version macos 11.0 11.0 -undefined dynamic_lookup -fatal_warnings";
        self.links_alike("ld64.lld", flags, sections)
    }
}

#[test]
fn every_kind_of_global_works_in_a_program() {
    for triple in ELF {
        let built = Built::new(&linkage(triple), triple, false);
        built.runs();
        let flags = "-e main --defsym=exit=main -Ttext=0x300000 --section-start=.rodata=0x400000 -Tdata=0x500000";
        built.links_alike("ld.lld", flags, &[".text", ".rodata", ".data"]);
    }
}

#[test]
fn every_kind_of_global_works_as_shared_code() {
    for triple in ELF {
        let built = Built::new(&linkage(triple), triple, true);
        built.runs();
        built.links_alike("ld.lld", "-shared --fatal-warnings", &[".data"]);
    }
}

#[test]
fn linkers_keep_what_is_marked_as_used() {
    let ir = "
        @kept = internal constant [4 x i8] c\"KEPT\"
        @llvm.used = appending global [1 x ptr] [ptr @kept]";
    let apple = "-dylib -arch arm64 -platform_version macos 11.0 11.0 -dead_strip";
    for (triple, linker, flags) in [(LINUX, "ld.lld", "-shared --gc-sections"), (APPLE, "ld64.lld", apple)] {
        let library = Built::new(ir, triple, true);
        let contents = std::fs::read(library.links_alike(linker, flags, &[".rodata", "__const"])).unwrap();
        assert!(contents.windows(4).any(|word| word == b"KEPT"), "{triple}");
    }
}

#[test]
fn exceptions_unwind() {
    for (triple, flag) in [
        (LINUX, "-fPIC"),
        (LINUX, "-mbranch-protection=bti+pac-ret+b-key"),
        (X86, "-fPIC"),
        (X86, "-fno-omit-frame-pointer"),
    ] {
        Built::new(&cxx(triple, flag, EXCEPTIONS), triple, false).runs();
    }
}

#[test]
fn line_tables_map_addresses_to_source() {
    let source = "#line 40 \"dir/a \\\"b\\\".cc\"\nextern \"C\" int f(int *p)\n{\n  return *p;\n}";
    for triple in ELF {
        let built = Built::new(&cxx(triple, "-g", source), triple, false);
        run(Tool::Llvm("llvm-dwarfdump"), &[&"--verify", &built.objects[0]], &[]);
        for object in &built.objects {
            let table = run(Tool::Llvm("llvm-dwarfdump"), &[&"--debug-line", object], &[]);
            assert!(table.contains("     42     10") && table.contains("b\\\".cc"), "{table}");
        }
        assert!(run(Tool::Llvm("llvm-symbolizer"), &[&"--obj", &built.objects[0], &"0"], &[]).contains("a \"b\".cc:4"));
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let cases = [
        ("@\"a\\0Ab\" = global i8 0", LINUX, Emit::Assembly, "ask for an object file"),
        ("@a = global i8 0, section \"a\\22b\"", LINUX, Emit::Assembly, "ask for an object file"),
        ("@.data = global i8 0", LINUX, Emit::Assembly, "ask for an object file"),
        ("@a = global i8 1, align 1073741824", LINUX, Emit::Object, "alignment"),
        ("@.L0 = global i8 0", LINUX, Emit::Assembly, "ask for an object file"),
        ("@\"a\\00b\" = global i8 0", LINUX, Emit::Object, "no object file"),
        ("@a = global i8 1, section \".bss\"", LINUX, Emit::Object, "only zeros"),
        ("@a = global i8 1, section \"nameless\"", APPLE, Emit::Object, "SEGMENT,section"),
        ("@a = constant [3000000000 x i8] zeroinitializer", LINUX, Emit::Object, "too large"),
        ("@a = global {[3000000000 x i8], i8} {[3000000000 x i8] zeroinitializer, i8 1}", LINUX, Emit::Object, "limit"),
    ];
    for (ir, triple, emit, expected) in cases {
        let error = Compiler::new().target(triple).compile(ir, emit).unwrap_err();
        assert!(error.message.contains(expected), "{ir}: {error}");
    }
}
