//! Variables, arrays and accesses.
//!
//! A variable is a stack slot. The optimizer promotes those for every front end, so the builder needs no SSA
//! construction of its own.

use std::sync::Arc;

use riffle_ir::{self as ir, Align, Attr, Flags, Op};
use rustc_hash::FxHashMap;

use super::{FunctionBuilder, Type, Value};

/// A local that can be assigned any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    slot: Value,
    ty: Type,
}

/// What [`FunctionBuilder::restrict`] takes: a [`Value`], or the number of a parameter.
pub trait Pointer: sealed::Resolve {}

mod sealed {
    pub trait Resolve {
        fn resolve(self, f: &super::FunctionBuilder) -> super::Value;
    }
}

impl Pointer for Value {}
impl Pointer for usize {}

impl sealed::Resolve for Value {
    fn resolve(self, _: &FunctionBuilder) -> Value {
        self
    }
}

impl sealed::Resolve for usize {
    fn resolve(self, f: &FunctionBuilder) -> Value {
        f.param(self)
    }
}

impl FunctionBuilder<'_> {
    /// A new variable with the type and value of `initial`.
    pub fn variable(&mut self, initial: Value) -> Variable {
        let variable = Variable { slot: self.slot(initial.ty, 1), ty: initial.ty };
        self.set(variable, initial);
        variable
    }

    /// The address of `length` elements on the stack, which are zero each time that this point is reached, and last until
    /// the function returns.
    pub fn array(&mut self, ty: Type, length: u32) -> Value {
        let (slot, bytes) = (self.slot(ty, length), i64::from(length) * i64::from(ty.ir().bytes()));
        let args = [slot, self.int(Type::U8, 0), self.int(Type::U64, bytes)];
        self.append(Op::MemSet(access(ty).align), ir::Type::VOID, &args, Flags::empty());
        slot
    }

    fn slot(&mut self, ty: Type, length: u32) -> Value {
        let (entry, size) =
            (self.func.entry(), self.func.int(ir::Type::I64, i128::from(length) * i128::from(ty.ir().bytes())));
        let slot = ir::Builder::new(&mut self.func, entry).push(Op::Alloca(access(ty).align), ir::Type::PTR, &[size]);
        self.own(slot, Type::Ptr)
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
        let address = self.element(ty, array, index);
        self.read(ty, address, access(ty))
    }

    /// Writes `array[index]`, which must be aligned for the value's type.
    pub fn store(&mut self, value: Value, array: Value, index: Value) {
        let address = self.element(value.ty, array, index);
        self.write(value, address, access(value.ty));
    }

    /// Reads a `ty` that starts so many bytes after `pointer`, at any address.
    pub fn load_unaligned(&mut self, ty: Type, pointer: Value, bytes: Value) -> Value {
        let address = self.element(Type::U8, pointer, bytes);
        self.read(ty, address, access(Type::U8))
    }

    /// Writes a value so many bytes after `pointer`, at any address.
    pub fn store_unaligned(&mut self, value: Value, pointer: Value, bytes: Value) {
        let address = self.element(Type::U8, pointer, bytes);
        self.write(value, address, access(Type::U8));
    }

    fn read(&mut self, ty: Type, address: Value, access: ir::Access) -> Value {
        let value = self.push(Op::Load(access), in_memory(ty), &[address], Flags::empty());
        self.cast(value, ty)
    }

    fn write(&mut self, value: Value, address: Value, access: ir::Access) {
        let value = self.cast(value, in_memory(value.ty));
        self.append(Op::Store(access), ir::Type::VOID, &[value, address], Flags::empty());
    }

    /// Promises that memory which is accessed through this pointer, and written at all, is reached in no other way until the
    /// function returns: C's `restrict`. Vector loops then need no tests for overlap. A number stands for that parameter.
    pub fn restrict(&mut self, pointer: impl Pointer) {
        let pointer = pointer.resolve(self);
        let id = self.made(pointer).filter(|&id| pointer.ty == Type::Ptr && self.func.constant(id).is_none());
        self.require(id.is_some(), "only a pointer can be restricted, and no constant");
        match id.map(|id| (id, self.func[id].op)) {
            Some((_, Op::Param(index))) => {
                Arc::make_mut(&mut self.func.signature).params[index as usize].attrs.make_mut().flags |= Attr::NOALIAS;
            }
            Some((id, _)) if !self.restricted.contains(&id) => self.restricted.push(id),
            _ => {}
        }
    }

    /// Gives each restricted pointer a scope, which its own accesses are in, and which those that are surely not made
    /// through it keep out of.
    pub(super) fn mark_restricted_accesses(&mut self) {
        if self.restricted.is_empty() {
            return;
        }
        let (func, metadata, restricted) = (&mut self.func, &self.builder.module.cx.metadata, &self.restricted);
        let origin = |func: &ir::Function, mut pointer: ir::Value| {
            while !restricted.contains(&pointer) && matches!(func[pointer].op, Op::PtrAdd(_)) {
                pointer = func[pointer].args[0];
            }
            pointer
        };
        // A pointer that is stored, chosen or passed on may come back as another.
        let (mut escaped, accesses) =
            (Vec::new(), Vec::from_iter(func.insts().filter(|&value| func[value].address().is_some())));
        for inst in func.insts().map(|value| &func[value]) {
            let kept = match inst.op {
                Op::Load(_) | Op::PtrAdd(_) | Op::ICmp(_) => &[],
                Op::Store(_) => &inst.args[..1],
                _ => &inst.args[..],
            };
            escaped.extend(kept.iter().map(|&arg| origin(func, arg)).filter(|origin| restricted.contains(origin)));
        }
        let tuple = |distinct: bool, nodes: &[ir::NodeId]| {
            metadata.add(|own| {
                let nodes = distinct.then_some(own).into_iter().chain(nodes.iter().copied());
                ir::Node::Tuple { distinct, operands: nodes.map(ir::Operand::Node).collect() }
            })
        };
        let domain = tuple(true, &[]);
        let scopes: Vec<_> = restricted.iter().map(|&pointer| (pointer, tuple(true, &[domain]))).collect();
        let mut marks = FxHashMap::default();
        for access in accesses {
            let Some(own) = func[access].address().map(|address| origin(func, address)) else { continue };
            let is_known = restricted.contains(&own) || matches!(func[own].op, Op::Param(_));
            // One restricted pointer may be an element of another, whose accesses then include its own.
            let parents = std::iter::successors(Some(own), |&child| {
                matches!(func[child].op, Op::PtrAdd(_)).then(|| func[child].args[0])
            });
            let parents: Vec<ir::Value> = parents.collect();
            func[access].metadata = *marks.entry(own).or_insert_with(|| {
                let (inside, mut outside): (Vec<_>, Vec<_>) =
                    scopes.iter().partition(|(pointer, _)| parents.contains(pointer));
                outside.retain(|(pointer, _)| is_known || !escaped.contains(pointer));
                let lists = [(ir::MetadataKind::AliasScope, inside), (ir::MetadataKind::NoAlias, outside)];
                let lists = lists.into_iter().filter(|(_, scopes)| !scopes.is_empty());
                let node = |scopes: Vec<(ir::Value, ir::NodeId)>| {
                    tuple(false, &Vec::from_iter(scopes.iter().map(|scope| scope.1)))
                };
                metadata.attach(&Vec::from_iter(lists.map(|(kind, scopes)| (kind, node(scopes)))))
            });
        }
        func.scopes_span_loops = true;
    }
}

fn access(ty: Type) -> ir::Access {
    ir::Access::plain(Align::of(ty.ir().bytes().into()))
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}
