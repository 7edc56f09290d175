//! Makes a vector from a list of lanes: one shuffle of the vectors and constants, then the scalars.

use riffle_ir::{Builder, Constant, Function, Type, Value, mask};
use smallvec::SmallVec;

/// A lane of a vector, or lane 0 of a scalar. `None` is poison.
pub type Lane = Option<(Value, usize)>;
pub type Lanes = SmallVec<[Lane; 16]>;

/// The values that `lanes` mentions, in the order of their first lanes.
pub fn sources(lanes: &[Lane]) -> SmallVec<[Value; 4]> {
    let (mut sources, mut last) = (SmallVec::new(), None);
    for &(value, _) in lanes.iter().flatten() {
        if last.replace(value) != Some(value) && !sources.contains(&value) {
            sources.push(value);
        }
    }
    sources
}

pub struct Gather {
    ty: Type,
    vectors: SmallVec<[Value; 4]>,
    /// The constant lanes, as one more vector.
    constant: Option<Constant>,
    /// The lanes that each vector is padded to.
    width: usize,
    /// Over the padded vectors, and then the constant.
    mask: mask::Lanes,
    scalars: Vec<(Value, usize)>,
    /// The scalar, if there is nothing else.
    splat: Option<Value>,
    /// Roughly the instructions that it takes.
    pub price: usize,
}

impl Gather {
    pub fn new(func: &Function, lanes: &[Lane], ty: Type, register_lanes: usize) -> Gather {
        let mut vectors = sources(lanes);
        let has_constants = vectors.iter().any(|&value| func.constant(value).is_some());
        vectors.retain(|&mut value| func.ty(value).is_vector() && func.constant(value).is_none());
        let element = |lane: &Lane| {
            let (value, index) = (*lane)?;
            Some(func.constant(value)?.element(index)).filter(|element| *element != Constant::Poison)
        };
        let filler = has_constants.then(|| lanes.iter().find_map(element)).flatten();
        let is_uniform =
            filler.is_none() || lanes.iter().filter_map(element).all(|element| Some(&element) == filler.as_ref());
        let longest = vectors.iter().map(|&vector| func.ty(vector).lanes() as usize).max().unwrap_or(lanes.len());
        let mut width = if is_uniform { longest } else { longest.max(lanes.len()) };
        if vectors.len() + usize::from(filler.is_some()) > 2 {
            width = width.next_multiple_of(register_lanes);
        }
        let constant = filler.map(|filler| {
            let lane = |at| lanes.get(at).and_then(element).unwrap_or_else(|| filler.clone());
            Constant::vector((0..width).map(lane).collect())
        });
        let mut scalars = Vec::new();
        let mut read = |(at, lane): (usize, &Lane)| {
            let (value, index) = (*lane)?;
            if has_constants && func.constant(value).is_some() {
                return element(lane).map(|_| (vectors.len(), at % width));
            }
            let operand = vectors.iter().position(|&vector| vector == value);
            scalars.extend(operand.is_none().then_some((value, at)));
            Some((operand?, index))
        };
        let reads: SmallVec<[_; 16]> = lanes.iter().enumerate().map(&mut read).collect();
        let mask_for = |width: usize| -> mask::Lanes {
            reads
                .iter()
                .map(|read| read.map_or(mask::POISON, |(operand, index)| (operand * width + index) as i32))
                .collect()
        };
        let aligned = width.next_multiple_of(register_lanes);
        let permutes = if vectors.is_empty() { 0 } else { mask::permutes(&mask_for(aligned), aligned, register_lanes) };
        let is_splat = vectors.is_empty() && constant.as_ref().is_none_or(Constant::is_undefined) && scalars.len() > 1;
        let splat = scalars
            .first()
            .map(|&(first, _)| first)
            .filter(|&first| is_splat && scalars.iter().all(|&(scalar, _)| scalar == first));
        Gather {
            ty,
            mask: mask_for(width),
            price: if splat.is_some() { 2 } else { permutes + scalars.len() },
            splat,
            vectors,
            constant,
            width,
            scalars,
        }
    }

    /// The values that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Value> + '_ {
        self.vectors.iter().copied().chain(self.scalars.iter().map(|&(scalar, _)| scalar))
    }

    /// The vectors that its shuffle reads, the constant included.
    pub fn operands(&self) -> usize {
        self.vectors.len() + usize::from(self.constant.is_some())
    }

    /// Whether it is a constant, or one of its inputs as it is.
    pub fn is_free(&self) -> bool {
        self.scalars.is_empty() && self.operands() <= 1 && mask::is_identity(&self.mask, self.width)
    }

    /// Whether the concatenation of its operands is a legal type.
    pub fn fits(&self) -> bool {
        self.operands().next_power_of_two() * self.width <= 2 * Type::MAX_LANES as usize
    }

    pub fn build(&self, builder: &mut Builder) -> Value {
        if let Some(scalar) = self.splat {
            return builder.splat(scalar, self.ty.lanes());
        }
        let padded_ty = self.ty.vector(self.width as u32);
        let mut operands: SmallVec<[Value; 4]> = self.vectors.iter().map(|&x| builder.pad(x, self.width)).collect();
        operands.extend(self.constant.clone().map(|constant| builder.func.intern(padded_ty, constant)));
        let base = match operands[..] {
            [] => builder.func.poison(self.ty),
            [only] if mask::is_identity(&self.mask, self.width) => only,
            [only] => builder.permute(only, &self.mask),
            _ => {
                let half = operands.len().next_power_of_two() / 2;
                operands.resize(2 * half, builder.func.poison(padded_ty));
                let (low, high) = (builder.concat(&operands[..half]), builder.concat(&operands[half..]));
                builder.shuffle(low, high, &self.mask)
            }
        };
        self.scalars.iter().fold(base, |vector, &(scalar, at)| builder.insert_lane(vector, scalar, at as u32))
    }
}
