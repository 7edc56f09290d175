//! A function under construction: its values, constants and calls.

use std::fmt::Display;

use riffle_ir::{self as ir, Constant, Flags, Op};

use super::restrict::Promise;
use super::source::Position;
use super::{Builder, Callee, Type};
use crate::Error;

/// The result of an operation. It may be used wherever that operation has surely run.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    kind: Kind,
    pub(super) ty: Type,
    function: ir::Symbol,
}

/// A constant joins the function only when it is used, so that making one changes nothing.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Made(ir::Value),
    Int(i128),
    Float(f64),
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// Appends operations to the current block of one function.
#[derive(Debug)]
pub struct FunctionBuilder<'a> {
    pub(super) builder: &'a mut Builder,
    pub(super) func: ir::Function,
    pub(super) callee: &'a Callee,
    pub(super) current: ir::Block,
    pub(super) float_flags: Flags,
    pub(super) position: Option<Position>,
    pub(super) promises: Vec<Promise>,
}

impl<'a> FunctionBuilder<'a> {
    /// The entry block holds only the variables' slots.
    pub(super) fn new(builder: &'a mut Builder, symbol: ir::Symbol, callee: &'a Callee) -> Self {
        let mut func = ir::Function::new(symbol, callee.as_defined().into());
        let (entry, current) = (func.entry(), func.add_block());
        ir::Builder::new(&mut func, entry).jump(current);
        FunctionBuilder {
            builder,
            func,
            callee,
            current,
            float_flags: Flags::empty(),
            position: None,
            promises: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> ir::Function {
        let open =
            Vec::from_iter(self.func.layout.iter().copied().filter(|&block| self.func.terminator(block).is_none()));
        for &block in &open {
            ir::Builder::new(&mut self.func, block).push(Op::Unreachable, ir::Type::VOID, &[]);
        }
        self.func.remove_unreachable_blocks();
        let is_whole = !open.iter().any(|block| self.func.layout.contains(block));
        self.require(is_whole, "a block that is reached has no jump, branch or return");
        self.mark_restricted_accesses();
        self.func
    }

    pub(super) fn require(&self, holds: bool, otherwise: impl Display) -> bool {
        if !holds {
            let error = |place: &str| Error::new(format!("in `{}`{place}: {otherwise}", self.callee.name));
            self.builder.error.get_or_init(|| match &self.position {
                Some(Position { file, location, .. }) => error(&format!(" of {file}")).at(location.line),
                None => error(""),
            });
        }
        holds
    }

    pub(super) fn expect(&self, what: &str, value: Value, ty: Type) {
        if value.ty != ty {
            let name = self.made(value).and_then(|id| self.func.value_names.get(&id));
            let name = name.map(|name| format!(" as `{name}` is")).unwrap_or_default();
            self.require(false, format_args!("{what} must be {ty:?}, not {:?}{name}", value.ty));
        }
    }

    pub(super) fn own(&self, id: ir::Value, ty: Type) -> Value {
        Value { kind: Kind::Made(id), ty, function: self.func.symbol }
    }

    /// The parameter or the instruction, if a value is one of this function.
    pub(super) fn made(&self, value: Value) -> Option<ir::Value> {
        match value.kind {
            Kind::Made(id) if value.function == self.func.symbol && self.func.values.is_valid(id) => Some(id),
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let id = self.func.intern(ty.ir(), constant);
        self.own(id, ty)
    }

    fn operand(&mut self, value: Value) -> ir::Value {
        let ty = value.ty.ir();
        let operand = match value.kind {
            _ if value.function != self.func.symbol => None,
            Kind::Made(_) => self.made(value),
            Kind::Int(number) => Some(self.func.intern(ty, Constant::int(ty, number))),
            Kind::Float(number) => {
                let exact = self.func.intern(ir::Type::F64, Constant::Bits(number.to_bits().into()));
                match value.ty {
                    Type::F64 => Some(exact),
                    Type::F32 => Some(self.func.intern(ty, Constant::Bits((number as f32).to_bits().into()))),
                    _ => Some(ir::Builder::new(&mut self.func, self.current).push(Op::FpTrunc, ty, &[exact])),
                }
            }
        };
        self.require(operand.is_some(), "a value belongs to another function");
        operand.unwrap_or_else(|| self.func.poison(ty))
    }

    /// The operands of a new instruction, unless something has gone wrong, after which the function only has to hold together.
    pub(super) fn operands(&mut self, values: &[Value]) -> Option<ir::Args> {
        self.require(self.func.terminator(self.current).is_none(), "the current block has already ended");
        let args = values.iter().map(|&value| self.operand(value)).collect();
        self.builder.error.get().is_none().then_some(args)
    }

    pub(super) fn location(&self) -> ir::Location {
        self.position.as_ref().map(|position| position.location).unwrap_or_default()
    }

    pub(super) fn append(&mut self, op: Op, ty: ir::Type, args: &[Value], flags: Flags) -> ir::Value {
        let (Some(args), location) = (self.operands(args), self.location()) else {
            return self.func.poison(ir::Type::I1);
        };
        ir::Builder::new(&mut self.func, self.current).located(location).push_flagged(op, ty, &args, flags)
    }

    pub(super) fn push(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let id = self.append(op, ty.ir(), args, flags);
        self.own(id, ty)
    }

    /// The parameter at `index`, from 0.
    pub fn param(&self, index: usize) -> Value {
        if !self.require(index < self.func.params.len(), format_args!("there is no parameter {index}")) {
            return self.int(Type::Bool, 0);
        }
        self.own(self.func.params[index], self.callee.params[index])
    }

    /// An integer, a `Bool` or an address, truncated or sign-extended to its type.
    pub fn int(&self, ty: Type, value: i64) -> Value {
        self.wide_int(ty, value.into())
    }

    /// As `int`, with all 128 bits.
    pub fn wide_int(&self, ty: Type, value: i128) -> Value {
        self.require(!ty.is_float(), format_args!("`int` cannot make {ty:?}"));
        Value { kind: Kind::Int(value), ty, function: self.func.symbol }
    }

    /// A float, rounded to its type.
    pub fn float(&self, ty: Type, value: f64) -> Value {
        self.require(ty.is_float(), format_args!("`float` cannot make {ty:?}"));
        Value { kind: Kind::Float(value), ty, function: self.func.symbol }
    }

    /// The address of a read-only copy of `bytes`, aligned to 16.
    pub fn bytes(&mut self, bytes: &[u8]) -> Value {
        let symbol = self.builder.constant(bytes);
        self.constant(Type::Ptr, Constant::Address(symbol, 0))
    }

    /// Calls a function, and gives its result if it has one.
    pub fn call(&mut self, callee: &Callee, args: &[Value]) -> Option<Value> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        self.require(
            types == callee.params,
            format_args!("`{}` takes {:?}, not {types:?}", callee.name, callee.params),
        );
        let symbol = self.builder.declare(callee);
        let target = self.constant(Type::Ptr, Constant::Address(symbol, 0));
        let site = ir::CallSite { callee: ir::Callee::Pointer, signature: callee.as_called() };
        let (ty, op) = (site.signature.result.ty, Op::Call(self.func.add_call(site.into())));
        let id = self.append(op, ty, &[&[target], args].concat(), Flags::empty());
        callee.result.map(|ty| self.own(id, ty))
    }
}
