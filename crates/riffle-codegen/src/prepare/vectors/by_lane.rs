//! Operations done one lane at a time.

use riffle_ir::{Args, Flags, Function, Inst, Op, Sign, Type, Value, build};

use super::Expander;

impl Expander<'_> {
    /// One lane of a vector; a scalar is its own.
    pub fn lane(&mut self, value: Value, lane: u32) -> Value {
        let ty = self.ty(value);
        match self.func.constant(value) {
            _ if !ty.is_vector() => value,
            Some(constant) => {
                let element = constant.element(lane as usize);
                self.func.intern(ty.lane(), element)
            }
            None => self.extract(value, lane),
        }
    }

    /// The vector of type `ty` whose lanes `lane` makes.
    pub fn build(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let empty = self.func.poison(ty);
        (0..ty.lanes()).fold(empty, |vector, index| {
            let scalar = lane(self, index);
            self.insert_lane(vector, scalar, index)
        })
    }

    /// What `inst` makes of one lane of each operand.
    fn on_lane(&mut self, inst: &Inst, ty: Type, lane: u32) -> Value {
        let args: Args = inst.args.iter().map(|&arg| self.lane(arg, lane)).collect();
        self.push_flagged(inst.op, ty, &args, inst.flags)
    }
}

/// A lane-wise operation whose result is a vector or a pair of vectors.
pub fn scalarize(x: &mut Expander, inst: &Inst) -> Value {
    let [Some((first, _)), Some((second, _))] = [0, 1].map(|index| x.cx.types.member(inst.ty, index)) else {
        return x.build(inst.ty, |x, lane| x.on_lane(inst, inst.ty.lane(), lane));
    };
    let scalars = x.cx.types.tuple(&[first.lane(), second.lane()]);
    let pairs: Vec<Value> = (0..first.lanes()).map(|lane| x.on_lane(inst, scalars, lane)).collect();
    let members = [(0, first), (1, second)]
        .map(|(index, ty)| x.build(ty, |x, lane| x.push(Op::ExtractValue(index), ty.lane(), &[pairs[lane as usize]])));
    x.pair(inst.ty, members)
}

pub fn shuffle(x: &mut Expander, inst: &Inst) -> Value {
    let Op::Shuffle(id) = inst.op else { return x.func.poison(inst.ty) };
    let (mask, lanes) = (x.func[id].clone(), x.ty(inst.args[0]).lanes());
    x.build(inst.ty, |x, lane| match u32::try_from(mask[lane as usize]) {
        Ok(source) => x.lane(inst.args[(source / lanes) as usize], source % lanes),
        Err(_) => x.func.poison(inst.ty.lane()),
    })
}

/// Halves the vector while that is cheap, then joins the lanes in order.
pub fn reduce(x: &mut Expander, inst: &Inst) -> Value {
    let (Op::Reduce(reduction), Some((&(mut vector), start))) = (inst.op, inst.args.split_last()) else {
        return x.func.poison(inst.ty);
    };
    let flags = inst.flags & Flags::FAST;
    let mut lanes = x.ty(vector).lanes();
    while matches!(reduction.op(), Op::Min(_) | Op::Max(_)) && inst.ty.lane_bits() <= 64 && lanes.is_multiple_of(4) {
        lanes /= 2;
        let [low, high] =
            [0, lanes].map(|from| x.permute(vector, &riffle_ir::mask::sequence(from as usize, lanes as usize)));
        vector = x.binary(reduction.op(), low, high);
    }
    let mut total = start.first().copied();
    for lane in 0..lanes {
        let next = x.lane(vector, lane);
        total = Some(total.map_or(next, |total| x.push_flagged(reduction.op(), inst.ty, &[total, next], flags)));
    }
    total.unwrap_or(vector)
}

/// An insert at a variable index: a selection for each lane.
pub fn insert_anywhere(x: &mut Expander, inst: &Inst) -> Value {
    let index = x.resize(inst.args[2], 32, Sign::Unsigned);
    x.build(inst.ty, |x, lane| {
        build!(x, Select(ICmp[Eq](index, lane), { inst.args[1] }, { x.lane(inst.args[0], lane) }))
    })
}

/// An extract at a variable index: a chain of selections.
pub fn extract_anywhere(x: &mut Expander, inst: &Inst) -> Value {
    let vector = inst.args[0];
    let index = x.resize(inst.args[1], 32, Sign::Unsigned);
    let first = x.lane(vector, 0);
    (1..x.ty(vector).lanes())
        .fold(first, |rest, lane| build!(x, Select(ICmp[Eq](index, lane), { x.lane(vector, lane) }, rest)))
}

/// The scalar that an extract reads, if it has just been inserted; or the integer that it reads a bit of, with the bit's
/// number. So of an operation that is done by lane, only the lanes that are used are left.
pub fn known_lane(func: &Function, extract: &Inst) -> Option<(Value, u128)> {
    const MAX_INSERTS: usize = 16;
    let (mut vector, lane) = (extract.args[0], func.bits(extract.args[1])?);
    if let Some([word]) = func.matches(vector, Op::Bitcast) {
        let is_bit = extract.ty == Type::I1 && func.ty(word) == Type::int(func.ty(vector).lanes());
        return (is_bit && lane < func.ty(word).bits().into()).then_some((word, lane));
    }
    for _ in 0..MAX_INSERTS {
        let [rest, scalar, index] = func.matches(vector, Op::InsertElement)?;
        if func.bits(index)? == lane {
            return Some((scalar, 0));
        }
        vector = rest;
    }
    None
}

pub fn take_lane(x: &mut Expander, inst: &Inst) -> Value {
    match known_lane(x.func, inst) {
        Some((scalar, _)) if x.ty(scalar) == inst.ty => scalar,
        Some((word, bit)) => {
            let shifted = if bit == 0 { word } else { x.binary_int(Op::Shr(Sign::Unsigned), word, bit as i128) };
            x.resize(shifted, 1, Sign::Unsigned)
        }
        None => x.func.poison(inst.ty),
    }
}
