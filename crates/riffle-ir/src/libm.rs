//! The C library's routine for each float operation: what a target calls where it has no instruction, and what the
//! interpreter does for such a call.

use crate::MathFn::*;
use crate::NanRule::{Ignore, Number, Propagate};
use crate::Op::{self, CopySign, FAbs, FMax, FMin, FRem, Fma, Math, Round, Sqrt};
use crate::Rounding::*;

pub struct Routine {
    pub op: Op,
    /// For `float`, `double` and `long double`.
    pub names: [&'static str; 3],
    /// For `_Float128`.
    pub quad_name: &'static str,
    /// How many floats it takes; `None` if it also takes an integer or a pointer.
    pub floats: Option<usize>,
}

macro_rules! routines {
    ($($floats:expr => $($name:literal $op:expr),*;)*) => {
        &[$($(Routine {
            op: $op,
            names: [concat!($name, "f"), $name, concat!($name, "l")],
            quad_name: concat!($name, "f128"),
            floats: $floats,
        }),*),*]
    };
}

/// Where two do the same operation, the first is the one to call.
pub const ROUTINES: &[Routine] = routines! {
    Some(1) => "sqrt" Sqrt, "fabs" FAbs, "floor" Round(Floor), "ceil" Round(Ceil), "trunc" Round(Trunc);
    Some(1) => "round" Round(TiesAway), "roundeven" Round(TiesEven), "rint" Round(Rint), "nearbyint" Round(NearbyInt);
    Some(1) => "llrint" Math(Lrint), "lrint" Math(Lrint), "llround" Math(Lround), "lround" Math(Lround);
    Some(1) => "sin" Math(Sin), "cos" Math(Cos), "tan" Math(Tan), "asin" Math(Asin), "acos" Math(Acos);
    Some(1) => "atan" Math(Atan), "sinh" Math(Sinh), "cosh" Math(Cosh), "tanh" Math(Tanh);
    Some(1) => "exp" Math(Exp), "exp2" Math(Exp2), "exp10" Math(Exp10);
    Some(1) => "log" Math(Log), "log2" Math(Log2), "log10" Math(Log10);
    Some(2) => "atan2" Math(Atan2), "pow" Math(Pow), "fmod" FRem, "copysign" CopySign;
    Some(2) => "fmin" FMin(Number), "fminimum" FMin(Propagate), "fminimum_num" FMin(Ignore);
    Some(2) => "fmax" FMax(Number), "fmaximum" FMax(Propagate), "fmaximum_num" FMax(Ignore);
    Some(3) => "fma" Fma;
    None => "ldexp" Math(Ldexp), "frexp" Math(Frexp), "modf" Math(Modf);
};

pub fn routine_for(op: Op) -> Option<&'static Routine> {
    ROUTINES.iter().find(|routine| routine.op == op)
}

/// Whether a name is that of a routine of arithmetic, which always returns and changes nothing but `errno`. The runtime's
/// complex products and quotients are among them.
pub fn is_arithmetic(name: &str) -> bool {
    matches!(name, "__mulsc3" | "__muldc3" | "__divsc3" | "__divdc3")
        || ROUTINES.iter().any(|routine| routine.floats.is_some() && routine.names.contains(&name))
}
