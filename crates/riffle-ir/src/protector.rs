//! What the stack protector must know of a stack object's type, which an `Alloca` does not keep.
//!
//! LangRef's `ssp`, `sspstrong` and `sspreq` go by whether an object holds an array, whether that is large, and whether
//! it is of bytes. An `Alloca` has a flag for each that its type rules out, so one without flags is protected most.

use rustc_hash::FxHashSet;

use crate::{Aggregate, Attributes, Context, Flags, Type};

/// The least size of a large array, unless the function states another.
const DEFAULT_BUFFER_BYTES: u64 = 8;

/// The least size of a large array in a function with these attributes.
pub fn buffer_bytes(attrs: &Attributes) -> u64 {
    attrs.string("stack-protector-buffer-size").and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_BUFFER_BYTES)
}

/// The flags for an `Alloca` of one object of type `ty`, in a function with these attributes.
pub fn alloca_flags(cx: &Context, attrs: &Attributes, ty: Type) -> Flags {
    let mut flags = Flags::NO_ARRAY | Flags::NO_LARGE_ARRAY | Flags::NO_LARGE_STRING;
    if !ty.is_aggregate() {
        return flags;
    }
    // Each type goes with whether it is the element of a large array, as the rows of `char[4][4]` are.
    let (mut pending, mut seen) = (vec![(ty, false)], FxHashSet::default());
    while let Some((ty, in_large_array)) = pending.pop() {
        match cx.types.aggregate(ty) {
            None if in_large_array && ty == Type::I8 => flags -= Flags::NO_LARGE_STRING,
            None => {}
            Some(_) if !seen.insert((ty, in_large_array)) => {}
            Some(Aggregate::Struct { fields, .. }) => pending.extend(fields.iter().map(|&field| (field, false))),
            Some(&Aggregate::Array { element, .. }) => {
                let is_large = in_large_array || cx.types.size(ty) >= buffer_bytes(attrs);
                flags -= if is_large { Flags::NO_ARRAY | Flags::NO_LARGE_ARRAY } else { Flags::NO_ARRAY };
                pending.push((element, is_large));
            }
        }
    }
    flags
}
