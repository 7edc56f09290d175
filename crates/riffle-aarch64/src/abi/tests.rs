//! Where arguments and results are placed.

use riffle_ir::{Align, Signature, Type, Types};

use super::{Assigner, Location, result};

/// Each parameter's locations, as `x0` or `[8]`, with commas between the parameters.
fn placed(types: &Types, signature: &Signature, apple: bool) -> String {
    let mut assigner = Assigner::new(types, apple);
    let spell = |location| match location {
        Location::Register(reg) => crate::mir::reg::name(reg),
        Location::Stack(offset) => format!("[{offset}]"),
    };
    let params = (0..signature.params.len()).map(|index| {
        assigner.assign(signature, index).iter().map(|piece| spell(piece.location)).collect::<Vec<_>>().join(" ")
    });
    params.collect::<Vec<_>>().join(", ")
}

fn after(count: usize, filler: Type, rest: &[Type]) -> Signature {
    Signature::new(Type::VOID, std::iter::repeat_n(filler, count).chain(rest.iter().copied()))
}

#[test]
fn a_pair_starts_at_an_even_register_but_for_apple() {
    let (types, signature) = (Types::default(), after(1, Type::I32, &[Type::I128, Type::I64]));
    assert_eq!(placed(&types, &signature, false), "x0, x2 x3, x4");
    assert_eq!(placed(&types, &signature, true), "x0, x1 x2, x3");
}

#[test]
fn apple_packs_small_stack_arguments() {
    let (types, signature) = (Types::default(), after(8, Type::I64, &[Type::I8, Type::I16, Type::I32, Type::I128]));
    assert!(placed(&types, &signature, false).ends_with("x7, [0], [8], [16], [32] [40]"));
    assert!(placed(&types, &signature, true).ends_with("x7, [0], [2], [4], [16] [24]"));
}

#[test]
fn an_array_that_does_not_fit_closes_its_register_file() {
    let types = Types::default();
    let mut signature =
        after(6, Type::F32, &[types.array(Type::F32, 3), Type::F32, types.array(Type::F64, 2), Type::I32]);
    signature.params[8].attrs.make_mut().align_stack = Some(Align::of(16));
    assert!(placed(&types, &signature, false).ends_with("v5, [0] [4] [8], [16], [32] [40], x0"));
}

#[test]
fn apple_passes_variadic_arguments_on_the_stack() {
    let types = Types::default();
    let signature = Signature { variadic: Some(1), ..after(1, Type::PTR, &[Type::I32, Type::F64]) };
    assert_eq!(placed(&types, &signature, false), "x0, x1, v0");
    assert_eq!(placed(&types, &signature, true), "x0, [0], [8]");
}

#[test]
fn a_result_of_too_many_registers_goes_to_memory() {
    let types = Types::default();
    assert_eq!(result(&types, types.array(Type::I64, 8)).map(|pieces| pieces.len()), Some(8));
    assert_eq!(result(&types, types.array(Type::I64, 9)), None);
}
