//! Apple's calling convention, run against clang's. Functions that need no relocation are lifted out of Mach-O objects
//! and called from a Linux program, so that each compiler's caller meets the other's callee.

use riffle::{Compiler, Emit};
use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::tools::{self, Tool};

use crate::{APPLE, clang, run};

const PRELUDE: &str = "
    #include <stdarg.h>
    typedef unsigned long word;
    typedef int ints __attribute__((vector_size(16)));
    struct Floats { float a, b, c; };
    struct Small { char a; short b; };
    struct Large { long a, b, c; };
    #define MIX(x) hash = hash * 31 + (word)(long)(x)
";

/// The parameters, the callee's body, and the arguments as functions of `n`.
const SIGNATURES: [(&str, &str, &str); 2] = [
    (
        "signed char a, __int128 b, unsigned short c, Small d, Large e, Floats f, Floats g, Floats h, long i, long j, \
         signed char k, short l, bool m, int o, float p, __int128 q, ints r, char s, double t",
        "MIX(a); MIX(b >> 64); MIX(c); MIX(d.b); MIX(e.c); MIX(f.a); MIX(g.b); MIX(h.c); MIX(i); MIX(j); \
         MIX(k); MIX(l); MIX(m); MIX(o); MIX(p); MIX(q >> 64); MIX(r[3]); MIX(s); MIX(t);",
        "-n, (__int128)n << 65, -3 * n, {1, short(n)}, {n, n, 5 * n}, {float(n), 0, 0}, {0, float(n + 1), 0}, \
         {0, 0, float(n + 2)}, n + 3, n + 4, -5 * n, -7 * n, n > 0, n + 5, n + 6, (__int128)n << 67, ints{} + int(n), \
         n + 7, n + 8",
    ),
    (
        "char a, ...",
        "va_list v; va_start(v, a); MIX(a); MIX(va_arg(v, int)); MIX(va_arg(v, double)); \
         MIX(va_arg(v, __int128) >> 64); MIX(va_arg(v, Floats).c); MIX(va_arg(v, Large).b); MIX(va_arg(v, long));",
        "n, int(-n), double(n + 1), (__int128)n << 66, Floats{0, 0, float(n + 2)}, Large{n, 3 * n, n}, n + 4",
    ),
];

/// Assembly for a Linux program that holds clang's code for the function as `NAME0`, and Riffle's as `NAME1`.
fn lift(name: &str, function: &str, folder: &std::path::Path) -> String {
    let source = format!("{PRELUDE}{function}");
    let ir = clang(APPLE, "-Xclang -disable-llvm-passes -fno-stack-protector -S -emit-llvm", &source);
    let ours = Compiler::new().compile(std::str::from_utf8(&ir).unwrap(), Emit::Object).unwrap().bytes;
    let mut assembly = String::new();
    for (index, bytes) in [clang(APPLE, "-fno-stack-protector -c", &source), ours].iter().enumerate() {
        let [object, text] = ["o", "bin"].map(|extension| folder.join(format!("{name}{index}.{extension}")));
        std::fs::write(&object, bytes).unwrap();
        assert!(!run(Tool::Llvm("llvm-objdump"), &[&"-dr", &object], &[]).contains("ARM64_RELOC"), "{name}{index}");
        run(Tool::Llvm("llvm-objcopy"), &[&format!("--dump-section=__TEXT,__text={}", text.display()), &object], &[]);
        assembly += &format!(".globl {name}{index}\n.p2align 4\n{name}{index}: .incbin {text:?}\n");
    }
    assembly
}

#[test]
fn calls_to_and_from_clang_agree() {
    const MAIN: &str = "
        long caller0(void (*)(), long), caller1(void (*)(), long);
        void callee0(), callee1();
        int main() { long right = caller0(callee0, 9); return (caller0(callee1, 9) != right) + 2 * (caller1(callee0, 9) != right); }";
    for (params, body, args) in SIGNATURES {
        let folder = tempfile::tempdir().unwrap();
        let callee = format!("word callee({params}) {{ word hash = 0; {body} return hash; }}");
        let caller = format!("word caller(word (*callee)({params}), long n) {{ return callee({args}); }}");
        let [lifted, main, program] = ["lifted.s", "main.c", "program"].map(|name| folder.path().join(name));
        std::fs::write(&lifted, lift("callee", &callee, folder.path()) + &lift("caller", &caller, folder.path()))
            .unwrap();
        std::fs::write(&main, MAIN).unwrap();
        tools::output(tools::linker(Aarch64, &program).unwrap().args([main, lifted]), &[]).unwrap();
        tools::output(&mut tools::runner(Aarch64, &program, None).unwrap(), &[])
            .unwrap_or_else(|error| panic!("{params}: {error}"));
    }
}
