//! Builds a module without writing IR text.
//!
//! Values are typed, and a type knows whether it is signed, so there is one `div`, one `compare` and one `cast`.
//! Write scalar loops over mutable [`Variable`]s: the compiler puts them in SSA form and vectorizes them.
//!
//! No method fails or panics. The first misuse is remembered, and [`Builder::finish`] reports it.
//!
//! ```
//! use riffle::builder::{Builder, Type};
//!
//! let mut builder = Builder::new();
//! builder.function("sum", &[Type::Ptr, Type::U64], Some(Type::U32), |f| {
//!     let total = f.variable(f.int(Type::U32, 0));
//!     f.repeat(f.param(1), |f, i| {
//!         let byte = f.load(Type::U8, f.param(0), i);
//!         let (sum, term) = (f.get(total), f.cast(byte, Type::U32));
//!         let sum = f.add(sum, term);
//!         f.set(total, sum);
//!     });
//!     let total = f.get(total);
//!     f.ret(Some(total));
//! });
//! let module = builder.finish()?;
//! assert_eq!(module.interpret::<u32>("sum", [[7u8; 100].as_slice().into(), 100u64.into()])?, 700);
//! # Ok::<(), riffle::Error>(())
//! ```

mod arithmetic;
mod control;
mod function;
mod math;
mod memory;
mod restrict;
mod source;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use riffle_ir::{self as ir, Attr, Global, GlobalKind, Sign};

pub use self::arithmetic::Compare;
pub use self::control::Block;
pub use self::function::{FunctionBuilder, Value};
pub use self::memory::Variable;
pub use self::restrict::Pointer;
use crate::{Error, Module};

/// The type of a value. In memory and in calls, each is as in C and Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `u16`
    U16,
    /// `i32`
    I32,
    /// `u32`
    U32,
    /// `i64`
    I64,
    /// `u64`
    U64,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// A pointer to anything.
    Ptr,
    /// `i128`
    I128,
    /// `u128`
    U128,
    /// IEEE 754's 16-bit float, C's `_Float16`.
    F16,
    /// The upper half of an `f32`, C's `__bf16`.
    BF16,
}

impl Type {
    fn ir(self) -> ir::Type {
        match self {
            Type::Bool => ir::Type::I1,
            Type::I8 | Type::U8 => ir::Type::I8,
            Type::I16 | Type::U16 => ir::Type::I16,
            Type::I32 | Type::U32 => ir::Type::I32,
            Type::I64 | Type::U64 => ir::Type::I64,
            Type::I128 | Type::U128 => ir::Type::int(128),
            Type::F16 => ir::Type::F16,
            Type::BF16 => ir::Type::BF16,
            Type::F32 => ir::Type::F32,
            Type::F64 => ir::Type::F64,
            Type::Ptr => ir::Type::PTR,
        }
    }

    fn sign(self) -> Sign {
        if matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::I128) {
            Sign::Signed
        } else {
            Sign::Unsigned
        }
    }

    fn is_int(self) -> bool {
        self.ir().is_int() && self != Type::Bool
    }

    fn is_float(self) -> bool {
        self.ir().is_float()
    }

    /// The integer of twice the width and the same sign.
    fn doubled(self) -> Option<Type> {
        let ladders = [
            [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128],
            [Type::U8, Type::U16, Type::U32, Type::U64, Type::U128],
        ];
        ladders.iter().flat_map(|ladder| ladder.windows(2)).find(|pair| pair[0] == self).map(|pair| pair[1])
    }

    /// Apple's convention, and Rust's `bool`, want a small integer extended.
    fn sent(self) -> ir::Param {
        let mut param = ir::Param::from(self.ir());
        if self.ir().is_int() && self.ir().bits() < 32 {
            param.attrs.make_mut().flags = if self.sign() == Sign::Signed { Attr::SIGNEXT } else { Attr::ZEROEXT };
        }
        param
    }

    /// Linux's convention does not promise that.
    fn received(self) -> ir::Param {
        self.ir().into()
    }
}

/// A function that can be called: one that the module defines, or one that it imports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    name: Arc<str>,
    params: Vec<Type>,
    result: Option<Type>,
}

impl Callee {
    /// Names a function with the C calling convention. If the module never defines it, it is an import.
    /// A name that starts with `llvm.` is that intrinsic, as in IR text.
    pub fn new(name: &str, params: &[Type], result: Option<Type>) -> Callee {
        Callee { name: name.into(), params: params.into(), result }
    }

    /// The signature that a call uses.
    fn as_called(&self) -> ir::Signature {
        self.signature(Type::sent, Type::received)
    }

    /// The signature of its body.
    fn as_defined(&self) -> ir::Signature {
        self.signature(Type::received, Type::sent)
    }

    fn signature(&self, param: fn(Type) -> ir::Param, result: fn(Type) -> ir::Param) -> ir::Signature {
        let result = self.result.map_or(ir::Type::VOID.into(), result);
        ir::Signature { result, params: self.params.iter().copied().map(param).collect(), ..Default::default() }
    }
}

const CONSTANT_PREFIX: &str = ".bytes.";
const INTRINSIC_PREFIX: &str = "llvm.";

/// A module under construction.
#[derive(Debug, Default)]
pub struct Builder {
    module: ir::Module,
    /// The first declaration of each symbol.
    callees: rustc_hash::FxHashMap<ir::Symbol, Callee>,
    sources: source::Sources,
    library_calls: BTreeSet<String>,
    /// The first misuse.
    error: OnceLock<Error>,
}

impl Builder {
    /// An empty module.
    pub fn new() -> Builder {
        Builder::default()
    }

    /// Defines an exported function. `body` starts in the entry block, and must end every block that it makes.
    pub fn function(
        &mut self,
        name: &str,
        params: &[Type],
        result: Option<Type>,
        body: impl FnOnce(&mut FunctionBuilder),
    ) -> Callee {
        self.define(Callee::new(name, params, result), ir::Linkage::External, body)
    }

    /// As [`Builder::function`], but only the module can call it. Once all its calls are inlined, it gets no code.
    pub fn private_function(
        &mut self,
        name: &str,
        params: &[Type],
        result: Option<Type>,
        body: impl FnOnce(&mut FunctionBuilder),
    ) -> Callee {
        self.define(Callee::new(name, params, result), ir::Linkage::Internal, body)
    }

    fn define(&mut self, callee: Callee, linkage: ir::Linkage, body: impl FnOnce(&mut FunctionBuilder)) -> Callee {
        let name = &callee.name;
        let symbol = self.declare(&callee);
        if self.module.cx[symbol].is_defined() {
            self.fail(format!("`{name}` is defined twice"));
        }
        if name.starts_with(INTRINSIC_PREFIX) {
            self.fail(format!("`{name}` cannot be defined: such a name is an intrinsic's"));
        }
        let mut function = FunctionBuilder::new(self, symbol, &callee);
        body(&mut function);
        let function = function.finish();
        let global = &mut self.module.cx[symbol];
        global.kind = GlobalKind::Function { signature: function.signature.clone(), defined: true };
        (global.dso_local, global.linkage) = (true, linkage);
        self.module.functions.push(function);
        callee
    }

    /// The finished module, or the first misuse. A value that is used where it may not exist
    /// may be found only when the module is compiled or interpreted.
    pub fn finish(self) -> Result<Module, Error> {
        if let Some(error) = self.error.into_inner() {
            return Err(error);
        }
        let module = Module { ir: self.module, library_calls: self.library_calls };
        if !self.callees.values().any(|callee| callee.name.starts_with(INTRINSIC_PREFIX)) {
            return Ok(module);
        }
        // Only the parser knows what an intrinsic's name means. The caller has no text for a position to refer to.
        ir::verify::verify_module(&module.ir)?;
        let parsed = Module::parse(&module.to_string()).map_err(|error| Error::new(error.message))?;
        Ok(Module { ir: parsed.ir, ..module })
    }

    fn fail(&self, message: String) {
        self.error.get_or_init(|| Error::new(message));
    }

    fn declare(&mut self, callee: &Callee) -> ir::Symbol {
        if callee.name.starts_with(CONSTANT_PREFIX) {
            self.fail(format!("`{}` is a name that the builder keeps for constants", callee.name));
        }
        let cx = &mut self.module.cx;
        let symbol = cx.symbol(&callee.name).unwrap_or_else(|| {
            let kind = GlobalKind::Function { signature: callee.as_called().into(), defined: false };
            cx.declare(Global::new(callee.name.clone(), kind))
        });
        if self.callees.entry(symbol).or_insert_with(|| callee.clone()) != callee {
            self.fail(format!("`{}` is given two different signatures", callee.name));
        }
        symbol
    }

    /// A private constant that holds these bytes.
    fn constant(&mut self, bytes: &[u8]) -> ir::Symbol {
        let cx = &mut self.module.cx;
        let ty = cx.types.array(ir::Type::I8, bytes.len() as u64);
        let initializer = Some(ir::Constant::Bytes(bytes.into()));
        let kind = GlobalKind::Variable { ty, initializer, constant: true, externally_initialized: false };
        let global = Global::new(format!("{CONSTANT_PREFIX}{}", cx.globals.len()), kind);
        cx.declare(Global { linkage: ir::Linkage::Private, dso_local: true, align: Some(ir::Align::of(16)), ..global })
    }
}
