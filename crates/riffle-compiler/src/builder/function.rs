//! A function under construction: constants, variables, memory, calls and control flow.
//!
//! A variable is a stack slot. The optimizer promotes those for every front end, so the builder needs no SSA
//! construction of its own.

use std::fmt::Display;

use riffle_ir::{self as ir, Align, Attr, Constant, Flags, Op};

use super::{Builder, Callee, Compare, Type};

/// The result of an operation. It may be used wherever that operation has surely run.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    id: ir::Value,
    pub(super) ty: Type,
    function: ir::Symbol,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A local that can be assigned any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    slot: Value,
    ty: Type,
}

/// A run of operations that ends in a jump, a branch or a return.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    id: ir::Block,
    function: ir::Symbol,
}

/// Appends operations to the current block of one function.
#[derive(Debug)]
pub struct FunctionBuilder<'a> {
    builder: &'a mut Builder,
    func: ir::Function,
    callee: &'a Callee,
    current: ir::Block,
    pub(super) float_flags: Flags,
}

impl<'a> FunctionBuilder<'a> {
    /// The entry block holds only the variables' slots.
    pub(super) fn new(builder: &'a mut Builder, symbol: ir::Symbol, callee: &'a Callee) -> Self {
        let mut func = ir::Function::new(symbol, callee.as_defined().into());
        let (entry, current) = (func.entry(), func.add_block());
        ir::Builder::new(&mut func, entry).jump(current);
        FunctionBuilder { builder, func, callee, current, float_flags: Flags::empty() }
    }

    pub(super) fn finish(mut self) -> ir::Function {
        for block in self.func.layout.clone() {
            if self.func.terminator(block).is_none() {
                self.require(
                    self.func[block].preds.is_empty(),
                    "a block that is reached has no jump, branch or return",
                );
                ir::Builder::new(&mut self.func, block).push(Op::Unreachable, ir::Type::VOID, &[]);
            }
        }
        self.func.remove_unreachable_blocks();
        self.func
    }

    pub(super) fn require(&mut self, holds: bool, otherwise: impl Display) -> bool {
        if !holds {
            self.builder.fail(format!("in `{}`: {otherwise}", self.callee.name));
        }
        holds
    }

    pub(super) fn expect(&mut self, what: &str, value: Value, ty: Type) {
        self.require(value.ty == ty, format_args!("{what} must be {ty:?}, not {:?}", value.ty));
    }

    fn own(&self, id: ir::Value, ty: Type) -> Value {
        Value { id, ty, function: self.func.symbol }
    }

    pub(super) fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let id = self.func.intern(ty.ir(), constant);
        self.own(id, ty)
    }

    /// Appends an instruction, unless something has gone wrong, after which the function only has to hold together.
    fn append(&mut self, op: Op, ty: ir::Type, args: &[Value], flags: Flags) -> ir::Value {
        let is_own = |arg: &Value| arg.function == self.func.symbol && self.func.values.is_valid(arg.id);
        self.require(args.iter().all(is_own), "a value belongs to another function");
        self.require(self.func.terminator(self.current).is_none(), "the current block has already ended");
        if self.builder.error.is_some() {
            return self.func.poison(ir::Type::I1);
        }
        let args: ir::Args = args.iter().map(|arg| arg.id).collect();
        ir::Builder::new(&mut self.func, self.current).push_flagged(op, ty, &args, flags)
    }

    pub(super) fn push(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let id = self.append(op, ty.ir(), args, flags);
        self.own(id, ty)
    }

    /// The parameter at `index`, from 0.
    pub fn param(&mut self, index: usize) -> Value {
        if !self.require(index < self.func.params.len(), format_args!("there is no parameter {index}")) {
            return self.int(Type::Bool, 0);
        }
        self.own(self.func.params[index], self.callee.params[index])
    }

    /// Promises that memory which is written through this pointer parameter, or read through it and written at all, is
    /// reached in no other way: C's `restrict`. Vector loops then need no checks for overlap.
    pub fn restrict(&mut self, index: usize) {
        let param = self.param(index);
        if self.require(param.ty == Type::Ptr, "only a pointer can be restricted") {
            std::sync::Arc::make_mut(&mut self.func.signature).params[index].attrs.make_mut().flags |= Attr::NOALIAS;
        }
    }

    /// An integer, a `Bool` or an address, truncated to its type.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.require(!ty.is_float(), format_args!("`int` cannot make {ty:?}"));
        self.constant(ty, Constant::int(ty.ir(), value.into()))
    }

    /// A float, rounded to its type.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.require(ty.is_float(), format_args!("`float` cannot make {ty:?}"));
        let bits = if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(ty, Constant::Bits(bits.into()))
    }

    /// The address of a read-only copy of `bytes`, aligned to 16.
    pub fn bytes(&mut self, bytes: &[u8]) -> Value {
        let symbol = self.builder.constant(bytes);
        self.constant(Type::Ptr, Constant::Address(symbol, 0))
    }

    /// A new variable with the type and value of `initial`.
    pub fn variable(&mut self, initial: Value) -> Variable {
        let (entry, bytes) = (self.func.entry(), initial.ty.ir().bytes());
        let size = self.func.int(ir::Type::I64, bytes.into());
        let slot =
            ir::Builder::new(&mut self.func, entry).push(Op::Alloca(Align::of(bytes.into())), ir::Type::PTR, &[size]);
        let variable = Variable { slot: self.own(slot, Type::Ptr), ty: initial.ty };
        self.set(variable, initial);
        variable
    }

    /// The variable's present value.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.push(Op::Load(access(variable.ty)), variable.ty, &[variable.slot], Flags::empty())
    }

    /// Gives the variable a new value of its type.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.expect("the variable's new value", value, variable.ty);
        self.append(Op::Store(access(value.ty)), ir::Type::VOID, &[value, variable.slot], Flags::empty());
    }

    /// The address of `array[index]`, whose elements have type `ty`. It must lie within the array, or just past it.
    pub fn element(&mut self, ty: Type, array: Value, index: Value) -> Value {
        self.expect("an array", array, Type::Ptr);
        self.require(index.ty.is_int(), format_args!("an index must be an integer, not {:?}", index.ty));
        let index = self.cast(index, Type::I64);
        self.push(Op::PtrAdd(ty.ir().bytes()), Type::Ptr, &[array, index], Flags::INBOUNDS | Flags::NUSW)
    }

    /// Reads `array[index]`, which must be aligned for `ty`.
    pub fn load(&mut self, ty: Type, array: Value, index: Value) -> Value {
        let (address, stored) = (self.element(ty, array, index), in_memory(ty));
        let value = self.push(Op::Load(access(stored)), stored, &[address], Flags::empty());
        self.cast(value, ty)
    }

    /// Writes `array[index]`, which must be aligned for the value's type.
    pub fn store(&mut self, value: Value, array: Value, index: Value) {
        let (address, value) = (self.element(value.ty, array, index), self.cast(value, in_memory(value.ty)));
        self.append(Op::Store(access(value.ty)), ir::Type::VOID, &[value, address], Flags::empty());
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

    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        Block { id: self.func.add_block(), function: self.func.symbol }
    }

    fn is_own(&mut self, block: Block) -> bool {
        let is_own = block.function == self.func.symbol && self.func.blocks.is_valid(block.id);
        self.require(is_own, "a block belongs to another function")
    }

    /// Makes `block` the one that operations are appended to.
    pub fn switch_to(&mut self, block: Block) {
        if self.is_own(block) {
            self.current = block.id;
        }
    }

    fn end_block(&mut self, op: Op, args: &[Value], targets: &[Block]) {
        self.append(op, ir::Type::VOID, args, Flags::empty());
        for &target in targets {
            if self.is_own(target) {
                self.func.add_edge(self.current, target.id);
            }
        }
    }

    /// Ends the current block by going to `target`.
    pub fn jump(&mut self, target: Block) {
        self.end_block(Op::Jump, &[], &[target]);
    }

    /// Ends the current block by going to `then` if the condition holds, or else to `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.expect("a condition", condition, Type::Bool);
        self.end_block(Op::Branch, &[condition], &[then, otherwise]);
    }

    /// Ends the current block by returning from the function.
    pub fn ret(&mut self, result: Option<Value>) {
        let (found, wanted) = (result.map(Value::ty), self.callee.result);
        self.require(found == wanted, format_args!("the result must be {wanted:?}, not {found:?}"));
        self.end_block(Op::Return, result.as_slice(), &[]);
    }

    /// Runs `body` if the condition holds. The body may end its block, with a return for instance.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (then, after) = (self.block(), self.block());
        self.branch(condition, then, after);
        self.switch_to(then);
        body(self);
        if self.func.terminator(self.current).is_none() {
            self.jump(after);
        }
        self.switch_to(after);
    }

    /// Runs `body` for each index from 0 up to, but not including, `count`. The index has the type of `count`.
    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        self.require(count.ty.is_int(), format_args!("a count must be an integer, not {:?}", count.ty));
        let (zero, one, test) = (self.int(count.ty, 0), self.int(count.ty, 1), self.block());
        let counter = self.variable(zero);
        self.jump(test);
        self.switch_to(test);
        let index = self.get(counter);
        // A signed count may be negative. An unsigned one is exactly the number of trips, which `!=` shows best.
        let is_signed = count.ty.sign() == ir::Sign::Signed;
        let goes_on = self.compare(if is_signed { Compare::Less } else { Compare::NotEqual }, index, count);
        self.when(goes_on, |f| {
            body(f, index);
            if f.func.terminator(f.current).is_none() {
                let no_wrap = if is_signed { Flags::NUW | Flags::NSW } else { Flags::NUW };
                let next = f.push(Op::Add, count.ty, &[index, one], no_wrap);
                f.set(counter, next);
                f.jump(test);
            }
        });
    }
}

fn access(ty: Type) -> ir::Access {
    ir::Access::plain(Align::of(ty.ir().bytes().into()))
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}
