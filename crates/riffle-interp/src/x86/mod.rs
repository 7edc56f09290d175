//! The intrinsics of x86-64-v3, after the operation sections of Intel's Software Developer's Manual.
//!
//! Most instructions treat each 128-bit half of a register alone. The approximations `rcp` and `rsqrt` are left out, as
//! their results differ between cores.

mod float;
mod integer;
mod transfer;

use riffle_ir::Type;

use crate::intrinsic::Call;
use crate::{Datum, Int, Lane, Machine, Outcome};

const EXTENSIONS: &[&str] = &["sse", "sse2", "sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "fma", "bmi"];

impl Machine<'_> {
    /// `None` if there is no such intrinsic.
    pub(crate) fn x86_intrinsic(&mut self, call: Call) -> Outcome<Option<Datum>> {
        let name = match call.name.split_once('.') {
            Some((extension, rest)) if EXTENSIONS.contains(&extension) => rest,
            _ => call.name,
        };
        let call = Call { name: name.trim_end_matches(".128").trim_end_matches(".256"), ..call };
        if call.args.is_empty() {
            let is_hint =
                matches!(call.name, "lfence" | "mfence" | "sfence" | "pause" | "mmx.emms" | "vzeroupper" | "vzeroall");
            return Ok(is_hint.then(Datum::default));
        }
        Ok(self.x86_transfer(&call)?.or_else(|| integer::evaluate(&call)).or_else(|| float::evaluate(&call)))
    }
}

/// The lanes of `ty` in 128 bits.
fn per_half(ty: Type) -> usize {
    (128 / ty.lane_bits().clamp(1, 128)) as usize
}

impl Call<'_> {
    /// The name up to its first dot, after which most only spell their lanes.
    fn stem(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// One lane of one operand.
    fn at(&self, arg: usize, lane: usize) -> Lane {
        self.args.get(arg)?.0.get(lane)?.clone()
    }

    fn sign_at(&self, arg: usize, lane: usize) -> Option<bool> {
        Some(self.at(arg, lane)?.bit(self.arg_ty(arg).lane_bits().checked_sub(1)?))
    }

    /// The last operand, which the instruction takes as an immediate.
    fn control(&self) -> Option<usize> {
        Some(self.args.last()?.bits(0)? as u8 as usize)
    }

    /// Joins neighbours: in each half, those of the first operand and then those of the second.
    fn horizontal(&self, join: impl Fn(&Int, &Int) -> Lane) -> Option<Datum> {
        let half = per_half(self.ty());
        self.generate(|lane| {
            let (base, pair) = (lane / half * half, 2 * (lane % half));
            join(&self.at(pair / half, base + pair % half)?, &self.at(pair / half, base + pair % half + 1)?)
        })
    }
}
