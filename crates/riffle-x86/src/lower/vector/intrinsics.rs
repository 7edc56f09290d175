//! The `llvm.x86.*` intrinsics of x86-64-v3.
//!
//! Most are named for their instruction: `llvm.x86.ssse3.pmadd.ub.sw.128` is `vpmaddubsw` once its family, its width and
//! its dots are gone. The table then says whether the instruction takes the operands of the call.

use riffle_codegen::lower::vector::is_packed;
use riffle_ir::{Type, Value};
use smallvec::SmallVec;

use super::masked::{Scattered, masked_move};
use super::{Avx, Lanes};
use crate::isa::Instruction;
use crate::lower::{Lowered, Parts};
use crate::mir::Opcode::{self, *};
use crate::mir::{Cond, Extra, Reg, Shape};

const FAMILIES: &[&str] = &["sse", "sse2", "sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "fma"];

/// An intrinsic's name without its family and its width.
pub(crate) fn stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("llvm.x86.")?;
    let stem = match name.split_once('.') {
        Some((family, stem)) if FAMILIES.contains(&family) => stem,
        _ => name,
    };
    Some(stem.trim_end_matches("128").trim_end_matches("256").trim_end_matches('.'))
}

/// The row for a stem, with or without the `v` of its VEX form.
fn opcode_named(stem: &str) -> Option<Opcode> {
    let name = stem.replace('.', "");
    let is_named = |op: &Opcode| {
        let own = op.row().name;
        own.eq_ignore_ascii_case(&name) || own.strip_prefix('V').is_some_and(|own| own == name)
    };
    Opcode::ALL.iter().copied().filter(|op| !op.is_pseudo()).find(is_named)
}

impl Avx<'_, '_> {
    pub(super) fn intrinsic(&mut self, value: Value) -> Lowered {
        let (func, inst) = (self.func, &self.func[value]);
        let name = func.foreign_name(value).unwrap_or_default();
        let fills_register = |ty: Type| !ty.is_vector() || is_packed(ty) && matches!(ty.bits(), 128 | 256);
        let first = self.mir.blocks[self.block].insts.len();
        let suits = fills_register(inst.ty)
            && inst.args.iter().all(|&arg| fills_register(func.ty(arg)) && !func.ty(arg).is_aggregate());
        let results = if suits { stem(name).and_then(|stem| self.select_intrinsic(value, stem)) } else { None };
        let are_encodable =
            self.mir.blocks[self.block].insts[first..].iter().all(|inst| inst.op.is_pseudo() || inst.is_encodable());
        let wanted = if inst.ty == Type::VOID { Default::default() } else { self.part_kinds(inst.ty) };
        match results {
            Some(results)
                if are_encodable
                    && results.iter().map(|reg| reg.class()).eq(wanted.iter().map(|kind| kind.class())) =>
            {
                self.finish(value, &results);
                Ok(())
            }
            _ if name.starts_with("llvm.x86.avx512") => {
                Err(self.refuse(format!("the intrinsic `{name}` needs AVX-512, and Riffle stops at x86-64-v3")))
            }
            _ => Err(self.refuse(format!("the intrinsic `{name}` is not supported"))),
        }
    }

    fn select_intrinsic(&mut self, value: Value, stem: &str) -> Option<Parts> {
        let (func, inst) = (self.func, &self.func[value]);
        let (head, tail) = stem.split_once('.').unwrap_or((stem, ""));
        let types = || inst.args.iter().map(|&arg| func.ty(arg)).chain([inst.ty]);
        let widest = types().rev().filter(|ty| ty.is_vector()).max_by_key(|ty| ty.bits())?;
        let at = Lanes::covering(widest.lane_bits(), widest.bits());
        let regs: Parts = inst.args.iter().map(|&arg| self.reg(arg)).collect();
        let control = inst.args.last().filter(|&&last| !func.ty(last).is_vector()).and_then(|&last| func.bits(last));
        let data = |ty: Type| {
            (ty.is_vector() && ty.lane_bits() >= 32).then(|| Lanes::covering(ty.lane_bits(), ty.bits()).holding(ty))
        };
        let is_pointer = |index: usize| inst.args.get(index).is_some_and(|&arg| func.ty(arg) == Type::PTR);
        let result = match (head, &regs[..]) {
            ("ldu", [_]) if is_pointer(0) => {
                let place = self.operand_place(value, 0);
                self.emit_load(Vlddqu, at, &[], place, None)
            }
            ("maskload", &[_, mask]) if is_pointer(0) => {
                let (at, place) = (data(inst.ty)?, self.operand_place(value, 0));
                self.emit_load(masked_move(at), at, &[self.sign_source(at, mask)], place, None)
            }
            ("maskstore", &[_, mask, stored]) if is_pointer(0) => {
                let (at, place) = (data(func.ty(inst.args[2]))?, self.operand_place(value, 0));
                self.emit_store(masked_move(at), at, &[self.sign_source(at, mask), stored], place, None);
                return Some(Parts::new());
            }
            ("gather", &[kept, base, indices, mask, _]) if is_pointer(1) => {
                let scale = control.filter(|scale| matches!(scale, 1 | 2 | 4 | 8))? as u8;
                let lanes =
                    Scattered { base: Some(base), indices, index_bits: data(func.ty(inst.args[2]))?.bits, scale };
                let kept = if func.is_undefined(inst.args[0]) { self.zeros(data(inst.ty)?) } else { kept };
                self.gather_register(data(inst.ty)?, at, lanes, mask, kept)
            }
            ("pslli" | "psrli" | "psrai", &[x, _]) => {
                let (op, count) = (opcode_named(&format!("{}{tail}", &head[..4]))?, self.zext(inst.args[1], Shape::L));
                let count = self.scalar_in_vector(32, count);
                let count = self.emit(Vpmovzxdq, at.half(), &[count]);
                self.emit(op, at, &[x, count])
            }
            ("permd" | "permps", &[x, indices]) => self.emit(opcode_named(head)?, at, &[indices, x]),
            ("vpermilvar", _) => self.emit(if tail == "ps" { Vpermilps } else { Vpermilpd }, at, &regs),
            ("vfmaddsub", &[a, b, addend]) => {
                self.emit(if tail == "ps" { Vfmaddsub231ps } else { Vfmaddsub231pd }, at, &[addend, a, b])
            }
            ("rcp" | "rsqrt", &[x]) if tail == "ss" => self.emit(opcode_named(stem)?, at, &[x, x]),
            ("blendv" | "blendvps" | "blendvpd" | "pblendvb", &[otherwise, then, signs]) if at.bits != 16 => {
                self.blend_by_sign(at, signs, then, otherwise)
            }
            (
                "cvtss2si" | "cvttss2si" | "cvtsd2si" | "cvttsd2si" | "cvtss2si64" | "cvttss2si64" | "cvtsd2si64"
                | "cvttsd2si64",
                &[x],
            ) => self.op(opcode_named(head.trim_end_matches("64"))?, Shape::int(inst.ty.bits()), &[x]),
            _ if head.starts_with("pcmp") && head.contains("str") => self.compare_strings(head, &regs, control?)?,
            _ if head.contains("test") || head.contains("comi") => {
                let cond = self.test_intrinsic(value)?;
                self.set_if(cond)
            }
            _ => {
                let op = opcode_named(stem)
                    .filter(|op| op.row().form.is_vex && op.row().form.effects.is_empty() && op.row().form.tied == 0)?;
                match control {
                    Some(control) => self.emit_imm(op, at, &regs[..regs.len() - 1], control as u8),
                    None => self.emit(op, at, &regs),
                }
            }
        };
        Some(Parts::from_elem(result, 1))
    }

    /// Sets the flags for an intrinsic that tests vectors and gives 0 or 1. Returns the condition under which it gives 1.
    pub(super) fn test_intrinsic(&mut self, value: Value) -> Option<Cond> {
        let (func, stem) = (self.func, stem(self.func.foreign_name(value)?)?);
        let ((head, tail), &[a, b]) = (stem.split_once('.').unwrap_or((stem, "")), &func[value].args[..]) else {
            return None;
        };
        let (name, relation) =
            ["ptest", "vtest", "comi", "ucomi"].into_iter().find_map(|name| Some((name, head.strip_prefix(name)?)))?;
        let (cond, operands) = match relation {
            "z" => (Cond::E, [a, b]),
            "c" => (Cond::B, [a, b]),
            "nzc" | "gt" => (Cond::A, [a, b]),
            "ge" => (Cond::Ae, [a, b]),
            "lt" => (Cond::A, [b, a]),
            "le" => (Cond::Ae, [b, a]),
            "eq" => (Cond::EAndNp, [a, b]),
            "neq" => (Cond::NeOrP, [a, b]),
            _ => return None,
        };
        let (op, ty) = (opcode_named(&format!("{name}{tail}"))?, func.ty(a));
        if ty != func.ty(b) || !ty.is_vector() || !matches!(ty.bits(), 128 | 256) {
            return None;
        }
        let uses = operands.map(|operand| self.reg(operand));
        self.effect(op, Shape::vector(ty.bits()), &uses, Extra::None);
        Some(cond)
    }

    /// `pcmpistri` and its relatives, whose last letters ask for the index, the mask or one of the flags.
    fn compare_strings(&mut self, name: &str, regs: &[Reg], control: u128) -> Option<Reg> {
        let (op, wanted) = (opcode_named(name.get(..9)?)?, name.get(9..)?);
        let uses: SmallVec<[Reg; 4]> = match (op, regs) {
            (Vpcmpistri | Vpcmpistrm, &[a, b, _]) => SmallVec::from_slice(&[a, b]),
            (Vpcmpestri | Vpcmpestrm, &[a, a_length, b, b_length, _]) => SmallVec::from_buf([a_length, b_length, a, b]),
            _ => return None,
        };
        let kind = if matches!(op, Vpcmpistri | Vpcmpestri) { Shape::L } else { Shape::V128 }.kind();
        let result = self.op_to(kind, op, Shape::V128, &uses, Extra::Imm((control as u8).into()));
        let flags = [("a", Cond::A), ("c", Cond::B), ("o", Cond::O), ("s", Cond::S), ("z", Cond::E)];
        Some(if wanted.is_empty() { result } else { self.set_if(flags.into_iter().find(|flag| flag.0 == wanted)?.1) })
    }
}
