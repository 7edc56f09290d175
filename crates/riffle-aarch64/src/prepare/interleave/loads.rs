//! Splits a wide load into fields, when all that uses it is shuffles and extracts that gain by it.
//!
//! The shuffles suggest the field count. Each is rewritten over the fields laid end to end, where a
//! de-interleave is a plain subvector. The wide value may also be a bitcast of a load, or lane-wise
//! operations on loads and constants, which are then done field by field.

use riffle_ir::{Builder, Constant, Function, Inst, Op, Value, mask};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{FIELD_COUNTS, Group, Pass, permute_price};
use crate::shuffle::{PERMUTE, Price};

/// The operations between a load and its shuffles.
const MAX_DEPTH: usize = 2;

type Fields = SmallVec<[Value; 8]>;

/// The wide values to split, and the fields of those that have been.
#[derive(Default)]
pub struct Loads(FxHashMap<Value, (Group, Fields)>);

/// The wide vector that `user` picks lanes of, and those lanes.
fn picks(func: &Function, user: Value) -> Option<(Value, mask::Lanes)> {
    if let Some([vector, lane]) = func.matches(user, Op::ExtractElement) {
        return Some((
            vector,
            mask::sequence(func.bits(lane).filter(|&lane| lane < func.ty(vector).lanes().into())? as usize, 1),
        ));
    }
    let (vector, _, mask) = func.shuffle(user)?;
    (!mask::operands_read(mask, func.ty(vector).lanes() as usize)[1]).then(|| (vector, mask[..].into()))
}

impl Group {
    /// `mask` over the fields laid end to end.
    fn over_fields(self, mask: &[i32]) -> mask::Lanes {
        let moved = |read: usize| (read % self.fields * self.records + read / self.fields) as i32;
        mask.iter().map(|&read| usize::try_from(read).map_or(mask::POISON, moved)).collect()
    }
}

impl Pass<'_> {
    pub(super) fn plan_loads(&self, func: &Function) -> Loads {
        let mut loads = Loads::default();
        for wide in func.insts().filter(|&value| func.ty(value).lanes() >= 4) {
            let mut members = SmallVec::new();
            if self.uses.of(wide).first().is_some_and(|&user| picks(func, user).is_some())
                && self.collect(func, wide, MAX_DEPTH, &mut members).is_some()
                && let Some(group) = self.best_group(func, wide, &members)
            {
                loads.0.extend(members.into_iter().map(|member| (member, (group, Fields::new()))));
            }
        }
        loads
    }

    /// Lists the loads and operations that make `wide`, if they serve nothing else.
    fn collect(&self, func: &Function, wide: Value, depth: usize, members: &mut SmallVec<[Value; 4]>) -> Option<()> {
        members.push(wide);
        if self.load_behind(func, wide).is_some() {
            return Some(());
        }
        let inst = &func[wide];
        let is_like =
            |&arg: &Value| func.ty(arg).lanes() == inst.ty.lanes() && func.ty(arg).lane_bits() == inst.ty.lane_bits();
        if !inst.op.is_lanewise() || !func.is_speculatable(wide) || !inst.args.iter().all(is_like) {
            return None;
        }
        let mut variables = inst.args.iter().filter(|&&arg| func.constant(arg).is_none()).peekable();
        variables.peek()?;
        variables.try_for_each(|&arg| {
            self.uses.only(arg)?;
            self.collect(func, arg, depth.checked_sub(1)?, members)
        })
    }

    /// The plain load that `wide` is, or that it is a bitcast of with no write between them.
    fn load_behind(&self, func: &Function, wide: Value) -> Option<Value> {
        let load = match func.matches(wide, Op::Bitcast) {
            Some([load]) if self.uses.only(load).is_some() && func.ty(load).lane_bits().is_multiple_of(8) => load,
            _ => wide,
        };
        (matches!(func[load].op, Op::Load(_)) && func[load].is_plain_access()).then_some(load)
    }

    fn best_group(&self, func: &Function, wide: Value, members: &[Value]) -> Option<Group> {
        let (ty, users) = (func.ty(wide), self.uses.of(wide));
        let own_pick = |&user| picks(func, user).filter(|&(vector, _)| vector == wide).map(|(_, mask)| mask);
        let masks: SmallVec<[mask::Lanes; 4]> = users.iter().map(own_pick).collect::<Option<_>>()?;
        let last =
            masks.iter().flat_map(|mask| mask.iter().copied()).max().and_then(|last| usize::try_from(last).ok())?;
        let has_stride = |mask: &mask::Lanes, stride: usize| {
            let mut pairs = mask::defined(mask).zip(mask::defined(mask).skip(1));
            pairs.next().is_some_and(|((i, a), (j, b))| a.abs_diff(b) == stride * (j - i))
        };
        let longest = masks.iter().map(|mask| mask.len()).max()?;
        let group = |fields: usize| {
            let lanes = ty.lanes() as usize;
            let fits = |records: &usize| (last + 1..=lanes).contains(&(records * fields));
            [longest, lanes / fields]
                .into_iter()
                .filter(fits)
                .find_map(|records| Group::new(fields, records, ty.lane()))
        };
        let permutes = |mask: &[i32]| if mask.len() == 1 { 0 } else { permute_price(mask, ty) };
        let price = |group: Group| {
            // Outside loops size counts, and one instruction is smaller whatever it does.
            let is_hot = |&load: &Value| func.block_of(load).is_some_and(|block| self.in_loop(func, block));
            let loads = members.iter().filter_map(|&member| self.load_behind(func, member)).filter(is_hot).count();
            let surcharge = loads as Price * group.surcharge(self.prices().structure_load, ty.lane());
            let finishing = if group.fields > super::MOST_FIELDS { PERMUTE } else { 0 };
            let parts = |mask: &[i32]| mask.len().div_ceil(super::register_lanes(ty)) as Price;
            let each = |mask: &mask::Lanes| match group.over_fields(mask) {
                moved if mask::sequence_start(&moved).is_some_and(|start| start % group.records == 0) => 0,
                moved => permutes(&moved),
            } + finishing * parts(mask);
            surcharge + masks.iter().map(each).sum::<Price>()
        };
        let suggested = FIELD_COUNTS.into_iter().filter(|&fields| masks.iter().any(|mask| has_stride(mask, fields)));
        let (price, group) =
            suggested.filter_map(group).map(|group| (price(group), group)).min_by_key(|&(price, _)| price)?;
        let is_simple = |mask: &mask::Lanes| mask.len() == 1 || mask::strided_start(mask, group.fields).is_some();
        // Only a group of plain de-interleaves is sure to do as well as its price says.
        let plain: Price = masks.iter().map(|mask| permutes(mask)).sum();
        (price < plain + Price::from(masks.iter().all(is_simple))).then_some(group)
    }

    fn load_fields(&self, builder: &mut Builder, load: Value, lane: riffle_ir::Type, group: Group) -> Fields {
        let direct = group.direct().fields;
        let chunks: SmallVec<[_; 2]> =
            group.chunks(lane).map(|chunk| (self.access(builder, load, direct, chunk, &[]), chunk.1)).collect();
        let field = |index: usize| {
            let parts: Fields =
                chunks.iter().map(|&(call, ty)| builder.push(Op::ExtractValue(index as u32), ty, &[call])).collect();
            builder.concat(&parts)
        };
        let fields: Fields = (0..direct).map(field).collect();
        let halves = group.fields / direct;
        let half = |index: usize| {
            builder.permute(fields[index % direct], &mask::strided(index / direct, halves, group.records))
        };
        (0..group.fields).map(half).collect()
    }
}

impl Loads {
    /// Splits `value` or rewrites it over fields, if it is part of a plan. Returns whether it was.
    pub(super) fn rewrite(&mut self, pass: &Pass, builder: &mut Builder, value: Value) -> bool {
        !self.0.is_empty() && (self.split(pass, builder, value).is_some() || self.pick(builder, value).is_some())
    }

    /// Removes the wide values, once all their users are rewritten.
    pub(super) fn remove(self, pass: &Pass, func: &mut Function) {
        let loads: Vec<_> = self.0.keys().filter_map(|&wide| pass.load_behind(func, wide)).collect();
        self.0.into_keys().chain(loads).for_each(|value| func.remove(value));
    }

    fn split(&mut self, pass: &Pass, builder: &mut Builder, value: Value) -> Option<()> {
        // The fields of a bitcast are loaded where its load is.
        let cast = pass.uses.only(value).filter(|&user| pass.load_behind(builder.func, user) == Some(value));
        let wide = cast.unwrap_or(value);
        let &(group, _) = self.0.get(&wide).filter(|(_, fields)| fields.is_empty())?;
        let lane = builder.ty(wide).lane();
        let fields = match builder.func[value].op {
            Op::Load(_) => pass.load_fields(builder, value, lane, group),
            _ => (0..group.fields).map(|field| self.operation_on(builder, value, group, field)).collect(),
        };
        self.0.insert(wide, (group, fields));
        Some(())
    }

    fn operation_on(&self, builder: &mut Builder, wide: Value, group: Group, field: usize) -> Value {
        let mut inst = Inst { ty: builder.ty(wide).vector(group.records as u32), ..builder.func[wide].clone() };
        for arg in &mut inst.args {
            *arg = match builder.func.constant(*arg) {
                Some(constant) => {
                    let lanes = (0..group.records).map(|record| constant.element(record * group.fields + field));
                    let constant = Constant::vector(lanes.collect());
                    builder.func.intern(builder.ty(*arg).vector(group.records as u32), constant)
                }
                None => self.0[arg].1[field],
            };
        }
        builder.insert(inst)
    }

    fn pick(&self, builder: &mut Builder, user: Value) -> Option<()> {
        let (group, fields) = self.0.get(builder.func[user].args.first()?)?;
        let mask = group.over_fields(&picks(builder.func, user)?.1);
        let mut parts = mask::split(&mask, group.fields * group.records, group.records).flat_map(|part| part.sources);
        let first = parts.next().unwrap_or(0);
        let (source, skipped) = match parts.all(|field| field == first) {
            true => (fields[first], (first * group.records) as i32),
            false => (builder.concat(fields), 0),
        };
        let mask: mask::Lanes = mask.iter().map(|&read| if read < 0 { read } else { read - skipped }).collect();
        let new = match builder.ty(user).is_vector() {
            true if mask::is_identity(&mask, builder.ty(source).lanes() as usize) => source,
            true => builder.permute(source, &mask),
            false => builder.extract(source, mask[0] as u32),
        };
        builder.func.replace(user, new);
        Some(())
    }
}
