//! The NEON intrinsics that take several consecutive registers: `ldN`, `stN`, `tbl` and `tbx`.

use riffle_ir::{Constant, Type, Value};
use smallvec::SmallVec;

use crate::lower::vector::is_packed;
use crate::lower::{Lower, Lowered, Parts};
use crate::mir::{Address, Extra, Inst, Opcode, Reg, Shape};
use crate::shuffle::{Byte, ByteMap};

/// Which of its registers' lanes a structure access moves.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `ld2`: all, interleaved in memory.
    Interleaved,
    /// `ld1x2`: all, one register after another.
    Consecutive,
    /// `ld2lane`.
    OneLane,
    /// `ld2r`: one record, to every lane.
    Replicated,
}

/// The form and register count of the part of a name after `ld` or `st`.
fn parse_access(suffix: &str) -> Option<(Form, usize)> {
    let (form, count) = match suffix.as_bytes() {
        [count] => (Form::Interleaved, count),
        [b'1', b'x', count] => (Form::Consecutive, count),
        [count, b'r'] => (Form::Replicated, count),
        [count, rest @ ..] if rest == b"lane" => (Form::OneLane, count),
        _ => return None,
    };
    (b'2'..=b'4').contains(count).then(|| (form, usize::from(count - b'0')))
}

/// The arrangement of a vector that fills a 64- or 128-bit register.
fn arrangement(ty: Type) -> Option<Shape> {
    let fits = ty.is_vector() && matches!(ty.bits(), 64 | 128) && is_packed(ty);
    fits.then(|| Shape::vector(ty.lane_bits(), ty.bits() == 128))
}

impl Lower<'_, '_> {
    /// Lowers a foreign call if it is one of these intrinsics.
    pub(in crate::lower) fn try_lower_tuple_intrinsic(&mut self, value: Value) -> Lowered<bool> {
        let name = self.func.foreign_name(value).unwrap_or_default();
        let stem = name.strip_prefix("llvm.aarch64.neon.").and_then(|rest| rest.split('.').next());
        let lowered = match stem.and_then(|stem| stem.split_at_checked(2)) {
            Some((verb @ ("ld" | "st"), suffix)) => match parse_access(suffix) {
                Some((form, count)) => self.structure_access(value, verb == "ld", form, count),
                None => return Ok(false),
            },
            Some(("tb", suffix)) => match *suffix.as_bytes() {
                [kind @ (b'l' | b'x'), count @ b'1'..=b'4'] => {
                    self.table(value, kind == b'x', usize::from(count - b'0'))
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        lowered.map(|()| true).ok_or_else(|| self.refuse(format!("`{name}` does not take these operands")))
    }

    fn structure_access(&mut self, value: Value, loads: bool, form: Form, count: usize) -> Option<()> {
        use Opcode::*;
        let (func, inst) = (self.func, &self.func[value]);
        let (&pointer, args) = inst.args.split_last().filter(|&(&pointer, _)| func.ty(pointer) == Type::PTR)?;
        let (vectors, lane) = args.split_at_checked(if loads && form != Form::OneLane { 0 } else { count })?;
        let ty = if loads { self.cx.types.member(inst.ty, 0)?.0 } else { func.ty(vectors[0]) };
        let result = if loads { inst.ty } else { Type::VOID };
        let members_fit = !loads || self.cx.types.leaves(inst.ty).map(|(leaf, _)| leaf).eq(vec![ty; count]);
        if !members_fit || inst.ty != result || vectors.iter().any(|&vector| func.ty(vector) != ty) {
            return None;
        }
        let shape = arrangement(ty)?;
        let extra = match (form, lane) {
            (Form::OneLane, &[lane]) => {
                Extra::MemLane(Address::Offset(0), func.bits(lane).filter(|&lane| lane < ty.lanes().into())? as u8)
            }
            (Form::Interleaved | Form::Consecutive | Form::Replicated, []) => Extra::Mem(Address::Offset(0)),
            _ => return None,
        };
        // Vectors of one lane have nothing to interleave.
        let is_consecutive = form == Form::Consecutive || form == Form::Interleaved && ty.lanes() == 1;
        let op = match (loads, form) {
            (true, Form::Replicated) => [Ld1r, Ld2r, Ld3r, Ld4r],
            (false, Form::Replicated) => return None,
            (true, _) => [Ld1, Ld2, Ld3, Ld4],
            (false, _) => [St1, St2, St3, St4],
        }[if is_consecutive { 0 } else { count - 1 }];
        let mut uses: SmallVec<[Reg; 5]> = vectors.iter().map(|&vector| self.reg(vector)).collect();
        let place = self.place(pointer);
        uses.push(self.place_reg(place));
        let defs: Parts = (0..if loads { count } else { 0 }).map(|_| self.new_reg(shape.kind())).collect();
        self.push(Inst::new(op, shape, &defs, &uses, extra));
        self.define(value, &defs);
        Some(())
    }

    /// `tbl`, or `tbx` if `over`. With constant indices it is a shuffle like any other.
    fn table(&mut self, value: Value, over: bool, count: usize) -> Option<()> {
        let (func, inst) = (self.func, &self.func[value]);
        let shape = arrangement(inst.ty).filter(|shape| shape.lane_bits() == 8)?;
        let kept = usize::from(over);
        let types = [vec![inst.ty; kept], vec![Type::I8.vector(16); count], vec![inst.ty]].concat();
        if inst.args.iter().map(|&arg| func.ty(arg)).ne(types) {
            return None;
        }
        let uses: SmallVec<[Reg; 6]> = inst.args.iter().map(|&arg| self.reg(arg)).collect();
        let result = match func.constant(inst.args[kept + count]) {
            Some(indices) => {
                let byte = |at: usize| match indices.element(at) {
                    _ if at >= shape.bytes() as usize => Byte::ANY,
                    Constant::Bits(index) if index < 16 * count as u128 => Byte::of(kept, index as usize),
                    _ if over => Byte::of(0, at),
                    _ => Byte::ZERO,
                };
                self.permute_bytes(&uses, &[ByteMap::from_fn(byte)])[0]
            }
            None => self.op(if over { Opcode::Tbx } else { Opcode::Tbl }, shape, &uses),
        };
        self.define(value, &[result]);
        Some(())
    }
}
