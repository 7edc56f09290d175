//! What the constraints of inline assembly mean on AArch64: which registers and constants each letter accepts.

use riffle_codegen::lower::assembly::Code;
use riffle_ir::{Constant, Type};

use crate::isa::imm;
use crate::mir::{Cond, Reg, RegClass, RegSet, Shape, reg};

const ANY_INT: RegSet = RegSet(u32::MAX as u64);

const fn first_vectors(count: u32) -> RegSet {
    RegSet((u64::MAX >> (64 - count)) << 32)
}

/// The places in one alternative of a constraint, such as `rI`, `{x8}` or `@3Uci`.
pub(super) fn codes(mut text: &str) -> Vec<Code<'_>> {
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '{' => text.find('}').map_or(text.len(), |end| end + 1),
            '@' if text.starts_with("@3") => "@3Upa".len(),
            'U' | '^' => "Upa".len(),
            _ => first.len_utf8(),
        };
        let (word, rest) = text.split_at_checked(length).unwrap_or((text, ""));
        text = rest;
        found.push(match word.trim_start_matches("@3") {
            "r" | "p" => Code::Registers(RegClass::Int, ANY_INT),
            "Uci" => Code::Registers(RegClass::Int, RegSet(0xf << 8)),
            "Ucj" => Code::Registers(RegClass::Int, RegSet(0xf << 12)),
            "w" => Code::Registers(RegClass::Vector, first_vectors(32)),
            "x" => Code::Registers(RegClass::Vector, first_vectors(16)),
            "y" => Code::Registers(RegClass::Vector, first_vectors(8)),
            "m" | "o" | "V" | "Q" | "<" | ">" => Code::Memory,
            "S" => Code::Constant('s'),
            "X" | "g" => Code::Anything,
            "I" | "J" | "K" | "L" | "M" | "N" | "Y" | "Z" | "z" | "i" | "n" | "s" | "E" | "F" => Code::Constant(first),
            _ => word.strip_prefix('{').and_then(|name| braced(name.strip_suffix('}')?)).unwrap_or(Code::Unknown(word)),
        });
    }
    found
}

fn braced(name: &str) -> Option<Code<'static>> {
    let Some(condition) = name.strip_prefix("@cc") else { return register_named(name).map(Code::Named) };
    let condition = match condition {
        "cs" => "hs",
        "cc" => "lo",
        other => other,
    };
    Cond::ALL
        .into_iter()
        .find(|cond| format!("{cond:?}").eq_ignore_ascii_case(condition))
        .map(|cond| Code::Flags(cond as u8))
}

/// The register that has this name, or that overlaps the SVE register of this name. Riffle's code keeps nothing in the
/// others, such as `p0`, `za` and `fpsr`.
pub(super) fn register_named(name: &str) -> Option<Reg> {
    let name = name.to_ascii_lowercase();
    match &*name {
        "fp" => return Some(reg::FP),
        "lr" => return Some(reg::LR),
        "sp" | "wsp" => return Some(Reg::SP),
        "xzr" | "wzr" | "x31" | "w31" => return Some(reg::ZR),
        _ => {}
    }
    let (letter, number) = name.split_at_checked(1)?;
    match (letter, number.parse().ok()?) {
        ("x" | "w" | "r", number @ ..31) => Some(reg::x(number)),
        ("b" | "h" | "s" | "d" | "q" | "v" | "z", number @ ..32) => Some(reg::v(number)),
        _ => None,
    }
}

/// The number that a constant stands for under a constraint's letter, if the letter accepts it.
pub(super) fn number(letter: char, ty: Type, constant: &Constant) -> Option<i64> {
    if ty.is_vector() || ty.is_aggregate() || ty.bits() > 64 {
        return None;
    }
    let bits = constant.bits()?;
    let unsigned = bits as u64;
    // As in C, a `bool` is 0 or 1, and any other integer is taken as signed.
    let signed = if ty == Type::I1 || ty.is_float() { unsigned as i64 } else { ty.signed(bits) as i64 };
    let is_word = unsigned >> 32 == 0;
    let (accepts, value) = match letter {
        'Y' | 'Z' | 'z' => (unsigned == 0, 0),
        'E' | 'F' => (ty.is_float(), signed),
        _ if ty.is_float() => return None,
        'i' | 'n' => (true, signed),
        'I' => (imm::is_arithmetic(signed), signed),
        'J' => (imm::is_arithmetic(signed.wrapping_neg()), signed),
        'K' => (is_word && imm::logical(unsigned, Shape::W).is_some(), unsigned as i64),
        'L' => (imm::logical(unsigned, Shape::X).is_some(), unsigned as i64),
        'M' => (is_word && imm::move_sequence(unsigned, Shape::W).len() == 1, unsigned as i64),
        'N' => (imm::move_sequence(unsigned, Shape::X).len() == 1, unsigned as i64),
        _ => return None,
    };
    accepts.then_some(value)
}
