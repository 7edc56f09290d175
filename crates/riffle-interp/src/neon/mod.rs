//! The NEON, cryptography and checksum intrinsics, after the pseudocode of the Arm Architecture Reference Manual.

mod crypto;
mod float;
mod integer;
mod products;
mod transfer;

use crate::intrinsic::Call;
use crate::{Datum, Machine, Outcome};

impl Machine<'_> {
    /// `None` if there is no such intrinsic.
    pub(crate) fn arm_intrinsic(&mut self, call: Call) -> Outcome<Option<Datum>> {
        let name = ["neon.", "sisd.", "crypto."].iter().find_map(|group| call.name.strip_prefix(group));
        let call = Call { name: without_types(name.unwrap_or(call.name)), ..call };
        if call.args.is_empty() {
            return Ok(None);
        }
        let families = [integer::evaluate, float::evaluate, products::evaluate, crypto::evaluate];
        Ok(self.transfer(&call)?.or_else(|| families.iter().find_map(|evaluate| evaluate(&call))))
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
