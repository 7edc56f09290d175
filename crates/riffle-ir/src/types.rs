//! Types. A scalar or vector type is packed into its four bytes; a struct or array is an index into [`Types`].

use std::fmt;

use crate::Sign;
use crate::interner::Interner;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Void,
    Int,
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    Ptr,
    Aggregate,
}

/// From the low bits up: the kind, then either the lane width and the lane count (0 for a scalar), or an index.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u32);

const KIND_BITS: u32 = 4;
const WIDTH_BITS: u32 = 13;
const LANES_SHIFT: u32 = KIND_BITS + WIDTH_BITS;

impl Type {
    pub const MAX_INT_BITS: u32 = 4096;
    pub const MAX_LANES: u32 = 4096;

    pub const VOID: Type = Type(0);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const I128: Type = Type::int(128);
    pub const F16: Type = Type::packed(Kind::Half, 16);
    pub const BF16: Type = Type::packed(Kind::BFloat, 16);
    pub const F32: Type = Type::packed(Kind::Float, 32);
    pub const F64: Type = Type::packed(Kind::Double, 64);
    pub const F128: Type = Type::packed(Kind::Fp128, 128);
    pub const PTR: Type = Type::packed(Kind::Ptr, 64);

    const fn packed(kind: Kind, payload: u32) -> Type {
        Type(kind as u32 | payload << KIND_BITS)
    }

    pub const fn int(bits: u32) -> Type {
        debug_assert!(bits > 0 && bits < 1 << WIDTH_BITS);
        Type::packed(Kind::Int, bits)
    }

    /// A vector of `lanes` of this type's lanes.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Type {
        debug_assert!(lanes > 0 && lanes < 1 << (32 - LANES_SHIFT));
        Type(self.lane().0 | lanes << LANES_SHIFT)
    }

    /// The kind of a scalar, or of a vector's lanes.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 & ((1 << KIND_BITS) - 1) {
            0 => Kind::Void,
            1 => Kind::Int,
            2 => Kind::Half,
            3 => Kind::BFloat,
            4 => Kind::Float,
            5 => Kind::Double,
            6 => Kind::Fp128,
            7 => Kind::Ptr,
            _ => Kind::Aggregate,
        }
    }

    #[inline]
    pub const fn is_aggregate(self) -> bool {
        matches!(self.kind(), Kind::Aggregate)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0 && !self.is_aggregate()
    }

    /// An integer, or a vector of them.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.kind(), Kind::Int)
    }

    /// A float of any format, or a vector of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Half | Kind::BFloat | Kind::Float | Kind::Double | Kind::Fp128)
    }

    /// A pointer, or a vector of them.
    #[inline]
    pub const fn is_ptr(self) -> bool {
        matches!(self.kind(), Kind::Ptr)
    }

    /// A vector's lane type; any other type is its own.
    #[inline]
    pub const fn lane(self) -> Type {
        if self.is_aggregate() { self } else { Type(self.0 & ((1 << LANES_SHIFT) - 1)) }
    }

    /// The number of lanes: 1 for anything but a vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// The width of a scalar or of one lane; 0 for void and aggregates.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        if self.is_aggregate() { 0 } else { self.0 >> KIND_BITS & ((1 << WIDTH_BITS) - 1) }
    }

    /// The width of all lanes together.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The bytes that a load or store of a scalar or vector touches.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All ones in the low bits of a lane, as far as 128 bits go.
    #[inline]
    pub const fn lane_mask(self) -> u128 {
        if self.lane_bits() >= 128 { u128::MAX } else { (1 << self.lane_bits()) - 1 }
    }

    /// The position of a lane's sign, which is also its greatest shift count.
    pub fn top_bit(self) -> u128 {
        (self.lane_bits() - 1).into()
    }

    /// A lane of up to 128 bits with only its sign set.
    pub fn sign_bit(self) -> u128 {
        1 << self.top_bit()
    }

    /// The bits of the least and the greatest integer in a lane of up to 128 bits.
    pub fn extremes(self, sign: Sign) -> (u128, u128) {
        if sign == Sign::Signed { (self.sign_bit(), self.sign_bit() - 1) } else { (0, self.lane_mask()) }
    }

    /// Reads a lane's bits as a signed number.
    #[inline]
    pub const fn signed(self, bits: u128) -> i128 {
        let unused = 128u32.saturating_sub(self.lane_bits()) % 128;
        (bits << unused) as i128 >> unused
    }

    /// The same shape, scalar or vector, with another lane type.
    #[inline]
    pub const fn with_lane(self, lane: Type) -> Type {
        if self.is_vector() { lane.vector(self.lanes()) } else { lane.lane() }
    }

    /// The same shape with integer lanes of `bits`.
    #[inline]
    pub const fn with_int(self, bits: u32) -> Type {
        self.with_lane(Type::int(bits))
    }

    /// How many bits lie below the exponent, if the lanes are floats.
    pub fn fraction_bits(self) -> Option<u32> {
        let formats = [(Kind::BFloat, 7), (Kind::Half, 10), (Kind::Float, 23), (Kind::Double, 52), (Kind::Fp128, 112)];
        formats.into_iter().find(|format| format.0 == self.kind()).map(|format| format.1)
    }
}

/// LLVM's spelling, but for aggregates, which need [`Types`].
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            return write!(f, "<{} x {}>", self.lanes(), self.lane());
        }
        f.write_str(match self.kind() {
            Kind::Int => return write!(f, "i{}", self.lane_bits()),
            Kind::Void => "void",
            Kind::Half => "half",
            Kind::BFloat => "bfloat",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::Fp128 => "fp128",
            Kind::Ptr => "ptr",
            Kind::Aggregate => "aggregate",
        })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Aggregate {
    Array { element: Type, length: u64 },
    Struct { fields: Box<[Type]>, packed: bool, name: Option<Box<str>> },
}

#[derive(Clone, Debug)]
struct Layout {
    aggregate: Aggregate,
    size: u64,
    align: u64,
    offsets: Box<[u64]>,
}

/// The module's aggregates, laid out as on every 64-bit little-endian target. Sizes saturate.
///
/// Any thread may add to it, so an aggregate's index must never decide an order.
#[derive(Clone, Default, Debug)]
pub struct Types(Interner<Aggregate, Layout>);

impl Types {
    pub fn intern(&self, aggregate: Aggregate) -> Type {
        Type::packed(Kind::Aggregate, self.0.intern(aggregate, |aggregate| self.lay_out(aggregate)))
    }

    pub fn array(&self, element: Type, length: u64) -> Type {
        self.intern(Aggregate::Array { element, length })
    }

    /// An unnamed, unpacked struct.
    pub fn tuple(&self, fields: &[Type]) -> Type {
        self.intern(Aggregate::Struct { fields: fields.into(), packed: false, name: None })
    }

    fn layout(&self, ty: Type) -> Option<&Layout> {
        ty.is_aggregate().then(|| self.0.get(ty.0 >> KIND_BITS))
    }

    pub fn aggregate(&self, ty: Type) -> Option<&Aggregate> {
        self.layout(ty).map(|layout| &layout.aggregate)
    }

    /// The distance between neighbours in an array of `ty`.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or_else(|| u64::from(ty.bytes()).next_multiple_of(self.align(ty)), |layout| layout.size)
    }

    /// The bytes that a load or store of `ty` touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(u64::from(ty.bytes()), |layout| layout.size)
    }

    pub fn align(&self, ty: Type) -> u64 {
        let natural = u64::from(ty.bytes()).next_power_of_two();
        self.layout(ty).map_or(if ty.is_vector() { natural } else { natural.min(16) }, |layout| layout.align)
    }

    /// The number of an aggregate's direct members; 0 for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.aggregate(ty) {
            Some(Aggregate::Array { length, .. }) => *length,
            Some(Aggregate::Struct { fields, .. }) => fields.len() as u64,
            None => 0,
        }
    }

    /// The type and byte offset of an aggregate's member.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let layout = self.layout(ty)?;
        match &layout.aggregate {
            Aggregate::Array { element, length } => {
                (index < *length).then(|| (*element, index.saturating_mul(self.size(*element))))
            }
            Aggregate::Struct { fields, .. } => Some((*fields.get(index as usize)?, layout.offsets[index as usize])),
        }
    }

    /// The scalars and vectors inside `ty`, in order, with their byte offsets.
    pub fn leaves(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> {
        let mut pending = smallvec::SmallVec::<[(Type, u64, u64); 4]>::from_slice(&[(ty, 0, 0)]);
        std::iter::from_fn(move || {
            loop {
                let (ty, offset, next) = pending.pop()?;
                if !ty.is_aggregate() && ty != Type::VOID {
                    return Some((ty, offset));
                }
                if self.size(ty) > 0
                    && let Some((member, at)) = self.member(ty, next)
                {
                    pending.extend([(ty, offset, next + 1), (member, offset.saturating_add(at), 0)]);
                }
            }
        })
    }

    fn lay_out(&self, aggregate: &Aggregate) -> Layout {
        let round_up = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let (mut size, mut align, mut offsets) = (0, 1, Vec::new());
        match aggregate {
            Aggregate::Array { element, length } => {
                (size, align) = (self.size(*element).saturating_mul(*length), self.align(*element));
            }
            Aggregate::Struct { fields, packed, .. } => {
                for &field in fields {
                    let field_align = if *packed { 1 } else { self.align(field) };
                    let offset = round_up(size, field_align);
                    offsets.push(offset);
                    (size, align) = (offset.saturating_add(self.size(field)), align.max(field_align));
                }
            }
        }
        Layout { aggregate: aggregate.clone(), size: round_up(size, align), align, offsets: offsets.into() }
    }
}
