//! Mach-O objects, as Apple's own linker and lld read them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use riffle_pipeline::tools::Tool;

use crate::{APPLE, Built, EXCEPTIONS, LINKAGE, cxx, run};

/// conda-forge's build of Apple's linker, and where `cargo xtask test` installs it unless it is on `PATH`.
const LD64: &str = "arm64-apple-darwin20.0.0-ld";
const LD64_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/ld64/bin");

/// The least of the system's library that Apple's linker accepts.
const SYSTEM_LIBRARY: &str = "--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/lib/libSystem.B.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ dyld_stub_binder, __tlv_bootstrap ]
...
";

fn apples_linker() -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).chain([LD64_FOLDER.into()]).map(|folder| folder.join(LD64));
    let found = candidates.find(|candidate| candidate.is_file());
    Command::new(found.unwrap_or_else(|| panic!("`{LD64}` is missing: `cargo xtask test` installs it")))
}

impl Built {
    /// The library that each linker makes of each object, without a warning. Riffle's own object comes first.
    fn apple_libraries(&self) -> Vec<PathBuf> {
        let flags = "-dylib -arch arm64 -platform_version macos 11.0 14.0 -undefined dynamic_lookup -Z -lSystem -L";
        let (folder, mut libraries) = (self.folder.path(), Vec::new());
        fs::write(folder.join("libSystem.tbd"), SYSTEM_LIBRARY).unwrap();
        for object in &self.objects {
            for mut linker in [apples_linker(), Tool::Llvm("ld64.lld").command().unwrap()] {
                let library = folder.join(format!("{}.dylib", libraries.len()));
                let linked =
                    linker.args(flags.split(' ')).args([folder, object]).arg("-o").arg(&library).output().unwrap();
                let complaints = String::from_utf8_lossy(&linked.stderr);
                assert!(linked.status.success() && complaints.is_empty(), "{linker:?}: {complaints}");
                libraries.push(library);
            }
        }
        libraries
    }
}

fn address_of(library: &Path, name: &str) -> u64 {
    let symbols = run(Tool::Llvm("llvm-nm"), &[&library], &[]);
    let line = symbols.lines().find(|line| line.ends_with(&format!(" _{name}"))).unwrap();
    u64::from_str_radix(&line[..16], 16).unwrap()
}

/// Fails unless one entry of the unwind index spans the function, and leads to that function's rules in `__eh_frame`.
fn assert_unwinds(library: &Path, function: &str, next: &str) {
    const MODE: u64 = 0x0f00_0000;
    const DWARF_MODE: u64 = 0x0300_0000;
    const RULES_OFFSET: u64 = 0x00ff_ffff;
    let index = run(Tool::Llvm("llvm-objdump"), &[&"--unwind-info", &library], &[]);
    let entry = |line: &str| {
        let (offset, encoding) = line.split_once("function offset=0x")?.1.split_once(", encoding")?;
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        Some((hex(offset)?, hex(encoding.split_once("=0x")?.1)?))
    };
    let code = address_of(library, function)..address_of(library, next);
    let entries: Vec<_> = index.lines().filter_map(entry).filter(|entry| code.contains(&entry.0)).collect();
    let [(start, encoding)] = entries[..] else { panic!("{function} in {library:?}: {index}") };
    assert_eq!((start, encoding & MODE), (code.start, DWARF_MODE), "{function} in {library:?}: {index}");
    let frames = run(Tool::Llvm("llvm-dwarfdump"), &[&"--eh-frame", &library], &[]);
    let (offset, range) = (format!("{:08x} ", encoding & RULES_OFFSET), format!("pc={start:08x}..."));
    assert!(frames.lines().any(|line| line.starts_with(&offset) && line.contains(&range)), "{function}: {frames}");
}

#[test]
fn every_kind_of_global_links() {
    let built = Built::new(LINKAGE, APPLE, false);
    built.links_alike_for_apple(&["__text", "__const", "__data", "__thread_vars"]);
    built.apple_libraries();
}

#[test]
fn unwind_tables_describe_the_same_frames() {
    let built = Built::new(&cxx(APPLE, "-g", EXCEPTIONS), APPLE, false);
    built.links_alike_for_apple(&["__text"]);
    for library in built.apple_libraries() {
        let index = run(Tool::Llvm("llvm-objdump"), &[&"--macho", &"--unwind-info", &library], &[]);
        assert!(index.contains("LSDA descriptors:\n    [0]"), "{library:?}: {index}");
    }
    let rows = built.objects.each_ref().map(|object| {
        let table = run(Tool::Llvm("llvm-dwarfdump"), &[&"--eh-frame", object], &[]);
        let rows =
            |entry: &str| entry.lines().filter_map(|line| Some(line.split_once(": CFA=")?.1.to_owned())).collect();
        table.split(" FDE ").map(rows).collect::<BTreeSet<Vec<_>>>()
    });
    assert!(rows[0].len() > 2);
    assert_eq!(rows[0], rows[1]);
}

#[test]
fn every_function_that_calls_can_be_unwound() {
    let source = r#"extern "C" {
        void may_throw(int);
        struct Guard { ~Guard(); };
        int through(int x) { may_throw(x); return x + 1; }
        int catcher(int x) { try { may_throw(x); } catch (int thrown) { return thrown; } return 0; }
        int cleanup(int x) { Guard guard; may_throw(x); return x; }
        int threaded(const unsigned char *next, void **first) {
            static void *const table[] = {&&up, &&down, &&done};
            int n = 0;
            *first = &&down;
            goto *table[*next++];
            up: may_throw(n++); goto *table[*next++];
            down: may_throw(--n); goto *table[*next++];
            done: return n;
        }
        int last(int x) { return x; }
    }"#;
    let built = Built::new(&cxx(APPLE, "-w", source), APPLE, false);
    built.links_alike_for_apple(&["__text", "__const"]);
    for library in built.apple_libraries() {
        for pair in ["through", "catcher", "cleanup", "threaded", "last"].windows(2) {
            assert_unwinds(&library, pair[0], pair[1]);
        }
    }
}

#[test]
fn each_function_has_its_own_lines_after_linking() {
    let source = r#"extern "C" { int zeros[9], data = 1;
        int first(int x) { return x * 3; }
        __attribute__((section("__TEXT,__other,regular,pure_instructions"))) int second(int x) { return x + 7; }
        int third(int x) { return x ^ data; }
    }"#;
    let built = Built::new(&cxx(APPLE, "-g", source), APPLE, false);
    run(Tool::Llvm("llvm-dwarfdump"), &[&"--verify", &built.objects[0]], &[]);
    for library in &built.apple_libraries()[..2] {
        run(Tool::Llvm("dsymutil"), &[library], &[]);
        for (line, name) in (2..).zip(["first", "second", "third"]) {
            let address = format!("{:#x}", address_of(library, name));
            let place = run(Tool::Llvm("llvm-symbolizer"), &[&"--obj", library, &address], &[]);
            assert!(place.starts_with(name) && place.contains(&format!("<stdin>:{line}:")), "{library:?}: {place}");
        }
    }
}

#[test]
fn the_version_follows_the_triple() {
    let sdk = "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"SDK Version\", [2 x i32] [i32 26, i32 1]}";
    let systems = [
        ("macosx", "11.0"),
        ("macosx14.2.1", "14.2.1"),
        ("macos13", "13.0"),
        ("darwin23", "14.0"),
        ("darwin25", "26.0"),
    ];
    for (system, version) in systems {
        for object in &Built::new(sdk, &format!("arm64-apple-{system}"), false).objects {
            let commands = run(Tool::Llvm("llvm-objdump"), &[&"--macho", &"--private-headers", object], &[]);
            let has = |field: &str| commands.lines().any(|line| line.trim() == field);
            assert!(has("platform macos") && has(&format!("minos {version}")) && has("sdk 26.1"), "{commands}");
        }
    }
}

#[test]
fn the_linker_gets_a_modules_options() {
    let ir = "
        @pointer = global ptr @f
        declare void @wanted()
        define void @f() {\n  call void @wanted()\n  ret void\n}
        !llvm.linker.options = !{!0}
        !llvm.dependent-libraries = !{!1}
        !0 = !{!\"-lfirst\"}
        !1 = !{!\"second\"}";
    for name in ["first", "second"] {
        let built = Built::new(ir, APPLE, false);
        for other in ["first", "second"] {
            let export = if other == name { "_wanted" } else { "_unwanted" };
            let stub = SYSTEM_LIBRARY.replace("System.B", other).replace("dyld_stub_binder, __tlv_bootstrap", export);
            fs::write(built.folder.path().join(format!("lib{other}.tbd")), stub).unwrap();
        }
        for library in built.apple_libraries() {
            let used = run(Tool::Llvm("llvm-objdump"), &[&"--macho", &"--dylibs-used", &library], &[]);
            assert!(used.contains(&format!("/usr/lib/lib{name}.dylib")), "{library:?}: {used}");
        }
    }
}

#[test]
fn a_relative_table_reaches_another_librarys_function() {
    Built::new(crate::requests::RELATIVE_TABLE, APPLE, false).apple_libraries();
}
