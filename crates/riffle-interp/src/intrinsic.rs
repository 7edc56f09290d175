//! A call of a target's intrinsic, and the ways to build its result.

use riffle_ir::{Signature, Type};

use crate::{Cause, Datum, Int, Lane, Machine, Outcome};

/// One call of an intrinsic.
pub(crate) struct Call<'a> {
    /// Without the prefix and the type suffixes, such as `sqrshrn`.
    pub name: &'a str,
    pub signature: &'a Signature,
    pub args: &'a [&'a Datum],
}

impl Call<'_> {
    pub fn ty(&self) -> Type {
        self.signature.result.ty
    }

    pub fn arg_ty(&self, index: usize) -> Type {
        self.signature.params[index].ty
    }

    /// A result whose lanes come from the same lanes of the first `N` operands, or `None` if there are not `N`.
    pub fn map<const N: usize>(&self, lane: impl Fn([&Int; N]) -> Int) -> Option<Datum> {
        let args: &[&Datum; N] = self.args.try_into().ok()?;
        self.generate(|index| {
            let lanes = args.map(|arg| arg.lane(index).as_ref());
            lanes.iter().all(Option::is_some).then(|| lane(lanes.map(|lane| lane.unwrap_or(const { &Int::ZERO }))))
        })
    }

    /// A result whose lanes are the low bits of these numbers.
    pub fn generate(&self, lane: impl Fn(usize) -> Lane) -> Option<Datum> {
        let ty = self.ty();
        Some((0..ty.lanes() as usize).map(|index| Some(lane(index)?.wrap(ty.lane_bits()))).collect())
    }

    /// A result whose lanes each join a run of neighbours in the concatenated operands, as a balanced tree.
    pub fn pairwise(&self, read: impl Fn(&Int) -> Int, join: impl Fn(&Int, &Int) -> Int) -> Option<Datum> {
        let mut lanes: Vec<Lane> =
            self.args.iter().flat_map(|arg| &arg.0).map(|lane| lane.as_ref().map(&read)).collect();
        while lanes.len() > self.ty().lanes() as usize {
            lanes = lanes.chunks(2).map(|pair| Some(join(pair[0].as_ref()?, pair.get(1)?.as_ref()?))).collect();
        }
        self.generate(|index| lanes.get(index)?.clone())
    }
}

impl Machine<'_> {
    pub(crate) fn intrinsic(&mut self, name: &str, signature: &Signature, args: &[&Datum]) -> Outcome<Datum> {
        let result = if let Some(name) = name.strip_prefix("llvm.aarch64.") {
            self.arm_intrinsic(Call { name, signature, args })?
        } else if let Some(name) = name.strip_prefix("llvm.x86.") {
            self.x86_intrinsic(Call { name, signature, args })?
        } else {
            None
        };
        result.ok_or_else(|| Cause::Unsupported(format!("@{name}")))
    }
}

/// The polynomials of CRC-32 and CRC-32C, with the lowest power in the highest bit.
const CRC_POLYNOMIALS: [u32; 2] = [0xedb8_8320, 0x82f6_3b78];

/// A checksum after `length` more bits.
pub(crate) fn checksum(crc: &Int, data: &Int, length: u32, is_castagnoli: bool) -> Int {
    let polynomial = CRC_POLYNOMIALS[usize::from(is_castagnoli)];
    let step = |crc: u32, bit: bool| crc >> 1 ^ if (crc & 1 == 1) != bit { polynomial } else { 0 };
    (0..length).map(|at| data.bit(at)).fold(crc.low() as u32, step).into()
}
