//! What passes ask about an instruction: its constraints, its effects and its cost class.

use riffle_codegen::isa::{Constraints, Effects};

use super::encode::encode;
use super::format::Operand;
use super::{Class, Opcode, Shape, imm, table};
use crate::cpu::Features;
use crate::mir::{self, Address, Extend, Extra, Inst, Reg, RegKind, reg};

/// Whether the opcode has this form on a core with these features.
pub fn supports(op: Opcode, shape: Shape, extra: &Extra, features: Features) -> bool {
    table::find(op, shape, extra).is_some_and(|row| features.contains(row.features(shape)))
}

/// The kind of register that the form's first def needs.
pub fn result_kind(op: Opcode, shape: Shape, extra: &Extra) -> RegKind {
    let operands = table::find(op, shape, extra).map_or(&[][..], |row| row.format.operands);
    let kind = operands.iter().find_map(|operand| match (operand, extra) {
        (Operand::Def(_, view), _) => Some(view.of(shape, extra).kind()),
        (Operand::LaneDef, _) | (Operand::Structure(_), Extra::MemLane(..)) if !shape.is_vector() => {
            Some(RegKind::Vector128)
        }
        _ => None,
    });
    let is_atomic = matches!(op, Opcode::AtomicRmw | Opcode::CompareExchange);
    kind.unwrap_or(if is_atomic { RegKind::Int } else { shape.kind() })
}

impl Opcode {
    #[inline]
    pub const fn effects(self) -> Effects {
        const TABLE: [Effects; Opcode::ALL.len()] = {
            let (mut table, mut index) = ([Effects::empty(); Opcode::ALL.len()], 0);
            while index < table.len() {
                table[index] = Opcode::ALL[index].listed_effects();
                index += 1;
            }
            table
        };
        TABLE[self as usize]
    }

    const fn listed_effects(self) -> Effects {
        use Effects as E;
        use Opcode::*;
        const ORDERED: Effects = E::BARRIER.union(E::LOAD).union(E::STORE);
        match self {
            Adds | Subs | Cmp | Cmn | Ands | Bics | Tst | Fcmp | Fcmpe => E::WRITES_FLAGS,
            Adcs | Sbcs | Ccmp | Ccmn | Fccmp => E::READS_FLAGS.union(E::WRITES_FLAGS),
            Adc | Sbc | Csel | Csinc | Csinv | Csneg | Cset | Csetm | Fcsel => E::READS_FLAGS,
            Ldr | Ldrb | Ldrh | Ldrsb | Ldrsh | Ldrsw | Ldp | Ldpsw => E::LOAD,
            Ld1 | Ld2 | Ld3 | Ld4 | Ld1r | Ld2r | Ld3r | Ld4r => E::LOAD,
            Str | Strb | Strh | Stp | St1 | St2 | St3 | St4 => E::STORE,
            Ldar | Ldapr | Ldxr | Ldaxr | Stlr | Stxr | Stlxr | Ldxp | Ldaxp | Stxp | Stlxp => ORDERED,
            Ldadd | Ldclr | Ldeor | Ldset | Ldsmax | Ldsmin | Ldumax | Ldumin | Swp | Cas | Casp | SwapPair => ORDERED,
            AtomicRmw | CompareExchange | Assembly => ORDERED.union(E::WRITES_FLAGS),
            Call | Bl | Blr => ORDERED.union(E::CALL).union(E::WRITES_FLAGS),
            DynamicAlloca => E::BARRIER.union(E::WRITES_FLAGS),
            Entry | LandingPad | StackSave | StackRestore | KeepAlive | Opaque | Cfi | Prfm | Mrs => E::BARRIER,
            Brk | Hint | Dmb | Dsb | Nop | Isb | Clrex | BtiC | BtiJ => E::BARRIER,
            Paciasp | Pacibsp | Autiasp | Autibsp | Xpaclri | StripSignature => E::BARRIER,
            // The flags are a system register too.
            Msr => E::BARRIER.union(E::WRITES_FLAGS),
            BCond => E::TERMINATOR.union(E::READS_FLAGS),
            B | Cbz | Cbnz | Tbz | Tbnz | Br | Ret | Return | TailCall | JumpTable | Unreachable => E::TERMINATOR,
            _ => E::empty(),
        }
    }

    /// Whether it stands for other instructions, or for none.
    pub const fn is_pseudo(self) -> bool {
        self as usize <= Opcode::Unreachable as usize
    }

    pub(super) const fn stores_structure(self) -> bool {
        matches!(self, Opcode::St1 | Opcode::St2 | Opcode::St3 | Opcode::St4)
    }
}

/// What the passes of this crate ask of an instruction, beyond what the shared ones do.
pub trait Instruction {
    /// Whether the form exists and its operands fit. A frame slot's offset is not yet known, and always fits.
    fn is_encodable(&self) -> bool;
    /// The equal instruction that accepts `sp`, for a move or sum of plain registers.
    fn stack_pointer_form(&self) -> Option<Inst>;
    /// The extensions that it needs.
    fn features(&self) -> Features;
    /// How many vectors `ld1` to `st4` move.
    fn structure_len(&self) -> usize;
    /// How many bytes a load or store touches.
    fn access_bytes(&self) -> u32;
    fn class(&self) -> Class;
}

impl Instruction for Inst {
    fn is_encodable(&self) -> bool {
        self.op.is_pseudo()
            || encode(self).is_some()
            || self.stack_pointer_form().is_some_and(|form| form.is_encodable())
    }

    fn stack_pointer_form(&self) -> Option<Inst> {
        if self.extra != Extra::None || !self.regs.contains(&Reg::SP) {
            return None;
        }
        Some(match self.op {
            Opcode::Mov => Inst { op: Opcode::Add, extra: Extra::Imm(0), ..self.clone() },
            _ => Inst { extra: Extra::Extend(Extend::Uxtx, 0), ..self.clone() },
        })
    }

    fn features(&self) -> Features {
        table::find(self.op, self.shape, &self.extra).map_or(Features::empty(), |row| row.features(self.shape))
    }

    fn structure_len(&self) -> usize {
        let address = self.extra.address().unwrap_or(Address::Offset(0));
        if self.op.stores_structure() {
            self.uses().len().saturating_sub(address.reg_count())
        } else {
            self.defs().len().saturating_sub(address.writes_back().into())
        }
    }

    fn access_bytes(&self) -> u32 {
        use Opcode::*;
        let lane = self.shape.lane_bits() / 8;
        match self.op {
            Ldrb | Ldrsb | Strb => 1,
            Ldrh | Ldrsh | Strh => 2,
            Ldrsw => 4,
            Ldpsw | Prfm => 8,
            Ldp | Stp | Ldxp | Ldaxp | Stxp | Stlxp => 2 * self.shape.bytes(),
            Ld1r | Ld2r | Ld3r | Ld4r => lane * self.structure_len() as u32,
            Ld1 | Ld2 | Ld3 | Ld4 | St1 | St2 | St3 | St4 => {
                let each = if matches!(self.extra, Extra::MemLane(..)) { lane } else { self.shape.bytes() };
                each * self.structure_len() as u32
            }
            _ => self.shape.bytes(),
        }
    }

    fn class(&self) -> Class {
        use Class::*;
        let Some(row) = table::find(self.op, self.shape, &self.extra) else { return pseudo_class(self) };
        let size = self.shape.lane_size() as usize;
        let is_logic = || row.format.operands.contains(&Operand::ShiftedOrRotated);
        match (row.class, self.extra) {
            (Alu, Extra::Shift(..)) if is_logic() => LogicShift,
            (Alu | AluFlags, Extra::Shift(mir::Shift::Lsl, ..=4)) => AluSmallShift,
            (Alu | AluFlags, Extra::Shift(..)) => AluShift,
            (LoadVector | StoreVector, Extra::Mem(Address::Indexed(..))) => row.class.after(1),
            (LoadVector, Extra::Mem(address)) if address.writes_back() => LoadVectorUpdate,
            (LoadPair, Extra::Mem(address)) if address.writes_back() => LoadPairUpdate,
            (LoadVectorPair, Extra::Mem(address)) if address.writes_back() => LoadVectorPairUpdate,
            (LoadMany1 | StoreMany1, _) => row.class.after(self.structure_len() - 1),
            (Lookup1, _) => Lookup1.after(self.uses().len() - 2),
            (LookupInto1, _) => LookupInto1.after(self.uses().len() - 3),
            (ConvertH, _) if !self.shape.is_vector() => ConvertScalar,
            (FloatDivideH | FloatRootH | ConvertH, _) => row.class.after(size - 1),
            (ReduceB, _) => ReduceB.after(size),
            (class, _) => class,
        }
    }
}

/// How many machine instructions it becomes; for an atomic loop, in the commonest case.
pub fn size(inst: &Inst) -> u32 {
    use Opcode::*;
    match (inst.op, inst.extra) {
        (Undef | Entry | LandingPad | KeepAlive | Opaque | Cfi | Unreachable, _) => 0,
        (MovImm, Extra::Imm(value)) => {
            let gpr = Shape::int(inst.shape.lane_bits());
            imm::move_sequence(value as u64, gpr).len() as u32 + u32::from(!inst.shape.is_int())
        }
        (LoadConstant | SymbolAddress | GotAddress, _) => 2,
        (TlsLocalExec, _) => 3,
        (TlsInitialExec | AtomicRmw | DynamicAlloca, _) => 4,
        (JumpTable | CompareExchange, _) => 6,
        _ => 1,
    }
}

/// The index in `regs` of the use that a product or difference is added to. Cores read it late.
pub fn accumulator(inst: &Inst) -> Option<usize> {
    use Class::*;
    let row = table::find(inst.op, inst.shape, &inst.extra)?;
    match row.class {
        MultiplyAdd | MultiplyAddLong => Some(3),
        FloatFused if !row.format.operands.contains(&Operand::Kept) => Some(3),
        FloatFused | FloatWiden | FloatDot | VectorAccumulate | VectorMultiplyAdd | VectorMultiplyAddLong => Some(1),
        VectorDoublingAdd | Dot | Matrix => Some(1),
        _ => None,
    }
}

/// False only if `constraints` has none, which is quicker to tell.
#[inline]
pub fn may_have_constraints(inst: &Inst) -> bool {
    table::CONSTRAINS[inst.op as usize]
        || inst.op == Opcode::Opaque
        || clobbers_early(inst)
        || inst.extra.address().is_some_and(Address::writes_back)
}

fn clobbers_early(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(inst.op, AtomicRmw | CompareExchange | Stxr | Stlxr | Stxp | Stlxp)
}

#[inline]
pub fn constraints(inst: &Inst) -> Constraints {
    let mut constraints = Constraints { early_clobber: clobbers_early(inst), ..Constraints::default() };
    if table::CONSTRAINS[inst.op as usize] {
        constrain_operands(inst, &mut constraints);
    } else if inst.op == Opcode::Opaque {
        constraints.tied.push((0, 1));
    }
    if matches!(inst.op, Opcode::Bsl | Opcode::Bit | Opcode::Bif) {
        constraints.commuting = 1..4;
    }
    if let Some(address) = inst.extra.address().filter(|address| address.writes_back()) {
        constraints.tied.push((inst.def_count - 1, (inst.regs.len() - address.reg_count()) as u8));
    }
    constraints
}

fn constrain_operands(inst: &Inst, constraints: &mut Constraints) {
    let Some(row) = table::find(inst.op, inst.shape, &inst.extra) else { return };
    let (defs, len) = (inst.def_count, inst.regs.len() as u8);
    for operand in row.format.operands {
        match *operand {
            Operand::Kept => constraints.tied.push((0, defs)),
            Operand::KeptHalf if inst.shape.is_full() => constraints.tied.push((0, defs)),
            Operand::ByElement(element) if element.size(inst.shape) == 1 => {
                constraints.confined = Some((len - 1, reg::LOW_VECTORS));
            }
            Operand::Tables => constraints.tuples.push(defs + constraints.tied.len() as u8..len - 1),
            Operand::Structure(_) => constrain_structure(inst, constraints),
            _ => {}
        }
    }
    if constraints.tuples.first().is_some_and(|tuple| tuple.len() < 2) {
        constraints.tuples.clear();
    }
}

fn constrain_structure(inst: &Inst, constraints: &mut Constraints) {
    let (defs, count) = (inst.def_count, inst.structure_len() as u8);
    if inst.op.stores_structure() {
        constraints.tuples.push(defs..defs + count);
        return;
    }
    constraints.tuples.push(0..count);
    if matches!(inst.extra, Extra::MemLane(..)) {
        constraints.tuples.push(defs..defs + count);
        constraints.tied.extend((0..count).map(|def| (def, defs + def)));
    }
}

/// The class of the last instruction that a pseudo-instruction becomes.
fn pseudo_class(inst: &Inst) -> Class {
    use Opcode::*;
    match inst.op {
        op if op != MovImm && inst.size() == 0 => Class::Free,
        Copy => match (inst.regs[0].kind(), inst.regs[1].kind()) {
            (RegKind::Int, RegKind::Int) => Class::Move,
            (RegKind::Int, _) => Class::MoveToGpr,
            (_, RegKind::Int) => Class::MoveFromGpr,
            _ => Class::VectorLogic,
        },
        Call => Class::Call,
        TailCall | Return | JumpTable => Class::Branch,
        MovImm if inst.shape.is_vector() => Class::SplatGpr,
        MovImm if !inst.shape.is_int() => Class::MoveFromGpr,
        LoadConstant => Class::LoadVector,
        GotAddress | TlsInitialExec => Class::Load,
        AtomicRmw | CompareExchange | SwapPair => Class::Atomic,
        _ => Class::Alu,
    }
}
