//! The syntax of inline assembly: how each operand is spelled under each modifier.

mod constraints;

use riffle_codegen::lower::assembly::{Code, Spelling, Syntax, Text};
use riffle_ir::{Constant, Type};

use crate::Target;
use crate::mir::{Piece, Reg, RegClass, reg};

impl Syntax for Target {
    const COMMENT: &str = "//";
    const JUMP: &str = "b";

    fn codes(text: &str) -> Vec<Code<'_>> {
        constraints::codes(text)
    }

    fn register_named(name: &str) -> Option<Reg> {
        constraints::register_named(name)
    }

    fn constant_operand(letter: char, ty: Type, constant: &Constant) -> Option<Spelling> {
        match (letter, constant) {
            ('z', _) if constant.bits() == Some(0) => Some(Spelling::Zero(ty.bits())),
            _ => constraints::number(letter, ty, constant).map(Spelling::Number),
        }
    }

    fn write_operand(text: &mut Text, operand: Spelling, modifier: Option<char>) -> bool {
        match (operand, modifier) {
            (Spelling::Register(RegClass::Int, index, _), None | Some('w' | 'x')) => {
                text.register(modifier.unwrap_or('x'), index);
            }
            (Spelling::Register(RegClass::Vector, index, _), None | Some('b' | 'h' | 's' | 'd' | 'q' | 'z')) => {
                text.register(modifier.unwrap_or('v'), index);
            }
            (Spelling::Register(RegClass::Int, index, _), Some('a')) | (Spelling::Memory(index), None | Some('a')) => {
                text.push("[");
                text.register('x', index);
                text.push("]");
            }
            (Spelling::Reserved(reg), None | Some('x')) => text.push(&reg::name(reg)),
            (Spelling::Reserved(reg), Some('w')) => {
                text.push(&format!("w{}", reg::name(reg).trim_start_matches('x')));
            }
            (Spelling::Reserved(reg), Some('a')) => text.push(&format!("[{}]", reg::name(reg))),
            (Spelling::Zero(bits), None) => text.push(if bits > 32 { "xzr" } else { "wzr" }),
            (Spelling::Number(0) | Spelling::Zero(_), Some(size @ ('w' | 'x'))) => {
                text.push(&format!("{size}zr"));
            }
            (Spelling::Number(number), Some('n')) => text.push(&number.wrapping_neg().to_string()),
            (Spelling::Number(number), None | Some('a' | 'c' | 'w' | 'x' | 'b' | 'h' | 's' | 'd' | 'q')) => {
                text.push(&number.to_string());
            }
            (Spelling::Symbol(symbol, offset), None | Some('a' | 'c' | 'l')) => {
                text.pieces.push(Piece::Symbol(symbol));
                if offset != 0 {
                    text.push(&format!("{offset:+}"));
                }
            }
            (Spelling::Label(exit), None | Some('l' | 'c')) => text.label(&format!("exit{exit}")),
            _ => return false,
        }
        true
    }

    fn write_move(text: &mut Text, to: Spelling, from: Spelling) {
        let is_number = matches!(from, Spelling::Number(_));
        text.push("mov\t");
        Self::write_operand(text, to, Some(if is_number { 'w' } else { 'x' }));
        text.push(if is_number { ", #" } else { ", " });
        Self::write_operand(text, from, None);
    }
}
