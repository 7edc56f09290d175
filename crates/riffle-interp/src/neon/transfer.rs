//! The intrinsics that only move lanes: structured loads and stores, and table look-ups.

use riffle_ir::Type;

use super::Call;
use crate::{Datum, Machine, Outcome, require};

impl Machine<'_> {
    /// `None` if the call is no such intrinsic.
    pub(super) fn transfer(&mut self, call: &Call) -> Outcome<Option<Datum>> {
        if let Some(count) = ["tbl", "tbx"].iter().find_map(|stem| call.name.strip_prefix(stem)?.parse().ok()) {
            return Ok(look_up(call, count));
        }
        let (is_store, form) = match call.name.split_at_checked(2) {
            Some(("ld", form)) => (false, form),
            Some(("st", form)) => (true, form),
            _ => return Ok(None),
        };
        let (count, layout) = match form.as_bytes() {
            [b'1', b'x', count @ b'2'..=b'4'] => (usize::from(count - b'0'), "consecutive"),
            [count @ b'2'..=b'4', ..] if matches!(&form[1..], "" | "r" | "lane") => {
                (usize::from(count - b'0'), &form[1..])
            }
            _ => return Ok(None),
        };
        let has_registers = is_store || layout == "lane";
        let operands = if has_registers { count } else { 0 } + usize::from(layout == "lane") + 1;
        require(call.args.len() == operands, "a call of the wrong type")?;
        let register = if is_store { call.arg_ty(0) } else { self.cx.types.member(call.ty(), 0).unwrap_or_default().0 };
        let lanes = register.lanes() as usize;
        let chosen = if layout == "lane" { Some(call.args[count].word(0)? as usize) } else { None };
        // The element in memory that belongs to each lane of the concatenated registers.
        let element = |index: usize| {
            let (member, lane) = (index / lanes, index % lanes);
            match layout {
                "consecutive" => Some(index),
                "" => Some(lane * count + member),
                _ => chosen.is_none_or(|chosen| chosen == lane).then_some(member),
            }
        };
        let start = call.args[operands - 1].word(0)?;
        let lane_ty: Type = register.lane();
        let mut all = Datum::default();
        for index in 0..count * lanes {
            let held = if has_registers { call.args[index / lanes].lane(index % lanes).clone() } else { None };
            let address = element(index).map(|element| start.wrapping_add(element as u64 * u64::from(lane_ty.bytes())));
            match address {
                Some(address) if is_store => self.store_value(lane_ty, address, &Datum::from_iter([held]))?,
                Some(address) => all.0.extend(self.load_value(lane_ty, address)?.0),
                None if is_store => {}
                None => all.0.push(held),
            }
        }
        Ok(Some(all))
    }
}

/// `tbl` gives zero for an index past its `count` registers, and `tbx` the lane of its first operand.
fn look_up(call: &Call, count: usize) -> Option<Datum> {
    let (indices, rest) = call.args.split_last()?;
    let (fallback, tables) = rest.split_at(rest.len().checked_sub(count)?);
    let table: Vec<_> = tables.iter().flat_map(|register| &register.0).collect();
    call.generate(|lane| match table.get(indices.bits(lane)? as usize) {
        Some(&entry) => entry.clone(),
        None => fallback.first().map_or(Some(0.into()), |fallback| fallback.lane(lane).clone()),
    })
}
