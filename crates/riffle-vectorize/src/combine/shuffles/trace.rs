//! Traces a list of lanes back to a recipe: lane-wise operations on gathered vectors.

use riffle_ir::{Builder, Flags, Op, Type, Value};
use smallvec::SmallVec;

use super::gather::{Gather, Lane, Lanes, sources};
use super::reload::Reload;
use super::{MAX_REACH, Pass, extracted, inserted, shuffled};

/// The layers of shuffles, inserts and extracts that a list is traced through between two operations.
const MAX_LAYERS: usize = 8;

enum Node {
    Gather(Gather),
    /// With its price.
    Reload(Reload, usize),
    /// Two vectors of one type, end to end.
    Halves([usize; 2]),
    Operation {
        op: Op,
        ty: Type,
        flags: Flags,
        operands: SmallVec<[usize; 3]>,
        price: usize,
    },
}

/// Where the lanes of a value come from.
enum Makeup<'f> {
    Whole,
    /// So many copies of one scalar, of which any serves.
    Splat(usize),
    /// With the lanes of each operand.
    Shuffle([Value; 2], usize, &'f [i32]),
    Lanes(Vec<Lane>),
}

/// New code, operands first; the last node is the result.
#[derive(Default)]
pub struct Recipe(Vec<Node>);

impl Recipe {
    fn gathers(&self) -> impl Iterator<Item = &Gather> {
        self.0.iter().filter_map(|node| if let Node::Gather(gather) = node { Some(gather) } else { None })
    }

    /// The existing values that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Value> + '_ {
        let pointers =
            self.0.iter().filter_map(|node| if let Node::Reload(load, _) = node { Some(load.base) } else { None });
        self.gathers().flat_map(Gather::inputs).chain(pointers)
    }

    /// Whether every vector that it would make is a legal type.
    pub fn fits(&self) -> bool {
        self.gathers().all(Gather::fits)
    }

    pub fn has_operations(&self) -> bool {
        self.0.len() > 1
    }

    pub fn price(&self) -> usize {
        let price = |node: &Node| match node {
            Node::Gather(gather) => gather.price,
            Node::Halves(_) => 0,
            Node::Reload(_, price) | Node::Operation { price, .. } => *price,
        };
        self.0.iter().map(price).sum()
    }

    /// Whether it is worth having at an equal price, in place of so many instructions. An interleave
    /// of two values is not given up for that, as a store may absorb it.
    pub fn is_tidier_than(&self, instructions: usize, is_interleave: bool) -> bool {
        let is_small = |gather: &Gather| gather.operands() <= if is_interleave { 1 } else { 2 };
        let free = self.gathers().filter(|gather| gather.is_free()).count();
        self.0.len() - free < instructions && self.gathers().all(is_small)
    }

    pub fn build(&self, builder: &mut Builder) -> Value {
        let mut values: SmallVec<[Value; 8]> = SmallVec::new();
        for node in &self.0 {
            values.push(match node {
                Node::Gather(gather) => gather.build(builder),
                Node::Reload(load, _) => load.build(builder),
                Node::Halves(halves) => builder.concat(&halves.map(|half| values[half])),
                Node::Operation { op, ty, flags, operands, .. } => {
                    let args: SmallVec<[Value; 3]> = operands.iter().map(|&operand| values[operand]).collect();
                    builder.push_flagged(*op, *ty, &args, *flags)
                }
            });
        }
        values[values.len() - 1]
    }
}

pub struct Tracer<'a> {
    pass: &'a Pass<'a>,
    /// The instructions that die with the root.
    dying: &'a [Value],
    /// How many more operations may be remade.
    fuel: usize,
    remade: SmallVec<[Value; 16]>,
    recipe: Recipe,
    /// The lanes that each node of the recipe makes.
    made: Vec<(Lanes, Type)>,
}

impl<'a> Tracer<'a> {
    pub fn new(pass: &'a Pass<'a>, dying: &'a [Value], through_operations: bool) -> Self {
        let fuel = if through_operations { MAX_REACH } else { 0 };
        Tracer { pass, dying, fuel, remade: SmallVec::new(), recipe: Recipe::default(), made: Vec::new() }
    }

    pub fn trace(mut self, lanes: &Lanes) -> Recipe {
        self.node(Lanes::from_slice(lanes), self.pass.func.ty(self.dying[0]));
        self.recipe
    }

    fn dies(&self, value: Value) -> bool {
        value == self.dying[0] || self.pass.uses[value] == 0 && self.pass.is_movable(value)
    }

    fn gather(&self, lanes: &[Lane], ty: Type) -> Gather {
        Gather::new(self.pass.func, lanes, ty, self.pass.register_lanes(ty))
    }

    /// Adds the nodes that make `wanted`, and returns the last.
    fn node(&mut self, wanted: Lanes, ty: Type) -> usize {
        if let Some(known) = self.made.iter().position(|made| made.0 == wanted && made.1 == ty) {
            return known;
        }
        let mut lanes = Lanes::from_slice(&wanted);
        for _ in 0..MAX_LAYERS {
            let Some(deeper) = self.look_through(&lanes, |value| self.dies(value)) else { break };
            lanes = deeper;
        }
        let reload = Reload::of(self.pass, &lanes, ty).map(|load| Node::Reload(load, self.pass.registers(ty)));
        let node = reload
            .or_else(|| self.halves(&lanes, ty))
            .or_else(|| self.operation(&lanes, ty))
            .unwrap_or_else(|| Node::Gather(self.best_gather(lanes, ty)));
        self.recipe.0.push(node);
        self.made.push((wanted, ty));
        self.made.len() - 1
    }

    /// Makes each half by itself, if one load could fill some register in place of a scalar for each lane.
    fn halves(&mut self, lanes: &Lanes, ty: Type) -> Option<Node> {
        let (pass, register) = (self.pass, self.pass.register_lanes(ty));
        let is_loadable = |part: &[Lane]| {
            part[0].is_some_and(|(first, _)| !pass.func.ty(first).is_vector())
                && Reload::of(pass, part, ty.vector(register as u32)).is_some()
        };
        if !lanes.len().is_multiple_of(2 * register) || !lanes.chunks(register).any(is_loadable) {
            return None;
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        Some(Node::Halves([low, high].map(|half| self.node(Lanes::from_slice(half), ty.vector(half.len() as u32)))))
    }

    /// Gathers `lanes`, from behind the shuffles that stay if that costs no more.
    fn best_gather(&self, mut lanes: Lanes, ty: Type) -> Gather {
        let mut best = self.gather(&lanes, ty);
        for _ in 0..MAX_LAYERS {
            let stays = |value| !best.is_free() && self.pass.func.shuffle(value).is_some();
            let Some(deeper) = self.look_through(&lanes, stays) else { break };
            let gather = self.gather(&deeper, ty);
            if gather.price > best.price {
                break;
            } else if gather.price < best.price || gather.operands() <= best.operands() {
                best = gather;
            }
            lanes = deeper;
        }
        best
    }

    /// The same lanes, one layer further back wherever `opens` allows; `None` if none moves.
    fn look_through(&self, lanes: &Lanes, opens: impl Fn(Value) -> bool) -> Option<Lanes> {
        // What each value is made of is worked out once, for all its lanes.
        let mut known = SmallVec::<[(Value, Makeup); 4]>::new();
        known.extend(sources(lanes).into_iter().map(|value| (value, self.makeup(value, &opens))));
        if known.iter().all(|(_, makeup)| matches!(makeup, Makeup::Whole)) {
            return None;
        }
        let (mut deeper, mut moved) = (Lanes::from_slice(lanes), false);
        for (at, lane) in deeper.iter_mut().enumerate() {
            let Some((value, index)) = *lane else { continue };
            let place = known.iter().position(|(other, _)| *other == value)?;
            *lane = match &known[place].1 {
                Makeup::Whole => continue,
                &Makeup::Splat(len) => Some((value, at % len)),
                &Makeup::Shuffle(operands, len, mask) => shuffled(operands, len, mask[index]),
                Makeup::Lanes(lanes) => lanes[index],
            };
            moved |= *lane != Some((value, index));
        }
        moved.then_some(deeper)
    }

    fn makeup(&self, value: Value, opens: impl Fn(Value) -> bool) -> Makeup<'_> {
        let func = &*self.pass.func;
        match func.shuffle(value) {
            Some((.., mask)) if self.pass.is_scalar_splat(value) => Makeup::Splat(mask.len()),
            Some((a, b, mask)) if opens(value) => Makeup::Shuffle([a, b], func.ty(a).lanes() as usize, mask),
            None if inserted(func, value).is_some() && opens(value) => Makeup::Lanes(self.inserted_lanes(value, opens)),
            _ => extracted(func, value).map_or(Makeup::Whole, |origin| Makeup::Lanes(vec![Some(origin)])),
        }
    }

    /// The lanes of a chain of inserts.
    fn inserted_lanes(&self, mut vector: Value, opens: impl Fn(Value) -> bool) -> Vec<Lane> {
        let mut lanes = Lanes::from_elem(None, self.pass.func.ty(vector).lanes() as usize);
        while let Some((base, scalar, at)) = inserted(self.pass.func, vector)
            && opens(vector)
        {
            lanes[at].get_or_insert((scalar, 0));
            vector = base;
        }
        lanes.iter().enumerate().map(|(at, lane)| lane.or(Some((vector, at)))).collect()
    }

    /// One operation for `lanes`, if they all come from dying operations of one kind.
    fn operation(&mut self, lanes: &Lanes, ty: Type) -> Option<Node> {
        let (pass, func) = (self.pass, &*self.pass.func);
        let &(first, _) = lanes.iter().flatten().next().filter(|&&(first, _)| self.fuel > 0 && self.dies(first))?;
        let members = sources(lanes);
        let model = &func[first];
        let operand_types = |value: Value| func[value].args.iter().map(|&arg| func.ty(arg).lane());
        let is_alike = |&value: &Value| {
            // A scalar is converted along with the others only if it comes from a vector.
            let is_lane =
                func.ty(value).is_vector() || func[value].args.iter().all(|&arg| extracted(func, arg).is_some());
            is_lane && func[value].op == model.op && self.dies(value) && operand_types(value).eq(operand_types(first))
        };
        let in_place = |(at, lane): (usize, &Lane)| lane.is_none_or(|lane| lane == (first, at));
        let is_unchanged = || model.ty == ty && lanes.iter().enumerate().all(in_place);
        let is_operation = model.op.is_lanewise() || model.op == Op::Bitcast;
        if !is_operation || !members.iter().all(is_alike) || is_unchanged() {
            return None;
        }
        // An operation that is wanted in two orders would be done twice, which spoils the whole recipe.
        if members.iter().any(|member| self.remade.contains(member)) {
            self.fuel = 0;
            return None;
        }
        self.remade.extend_from_slice(&members);
        self.fuel -= 1;
        let operand = |(position, lane_ty): (usize, Type)| {
            let of_operand = |lane: &Lane| lane.map(|(value, index)| (func[value].args[position], index));
            self.node(lanes.iter().map(of_operand).collect(), lane_ty.vector(ty.lanes()))
        };
        let operands = operand_types(first).enumerate().map(operand).collect();
        let flags = members.iter().fold(model.flags, |flags, &value| flags & func[value].flags);
        Some(Node::Operation { op: model.op, ty, flags, operands, price: pass.operation_price(first, ty.lanes()) })
    }
}
