//! What passes ask about an instruction: its constraints, its effects and its cost class.

use std::ops::Range;

use smallvec::SmallVec;

use super::format::Operand;
use super::{Class, Opcode, Shape, imm, table};
use crate::cpu::Features;
use crate::mir::{self, Address, Extend, Extra, Inst, InstFlags, Reg, RegKind};

/// What an instruction demands of its registers. Each number is an index into `Inst::regs`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    /// A def, and the use that must have the same register. A base that is written back is one of these, and must
    /// also differ from the registers that are stored.
    pub tied: SmallVec<[(u8, u8); 5]>,
    /// Operands that must have consecutive registers, where v0 follows v31.
    pub tuples: SmallVec<[Range<u8>; 2]>,
    /// An operand that must be among v0 to v15.
    pub low16: Option<u8>,
    /// The defs are written before the uses are last read, so they must differ from all of them.
    pub early_clobber: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const READS_FLAGS = 1 << 2;
        const WRITES_FLAGS = 1 << 3;
        /// It is never removed, and no access moves across it.
        const BARRIER = 1 << 4;
        const TERMINATOR = 1 << 5;
        const CALL = 1 << 6;
    }
}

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

    /// Whether its last two uses may change places, when it has no `Extra`.
    pub const fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Adds | And | Ands | Orr | Eor | Tst | Mul | Smulh | Umulh | Smull | Umull | Mla | Mls)
            || matches!(self, Smax | Umax | Smin | Umin | Sabd | Uabd | Cmeq | Cmtst | Sqadd | Uqadd | Saddl | Uaddl)
    }

    pub(super) const fn stores_structure(self) -> bool {
        matches!(self, Opcode::St1 | Opcode::St2 | Opcode::St3 | Opcode::St4)
    }
}

impl Inst {
    #[inline]
    pub fn effects(&self) -> Effects {
        self.op.effects()
    }

    /// Whether its defs depend only on its operands, and are all that it does.
    #[inline]
    pub fn is_pure(&self) -> bool {
        let effects = self.effects();
        effects.is_empty() || effects == Effects::LOAD && self.flags == InstFlags::INVARIANT
    }

    /// Whether it makes the same value wherever it is repeated, from no register.
    pub fn is_rematerializable(&self) -> bool {
        self.def_count == 1 && self.uses().iter().all(|&reg| reg == Reg::ZR) && self.is_pure()
    }

    /// Whether the form exists and its operands fit. A frame slot's offset is not yet known, and always fits.
    pub fn is_encodable(&self) -> bool {
        self.op.is_pseudo()
            || self.encode().is_some()
            || self.stack_pointer_form().is_some_and(|form| form.is_encodable())
    }

    /// The equal instruction that accepts `sp`, for a move or sum of plain registers.
    pub(crate) fn stack_pointer_form(&self) -> Option<Inst> {
        if self.extra != Extra::None || !self.regs.contains(&Reg::SP) {
            return None;
        }
        Some(match self.op {
            Opcode::Mov => Inst { op: Opcode::Add, extra: Extra::Imm(0), ..self.clone() },
            _ => Inst { extra: Extra::Extend(Extend::Uxtx, 0), ..self.clone() },
        })
    }

    /// The extensions that it needs.
    pub fn features(&self) -> Features {
        table::find(self.op, self.shape, &self.extra).map_or(Features::empty(), |row| row.features(self.shape))
    }

    /// How many machine instructions it becomes; for an atomic loop, in the commonest case.
    pub fn size(&self) -> u32 {
        use Opcode::*;
        match (self.op, self.extra) {
            (Undef | Entry | LandingPad | KeepAlive | Opaque | Cfi | Unreachable, _) => 0,
            (MovImm, Extra::Imm(value)) => {
                let gpr = Shape::int(self.shape.lane_bits());
                imm::move_sequence(value as u64, gpr).len() as u32 + u32::from(!self.shape.is_int())
            }
            (LoadConstant | SymbolAddress | GotAddress, _) => 2,
            (TlsLocalExec, _) => 3,
            (TlsInitialExec | AtomicRmw | DynamicAlloca, _) => 4,
            (JumpTable | CompareExchange, _) => 6,
            _ => 1,
        }
    }

    /// How many vectors `ld1` to `st4` move.
    pub(super) fn structure_len(&self) -> usize {
        let address = self.address().unwrap_or(Address::Offset(0));
        if self.op.stores_structure() {
            self.uses().len().saturating_sub(address.reg_count())
        } else {
            self.defs().len().saturating_sub(address.writes_back().into())
        }
    }

    /// How many bytes a load or store touches.
    pub fn access_bytes(&self) -> u32 {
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

    /// The index in `regs` of the use that a product or difference is added to. Cores read it late.
    pub fn accumulator(&self) -> Option<usize> {
        use Class::*;
        let row = table::find(self.op, self.shape, &self.extra)?;
        match row.class {
            MultiplyAdd | MultiplyAddLong => Some(3),
            FloatFused if !row.format.operands.contains(&Operand::Kept) => Some(3),
            FloatFused | FloatWiden | FloatDot | VectorAccumulate | VectorMultiplyAdd | VectorMultiplyAddLong => {
                Some(1)
            }
            VectorDoublingAdd | Dot | Matrix => Some(1),
            _ => None,
        }
    }

    /// False only if `constraints` has none, which is quicker to tell.
    #[inline]
    pub fn may_have_constraints(&self) -> bool {
        table::CONSTRAINS[self.op as usize]
            || self.op == Opcode::Opaque
            || self.clobbers_early()
            || self.address().is_some_and(Address::writes_back)
    }

    fn clobbers_early(&self) -> bool {
        use Opcode::*;
        matches!(self.op, AtomicRmw | CompareExchange | Stxr | Stlxr | Stxp | Stlxp)
    }

    #[inline]
    pub fn constraints(&self) -> Constraints {
        let mut constraints = Constraints { early_clobber: self.clobbers_early(), ..Constraints::default() };
        if table::CONSTRAINS[self.op as usize] {
            self.constrain_operands(&mut constraints);
        } else if self.op == Opcode::Opaque {
            constraints.tied.push((0, 1));
        }
        if let Some(address) = self.address().filter(|address| address.writes_back()) {
            constraints.tied.push((self.def_count - 1, (self.regs.len() - address.reg_count()) as u8));
        }
        constraints
    }

    fn constrain_operands(&self, constraints: &mut Constraints) {
        let Some(row) = table::find(self.op, self.shape, &self.extra) else { return };
        let (defs, len) = (self.def_count, self.regs.len() as u8);
        for operand in row.format.operands {
            match *operand {
                Operand::Kept => constraints.tied.push((0, defs)),
                Operand::KeptHalf if self.shape.is_full() => constraints.tied.push((0, defs)),
                Operand::ByElement(element) if element.size(self.shape) == 1 => constraints.low16 = Some(len - 1),
                Operand::Tables => constraints.tuples.push(defs + constraints.tied.len() as u8..len - 1),
                Operand::Structure(_) => self.constrain_structure(constraints),
                _ => {}
            }
        }
        if constraints.tuples.first().is_some_and(|tuple| tuple.len() < 2) {
            constraints.tuples.clear();
        }
    }

    fn constrain_structure(&self, constraints: &mut Constraints) {
        let (defs, count) = (self.def_count, self.structure_len() as u8);
        if self.op.stores_structure() {
            constraints.tuples.push(defs..defs + count);
            return;
        }
        constraints.tuples.push(0..count);
        if matches!(self.extra, Extra::MemLane(..)) {
            constraints.tuples.push(defs..defs + count);
            constraints.tied.extend((0..count).map(|def| (def, defs + def)));
        }
    }

    pub fn class(&self) -> Class {
        use Class::*;
        let Some(row) = table::find(self.op, self.shape, &self.extra) else { return self.pseudo_class() };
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

    /// The class of the last instruction that a pseudo-instruction becomes.
    fn pseudo_class(&self) -> Class {
        use Opcode::*;
        match self.op {
            op if op != MovImm && self.size() == 0 => Class::Free,
            Copy => match (self.regs[0].kind(), self.regs[1].kind()) {
                (RegKind::Int, RegKind::Int) => Class::Move,
                (RegKind::Int, _) => Class::MoveToGpr,
                (_, RegKind::Int) => Class::MoveFromGpr,
                _ => Class::VectorLogic,
            },
            Call => Class::Call,
            TailCall | Return | JumpTable => Class::Branch,
            MovImm if self.shape.is_vector() => Class::SplatGpr,
            MovImm if !self.shape.is_int() => Class::MoveFromGpr,
            LoadConstant => Class::LoadVector,
            GotAddress | TlsInitialExec => Class::Load,
            AtomicRmw | CompareExchange | SwapPair => Class::Atomic,
            _ => Class::Alu,
        }
    }
}
