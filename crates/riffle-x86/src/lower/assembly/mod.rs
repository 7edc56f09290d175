//! The syntax of inline assembly: how each operand is spelled under each modifier.

mod constraints;

use riffle_codegen::lower::assembly::{Code, Spelling, Syntax, Text};
use riffle_ir::{Constant, Type};

use crate::Target;
use crate::mir::{Piece, Reg, RegClass, reg};

/// What goes before a register, an indirect target, a number and an address; before memory and its upper eight bytes, and
/// after either; and after a symbol that counts from the instruction pointer.
const ATT: [&str; 8] = ["%", "*%", "$", "$", "(%", "8(%", ")", "(%rip)"];
const INTEL: [&str; 8] = ["", "", "", "offset ", "[", "[8 + ", "]", "[rip]"];

/// The modifier that names this many bits of a register.
fn natural_view(class: RegClass, bits: u32) -> char {
    match (class, bits) {
        (RegClass::Vector, ..=128) => 'x',
        (RegClass::Vector, _) => 't',
        (_, ..=8) => 'b',
        (_, ..=16) => 'w',
        (_, ..=32) => 'k',
        _ => 'q',
    }
}

impl Syntax for Target {
    const COMMENT: &str = "#";
    const JUMP: &str = "jmp";
    const INTEL_SYNTAX: Option<[&str; 2]> = Some([".intel_syntax noprefix\n\t", "\n\t.att_syntax"]);

    fn codes(text: &str) -> Vec<Code<'_>> {
        constraints::codes(text)
    }

    fn register_named(name: &str) -> Option<Reg> {
        constraints::register_named(name)
    }

    fn constant_operand(letter: char, ty: Type, constant: &Constant) -> Option<Spelling> {
        constraints::number(letter, ty, constant).map(Spelling::Number)
    }

    fn write_operand(text: &mut Text, operand: Spelling, modifier: Option<char>) -> bool {
        let [sigil, indirect, literal, address, open, upper, close, relative] = if text.is_intel { INTEL } else { ATT };
        let mut register = |before: &str, letter, index, after: &str| {
            text.push(before);
            text.register(letter, index);
            text.push(after);
        };
        match (operand, modifier) {
            (Spelling::Register(class, index, bits), None) => register(sigil, natural_view(class, bits), index, ""),
            (Spelling::Register(class, index, bits), Some('V')) => register("", natural_view(class, bits), index, ""),
            (Spelling::Register(RegClass::Int, index, _), Some(view @ ('b' | 'h' | 'w' | 'k' | 'q')))
            | (Spelling::Register(RegClass::Vector, index, _), Some(view @ ('x' | 't'))) => {
                register(sigil, view, index, "")
            }
            (Spelling::Register(RegClass::Int, index, _), Some('A')) => register(indirect, 'q', index, ""),
            (Spelling::Register(RegClass::Int, index, _), Some('a'))
            | (Spelling::Memory(index), None | Some('a' | 'b' | 'h' | 'w' | 'k' | 'q' | 'P')) => {
                register(open, 'q', index, close);
            }
            (Spelling::Memory(index), Some('H')) => register(upper, 'q', index, close),
            (Spelling::Reserved(reg), None | Some('q')) => text.push(&format!("{sigil}{}", reg::name(reg, 8))),
            (Spelling::Reserved(reg), Some('k')) => text.push(&format!("{sigil}{}", reg::name(reg, 4))),
            (Spelling::Number(number), None | Some('b' | 'h' | 'w' | 'k' | 'q')) => {
                text.push(&format!("{literal}{number}"))
            }
            (Spelling::Number(number), Some('a' | 'c' | 'P')) => text.push(&number.to_string()),
            (Spelling::Number(number), Some('n')) => text.push(&number.wrapping_neg().to_string()),
            (Spelling::Symbol(symbol, offset), None | Some('a' | 'c' | 'l' | 'p' | 'P')) => {
                text.push(if modifier.is_none() { address } else { "" });
                text.pieces.push(Piece::Symbol(symbol));
                text.push(&if offset == 0 { String::new() } else { format!("{offset:+}") });
                text.push(if modifier == Some('a') { relative } else { "" });
            }
            (Spelling::Label(exit), None | Some('l' | 'c' | 'P')) => text.label(&format!("exit{exit}")),
            _ => return false,
        }
        true
    }

    fn write_move(text: &mut Text, to: Spelling, from: Spelling) {
        text.push("movq\t");
        Self::write_operand(text, from, Some('q'));
        text.push(", ");
        Self::write_operand(text, to, Some('q'));
    }
}
