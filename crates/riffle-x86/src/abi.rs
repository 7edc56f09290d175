//! Where arguments and results go: the System V convention.

use riffle_codegen::lower::{Arguments, Location, Piece, Pieces, class_of, pieces_of};
use riffle_ir::{Attr, Signature, Type, Types};

use crate::Target;
use crate::mir::reg::{self, RAX, RCX, RDI, RDX, RSI};
use crate::mir::{Reg, RegClass};

pub const INT_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, reg::r(8), reg::r(9)];
pub const VECTOR_ARGUMENTS: u8 = 8;
/// C needs two of each. The others serve the larger results of other languages, as in LLVM.
const INT_RESULTS: [Reg; 3] = [RAX, RDX, RCX];
const VECTOR_RESULTS: u8 = 4;
/// An `fp128` is returned only in the first two.
const QUAD_RESULTS: u8 = 2;
/// Holds a `nest` argument.
const STATIC_CHAIN: Reg = reg::r(10);

/// Hands out the registers of each file in order.
struct Files {
    ints: &'static [Reg],
    vectors: u8,
    next: [u8; RegClass::COUNT],
}

impl Files {
    fn left(&self, class: RegClass) -> u8 {
        [self.ints.len() as u8, self.vectors][class as usize] - self.next[class as usize]
    }

    fn take(&mut self, class: RegClass) -> Option<Location> {
        let number = self.next[class as usize];
        (self.left(class) > 0).then(|| {
            self.next[class as usize] += 1;
            Location::Register(if class == RegClass::Int { self.ints[usize::from(number)] } else { reg::xmm(number) })
        })
    }
}

/// The registers of a result, or `None` if it is returned in memory.
pub fn result(types: &Types, ty: Type) -> Option<Pieces> {
    let (mut files, mut pieces) = (Files { ints: &INT_RESULTS, vectors: VECTOR_RESULTS, next: [0; 2] }, Pieces::new());
    for (ty, count) in types.leaves(ty).map(|(leaf, _)| pieces_of::<Target>(leaf)) {
        for _ in 0..count {
            if ty == Type::F128 && files.next[RegClass::Vector as usize] >= QUAD_RESULTS {
                return None;
            }
            pieces.push(Piece { ty, location: files.take(class_of(ty))? });
        }
    }
    Some(pieces)
}

pub fn arguments(types: &Types, signature: &Signature) -> Arguments {
    // The address of a result in memory is a first argument.
    let hidden = u8::from(result(types, signature.result.ty).is_none());
    let mut files = Files { ints: &INT_ARGUMENTS, vectors: VECTOR_ARGUMENTS, next: [hidden, 0] };
    let mut arguments = Arguments::default();
    for param in &signature.params {
        let whole = |location| Pieces::from_slice(&[Piece { ty: param.ty, location }]);
        let mut pieces = Pieces::new();
        if let Some(copied) = param.attrs.byval {
            pieces = whole(arguments.take_copy(types, param, copied));
        } else if param.attrs.has(Attr::NEST) {
            pieces = whole(Location::Register(STATIC_CHAIN));
        } else {
            let is_variadic = signature.variadic.is_some();
            types
                .leaves(param.ty)
                .for_each(|(leaf, _)| place(leaf, is_variadic, &mut files, &mut arguments, &mut pieces));
        }
        arguments.params.push(pieces);
    }
    Arguments { registers: files.next, ..arguments }
}

/// The halves of a 128-bit integer stay together, and the save area of a variadic function has no room for a `ymm`.
/// LLVM then keeps even the named arguments out of those registers.
fn place(leaf: Type, is_variadic: bool, files: &mut Files, arguments: &mut Arguments, pieces: &mut Pieces) {
    let (ty, count) = pieces_of::<Target>(leaf);
    let (class, is_pair) = (class_of(ty), leaf == Type::I128);
    let on_stack = is_pair && files.left(class) < 2 || is_variadic && ty.bytes() > 16;
    // LLVM widens this one vector of a single lane to a whole register.
    let least_slot = if leaf == Type::F16.vector(1) { 16 } else { 8 };
    for index in 0..count {
        let size = u64::from(ty.bytes()).next_power_of_two().max(least_slot);
        let register = if on_stack { None } else { files.take(class) };
        let align = if is_pair && index == 0 { 16 } else { size };
        pieces.push(Piece { ty, location: register.unwrap_or_else(|| arguments.take_stack(size, align)) });
    }
}
