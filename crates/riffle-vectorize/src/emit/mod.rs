//! Turns a plan into vector code in a scratch function, for some number of iterations at a time.
//!
//! A vector holds its lanes for the first iteration, then for the second, and so on. The emitter knows where each
//! value lies in which vector, and meets a demand with one shuffle over all the vectors concerned. The code is
//! naive and wide: `combine` narrows it and merges the shuffles, and the target splits it into registers.

mod horizontal;
mod induction;
mod masks;
mod memory;
mod recurrences;
mod scratch;
mod stores;
pub(crate) mod tables;

use cranelift_entity::SecondaryMap;
pub(crate) use horizontal::Reducer;
pub(crate) use induction::{advance, lane_numbers};
pub(crate) use masks::{SPARE_BYTES, is_maskable};
pub(crate) use memory::{are_layered, store_runs};
use riffle_ir::{Block, Builder, Constant, Flags, Function, Inst, Op, Type, Value, mask};
use rustc_hash::FxHashMap;
pub(crate) use scratch::{Argument, Scratch};
use smallvec::SmallVec;

use crate::body::{Body, Lanes, Role};
use crate::plan::{DemandId, Node, NodeKind, Plan, dedup};

/// Where a value lies in a vector: its first element in iteration 0, and the distance to the next iteration's.
#[derive(Clone, Copy)]
struct Spot {
    vector: Value,
    first: i32,
    stride: i32,
}

pub(crate) struct Emitter<'a> {
    pub body: &'a Body,
    pub plan: &'a Plan,
    /// Iterations in one step.
    pub width: u32,
    pub scratch: Scratch,
    /// Where instructions go, other than invariant ones.
    pub block: Block,
    /// Where phis go.
    pub header: Block,
    /// In a loop, the number of the step's first iteration, and that number in the first step.
    pub index: Option<(Value, Value)>,
    /// Whether each step starts `width` iterations after the one before.
    pub steps_evenly: bool,
    /// Whether each starts at a multiple of `width` too.
    pub starts_at_multiples: bool,
    /// Whether loads are aligned granules that may reach past what the source reads.
    pub reads_granules: bool,
    /// Whether a store may have overwritten what the plain loads read.
    has_loaded_ahead: bool,
    /// Whether a load reads a gap that only a further iteration shows to be there.
    pub reads_ahead: bool,
    invariants: SecondaryMap<Value, Option<Value>>,
    spots: SecondaryMap<Value, Option<Spot>>,
    scalars: FxHashMap<(Value, u32), Value>,
    /// Each vector of tests that has been read lane by lane, and its lanes as the bits of an integer.
    mask_bits: Vec<(Value, Value)>,
    /// The nodes that were emitted ahead of the others.
    is_emitted: Vec<bool>,
    runs: memory::Runs,
}

impl<'a> Emitter<'a> {
    pub fn new(source: &Function, body: &'a Body, plan: &'a Plan, width: u32) -> Self {
        let scratch = Scratch::new(source);
        let mut emitter = Emitter {
            body,
            plan,
            width,
            block: scratch.func.entry(),
            header: scratch.func.entry(),
            scratch,
            index: None,
            steps_evenly: true,
            starts_at_multiples: false,
            reads_granules: false,
            has_loaded_ahead: false,
            reads_ahead: false,
            invariants: SecondaryMap::with_capacity(body.func.values.len()),
            spots: SecondaryMap::with_capacity(body.func.values.len()),
            scalars: FxHashMap::default(),
            mask_bits: Vec::new(),
            is_emitted: Vec::new(),
            runs: memory::Runs::new(body, plan, width),
        };
        for &value in &body.func[body.func.entry()].insts {
            let args: Lanes = body.func[value].args.iter().map(|&arg| emitter.invariant(arg)).collect();
            emitter.invariants[value] = Some(emitter.copy(value, &args));
        }
        emitter
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.scratch.func, self.block)
    }

    /// Builds before the loop.
    pub fn setup(&mut self) -> Builder<'_> {
        let entry = self.scratch.func.entry();
        Builder::new(&mut self.scratch.func, entry)
    }

    /// A phi of the loop. The caller adds its next value.
    pub fn phi(&mut self, start: Value) -> Value {
        let ty = self.scratch.func.ty(start);
        Builder::new(&mut self.scratch.func, self.header).phi(ty, &[start])
    }

    pub fn invariant(&mut self, value: Value) -> Value {
        let (func, scratch) = (&self.body.func, &mut self.scratch);
        *self.invariants[value].get_or_insert_with(|| match func.constant(value) {
            Some(constant) => scratch.func.intern(func.ty(value), constant.clone()),
            None => scratch.argument(Argument::Input(value), func.ty(value)),
        })
    }

    fn copy(&mut self, value: Value, args: &[Value]) -> Value {
        let inst = &self.body.func[value];
        let op = self.scratch.func.import_op(&self.body.func, inst.op);
        self.builder().insert(Inst { flags: inst.flags, location: inst.location, ..Inst::new(op, inst.ty, args) })
    }

    /// Records that `vector` holds these lanes.
    pub fn define(&mut self, lanes: &[Value], vector: Value) {
        if !self.scratch.func.ty(vector).is_vector() {
            return self.define_scalar(lanes[0], 0, vector);
        }
        let elements = self.body.func.ty(lanes[0]).lanes() as i32;
        for (position, &lane) in (0..).zip(lanes) {
            self.spots[lane] = Some(Spot { vector, first: position * elements, stride: lanes.len() as i32 * elements });
        }
    }

    pub fn define_scalar(&mut self, value: Value, iteration: u32, scalar: Value) {
        self.scalars.insert((value, iteration), scalar);
    }

    /// Makes each lane that is extracted from an input an input of its own, as it is in the scalar code.
    pub fn take_lanes_as_inputs(&mut self, vector: Value, are_extended: bool) {
        let (body, func) = (self.body, &self.body.func);
        let is_lane = |&&value: &&Value| {
            let extract = body.unextended(value);
            (extract != value) == are_extended && func[extract].args.first() == Some(&vector)
        };
        for &lane in func[body.main].insts.iter().filter(is_lane) {
            let input = self.scratch.argument(Argument::State(lane), func.ty(lane));
            self.define_scalar(lane, 0, input);
        }
    }

    /// Emits the nodes that a value is made from, ahead of the others.
    pub fn emit_nodes_for(&mut self, value: Value) {
        let plan = self.plan;
        self.is_emitted.resize(plan.nodes.len(), false);
        for (index, feeds) in plan.feeding(&[value]).into_iter().enumerate() {
            if feeds && !std::mem::replace(&mut self.is_emitted[index], true) {
                self.emit_node(&plan.nodes[index]);
            }
        }
    }

    fn waiting_nodes(&self, is_serial: bool) -> Vec<&'a Node> {
        let waits = |&(index, node): &(usize, &Node)| {
            self.is_emitted.get(index) != Some(&true) && (self.body.role(node.lanes[0]) == Role::Serial) == is_serial
        };
        self.plan.nodes.iter().enumerate().filter(waits).map(|(_, node)| node).collect()
    }

    /// Emits every node that is free of serial recurrences.
    pub fn emit_nodes(&mut self) {
        self.waiting_nodes(false).into_iter().for_each(|node| self.emit_node(node));
    }

    fn emit_node(&mut self, node: &Node) {
        match node.kind {
            NodeKind::Scalar if !self.body.is_loop && self.scalars.contains_key(&(node.lanes[0], 0)) => {}
            NodeKind::Scalar => (0..self.width).for_each(|iteration| self.emit_scalar(node.lanes[0], iteration)),
            NodeKind::Lanewise => self.emit_lanewise(node),
            NodeKind::Horizontal(reduction, flags) => self.emit_horizontal(node, reduction, flags),
            NodeKind::Load => self.emit_vector_load(node),
            NodeKind::Bits => self.emit_bits(node),
        }
    }

    /// The values of the serial nodes, in the source's order.
    pub fn serial_values(&self) -> Lanes {
        let mut values: Lanes = self.waiting_nodes(true).into_iter().map(|node| node.lanes[0]).collect();
        values.sort_unstable();
        dedup(&mut values);
        values
    }

    pub fn emit_scalar(&mut self, value: Value, iteration: u32) {
        let inst = &self.body.func[value];
        let scalar = match inst.op {
            Op::Load(_) => self.load_scalar(value, iteration),
            Op::Store(_) => self.store_scalar(value, iteration, inst.args[0]),
            _ => {
                let args: Lanes = inst.args.iter().map(|&arg| self.scalar(arg, iteration)).collect();
                self.copy(value, &args)
            }
        };
        self.define_scalar(value, iteration, scalar);
    }

    fn emit_lanewise(&mut self, node: &Node) {
        let body = self.body;
        let inst = &body.func[node.lanes[0]];
        let copies = node.lanes.len() as u32 * self.width;
        if body.facts[node.lanes[0]].source.is_some() {
            return self.emit_recurrence(node);
        }
        if copies == 1 {
            return self.emit_scalar(node.lanes[0], 0);
        }
        if let Some(pattern) = self.repeating_low_bits(&node.lanes) {
            return self.define(&node.lanes, pattern);
        }
        if inst.op == Op::ExtractElement {
            return node.lanes.iter().for_each(|&lane| self.locate_element(lane));
        }
        let operands = &node.operands[..node.operands.len() - usize::from(inst.op == Op::InsertElement)];
        let args: Lanes = operands.iter().map(|&operand| self.demanded(operand)).collect();
        let (ty, own) = (inst.ty.vector(inst.ty.lanes() * copies), inst.ty.lanes() as usize);
        let vector = match inst.op {
            Op::Shuffle(id) => {
                let source = body.func.ty(inst.args[0]).lanes() as i32;
                let shifted = |copy: i32, lane: i32| match lane {
                    ..0 => mask::POISON,
                    _ => copy * source + lane % source + lane / source * source * copies as i32,
                };
                let lanes: Vec<i32> = (0..copies as i32)
                    .flat_map(|copy| body.func[id].iter().map(move |&lane| shifted(copy, lane)))
                    .collect();
                self.builder().shuffle(args[0], args[1], &lanes)
            }
            Op::InsertElement => {
                let (at, count) = (body.func.bits(inst.args[2]).unwrap_or(0) as usize, copies as usize);
                let picks = (0..own * count)
                    .map(|lane| if lane % own == at { (1, (lane / own) as i32) } else { (0, lane as i32) });
                self.gather(&args, picks.map(Some))
            }
            op => {
                let flags = node.lanes.iter().fold(Flags::all(), |flags, &lane| flags & body.func[lane].flags);
                self.builder().insert(Inst { flags, location: inst.location, ..Inst::new(op, ty, &args) })
            }
        };
        self.define(&node.lanes, vector);
    }

    /// An extracted element needs no instruction: it already lies in a vector.
    fn locate_element(&mut self, extract: Value) {
        let args = &self.body.func[extract].args;
        let element = self.body.func.bits(args[1]).unwrap_or(0) as i32;
        let whole = self.spot(args[0]).unwrap_or_else(|| {
            let stride = self.body.func.ty(args[0]).lanes() as i32;
            Spot { vector: self.vector(&args[..1]), first: 0, stride }
        });
        self.spots[extract] = Some(Spot { first: whole.first + element, ..whole });
    }

    /// A value in one iteration of the step.
    pub fn scalar(&mut self, value: Value, iteration: u32) -> Value {
        if self.body.is_invariant(value) {
            return self.invariant(value);
        }
        if let Some(&known) = self.scalars.get(&(value, iteration)) {
            return known;
        }
        let ty = self.body.func.ty(value);
        let scalar = match self.spots[value] {
            _ if self.body.role(value) == Role::Induction => self.induction_scalar(value, iteration),
            Some(spot) if !self.is_loaded_again(value) => {
                let first = spot.first + iteration as i32 * spot.stride;
                if ty.is_vector() {
                    self.builder().permute(spot.vector, &mask::sequence(first as usize, ty.lanes() as usize))
                } else if ty == Type::I1 && self.body.is_loop {
                    self.mask_lane(spot.vector, first as u32)
                } else {
                    self.builder().extract(spot.vector, first as u32)
                }
            }
            _ => self.load_scalar(value, iteration),
        };
        self.define_scalar(value, iteration, scalar);
        scalar
    }

    /// Whether a lane is loaded again for a scalar, which is cheaper than taking it from its vector. The plan has
    /// no scalar addresses for a look-up that it does in vectors.
    fn is_loaded_again(&self, value: Value) -> bool {
        self.is_plain_load(value)
            && self.body.look_up(value).is_none()
            && !self.reads_granules
            && !self.has_loaded_ahead
    }

    /// Whether a value is a load that every iteration makes, and that may go anywhere before the stores.
    fn is_plain_load(&self, value: Value) -> bool {
        self.body.is_load(value) && self.body.role(value) == Role::Computed && self.body.condition(value).is_none()
    }

    /// Where a value lies, making its vector if it is a leaf. `None` for a value that exists as scalars only.
    fn spot(&mut self, value: Value) -> Option<Spot> {
        let ty = self.body.func.ty(value);
        if self.spots[value].is_none() {
            if self.body.is_invariant(value) && ty.is_vector() {
                return Some(Spot { vector: self.invariant(value), first: 0, stride: 0 });
            } else if self.body.role(value) == Role::Induction && self.width > 1 && ty.is_int() {
                let vector = self.induction_vector(value);
                self.define(&[value], vector);
            } else if self.is_plain_load(value) && self.load_shared_elements(value).is_none() {
                self.load_run_of(value);
            }
        }
        if self.spots[value].is_none() && ty.is_vector() {
            let parts: Lanes = (0..self.width).map(|iteration| self.scalar(value, iteration)).collect();
            let vector = self.builder().concat(&parts);
            self.define(&[value], vector);
        }
        self.spots[value]
    }

    pub fn demanded(&mut self, demand: DemandId) -> Value {
        let plan = self.plan;
        self.vector(&plan.demands[demand].lanes)
    }

    /// A vector of these lanes in every iteration.
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        let ty = self.body.func.ty(lanes[0]);
        let (elements, count) = (ty.lanes() as i32, lanes.len() as u32 * self.width);
        if let [only] = *lanes
            && let Some(splat) = self.pooled_splat(only, count)
        {
            return splat;
        }
        let mut invariants: Lanes = lanes.iter().copied().filter(|&lane| self.body.is_invariant(lane)).collect();
        if invariants.len() == lanes.len() && !ty.is_vector() {
            let scalars: Lanes = lanes.iter().map(|&lane| self.invariant(lane)).collect();
            return build_vector(&mut self.setup(), &scalars, count);
        }
        dedup(&mut invariants);
        let shared = (!invariants.is_empty() && !ty.is_vector() && self.body.is_loop).then(|| {
            let scalars: Lanes = invariants.iter().map(|&lane| self.invariant(lane)).collect();
            build_vector(&mut self.setup(), &scalars, scalars.len() as u32)
        });
        if let Some(whole) = self.whole_vector(lanes) {
            return whole;
        }
        let sliced = self.load_slices(lanes);
        let mut sources = Lanes::new();
        let mut places: SmallVec<[Option<(usize, Spot)>; 8]> = SmallVec::new();
        for (position, &lane) in lanes.iter().enumerate() {
            let spot = match (shared, invariants.iter().position(|&other| other == lane)) {
                (Some(vector), Some(first)) => Some(Spot { vector, first: first as i32, stride: 0 }),
                _ => sliced.get(position).copied().flatten().or_else(|| self.spot(lane)),
            };
            places.push(spot.map(|spot| (index_in(&mut sources, spot.vector), spot)));
        }
        let slots = || {
            (0..self.width)
                .flat_map(|iteration| lanes.iter().zip(&places).map(move |(&lane, place)| (iteration, lane, *place)))
        };
        let loose: Vec<_> = (0..)
            .zip(slots())
            .filter(|slot| slot.1.2.is_none())
            .map(|(at, (iteration, lane, _))| (at, lane, iteration))
            .collect();
        let mut picks = Vec::with_capacity(count as usize * elements as usize);
        for (iteration, _, place) in slots() {
            let start = place.map(|(source, spot)| (source, spot.first + iteration as i32 * spot.stride));
            picks.extend((0..elements).map(|element| start.map(|(source, first)| (source, first + element))));
        }
        let mut loose: Vec<(u32, Value)> =
            loose.into_iter().map(|(at, lane, iteration)| (at, self.scalar(lane, iteration))).collect();
        if sources.is_empty() {
            let scalars: Lanes = loose.iter().map(|entry| entry.1).collect();
            return build_vector(&mut self.builder(), &scalars, count);
        }
        let mut distinct = Lanes::new();
        let places: SmallVec<[usize; 8]> = loose.iter().map(|entry| index_in(&mut distinct, entry.1)).collect();
        // Scalars that fill many lanes each are inserted once, and spread by the shuffle.
        if loose.len() > 2 * distinct.len() {
            loose
                .drain(..)
                .zip(places)
                .for_each(|((at, _), place)| picks[at as usize] = Some((sources.len(), place as i32)));
            sources.push(build_vector(&mut self.builder(), &distinct, count));
        }
        let gathered = self.gather(&sources, picks.into_iter());
        loose.into_iter().fold(gathered, |vector, (at, scalar)| self.builder().insert_lane(vector, scalar, at))
    }

    /// The vector that holds just this one lane's iterations, in order, as most do.
    fn whole_vector(&mut self, lanes: &[Value]) -> Option<Value> {
        let &[only] = lanes else { return None };
        let (spot, elements) = (self.spot(only)?, self.body.func.ty(only).lanes());
        let is_in_order = (spot.first, spot.stride) == (0, elements as i32);
        (is_in_order && self.scratch.func.ty(spot.vector).lanes() == elements * self.width).then_some(spot.vector)
    }

    /// A splat of an input that is in a pool, or of its extension.
    fn pooled_splat(&mut self, value: Value, count: u32) -> Option<Value> {
        let (body, input) = (self.body, self.body.unextended(value));
        let (index, pool) = body.pools.iter().enumerate().find(|(_, pool)| pool.contains(&input))?;
        let vector = self.scratch.argument(Argument::Pool(index), body.func.ty(input).vector(pool.len() as u32));
        let lane = pool.iter().position(|&other| other == input)?;
        let (splat, inst) = (self.setup().permute(vector, &mask::strided(lane, 0, count as usize)), &body.func[value]);
        Some(if input == value { splat } else { self.setup().push(inst.op, inst.ty.vector(count), &[splat]) })
    }

    /// One shuffle over any number of vectors: each pick is a source and an element of it.
    fn gather(&mut self, sources: &[Value], picks: impl Iterator<Item = Option<(usize, i32)>>) -> Value {
        let mut b = self.builder();
        let longest = sources.iter().map(|&source| b.ty(source).lanes()).max().unwrap_or(1);
        let is_even = sources.iter().all(|&source| b.ty(source).lanes() == longest);
        let length = if sources.len() <= 2 && is_even { longest } else { longest.next_power_of_two() } as i32;
        let lanes: Vec<i32> =
            picks.map(|pick| pick.map_or(mask::POISON, |(source, element)| source as i32 * length + element)).collect();

        if let [only] = sources {
            return b.permute(*only, &lanes);
        }
        let padded: Lanes = sources.iter().map(|&source| b.pad(source, length as usize)).collect();
        let (low, high) = padded.split_at(padded.len().next_power_of_two() / 2);
        let (low_half, high_half) = (b.concat(low), b.concat(high));
        let high_half = b.pad(high_half, length as usize * low.len());
        b.shuffle(low_half, high_half, &lanes)
    }
}

fn index_in(list: &mut Lanes, value: Value) -> usize {
    list.iter().position(|&other| other == value).unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    })
}

/// A vector of `count` lanes that repeats `scalars`. Each distinct one is inserted once.
fn build_vector(b: &mut Builder, scalars: &[Value], count: u32) -> Value {
    let lane = b.ty(scalars[0]);
    let repeated = || scalars.iter().cycle().take(count as usize);
    if let [only] = *scalars
        && let Some(bits) = b.func.bits(only)
    {
        return b.func.intern(lane.vector(count), Constant::Bits(bits));
    }
    if let Some(constants) = repeated().map(|&scalar| b.func.constant(scalar).cloned()).collect() {
        return b.func.intern(lane.vector(count), Constant::vector(constants));
    }
    let mut distinct = Lanes::new();
    let lanes: Vec<i32> = repeated().map(|&scalar| index_in(&mut distinct, scalar) as i32).collect();
    if let [only] = distinct[..] {
        return b.splat(only, count);
    }
    let constants =
        distinct.iter().map(|&scalar| b.func.constant(scalar).cloned().unwrap_or(Constant::Poison)).collect();
    let mut vector = b.func.intern(lane.vector(distinct.len() as u32), Constant::vector(constants));
    for (at, &scalar) in (0..).zip(&distinct) {
        if b.func.constant(scalar).is_none() {
            vector = b.insert_lane(vector, scalar, at);
        }
    }
    b.permute(vector, &lanes)
}
