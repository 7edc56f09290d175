//! Intrinsics about the machine and the program's state, and those of x86 that take no vector.

use riffle_codegen::lower::MAX_FRAME_DEPTH;
use riffle_ir::{Sign, Type, Value};
use smallvec::smallvec;

use super::{Lower, Lowered, Parts, Place, shape_of};
use crate::mir::{Cond, Extra, Inst, Opcode, Reg, Shape};

/// Where the rounding mode is in `mxcsr`, and C's number for each mode, two bits apiece.
const ROUNDING_SHIFT: u32 = 13;
const C_ROUNDING_MODES: u64 = 0b00_10_11_01;

impl Lower<'_, '_> {
    /// The intrinsic's operands and result have the types that its name stands for, or it is passed over.
    pub(super) fn try_lower_system(&mut self, value: Value) -> Lowered<bool> {
        let (func, inst) = (self.func, &self.func[value]);
        let name = func.foreign_name(value).and_then(|name| name.strip_prefix("llvm.")).unwrap_or_default();
        let is_word = |ty: Type| (ty.is_int() || ty.is_ptr()) && !ty.is_vector() && ty.bits() <= 64;
        if !inst.args.iter().all(|&arg| is_word(func.ty(arg))) {
            return Ok(false);
        }
        let parts = match inst.ty {
            Type::VOID => self.system_effect(value, name).then(Parts::new),
            ty if is_word(ty) => self.system_word(value, name).map(|result| smallvec![result]),
            _ => self.carry_chain(value, name),
        };
        let Some(parts) = parts else { return Ok(false) };
        self.define(value, &parts);
        Ok(true)
    }

    fn system_effect(&mut self, value: Value, name: &str) -> bool {
        let op = match (name, self.func[value].args.len()) {
            ("debugtrap", _) => Opcode::Int3,
            ("ubsantrap", _) => Opcode::Ud2,
            ("x86.sse2.pause", 0) => Opcode::Pause,
            ("x86.mmx.emms", 0) => Opcode::Emms,
            ("x86.sse2.lfence", 0) => Opcode::Lfence,
            ("x86.sse2.mfence", 0) => Opcode::Mfence,
            ("x86.sse.sfence", 0) => Opcode::Sfence,
            ("x86.sse2.clflush", 1) => Opcode::Clflush,
            ("x86.sse.ldmxcsr", 1) => Opcode::Vldmxcsr,
            ("x86.sse.stmxcsr", 1) => Opcode::Vstmxcsr,
            // Instruction caches keep themselves coherent, and `machine::upper` clears upper halves where it is due.
            ("clear_cache" | "clear_cache.p0" | "x86.avx.vzeroupper" | "x86.avx.vzeroall", _) => Opcode::KeepAlive,
            _ => return false,
        };
        if matches!(op, Opcode::Clflush | Opcode::Vldmxcsr | Opcode::Vstmxcsr) {
            let place = self.operand_place(value, 0);
            self.access_only(op, place);
        } else {
            self.push(Inst::bare(op));
        }
        true
    }

    fn access_only(&mut self, op: Opcode, place: Place) {
        let (memory, shape) = (self.address(place), if op == Opcode::Clflush { Shape::Q } else { Shape::V32 });
        self.effect_at(op, shape, &[], &memory, Extra::None);
    }

    fn system_word(&mut self, value: Value, name: &str) -> Option<Reg> {
        let (func, inst) = (self.func, &self.func[value]);
        let is = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let depth = inst.args.first().and_then(|&arg| func.bits(arg)).filter(|&depth| depth <= MAX_FRAME_DEPTH.into());
        let shape = shape_of(inst.ty);
        Some(match inst.args[..] {
            [descriptor] if is("eh.typeid.for") => self.type_selector(descriptor),
            [_] if is("frameaddress") => self.frame_record(Opcode::Mov, depth? as u32),
            [_] if is("returnaddress") => {
                let place = match depth? {
                    0 => self.return_address_place(),
                    depth => Place::of_reg(self.frame_record(Opcode::Mov, depth as u32)).at(8),
                };
                self.load(Shape::Q, place)
            }
            [] if is("addressofreturnaddress") => {
                let place = self.return_address_place();
                self.place_reg(place)
            }
            [] if is("thread.pointer") => self.thread_pointer(),
            [] if is("readcyclecounter") || is("x86.rdtsc") => self.read_in_halves(Opcode::Rdtsc, &[]),
            [number] if is("x86.xgetbv") => {
                let number = self.reg(number);
                self.read_in_halves(Opcode::Xgetbv, &[number])
            }
            [] if is("get.rounding") => {
                let slot = self.stack_place(4, 4);
                self.access_only(Opcode::Vstmxcsr, slot);
                let (control, modes) = (self.load(Shape::L, slot), self.int_constant(C_ROUNDING_MODES));
                let doubled = self.shift_constant(Opcode::Shr, Shape::L, control, ROUNDING_SHIFT - 1);
                let position = self.logic_constant(Opcode::And, Shape::L, doubled, 0b110);
                let mode = self.op(Opcode::Shrx, Shape::L, &[modes, position]);
                self.extend_reg(mode, 2, Sign::Unsigned, Shape::Q)
            }
            [_, _] => {
                let (op, shape) = match name.strip_prefix("x86.")? {
                    "bmi.bextr.32" | "bmi.bextr.64" => (Opcode::Bextr, shape),
                    "bmi.bzhi.32" | "bmi.bzhi.64" => (Opcode::Bzhi, shape),
                    "bmi.pdep.32" | "bmi.pdep.64" => (Opcode::Pdep, shape),
                    "bmi.pext.32" | "bmi.pext.64" => (Opcode::Pext, shape),
                    "sse42.crc32.32.8" => (Opcode::Crc32b, Shape::L),
                    "sse42.crc32.32.16" => (Opcode::Crc32w, Shape::W),
                    "sse42.crc32.32.32" | "sse42.crc32.64.64" => (Opcode::Crc32, shape),
                    _ => return None,
                };
                let uses: [Reg; 2] = self.operand_regs(value);
                self.op(op, shape, &uses)
            }
            _ => return None,
        })
    }

    /// The 64 bits that an instruction leaves in `edx` and `eax`.
    fn read_in_halves(&mut self, op: Opcode, uses: &[Reg]) -> Reg {
        let [low, high] = [(); 2].map(|_| self.new_reg(Shape::Q.kind()));
        self.push(Inst::new(op, Shape::Q, &[low, high], uses, Extra::None));
        let raised = self.shift_constant(Opcode::Shl, Shape::Q, high, 32);
        self.op(Opcode::Or, Shape::Q, &[raised, low])
    }

    /// `addcarry` and `subborrow`, which give the carry first.
    fn carry_chain(&mut self, value: Value, name: &str) -> Option<Parts> {
        let (op, shape) = match name {
            "x86.addcarry.32" => (Opcode::Adc, Shape::L),
            "x86.addcarry.64" => (Opcode::Adc, Shape::Q),
            "x86.subborrow.32" => (Opcode::Sbb, Shape::L),
            "x86.subborrow.64" => (Opcode::Sbb, Shape::Q),
            _ => return None,
        };
        if self.func[value].args.len() != 3 || self.part_kinds(self.func.ty(value))[..] != [Shape::Q.kind(); 2] {
            return None;
        }
        let [carry, x, y] = self.operand_regs(value);
        let is_live = self.def(carry).is_some_and(|def| (def.op, def.extra) == (Opcode::Set, Extra::cond(Cond::B)));
        if !(is_live && self.flags_unchanged_since(carry)) {
            // Adding all ones carries unless the byte is zero.
            self.op_with_flags(Opcode::Add, Shape::B, &[carry], Extra::Imm(-1));
        }
        let result = self.binary_with_flags(op, shape, x, y);
        Some(smallvec![self.set_if(Cond::B), result])
    }

    fn return_address_place(&mut self) -> Place {
        self.incoming_place(-8_i64 as u64, 8)
    }
}
