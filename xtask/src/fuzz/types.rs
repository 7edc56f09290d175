//! The types that generated code uses, and constants of them.

use std::fmt;

use fastrand::Rng;
use riffle_pipeline::Architecture;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub is_float: bool,
    pub bits: u32,
    /// `None` for a scalar.
    pub lanes: Option<u32>,
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn one_in(rng: &mut Rng, count: u32) -> bool {
    rng.u32(..count) == 0
}

/// The width of the widest vector register.
pub fn register_bits(architecture: Architecture) -> u32 {
    match architecture {
        Architecture::Aarch64 => 128,
        Architecture::X86_64 => 256,
    }
}

impl Ty {
    pub const fn int(bits: u32) -> Ty {
        Ty { is_float: false, bits, lanes: None }
    }

    /// A type that C has.
    pub fn plain(rng: &mut Rng) -> Ty {
        match one_in(rng, 4) {
            true => Ty { is_float: true, bits: pick(rng, &[32, 32, 64]), lanes: None },
            false => Ty::int(pick(rng, &[8, 8, 16, 16, 32, 32, 64])),
        }
    }

    /// Now and then a width that no register has.
    pub fn any_scalar(rng: &mut Rng) -> Ty {
        match rng.u8(..16) {
            0 => Ty { is_float: true, bits: 16, lanes: None },
            1 | 2 => Ty::int(pick(rng, &[1, 2, 7, 12, 24, 33, 48, 65, 128])),
            _ => Ty::plain(rng),
        }
    }

    /// Vectors of this lane of 64 to 512 bits, and now and then an odd number of lanes.
    pub fn any_vector(self, rng: &mut Rng) -> Ty {
        let filling = pick(rng, &[64, 128, 128, 128, 256, 256, 512]) / self.bits.next_power_of_two().max(8);
        let lanes = if one_in(rng, 4) { pick(rng, &[1, 2, 2, 3, 4, 4, 5, 6, 7, 12, 24]) } else { filling };
        // Riffle refuses to keep such wide lanes in memory, where a result of more than eight registers goes.
        self.with_lanes(lanes.clamp(1, if self.bits == 65 { 4 } else { 32 }))
    }

    pub fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes: Some(lanes), ..self }
    }

    pub fn with_lane(self, lane: Ty) -> Ty {
        Ty { lanes: self.lanes, ..lane }
    }

    pub fn lane(self) -> Ty {
        Ty { lanes: None, ..self }
    }

    /// Whether every bit of it in memory belongs to a lane.
    pub fn fills_bytes(self) -> bool {
        self.bits >= 8 && self.bits.is_power_of_two()
    }

    /// Whether LLVM, whose code makes the calls, can receive it as a result. An odd vector of packed lanes that has too many
    /// for the registers comes back in memory, which LLVM writes in one layout and reads in another.
    pub fn can_be_returned(self, architecture: Architecture) -> bool {
        let registers = if architecture == Architecture::X86_64 { 3 } else { 8 };
        self.fills_bytes() || self.lanes.is_none_or(|lanes| lanes.is_power_of_two() || lanes <= registers)
    }

    /// With lanes of whole bytes.
    pub fn widened(self) -> Ty {
        Ty { bits: self.bits.next_power_of_two().max(8), ..self }
    }

    /// As it is spelt in an intrinsic's name.
    pub fn mangled(self) -> String {
        let prefix = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        format!("{prefix}{}{}", if self.is_float { 'f' } else { 'i' }, self.bits)
    }

    /// A constant whose lanes are each `lane()`.
    pub fn constant(self, mut lane: impl FnMut() -> String) -> String {
        let Some(lanes) = self.lanes else { return lane() };
        let lanes: Vec<String> = (0..lanes).map(|_| format!("{} {}", self.lane(), lane())).collect();
        format!("<{}>", lanes.join(", "))
    }

    /// One lane that holds the low bits of `value`.
    pub fn number(self, value: i128) -> String {
        let unused = 128_u32.saturating_sub(self.bits);
        if self.is_float { format!("{value}.0") } else { (value << unused >> unused).to_string() }
    }

    /// One lane, most often at an edge of what instructions can encode.
    pub fn any_number(self, rng: &mut Rng) -> String {
        if self.is_float && one_in(rng, 8) {
            // Infinities and a NaN; and, past what `half` holds, where conversions to integers overflow.
            let extremes = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 32768.0, 2f64.powi(31), -(2f64.powi(63))];
            return format!("{:#018X}", pick(rng, &extremes[..if self.bits == 16 { 4 } else { 6 }]).to_bits());
        }
        if self.is_float {
            return pick(rng, &["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "3.0", "-4.0", "256.0"]).into();
        }
        let power = 1_i128 << rng.u32(..self.bits.min(127));
        self.number(match rng.u8(..8) {
            0 => power,
            1 => power - 1,
            2 => -power,
            3 => i128::from(rng.u8(..)) << (8 * rng.u32(..self.bits.div_ceil(8))),
            4 => rng.i128(..),
            _ => rng.i128(-3..=12),
        })
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float, self.bits) {
            (Some(lanes), ..) => write!(out, "<{lanes} x {}>", self.lane()),
            (_, false, bits) => write!(out, "i{bits}"),
            (_, _, 16) => out.write_str("half"),
            (_, _, 32) => out.write_str("float"),
            (_, _, 64) => out.write_str("double"),
            _ => out.write_str("fp128"),
        }
    }
}

/// A shuffle mask of `length` lanes over two vectors of `source` lanes: regular or not, with near misses and poison.
pub fn any_mask(rng: &mut Rng, length: u32, source: u32) -> String {
    let (start, stride, group) = (rng.u32(..2 * source), rng.u32(..=4), 2 << rng.u32(..3));
    let (form, poison, noise) = (rng.u8(..9), one_in(rng, 4), one_in(rng, 6));
    let lanes = (0..length).map(|lane| match form {
        _ if noise && one_in(rng, 6) => rng.u32(..),
        0 => start + lane,
        1 => start % 4 + lane * stride,
        2 => lane ^ (group - 1),
        3 => start % 2 * (source / 2) + lane / 2 + lane % 2 * source,
        4 => (lane & !1) + start % 2 + lane % 2 * source,
        5 => lane % source + rng.u32(..2) * source,
        6 => start + lane / group,
        7 => rng.u32(..source),
        _ => rng.u32(..),
    } % (2 * source));
    let mut lanes = lanes
        .collect::<Vec<_>>()
        .into_iter()
        .map(|lane| if poison && one_in(rng, 5) { "poison".into() } else { lane.to_string() });
    mask(length, || lanes.next().unwrap_or_default())
}

/// A mask with its type.
pub fn mask(length: u32, lane: impl FnMut() -> String) -> String {
    let ty = Ty::int(32).with_lanes(length);
    format!("{ty} {}", ty.constant(lane))
}
