//! The NEON, cryptography and checksum intrinsics, after the pseudocode of the Arm Architecture Reference Manual.

mod crypto;
mod float;
mod integer;
mod products;
mod transfer;

use riffle_ir::{Signature, Type};

use crate::{Cause, Datum, Int, Lane, Machine, Outcome};

/// One call of an intrinsic.
struct Call<'a> {
    /// Without the prefix and the type suffixes, such as `sqrshrn`.
    name: &'a str,
    signature: &'a Signature,
    args: &'a [&'a Datum],
}

impl Call<'_> {
    fn ty(&self) -> Type {
        self.signature.result.ty
    }

    fn arg_ty(&self, index: usize) -> Type {
        self.signature.params[index].ty
    }

    /// A result whose lanes come from the same lanes of the first `N` operands, or `None` if there are not `N`.
    fn map<const N: usize>(&self, lane: impl Fn([&Int; N]) -> Int) -> Option<Datum> {
        let args: &[&Datum; N] = self.args.try_into().ok()?;
        self.generate(|index| {
            let lanes = args.map(|arg| arg.lane(index).as_ref());
            lanes.iter().all(Option::is_some).then(|| lane(lanes.map(|lane| lane.unwrap_or(const { &Int::ZERO }))))
        })
    }

    /// A result whose lanes are the low bits of these numbers.
    fn generate(&self, lane: impl Fn(usize) -> Lane) -> Option<Datum> {
        let ty = self.ty();
        Some((0..ty.lanes() as usize).map(|index| Some(lane(index)?.wrap(ty.lane_bits()))).collect())
    }

    /// A result whose lanes each join a run of neighbours in the concatenated operands, as a balanced tree.
    fn pairwise(&self, read: impl Fn(&Int) -> Int, join: impl Fn(&Int, &Int) -> Int) -> Option<Datum> {
        let mut lanes: Vec<Lane> =
            self.args.iter().flat_map(|arg| &arg.0).map(|lane| lane.as_ref().map(&read)).collect();
        while lanes.len() > self.ty().lanes() as usize {
            lanes = lanes.chunks(2).map(|pair| Some(join(pair[0].as_ref()?, pair.get(1)?.as_ref()?))).collect();
        }
        self.generate(|index| lanes.get(index)?.clone())
    }
}

impl Machine<'_> {
    pub(crate) fn intrinsic(&mut self, full_name: &str, signature: &Signature, args: &[&Datum]) -> Outcome<Datum> {
        let unsupported = || Cause::Unsupported(format!("@{full_name}"));
        let name = full_name.strip_prefix("llvm.aarch64.").ok_or_else(unsupported)?;
        let name = ["neon.", "sisd.", "crypto."].iter().find_map(|group| name.strip_prefix(group)).unwrap_or(name);
        let call = Call { name: without_types(name), signature, args };
        if args.is_empty() {
            return Err(unsupported());
        }
        let families = [integer::evaluate, float::evaluate, products::evaluate, crypto::evaluate];
        let result = self.transfer(&call)?.or_else(|| families.iter().find_map(|evaluate| evaluate(&call)));
        result.ok_or_else(unsupported)
    }
}

/// Drops the suffixes that name types, such as `.v4i32.p0`.
fn without_types(mut name: &str) -> &str {
    let is_type = |part: &str| {
        part.trim_start_matches(['v', 'i', 'f', 'p', 'b']).starts_with(|first: char| first.is_ascii_digit())
    };
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = stem;
    }
    name
}
