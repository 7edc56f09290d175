//! Exact integers. Every operation is defined on numbers that cannot overflow, and wrapped to its lane afterwards.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};

use num_bigint::BigInt;
use riffle_ir::Sign;

/// An integer of any size. In a lane it is the unsigned reading of the lane's bits.
#[derive(Clone, PartialEq, Eq)]
pub struct Int(Repr);

#[derive(Clone, PartialEq, Eq)]
enum Repr {
    Small(i128),
    /// Only for what `Small` cannot hold.
    Big(Box<BigInt>),
}

impl Int {
    pub const ZERO: Int = Int(Repr::Small(0));
    pub const ONE: Int = Int(Repr::Small(1));

    /// The unsigned number with these bytes, least significant first.
    pub fn from_bytes(bytes: &[u8]) -> Int {
        if bytes.len() > 16 {
            return BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes).into();
        }
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        u128::from_le_bytes(padded).into()
    }

    /// The low 128 bits, in two's complement.
    pub fn low(&self) -> u128 {
        match &self.0 {
            Repr::Small(small) => *small as u128,
            Repr::Big(big) => u128::try_from(&**big & BigInt::from(u128::MAX)).unwrap_or_default(),
        }
    }

    /// The low `bits` as an unsigned number.
    pub fn wrap(&self, bits: u32) -> Int {
        match self.0 {
            Repr::Small(small) if bits < 127 => (small & ((1 << bits) - 1)).into(),
            _ => self & Int::most(bits, Sign::Unsigned),
        }
    }

    /// Reads the bits of a lane with `sign`.
    pub fn read(&self, bits: u32, sign: Sign) -> Int {
        match self.0 {
            _ if sign == Sign::Unsigned || !self.bit(bits - 1) => self.clone(),
            Repr::Small(small) if bits < 127 => (small - (1 << bits)).into(),
            _ => self - (Int::ONE << bits),
        }
    }

    pub(crate) fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Repr::Small(small) => small >> index.min(127) & 1 == 1,
            Repr::Big(big) => big.bit(index.into()),
        }
    }

    pub(crate) fn least(bits: u32, sign: Sign) -> Int {
        if sign == Sign::Signed { Int::from(-1) << (bits - 1) } else { Int::ZERO }
    }

    pub(crate) fn most(bits: u32, sign: Sign) -> Int {
        (Int::ONE << (bits - u32::from(sign == Sign::Signed))) - Int::ONE
    }

    /// The nearest number that a lane of `bits` holds.
    pub(crate) fn saturate(&self, bits: u32, sign: Sign) -> Int {
        self.clone().clamp(Int::least(bits, sign), Int::most(bits, sign))
    }

    pub(crate) fn fits(&self, bits: u32, sign: Sign) -> bool {
        match (&self.0, sign) {
            (Repr::Small(small), Sign::Signed) if bits < 128 => matches!(small >> (bits - 1), 0 | -1),
            (Repr::Small(small), Sign::Unsigned) if bits < 128 => small >> bits == 0,
            _ => self.wrap(bits).read(bits, sign) == *self,
        }
    }

    pub(crate) fn abs(&self) -> Int {
        if *self < Int::ZERO { Int::ZERO - self } else { self.clone() }
    }

    /// The number as an index below `limit`.
    pub(crate) fn below(&self, limit: u32) -> Option<u32> {
        (Int::ZERO..Int::from(limit)).contains(self).then(|| self.low() as u32)
    }

    /// The number of `bits` whose bit `i` is `bit(i)`.
    pub(crate) fn from_fn(bits: u32, bit: impl Fn(u32) -> bool) -> Int {
        let byte = |start: u32| (start..bits.min(start + 8)).map(|index| u8::from(bit(index)) << (index - start)).sum();
        Int::from_bytes(&(0..bits).step_by(8).map(byte).collect::<Vec<u8>>())
    }

    fn big(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Repr::Small(small) => Cow::Owned((*small).into()),
            Repr::Big(big) => Cow::Borrowed(big),
        }
    }
}

impl From<BigInt> for Int {
    fn from(big: BigInt) -> Int {
        Int(i128::try_from(&big).map_or_else(|_| Repr::Big(Box::new(big)), Repr::Small))
    }
}

impl From<u128> for Int {
    fn from(value: u128) -> Int {
        i128::try_from(value).map_or_else(|_| BigInt::from(value).into(), Int::from)
    }
}

macro_rules! from_small {
    ($($small:ty),*) => {$(
        impl From<$small> for Int {
            fn from(value: $small) -> Int {
                Int(Repr::Small(value.into()))
            }
        }
    )*};
}

from_small!(bool, u8, u32, u64, i32, i64, i128);

macro_rules! operators {
    ($($name:ident $method:ident $small:expr;)*) => {$(
        impl<T: Borrow<Int>> $name<T> for &Int {
            type Output = Int;

            fn $method(self, other: T) -> Int {
                let other = other.borrow();
                if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
                    && let Some(result) = $small(*a, *b)
                {
                    return Int(Repr::Small(result));
                }
                (&*self.big()).$method(&*other.big()).into()
            }
        }

        impl<T: Borrow<Int>> $name<T> for Int {
            type Output = Int;

            fn $method(self, other: T) -> Int {
                (&self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add i128::checked_add;
    Sub sub i128::checked_sub;
    Mul mul i128::checked_mul;
    Div div i128::checked_div;
    Rem rem i128::checked_rem;
    BitAnd bitand |a: i128, b| Some(a & b);
    BitOr bitor |a: i128, b| Some(a | b);
    BitXor bitxor |a: i128, b| Some(a ^ b);
}

impl Shl<u32> for Int {
    type Output = Int;

    fn shl(self, count: u32) -> Int {
        match self.0 {
            Repr::Small(small) if count < 128 && small << count >> count == small => (small << count).into(),
            _ => (&*self.big() << count).into(),
        }
    }
}

/// Rounds down.
impl Shr<u32> for Int {
    type Output = Int;

    fn shr(self, count: u32) -> Int {
        match self.0 {
            Repr::Small(small) => (small >> count.min(127)).into(),
            Repr::Big(big) => (*big >> count).into(),
        }
    }
}

impl Ord for Int {
    fn cmp(&self, other: &Int) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Int {
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.big().fmt(f)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
