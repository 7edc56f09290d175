//! What a module asks of an ELF linker: local binding, libraries, protections and what to keep.

use std::fs;
use std::path::{Path, PathBuf};

use riffle::{Compiler, Emit};
use riffle_pipeline::tools::{self, Tool};

use crate::{Built, ELF, LINUX, cxx, run};

/// `main` calls the C library's `abs` through a table of distances, as with relative vtables.
pub const RELATIVE_TABLE: &str = "
    @table = private constant [1 x i32]
        [i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @abs to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
    declare i32 @abs(i32) unnamed_addr
    define i32 @main() {
      %distance = load volatile i32, ptr @table
      %target = getelementptr i8, ptr @table, i32 %distance
      %five = call i32 %target(i32 -5)
      %status = sub i32 %five, 5
      ret i32 %status
    }";

impl Built {
    /// Links each object into a shared library with GNU's linker and with lld, and gives the last library.
    fn links_as_shared(&self) -> PathBuf {
        let library = self.folder.path().join("library.so");
        for object in &self.all_objects() {
            run(
                Tool::Gcc(self.architecture),
                &[&"-shared", &"-nostdlib", &"-Wl,--fatal-warnings,-z,text", object, &"-o", &library],
                &[],
            );
            run(Tool::Llvm("ld.lld"), &[&"-shared", &"--fatal-warnings", object, &"-o", &library], &[]);
        }
        library
    }
}

fn read_elf(flag: &str, file: &Path) -> String {
    run(Tool::Llvm("llvm-readelf"), &[&flag, &file], &[])
}

#[test]
fn a_shared_library_reaches_what_it_exports_as_dso_local() {
    let ir = "
        $merged = comdat any
        @data = dso_local global i32 1
        @weak = weak dso_local global i32 2
        @merged = dso_local global i32 3, comdat
        @other_name = dso_local alias i32, ptr @merged
        @elsewhere = external dso_local global i32
        @distance = constant i64 sub (i64 ptrtoint (ptr @f to i64), i64 ptrtoint (ptr @distance to i64))
        define dso_local i32 @f() noinline {
          %a = load volatile i32, ptr @data
          %b = load volatile i32, ptr @weak
          %c = load volatile i32, ptr @merged
          %d = load volatile i32, ptr @other_name
          %ab = add i32 %a, %b
          %cd = add i32 %c, %d
          %sum = add i32 %ab, %cd
          ret i32 %sum
        }
        define dso_local ptr @get() noinline {\n  ret ptr @f\n}
        define i32 @main() {
          %f = call ptr @get()
          %direct = call i32 @f()
          %indirect = call i32 %f()
          %sum = add i32 %direct, %indirect
          %status = sub i32 %sum, 18
          ret i32 %status
        }";
    for triple in ELF {
        Built::new(ir, triple, true).runs();
        let outside = "\ndefine ptr @outside() {\n  ret ptr @elsewhere\n}";
        let built = Built::new(&(ir.to_owned() + outside), triple, true);
        let library = built.links_as_shared();
        let (exports, bindings) = (read_elf("--dyn-symbols", &library), read_elf("--relocations", &library));
        for name in [" f", " data"] {
            assert!(exports.lines().any(|line| line.contains("GLOBAL DEFAULT") && line.ends_with(name)), "{exports}");
        }
        // An executable may take a copy of the variable, so the loader must bind that.
        assert!(!bindings.contains(" f + ") && bindings.contains(" data + "), "{bindings}");
    }
}

#[test]
fn a_relative_table_reaches_another_librarys_function() {
    for triple in ELF {
        let built = Built::new(RELATIVE_TABLE, triple, true);
        built.runs();
        built.links_as_shared();
        let error = Compiler::new().compile(&RELATIVE_TABLE.replace(" unnamed_addr", ""), Emit::Object).unwrap_err();
        assert!(error.message.contains("`dso_local_equivalent`") && error.line == 3, "{error}");
    }
}

#[test]
fn a_pragma_names_a_library() {
    let source = "#pragma comment(lib, \"m\")\nextern \"C\" double cos(double);\nint main(int n, char **) { return cos(n) > 2; }";
    for triple in ELF {
        let built = Built::new(&cxx(triple, "-w", source), triple, false);
        let program = built.folder.path().join("program");
        for object in built.all_objects() {
            tools::output(tools::linker(built.architecture, &program).unwrap().arg(object), &[]).unwrap();
            tools::output(&mut tools::runner(built.architecture, &program, None).unwrap(), &[]).unwrap();
        }
    }
}

#[test]
fn linker_options_and_the_command_line_are_recorded() {
    let ir =
        "!llvm.linker.options = !{!0}\n!llvm.commandline = !{!1}\n!0 = !{!\"key\", !\"value\"}\n!1 = !{!\"cc -O2\"}";
    for object in Built::new(ir, LINUX, false).all_objects() {
        assert!(run(Tool::Llvm("llvm-readobj"), &[&"--elf-linker-options", &object], &[]).contains("key: value"));
        assert!(read_elf("--string-dump=.GCC.command.line", &object).contains("cc -O2"));
    }
}

#[test]
fn standard_branch_protection_is_marked_in_full() {
    let built =
        Built::new(&cxx(LINUX, "-mbranch-protection=standard", "void g(); int f() { g(); return 1; }"), LINUX, true);
    for object in built.all_objects() {
        let notes = read_elf("--notes", &object);
        assert!(notes.contains("BTI, PAC, GCS"), "{notes}");
    }
}

#[test]
fn an_associated_global_outlives_garbage_collection() {
    let ir = "
        @subject = global i32 0
        @record = hidden constant [4 x i8] c\"KEPT\", section \"records\", !associated !0
        !0 = !{ptr @subject}";
    let library = Built::new(ir, LINUX, true);
    let contents = fs::read(library.links_alike("ld.lld", "-shared --gc-sections", &["records"])).unwrap();
    assert!(contents.windows(4).any(|word| word == b"KEPT"));
}

#[test]
fn a_request_that_is_not_met_is_refused() {
    let flag = |name: &str| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{name}\", i32 1}}");
    let cases = [
        (flag("ptrauth-elf-got"), "`ptrauth-elf-got` is not supported"),
        (flag("Objective-C Image Info Section"), "Objective-C"),
        ("@a = global i8 0, section \"s\", !exclude !0\n!0 = !{}".into(), "`@a` has `!exclude`"),
        ("define void @f() !func_sanitize !0 {\n  ret void\n}\n!0 = !{}".into(), "`@f` has `!func_sanitize`"),
        ("!llvm.linker.options = !{!0}\n!0 = !{i32 1}".into(), "lists of strings"),
    ];
    for (ir, expected) in cases {
        let error = Compiler::new().target(LINUX).compile(&ir, Emit::Object).unwrap_err();
        assert!(error.message.contains(expected), "{ir}: {error}");
    }
}
