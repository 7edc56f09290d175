//! The rules by which two modules become one.

use riffle::{Error, Module};

fn link(first: &str, second: &str) -> Result<Module, Error> {
    Module::parse(first)?.link(Module::parse(second)?)
}

const CALLER: &str = "
    %pair = type { i8, i8 }
    @own = private constant %pair { i8 1, i8 2 }
    declare i32 @other()
    define weak i32 @choice() { ret i32 100 }
    define i32 @f() #0 {
      %at = getelementptr %pair, ptr @own, i32 0, i32 1
      %byte = load i8, ptr %at, !range !0
      %a = zext i8 %byte to i32
      %b = call i32 @other()
      %c = call i32 @choice()
      %d = call i32 @llvm.smax.i32(i32 %b, i32 0)
      %sum = add i32 %a, %d
      %all = add i32 %sum, %c
      ret i32 %all
    }
    attributes #0 = { nounwind }
    !0 = !{i8 0, i8 3}";

const CALLEE: &str = r##"
    %pair = type { i32, i32 }
    @own = private constant %pair { i32 10, i32 20 }
    @text = constant [5 x i8] c"!0 #0"
    define i32 @choice() { ret i32 300 }
    define i32 @other() #0 {
      %at = getelementptr %pair, ptr @own, i32 0, i32 1
      %word = load i32, ptr %at, !range !0
      %most = call i32 @llvm.smax.i32(i32 %word, i32 0)
      ret i32 %most
    }
    attributes #0 = { noinline }
    !0 = !{i32 10, i32 21}"##;

#[test]
fn private_names_types_and_metadata_stay_apart_and_the_strong_definition_wins() {
    for module in [link(CALLER, CALLEE).unwrap(), link(CALLEE, CALLER).unwrap()] {
        assert_eq!(module.interpret("f", []), Ok(2 + 20 + 300));
        assert!(module.to_string().contains("c\"!0 #0\""));
    }
}

#[test]
fn what_cannot_be_joined_is_an_error() {
    let message = |first: &str, second: &str| link(first, second).unwrap_err().message;
    assert!(message(CALLEE, CALLEE).contains("`text`"));
    assert!(message(CALLER, "@other = global i32 0").contains("`other`"));
    assert!(
        message("target triple = \"x86_64-linux-gnu\"", "target triple = \"aarch64-linux-gnu\"")
            .contains("cannot be linked")
    );
    assert!(
        message("target triple = \"x86_64-linux-gnu\"", "target triple = \"x86_64-pc-windows-msvc\"")
            .contains("cannot be")
    );
    assert!(link(CALLER, CALLEE).unwrap().export_only(&["own"]).unwrap_err().message.contains("`own`"));
}

#[test]
fn lists_are_appended_and_an_inline_function_can_be_exported() {
    let used = |name: &str| {
        format!(
            "@{name} = internal global i8 0
             @llvm.compiler.used = appending global [1 x ptr] [ptr @{name}], section \"llvm.metadata\"
             define linkonce_odr i8 @inline() {{ ret i8 2 }}"
        )
    };
    let module = link(&used("a"), &used("b")).unwrap().export_only(&["inline"]).unwrap();
    let assembly = riffle::Compiler::new().compile_module(module, riffle::Emit::Assembly).unwrap().bytes;
    let assembly = String::from_utf8(assembly).unwrap();
    assert!(["\na:", "\nb:", "\ninline:"].iter().all(|label| assembly.contains(label)), "{assembly}");
}
