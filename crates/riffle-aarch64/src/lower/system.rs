//! Intrinsics about the machine and the program's state.

use riffle_codegen::lower::MAX_FRAME_DEPTH;
use riffle_ir::{Type, Value};

use super::control::TRAP_CODE;
use super::{Lower, Lowered, Place};
use crate::isa::system::{CNTVCT_EL0, FPCR, FPSR, TPIDR_EL0};
use crate::lower::Shared;
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape, reg};

/// The operands of `brk` that debuggers and sanitizers know.
const DEBUG_TRAP_CODE: i64 = 0xf000;
const UBSAN_TRAP_CODE: i64 = 0x5500;
/// Where the rounding mode is in `fpcr`.
const ROUNDING_SHIFT: u8 = 22;

impl Lower<'_, '_> {
    pub(super) fn try_lower_system(&mut self, value: Value) -> Lowered<bool> {
        let (func, args) = (self.func, &self.func[value].args);
        let name = func.foreign_name(value).and_then(|name| name.strip_prefix("llvm.")).unwrap_or_default();
        let is = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let number = args.first().and_then(|&arg| func.bits(arg)).unwrap_or(0) as i64;
        let effect = match name {
            "debugtrap" => Some((Opcode::Brk, Extra::Imm(DEBUG_TRAP_CODE))),
            "ubsantrap" => Some((Opcode::Brk, Extra::Imm(UBSAN_TRAP_CODE | number & 255))),
            "aarch64.break" => Some((Opcode::Brk, Extra::Imm(if number >> 16 == 0 { number } else { TRAP_CODE }))),
            "aarch64.hint" => Some((Opcode::Hint, Extra::Imm(number & 127))),
            "aarch64.dmb" => Some((Opcode::Dmb, Extra::Imm(number & 15))),
            "aarch64.dsb" => Some((Opcode::Dsb, Extra::Imm(number & 15))),
            "aarch64.isb" => Some((Opcode::Isb, Extra::None)),
            "aarch64.clrex" => Some((Opcode::Clrex, Extra::None)),
            _ => None,
        };
        if let (Some((op, extra)), Type::VOID) = (effect, func.ty(value)) {
            self.effect(op, Shape::X, &[], extra);
            return Ok(true);
        }
        if self.try_lower_cache_control(value, name)? || self.try_lower_register_access(value, name)? {
            return Ok(true);
        }
        let ty = func.ty(value);
        let gives_word = (ty.is_int() || ty.is_ptr()) && !ty.is_vector() && ty.bits() <= 64;
        let is_depth = (0..=MAX_FRAME_DEPTH.into()).contains(&number);
        let result = match args[..] {
            _ if name.starts_with("aarch64.neon") || !gives_word => return Ok(false),
            [descriptor] if is("eh.typeid.for") => self.type_selector(descriptor),
            [_] if is("frameaddress") && is_depth => self.frame_record(Opcode::Mov, number as u32),
            [_] if is("returnaddress") && is_depth => {
                let record = self.frame_record(Opcode::Mov, number as u32);
                let signed = self.load(Shape::X, Place::of_reg(record).at(8));
                self.strip_signature(signed)
            }
            [] if is("thread.pointer") => self.system_register(TPIDR_EL0),
            [] if is("readcyclecounter") || is("readsteadycounter") => self.system_register(CNTVCT_EL0),
            [] if is("aarch64.get.fpcr") => self.system_register(FPCR),
            [] if is("aarch64.get.fpsr") => self.system_register(FPSR),
            [] if is("get.rounding") => {
                // C numbers the modes one place further round than the control register does.
                let control = self.system_register(FPCR);
                let advanced = self.add_constant(Shape::W, control, 1 << ROUNDING_SHIFT);
                self.op_with(Opcode::Ubfx, Shape::W, &[advanced], Extra::Field(ROUNDING_SHIFT, 2))
            }
            _ => return Ok(false),
        };
        self.define(value, &[result]);
        Ok(true)
    }

    /// Only the core knows which bits of a return address hold its signature.
    fn strip_signature(&mut self, signed: Reg) -> Reg {
        let mut defs = riffle_codegen::lower::Fixed::new();
        let plain = self.receive(RegKind::Int, reg::LR, &mut defs);
        self.transfer(Opcode::StripSignature, &defs, &[(signed, reg::LR)], None, Default::default());
        plain
    }

    fn try_lower_cache_control(&mut self, value: Value, name: &str) -> Lowered<bool> {
        let func = self.func;
        match (name, &func[value].args[..]) {
            _ if func.ty(value) != Type::VOID => return Ok(false),
            ("clear_cache" | "clear_cache.p0", &[start, end])
                if [start, end].map(|at| func.ty(at)) == [Type::PTR; 2] =>
            {
                let range = Shared::word_arguments([self.reg(start), self.reg(end)]);
                self.call_runtime("__clear_cache", &range, Type::VOID);
            }
            ("aarch64.prefetch", &[pointer, writes, level, streams, is_data]) if func.ty(pointer) == Type::PTR => {
                let operation = match [writes, level, streams, is_data].map(|arg| func.bits(arg)) {
                    [Some(writes @ 0..=1), Some(level @ 0..=3), Some(streams @ 0..=1), Some(is_data @ 0..=1)]
                        if writes <= is_data =>
                    {
                        writes << 4 | (1 - is_data) << 3 | level << 1 | streams
                    }
                    _ => return Err(self.refuse("no prefetch has these operands")),
                };
                let place = self.place(pointer);
                let (address, regs) = self.address(place, 8);
                self.effect(Opcode::Prfm, Shape::X, &regs, Extra::MemLane(address, operation as u8));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
