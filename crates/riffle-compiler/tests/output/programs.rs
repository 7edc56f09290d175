//! Behaviour that only a whole program shows, and names and code that must survive an assembler.

use std::fs;
use std::path::Path;

use riffle_pipeline::tools::{self, Tool};

use crate::{Built, ELF, LINUX, clang, cxx, run};

/// Links objects and runs them.
fn outcome(built: &Built, others: &[&Path], argument: &str) -> Result<Vec<u8>, riffle::Error> {
    let program = built.folder.path().join("program");
    tools::output(tools::linker(built.architecture, &program)?.arg(&built.objects[0]).args(others), &[]).unwrap();
    tools::output(tools::runner(built.architecture, &program, None)?.arg(argument), &[])
}

#[test]
fn the_stack_protector_stops_an_overflow() {
    let source = r#"
        extern "C" char *strcpy(char *, const char *);
        __attribute__((noinline)) int first(const char *text) { char copy[16]; return *(volatile char *)strcpy(copy, text); }
        int main(int, char **arguments) { return first(arguments[1]) != 'a'; }"#;
    for triple in ELF {
        let built = Built::new(&cxx(triple, "-fstack-protector-strong", source), triple, false);
        outcome(&built, &[], &"a".repeat(15)).unwrap();
        let error = outcome(&built, &[], &"a".repeat(40)).unwrap_err();
        assert!(error.message.contains("stack smashing detected"), "{error}");
    }
}

/// A vector step may read a record's gap only if the source goes on to the record after it, which it does not when the
/// index wraps. Here the last record before the wrap ends at an unmapped page.
#[test]
fn a_gap_is_not_read_where_the_index_wraps() {
    let source = r#"
        #include <sys/mman.h>
        __attribute__((noinline)) unsigned char sum(unsigned char *bytes, unsigned first, unsigned long count) {
            unsigned char total = 0;
            for (unsigned long at = 0; at < count; at++) total += bytes[2ul * (first + (unsigned)at)];
            return total;
        }
        int main() {
            const unsigned long span = 1ul << 33, page = 1 << 16;
            auto start = (unsigned char *)mmap(0, span + page, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
            if (mprotect(start, page, PROT_WRITE | PROT_READ) || mprotect(start + span - page, page, PROT_READ)) return 2;
            start[1] = 7;
            for (volatile unsigned before = 1; before < 200; before++) if (sum(start + 1, -before, before + 1) != 7) return 1;
        }"#;
    for triple in ELF {
        let built = Built::new(&cxx(triple, "-w", source), triple, false);
        assert!(
            [".16b", "%ymm", "%xmm"].iter().any(|vector| built.text().contains(vector)),
            "the loop is not vectorized"
        );
        outcome(&built, &[], "").unwrap();
    }
}

#[test]
fn checksums_and_ciphers_give_clangs_results() {
    const FLAGS: &str = "-march=armv8.4-a+crc+aes+sha2+sha3+sm4";
    let on = |ty: &str, calls: &str| -> String {
        let keep = |call| {
            format!(
                "{{ auto a = (({ty} *)in)[0], b = (({ty} *)in)[1], c = (({ty} *)in)[2]; *({ty} *)out++ = {call}; }}\n"
            )
        };
        calls.split(' ').map(keep).collect()
    };
    let body = [
        on(
            "uint32_t",
            "__crc32b(a,b) __crc32h(a,b) __crc32w(a,b) __crc32cb(a,b) __crc32ch(a,b) __crc32cw(a,b) vsha1h_u32(a)",
        ),
        on("uint64_t", "__crc32d(a,b) __crc32cd(a,b)"),
        on(
            "uint8x16_t",
            "vaeseq_u8(a,b) vaesdq_u8(a,b) vaesmcq_u8(a) vaesimcq_u8(a) veor3q_u8(a,b,c) vbcaxq_u8(a,b,c)",
        ),
        on(
            "uint32x4_t",
            "vsha1cq_u32(a,b[1],c) vsha1pq_u32(a,b[1],c) vsha1mq_u32(a,b[1],c) vsha1su0q_u32(a,b,c) vsha1su1q_u32(a,b)",
        ),
        on("uint32x4_t", "vsha256hq_u32(a,b,c) vsha256h2q_u32(a,b,c) vsha256su0q_u32(a,b) vsha256su1q_u32(a,b,c)"),
        on("uint64x2_t", "vsha512hq_u64(a,b,c) vsha512h2q_u64(a,b,c) vsha512su0q_u64(a,b) vsha512su1q_u64(a,b,c)"),
        on("uint64x2_t", "vrax1q_u64(a,b) vxarq_u64(a,b,13)"),
        on(
            "uint32x4_t",
            "vsm3ss1q_u32(a,b,c) vsm3partw1q_u32(a,b,c) vsm3partw2q_u32(a,b,c) vsm4eq_u32(a,b) vsm4ekeyq_u32(a,b)",
        ),
    ];
    let function = |name: &str| {
        format!(
            "#include <arm_acle.h>\n#include <arm_neon.h>\nvoid {name}(char *in, __int128 *out) {{\n{}}}\n",
            body.concat()
        )
    };
    let main = "
        void ours(char *, __int128 *);
        int main() {
            alignas(16) char in[48];
            static __int128 found[64], expected[64];
            for (int at = 0; at < 48; at++) in[at] = at * at * 37 + 11;
            ours(in, found), theirs(in, expected);
            for (int at = 0; at < 64; at++) if (found[at] != expected[at]) return at + 1;
        }";
    let built = Built::new(&cxx(LINUX, FLAGS, &function("ours")), LINUX, false);
    let reference = built.folder.path().join("reference.o");
    fs::write(&reference, clang(LINUX, &format!("{FLAGS} -c"), &(function("theirs") + main))).unwrap();
    outcome(&built, &[&reference], "").unwrap();
}

#[test]
fn an_odd_name_stays_a_name_in_assembly() {
    let names = [
        "a b", "a,b", "a;b", "a//b", "a/*b", "1f", "x0", "sp", "v0.4s", "lsl", "a@plt", "$x", "%rax", "rax", "a#b",
        "(a)", "*a", "a:b", "a=b", "-a", "größe",
    ];
    let module = |name: &&str| {
        format!(
            "@\"{name}.\" = dso_local global ptr @\"{name}\", section \"{name}..\"
             define ptr @\"{name}\"() noinline {{\ncall void @\"{name}\"()\nret ptr @\"{name}.\"\n}}\n"
        )
    };
    for triple in ELF {
        let built = Built::new(&names.iter().map(module).collect::<String>(), triple, false);
        for object in &built.objects {
            let symbols = run(Tool::Llvm("llvm-objdump"), &[&"-t", object], &[]);
            for name in names {
                let has =
                    |middle: &str, end: &str| symbols.lines().any(|line| line.contains(middle) && line.ends_with(end));
                assert!(
                    has(" F ", &format!(" {name}")) && has(&format!(" {name}..\t"), &format!(" {name}.")),
                    "{name}: {symbols}"
                );
            }
        }
    }
}

#[test]
fn assembling_the_text_gives_the_code_of_the_object() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = [
        ("riffle-vectorize", "loops/memory"),
        ("riffle-aarch64", "scalar/selection"),
        ("riffle-aarch64", "scalar/atomics"),
        ("riffle-aarch64", "frames/running"),
        ("riffle-aarch64", "shuffles/interleaved"),
        ("riffle-aarch64", "vectors/values"),
    ];
    for (package, file) in files {
        let text = fs::read_to_string(folder.join(format!("{package}/tests/files/{file}.ll"))).unwrap();
        let flags = "-e0 --unresolved-symbols=ignore-all -Ttext=0x300000 --section-start=.rodata=0x400000 -Tdata=0x500000 -Tbss=0x600000";
        for triple in ELF {
            // On x86 the distances in jump tables depend on the encodings.
            let tables = if triple == LINUX { ".rodata" } else { ".data" };
            Built::new(&text, triple, false).links_alike("ld.lld", flags, &[".text", tables]);
        }
    }
}
