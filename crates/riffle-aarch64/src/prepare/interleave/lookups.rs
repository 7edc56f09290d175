//! Turns a vector of bytes that is built lane by lane at variable indices into `tbl`.
//!
//! The IR has no shuffle by a variable mask, so front ends spell one out. An index out of range is
//! poison there, so the zero or the stray byte that `tbl` gives instead is as good.

use riffle_ir::{Builder, Function, Op, Sign, Type, Value};

/// The table and the indices, if lane `i` of `vector` is `table[indices[i]]` for every `i`.
pub(super) fn lookup(func: &Function, mut vector: Value) -> Option<(Value, Value)> {
    let ty = func.ty(vector);
    let is_register = |ty: Type| ty.lane() == Type::I8 && matches!(ty.lanes(), 8 | 16);
    if !is_register(ty) {
        return None;
    }
    let mut found = None;
    for lane in (0..u128::from(ty.lanes())).rev() {
        let [rest, byte, at] = func.matches(vector, Op::InsertElement)?;
        let [table, index] = func.matches(byte, Op::ExtractElement)?;
        let index = func.matches(index, Op::Ext(Sign::Unsigned)).map_or(index, |[narrow]| narrow);
        let [indices, from] = func.matches(index, Op::ExtractElement)?;
        let is_alike = *found.get_or_insert((table, indices)) == (table, indices);
        if !is_alike || [at, from].map(|place| func.bits(place)) != [Some(lane); 2] {
            return None;
        }
        vector = rest;
    }
    found.filter(|&(table, indices)| is_register(func.ty(table)) && func.ty(indices) == ty)
}

pub(super) fn rewrite(builder: &mut Builder, vector: Value) -> Option<()> {
    let (table, indices) = lookup(builder.func, vector)?;
    let new = builder.push(Op::LookUp, builder.ty(vector), &[table, indices]);
    builder.func.replace(vector, new);
    Some(())
}
