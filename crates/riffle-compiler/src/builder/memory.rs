//! Variables, arrays and accesses.
//!
//! A variable is a stack slot. The optimizer promotes those for every front end, so the builder needs no SSA
//! construction of its own.

use riffle_ir::{self as ir, Align, Flags, Op};

use super::{FunctionBuilder, Type, Value};

/// A local that can be assigned any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    slot: Value,
    ty: Type,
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
}

fn access(ty: Type) -> ir::Access {
    ir::Access::plain(Align::of(ty.ir().bytes().into()))
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}
