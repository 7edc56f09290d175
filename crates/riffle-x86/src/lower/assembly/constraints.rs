//! What the constraints of inline assembly mean on x86-64: which registers and constants each letter accepts.

use riffle_codegen::lower::assembly::Code;
use riffle_ir::{Constant, Type};

use crate::mir::{Cond, Reg, RegClass, RegSet, reg};

/// The first sixteen, eight and four general registers.
const fn ints(count: u32) -> Code<'static> {
    Code::Registers(RegClass::Int, RegSet::of(RegClass::Int, (1 << count) - 1))
}

/// The places in one alternative of a constraint, such as `rm`, `{ax}` or `^Yz`.
pub(super) fn codes(mut text: &str) -> Vec<Code<'_>> {
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '{' => text.find('}').map_or(text.len(), |end| end + 1),
            '^' => "^Yz".len(),
            _ => first.len_utf8(),
        };
        let (word, rest) = text.split_at_checked(length).unwrap_or((text, ""));
        text = rest;
        found.push(match word {
            "r" | "q" | "l" | "p" => ints(16),
            "R" => ints(8),
            "Q" => ints(4),
            "a" => Code::Named(reg::RAX),
            "b" => Code::Named(reg::RBX),
            "c" => Code::Named(reg::RCX),
            "d" => Code::Named(reg::RDX),
            "S" => Code::Named(reg::RSI),
            "D" => Code::Named(reg::RDI),
            "x" | "v" | "^Yi" | "^Yt" | "^Y2" => Code::Registers(RegClass::Vector, reg::VECTORS),
            "^Yz" => Code::Named(reg::xmm(0)),
            "m" | "o" | "V" | "<" | ">" => Code::Memory,
            "^Ws" => Code::Constant('s'),
            "X" | "g" => Code::Anything,
            "I" | "J" | "K" | "L" | "M" | "N" | "O" | "e" | "Z" | "i" | "n" | "s" => Code::Constant(first),
            _ => word.strip_prefix('{').and_then(|name| braced(name.strip_suffix('}')?)).unwrap_or(Code::Unknown(word)),
        });
    }
    found
}

fn braced(name: &str) -> Option<Code<'static>> {
    let Some(condition) = name.strip_prefix("@cc") else { return register_named(name).map(Code::Named) };
    let (is_negated, plain) = condition.strip_prefix('n').map_or((false, condition), |rest| (true, rest));
    let plain = match plain {
        "c" => "b",
        "z" => "e",
        other => other,
    };
    let cond = Cond::ALL.into_iter().take(16).find(|cond| cond.name() == plain)?;
    Some(Code::Flags(if is_negated { cond.inverse() } else { cond } as u8))
}

/// The register that has or overlaps this name. Riffle's code keeps nothing in the others, such as `st` and `dirflag`.
pub(super) fn register_named(name: &str) -> Option<Reg> {
    let name = name.trim_start_matches('%').to_ascii_lowercase().replace("zmm", "ymm");
    let name = if matches!(&*name, "ah" | "bh" | "ch" | "dh") { name.replace('h', "l") } else { name };
    let all = reg::REGISTERS.allocatable.iter().chain([Reg::SP]);
    all.into_iter().find(|&reg| [1, 2, 4, 8, 32].into_iter().any(|bytes| reg::name(reg, bytes) == name))
}

/// What a constant stands for under a letter, if the letter accepts it.
pub(super) fn number(letter: char, ty: Type, constant: &Constant) -> Option<i64> {
    if ty.is_vector() || ty.bits() > 64 {
        return None;
    }
    let bits = constant.bits()?;
    let (unsigned, signed) = (bits as u64, if ty.bits() == 1 { bits as i64 } else { ty.signed(bits) as i64 });
    let limit = match letter {
        'i' | 'n' => return Some(signed),
        'K' => return i8::try_from(signed).ok().map(i64::from),
        'e' => return i32::try_from(signed).ok().map(i64::from),
        'L' if matches!(unsigned, 0xff | 0xffff | 0xffff_ffff) => unsigned,
        'I' => 31,
        'J' => 63,
        'M' => 3,
        'N' => 255,
        'O' => 127,
        'Z' => u32::MAX.into(),
        _ => return None,
    };
    (unsigned <= limit).then_some(unsigned as i64)
}
