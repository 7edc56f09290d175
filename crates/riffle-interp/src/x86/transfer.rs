//! The intrinsics that only move lanes: permutes, blends, masked accesses and gathers.

use riffle_ir::Sign::Signed;

use super::per_half;
use crate::intrinsic::Call;
use crate::{Cause, Datum, Int, Machine, Outcome};

impl Machine<'_> {
    /// `None` if the call is no such intrinsic.
    pub(super) fn x86_transfer(&mut self, call: &Call) -> Outcome<Option<Datum>> {
        let is_enabled =
            |mask: usize, lane: usize| call.sign_at(mask, lane).ok_or(Cause::Undefined("poison in a mask"));
        let mut result = Datum::default();
        match (call.stem(), call.args) {
            ("ldu", [pointer]) => result = self.load_value(call.ty(), pointer.word(0)?)?,
            ("clflush", [_]) => {}
            ("maskload", [pointer, mask]) => {
                let ty = call.ty().lane();
                for lane in 0..mask.0.len() {
                    let address = pointer.word(0)?.wrapping_add(lane as u64 * u64::from(ty.bytes()));
                    result.0.extend(if is_enabled(1, lane)? {
                        self.load_value(ty, address)?.0
                    } else {
                        Datum::scalar(0).0
                    });
                }
            }
            ("maskstore", [pointer, _, stored]) | ("maskmov", [stored, _, pointer]) => {
                let ty = call.arg_ty(if call.stem() == "maskmov" { 0 } else { 2 }).lane();
                for (lane, bits) in stored.0.iter().enumerate() {
                    if is_enabled(1, lane)? {
                        let address = pointer.word(0)?.wrapping_add(lane as u64 * u64::from(ty.bytes()));
                        self.store_value(ty, address, &Datum::one(bits.clone()))?;
                    }
                }
            }
            ("gather", [kept, base, indices, _, scale]) => {
                for (lane, old) in kept.0.iter().enumerate() {
                    if lane >= indices.0.len() {
                        result.0.push(Some(Int::ZERO));
                    } else if is_enabled(3, lane)? {
                        let index = Int::from(indices.word(lane)?).read(call.arg_ty(2).lane_bits(), Signed);
                        let offset = (index.wrap(64).low() as u64).wrapping_mul(scale.word(0)?);
                        result.0.extend(self.load_value(call.ty().lane(), base.word(0)?.wrapping_add(offset))?.0);
                    } else {
                        result.0.push(old.clone());
                    }
                }
            }
            _ => return Ok(permute(call)),
        }
        Ok(Some(result))
    }
}

fn permute(call: &Call) -> Option<Datum> {
    let half = per_half(call.ty());
    let index = |lane: usize| Some(call.at(1, lane)?.low() as usize);
    let within_half = |lane: usize, index: usize| call.at(0, lane / half * half + index % half);
    match call.stem() {
        "pshuf" if call.name == "pshuf.b" => {
            call.generate(|lane| if call.sign_at(1, lane)? { Some(Int::ZERO) } else { within_half(lane, index(lane)?) })
        }
        // The form for doubles reads the second bit of each index.
        "vpermilvar" => call.generate(|lane| within_half(lane, index(lane)? >> usize::from(half == 2))),
        "permd" | "permps" => call.generate(|lane| call.at(0, index(lane)? % 8)),
        "pblendvb" | "blendv" | "blendvps" | "blendvpd" => {
            call.generate(|lane| call.at(call.sign_at(2, lane)?.into(), lane))
        }
        "insertps" => call.generate(|lane| match call.control()? {
            control if control >> lane.min(4) & 1 == 1 => Some(Int::ZERO),
            control if control >> 4 & 3 == lane => call.at(1, control >> 6),
            _ => call.at(0, lane),
        }),
        _ => None,
    }
}
