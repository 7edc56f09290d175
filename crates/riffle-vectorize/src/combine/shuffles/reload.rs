//! Loads lanes afresh, where several loads brought them from consecutive addresses.

use riffle_ir::{Align, Block, Builder, Flags, Function, Op, Type, Value};

use super::Pass;
use super::gather::Lane;

/// The constant offsets that are taken off an address.
const MAX_OFFSETS: usize = 4;

pub struct Reload {
    pub base: Value,
    offset: i64,
    ty: Type,
    flags: Flags,
    /// The block of the loads.
    block: Block,
}

/// A pointer as another plus a constant.
fn based(func: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_OFFSETS {
        let Op::PtrAdd(scale) = func[pointer].op else { break };
        let Some(index) = func.signed(func[pointer].args[1]) else { break };
        (pointer, offset) = (func[pointer].args[0], offset.wrapping_add(index.wrapping_mul(scale.into())));
    }
    (pointer, offset)
}

impl Reload {
    /// Every lane must have been loaded in one block, since its last write. Poison lanes may only lie between such lanes.
    pub fn of(pass: &Pass, lanes: &[Lane], ty: Type) -> Option<Reload> {
        let size = i64::from(ty.lane().bytes());
        let (first, _) = lanes[0]?;
        let block = pass.func.block_of(first)?;
        let is_fresh = |load: Value| {
            if block == pass.block {
                pass.loaded_in[load] == pass.epoch
            } else {
                pass.lasting.contains(load) && pass.func.block_of(load) == Some(block)
            }
        };
        let start = |(at, lane): (i64, &Lane)| {
            let (load, index) = lane.filter(|&(load, _)| is_fresh(load))?;
            let (base, offset) = based(pass.func, pass.func[load].args[0]);
            Some((base, offset.wrapping_add((index as i64 - at) * size)))
        };
        lanes[lanes.len() - 1]?;
        let mut starts = (0..).zip(lanes).filter(|(_, lane)| lane.is_some()).map(start);
        let (base, offset) = starts.next()??;
        let is_packed = ty.lane_bits() >= 8 && ty.lane_bits().is_power_of_two();
        let is_several = || lanes.iter().flatten().any(|&(load, _)| load != first);
        let flags = lanes
            .iter()
            .flatten()
            .fold(Flags::empty(), |all, &(load, _)| all | pass.func[load].flags & Flags::BYTEWISE);
        (is_packed && starts.all(|start| start == Some((base, offset))) && is_several()).then_some(Reload {
            base,
            offset,
            ty,
            flags,
            block,
        })
    }

    pub fn build(&self, builder: &mut Builder) -> Value {
        let builder = &mut Builder::new(builder.func, self.block).located(builder.location);
        let pointer = builder.offset(self.base, self.offset);
        builder.load_flagged(self.ty, pointer, Align::BYTE, self.flags)
    }
}
