//! What a program asserts about its own machine code: that the optimizer removes every call to a function
//! (`__attribute__((error))` and `((warning))`), and that frames are small (`-Wframe-larger-than`).
//!
//! ```text
//! declare void @too_big() "dontcall-error"="size too big"
//! call void @too_big()        ; an error, if it is still there when code is generated
//! ```

use riffle_codegen::emit::Code;
use riffle_ir::{GlobalKind, Linkage, Module, Symbol};
use rustc_hash::FxHashMap;

use crate::{Error, Warning};

/// Fails at the first call that remains to a function with the `error` attribute.
pub fn refuse_forbidden_calls(module: &Module) -> Result<(), Error> {
    match remaining_calls(module, "dontcall-error", "error").into_iter().next() {
        Some(Warning { message, line, .. }) => Err(Error::new(message).at(line)),
        None => Ok(()),
    }
}

/// The warnings about a module and its code, which is parallel to its functions.
pub fn warnings(module: &Module, code: &[Option<Code>]) -> Vec<Warning> {
    let mut warnings = remaining_calls(module, "dontcall-warn", "warning");
    for (func, code) in module.functions.iter().zip(code) {
        if let Some(limit) = func.signature.attrs.string("warn-stack-size").and_then(|limit| limit.parse::<u64>().ok())
            && let Some(Code { frame_bytes, .. }) = code
            && *frame_bytes > limit
        {
            let message = format!("the stack frame has {frame_bytes} bytes, and the limit is {limit}");
            warnings.push(Warning { kind: "frame-larger-than", message, line: module.cx[func.symbol].line });
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings
}

fn remaining_calls(Module { cx, functions }: &Module, attribute: &str, name_in_c: &str) -> Vec<Warning> {
    let mut messages = FxHashMap::<Symbol, String>::default();
    for (symbol, global) in cx.globals.iter() {
        if let GlobalKind::Function { signature, .. } = &global.kind
            && let Some(text) = signature.attrs.string(attribute)
        {
            let name = &global.name;
            messages.insert(symbol, format!("call to `{name}`, declared with the `{name_in_c}` attribute: {text}"));
        }
    }
    let mut found = Vec::new();
    if messages.is_empty() {
        return found;
    }
    for func in functions.iter().filter(|func| cx[func.symbol].linkage != Linkage::AvailableExternally) {
        for &inst in func.reverse_postorder().into_iter().flat_map(|block| &func[block].insts) {
            if let Some(message) = func.callee(inst).and_then(|callee| messages.get(&callee)) {
                found.push(Warning {
                    kind: "attribute-warning",
                    message: message.clone(),
                    line: func[inst].location.line,
                });
            }
        }
    }
    // Inlining and unrolling copy a call, and the user wrote it once.
    found.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
    found.dedup();
    found
}
