//! All that is learnt of a loop before any plan is made: its exits, its body, its recurrences and its dependences.
//!
//! Accesses that may depend on each other too soon, where no test can tell, form a serial component, as a histogram's
//! do. The body is then made again with those in the source's order, and the rest still runs in vectors.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::ranges::range_of;
use riffle_ir::{Context, Flags, Function, MathFn, Op, Value};

use super::bounds::widest_record;
use super::carried::{self, Carried, CarryKind};
use super::dependence::{self, Dependences};
use super::exits::Exits;
use super::flatten::{self, Flat, Restrictions, Touch};
use super::hazards::Hazards;
use super::missed::Hindrance;
use super::{LoopVectorizer, Missed, brackets, filter, tables};
use crate::body::Role;

/// How often more accesses are made serial.
const MAX_ROUNDS: usize = 3;

pub(super) struct Analysis {
    pub exits: Exits,
    /// The number of the last iteration that the loop can start, if that is a constant.
    pub last: Option<u64>,
    pub flat: Flat,
    pub carried: Carried,
    pub dependences: Dependences,
    pub hazards: Hazards,
    /// Why the first accesses were made serial.
    conflict: Option<Missed>,
}

impl LoopVectorizer<'_> {
    pub(super) fn analyze(&mut self, func: &Function, cycle: Cycle, licence: Flags) -> Result<Analysis, Missed> {
        let cx = self.cx;
        let exits = Exits::find(func, cx, self.dominators, &mut self.aliases.affine, cycle)?;
        let passes = exits.counted.iter().map(|test| test.constant_passes(func, &mut self.aliases.affine));
        let last = passes.collect::<Option<Vec<_>>>().and_then(|passes| passes.into_iter().min());
        let (mut restrictions, mut conflict) = (Restrictions::default(), None);
        for _ in 0..MAX_ROUNDS {
            let mut flat =
                flatten::flatten(func, cx, self.model, cycle, self.aliases, (&exits, last), &mut restrictions)?;
            if flat.carries.len() > carried::MAX_CARRIES {
                return Err(Missed::TooLarge);
            }
            brackets::separate(func, cycle, &mut flat);
            let mut carried = carried::classify(&mut flat, licence);
            measure_starts(func, cx, cycle, &mut flat);
            tables::find(func, cx, self.model, &mut flat);
            let found = dependence::analyze(&mut flat).and_then(|dependences| match dependences.limited_by {
                // The fields of a record may still be packed within one iteration.
                Some(store)
                    if dependences.max_width
                        < dependences.min_width.max(if widest_record(&flat) > 1 { 1 } else { 2 }) =>
                {
                    Err(Missed::Dependence(store))
                }
                _ => Ok((dependences, Hazards::find(func, cx, self.aliases, cycle, &flat, &exits.counted)?)),
            });
            match found {
                Ok((dependences, hazards)) => {
                    filter::find(&mut flat, &mut carried, exits.from_latch_alone.is_some());
                    keep_stores_with_cursors(&mut flat);
                    let stores_early = !flat.body.serial_stores.is_empty() || !carried.filters.is_empty();
                    flat.loads_first = stores_early && !hazards.can_repeat;
                    return Ok(Analysis { exits, last, flat, carried, dependences, hazards, conflict });
                }
                Err(missed) => {
                    let serial = conflicting(&flat, missed);
                    if serial.is_empty() || !has_work_beside(&flat, &serial) {
                        return Err(conflict.unwrap_or(missed));
                    }
                    restrictions.serial.extend(serial.iter().map(|touch| touch.original));
                    conflict.get_or_insert(missed);
                }
            }
        }
        Err(conflict.unwrap_or(Missed::TooLarge))
    }
}

/// An extended value from an earlier iteration can be shifted along before its extension, if its start fits too.
fn measure_starts(func: &Function, cx: &Context, cycle: Cycle, flat: &mut Flat) {
    for carry in &flat.carries {
        let facts = &mut flat.body.facts[carry.phi];
        if let (Role::Previous(_), Some(start)) = (facts.role, func.incoming(carry.original, cycle.entering)) {
            facts.start_bits =
                range_of(func, cx, start).map(|range| [Unsigned, Signed].map(|sign| range.bits_needed(sign) as u8));
        }
    }
}

fn is_routine(op: Op) -> bool {
    matches!(op, Op::Math(_) | Op::FRem) && !matches!(op, Op::Math(MathFn::Lrint | MathFn::Lround))
}

/// The accesses from the bases that an analysis has named, less those that are serial already.
fn conflicting(flat: &Flat, missed: Missed) -> Vec<&Touch> {
    let pointers = match missed {
        Missed::Dependence(stored) => [stored, stored],
        Missed::Overlap(stored, other) => [stored, other],
        _ => return Vec::new(),
    };
    let named = flat.touches.iter().filter(|touch| pointers.contains(&touch.region.pointer));
    let bases: Vec<Value> = named.map(|touch| touch.base).collect();
    flat.touches.iter().filter(|touch| !touch.is_serial && bases.contains(&touch.base)).collect()
}

/// Whether more operations are free of some accesses than would have to hand their lanes to them.
fn has_work_beside(flat: &Flat, serial: &[&Touch]) -> bool {
    let (body, mut work) = (&flat.body, 0);
    let mut is_bound = vec![false; body.func.values.len()];
    for &value in &body.func[body.main].insts {
        let inst = &body.func[value];
        let is_serial = body.role(value) == Role::Serial
            || body.is_load(value) && serial.iter().any(|touch| touch.base == body.place(value).0);
        is_bound[value.as_u32() as usize] = is_serial || inst.any_arg(|arg| is_bound[arg.as_u32() as usize]);
        let is_work = inst.op.is_lanewise() && !inst.op.is_cast() && !inst.ty.is_ptr();
        work += usize::from(is_work && !is_bound[value.as_u32() as usize] && body.facts[value].uses > 0);
    }
    work > serial.len()
}

/// A store at a cursor is made as soon as its iteration has moved that, so that only one is in a register at a time.
fn keep_stores_with_cursors(flat: &mut Flat) {
    let body = &mut flat.body;
    let (serial, free) = body.stores.iter().partition(|&&store| body.role(body.place(store).0) == Role::Serial);
    body.serial_stores.extend::<Vec<Value>>(serial);
    body.stores = free;
}

impl Analysis {
    /// Whether an iteration may be done twice.
    pub fn can_repeat(&self) -> bool {
        let body = &self.flat.body;
        // Shared elements need steps that start at multiples of their width.
        let shares_elements = body.func[body.main].insts.iter().any(|&value| body.shared_element(value).is_some());
        // A total would see both choices of a `freeze` that chose differently the second time.
        let chooses = |&value: &Value| body.func[value].op == Op::Freeze && !body.facts[value].frozen;
        let is_reduction = |kind: &CarryKind| matches!(kind, CarryKind::Reduction { .. });
        let may_differ = self.carried.kinds.iter().any(is_reduction) && body.func[body.main].insts.iter().any(chooses);
        self.dependences.can_repeat
            && self.hazards.can_repeat
            && self.carried.can_repeat()
            && !shares_elements
            && !may_differ
    }

    /// Whether a side exit leads to an iteration after which the loop goes on.
    pub fn has_slow_path(&self, cycle: Cycle) -> bool {
        self.exits.has_slow_path(cycle) || self.exits.side.is_empty() && !self.flat.side_exits.is_empty()
    }

    /// What most keeps the loop's work out of vectors.
    pub fn hindrance(&self, func: &Function) -> Option<Hindrance> {
        let (flat, body) = (&self.flat, &self.flat.body);
        let narrowest = flat.touches.iter().map(|touch| touch.ty.bytes()).min().unwrap_or(body.register_bytes);
        let fills_register = self.dependences.max_width * narrowest >= body.register_bytes;
        let limited = if fills_register { None } else { self.dependences.limited_by };
        if let Some(missed) = self.conflict.or(limited.map(Missed::Dependence)) {
            return Some(Hindrance::Memory(missed));
        }
        let insts = self.exits.blocks.iter().flat_map(|&block| &func[block].insts);
        if let Some(&call) = insts.clone().find(|&&value| is_routine(func[value].op)) {
            return Some(Hindrance::Routine(call));
        }
        let Carried { kinds, lacking_licence, .. } = &self.carried;
        let is_bound = |carry: &usize| kinds[*carry] == CarryKind::Serial && !lacking_licence.contains(carry);
        if let Some(carry) = (0..kinds.len()).find(is_bound) {
            return Some(Hindrance::Recurrence(flat.carries[carry].original));
        }
        if !lacking_licence.is_empty() {
            return Some(Hindrance::FloatOrder);
        }
        let is_conditional = |touch: &&Touch| {
            let mut accesses = body.func[body.main].insts.iter().copied();
            accesses.any(|value| {
                matches!(body.func[value].op, Op::Load(_) | Op::Store(_))
                    && (body.place(value), !body.is_load(value)) == ((touch.base, touch.offset), touch.is_store)
                    && body.condition(value).is_some()
            })
        };
        if let Some(touch) = flat.touches.iter().find(|touch| body.step(touch.base).is_none()) {
            return Some(Hindrance::Scattered(touch.region.pointer));
        }
        let touch = flat.touches.iter().filter(is_conditional).max_by_key(|touch| touch.is_store)?;
        let hindrance = if touch.is_store { Hindrance::ConditionalStore } else { Hindrance::ConditionalLoad };
        Some(hindrance(touch.region.pointer))
    }
}
