//! Chooses the order in which wide lanes lie in their registers.
//!
//! AVX2's unpacks and packs stay within each 128-bit half. Unpacking `<32 x i8>` so leaves lanes 0-7 and 16-23 in one
//! register and the rest in the other, and packing the two puts them back in order. Lane-wise work between those steps
//! does not care, so no instruction need cross the halves. Such lanes are *woven*, and their *grain* is the width at
//! which they would be in order again: 8 here.
//!
//! ```text
//! in order:  vpmovzxbw, vextracti128, vpmovzxbw, ..., vpackuswb, vpermq
//! woven:     vpunpcklbw, vpunpckhbw,             ..., vpackuswb
//! ```
//!
//! Lane-wise instructions are joined with their operands by union-find, and each set takes the grain for which it needs
//! the fewest permutes. Any user converts to the grain that it needs, so a poor choice costs only time.

use cranelift_entity::EntityRef;
use riffle_ir::{Function, Op, Reduction, Sign, Value};

use super::Layout;
use super::fields::extended_field;

/// The grain of lanes that are in order at any width.
pub(super) const IN_ORDER: u32 = 64;
const GRAINS: [u32; 4] = [IN_ORDER, 32, 16, 8];

// Prices of one instruction. Cores have fewer pipes for permutes, and fewest for those that cross the halves.
const PLAIN: u32 = 2;
const WITHIN_HALVES: u32 = 4;
const ACROSS_HALVES: u32 = 6;

#[derive(Clone, Copy, Default)]
struct Facts {
    /// The index of another member of its set, or its own.
    parent: u32,
    grain: u8,
    /// How far apart its lanes are made; for a mask, as far apart as what was compared.
    stride: u8,
    /// For a mask: how far apart a user needs its lanes, or zero.
    wanted: u8,
    /// All its lanes are equal.
    is_uniform: bool,
    /// Some user needs its lanes in order.
    escapes: bool,
    /// It has users, and all are sums in its own block.
    is_addend: bool,
    /// Some user is neither a sum nor a product.
    is_seen_whole: bool,
}

/// What is known of each vector before any is lowered.
#[derive(Default)]
pub(super) struct Weave(Vec<Facts>);

/// Whether an instruction works on lanes in any order.
fn is_weavable(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    let keeps_width = || inst.ty.lane_bits() == func.ty(inst.args[0]).lane_bits();
    inst.ty.is_vector()
        && match inst.op {
            Op::FpExt | Op::FpTrunc | Op::Freeze | Op::PtrAdd(_) => false,
            Op::FpToInt(_) | Op::FpToIntSat(_) | Op::IntToFp(_) => keeps_width(),
            Op::Select => func.ty(inst.args[0]).is_vector(),
            Op::Bitcast => func.ty(inst.args[0]).is_vector() && keeps_width(),
            op => op.is_lanewise(),
        }
}

impl Weave {
    /// `values` are the live instructions that touch vectors, each after its operands.
    pub fn new(func: &Function, values: &[Value]) -> Weave {
        let facts = |parent| Facts { parent, grain: IN_ORDER as u8, ..Facts::default() };
        let mut weave = Weave((0..func.values.len() as u32).map(facts).collect());
        values.iter().rev().for_each(|&value| weave.note_use(func, value));
        values.iter().for_each(|&value| weave.describe(func, value));
        let is_member = |value: Value| {
            let lanes = func.ty(value).lanes();
            lanes >= 8 && lanes.is_power_of_two() && is_weavable(func, value) && !weave.is_uniform(func, value)
        };
        let members: Vec<Value> = values.iter().copied().filter(|&value| is_member(value)).collect();
        if members.iter().any(|&value| matches!(func[value].op, Op::Ext(_) | Op::Trunc | Op::TruncSat(..) | Op::Select))
        {
            weave.choose_grains(func, &members);
        }
        weave
    }

    pub fn grain(&self, value: Value) -> u32 {
        self.0[value.index()].grain.into()
    }

    pub fn is_uniform(&self, func: &Function, value: Value) -> bool {
        self.0[value.index()].is_uniform || func.bits(value).is_some()
    }

    pub fn is_addend(&self, value: Value) -> bool {
        self.0[value.index()].is_addend
    }

    pub fn wanted_stride(&self, mask: Value) -> Option<u32> {
        Some(self.0[mask.index()].wanted.into()).filter(|&bits| bits > 0)
    }

    fn stride(&self, func: &Function, value: Value) -> u32 {
        match self.0[value.index()].stride {
            0 => Layout::of(func.ty(value)).bits,
            stride => stride.into(),
        }
    }

    fn describe(&mut self, func: &Function, value: Value) {
        let inst = &func[value];
        self.0[value.index()].is_uniform = match func.shuffle(value) {
            Some((.., mask)) => mask.iter().all(|&lane| lane == mask[0] && lane >= 0),
            None => {
                is_weavable(func, value)
                    && inst.args.iter().all(|&arg| !func.ty(arg).is_vector() || self.is_uniform(func, arg))
            }
        };
        if inst.ty.lane_bits() == 1 && is_weavable(func, value) && func.ty(inst.args[0]).is_vector() {
            let made = inst.args.iter().filter(|&&arg| !self.is_uniform(func, arg)).map(|&arg| self.stride(func, arg));
            let nearest = made.min_by_key(|own| own.abs_diff(self.0[value.index()].wanted.into()));
            self.0[value.index()].stride = nearest.unwrap_or_else(|| self.stride(func, inst.args[0])) as u8;
        }
    }

    fn note_use(&mut self, func: &Function, user: Value) {
        let inst = &func[user];
        let takes_any_order = |position: usize| match inst.op {
            Op::Reduce(reduction) => !matches!(reduction, Reduction::FAdd | Reduction::FMul),
            Op::PartialAdd => position == 1,
            _ => is_weavable(func, user),
        };
        let data = if let Op::MaskedStore(_) = inst.op { func.ty(inst.args[0]) } else { inst.ty };
        let wanted = match data.lane_bits() {
            _ if !data.is_vector() => 0,
            1 => self.0[user.index()].wanted,
            _ => Layout::of(data).bits as u8,
        };
        for (position, &arg) in inst.args.iter().enumerate() {
            let facts = &mut self.0[arg.index()];
            facts.escapes |= !takes_any_order(position);
            facts.wanted = facts.wanted.max(wanted);
            facts.is_seen_whole |= !matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
            facts.is_addend = matches!(inst.op, Op::Add | Op::Sub) && func[arg].block == inst.block;
        }
    }

    fn root(&mut self, value: Value) -> usize {
        let mut index = value.index();
        while self.0[index].parent as usize != index {
            self.0[index].parent = self.0[self.0[index].parent as usize].parent;
            index = self.0[index].parent as usize;
        }
        index
    }

    fn is_leaf(&self, func: &Function, value: Value) -> bool {
        func.ty(value).is_vector()
            && func.constant(value).is_none()
            && !self.is_uniform(func, value)
            && !is_weavable(func, value)
    }

    fn choose_grains(&mut self, func: &Function, members: &[Value]) {
        for &member in members {
            for &arg in &func[member].args {
                if is_weavable(func, arg) && !self.is_uniform(func, arg) {
                    let [first, second] = [member, arg].map(|value| self.root(value));
                    self.0[first].parent = second as u32;
                }
            }
        }
        let mut prices = vec![[0u32; GRAINS.len()]; self.0.len()];
        for &member in members {
            let root = self.root(member);
            for (price, grain) in prices[root].iter_mut().zip(GRAINS) {
                *price = price.saturating_add(self.price(func, member, grain));
            }
        }
        for &member in members {
            let (prices, lanes) = (prices[self.root(member)], func.ty(member).lanes());
            let choices = GRAINS.into_iter().zip(prices).filter(|&(grain, _)| lanes * grain >= 256);
            self.0[member.index()].grain =
                choices.min_by_key(|&(_, price)| price).map_or(IN_ORDER, |best| best.0) as u8;
        }
    }

    /// The permutes that an instruction needs if its set has this grain.
    fn price(&self, func: &Function, value: Value, grain: u32) -> u32 {
        let inst = &func[value];
        let registers = |bits: u32| (inst.ty.lanes() * bits).div_ceil(256);
        let reorder = |bits: u32| if bits > grain { ACROSS_HALVES * registers(bits) } else { 0 };
        let to = self.stride(func, value);
        let mut price = if self.0[value.index()].escapes { reorder(to) } else { 0 };
        let is_varying =
            |arg: Value| func.ty(arg).is_vector() && func.constant(arg).is_none() && !self.is_uniform(func, arg);
        for &arg in inst.args.iter().filter(|&&arg| is_varying(arg)) {
            let from = extended_field(func, value).map_or_else(|| self.stride(func, arg), |field| field.stride);
            if self.is_leaf(func, arg) {
                price += reorder(from.min(to));
            }
            if from > to && grain > to {
                price += ACROSS_HALVES * registers(to);
            }
            let in_order = grain.min(to);
            if from < in_order {
                price += match func[arg].op {
                    Op::Load(_) => WITHIN_HALVES * registers(in_order),
                    _ => ACROSS_HALVES * (2 * registers(in_order) - registers(from)),
                };
            }
            // Two factors share the unpacks before a multiply and add, and need no signs.
            let unpack = match inst.op {
                Op::Ext(_) if !self.0[value.index()].is_seen_whole && to <= 32 => WITHIN_HALVES / 2,
                Op::Ext(Sign::Signed) if func.ty(arg).lane_bits() > 1 => WITHIN_HALVES + PLAIN / 2,
                _ => WITHIN_HALVES,
            };
            let steps = [16, 32, 64].into_iter().filter(|&bits| bits > from.max(grain) && bits <= to);
            price += steps.map(|bits| unpack * registers(bits)).sum::<u32>();
        }
        price
    }
}
