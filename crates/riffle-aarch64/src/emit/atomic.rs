//! Loops of exclusive loads and stores. They are expanded last, because a spill between the two would never finish.

use super::{Emitter, Label};
use crate::mir::{AtomicOp, Cond, Extend, Extra, Opcode, Order, Reg, Shape, reg};

const NEW: Reg = reg::SCRATCH;
const STATUS: Reg = reg::SCRATCH2;

/// How the second operand of a comparison is brought to the size of the access.
fn extension(shape: Shape, signed: bool) -> Extra {
    match (shape, signed) {
        (Shape::B, false) => Extra::Extend(Extend::Uxtb, 0),
        (Shape::B, true) => Extra::Extend(Extend::Sxtb, 0),
        (Shape::H, false) => Extra::Extend(Extend::Uxth, 0),
        (Shape::H, true) => Extra::Extend(Extend::Sxth, 0),
        _ => Extra::None,
    }
}

impl Emitter {
    /// Starts a loop by loading one or two registers.
    fn load_exclusive(&mut self, order: Order, shape: Shape, old: &[Reg], base: Reg) -> Label {
        let again = self.new_label();
        self.bind(again);
        let ops = [[Opcode::Ldxr, Opcode::Ldaxr], [Opcode::Ldxp, Opcode::Ldaxp]];
        self.push(ops[old.len() - 1][usize::from(order.acquires())], shape, old, &[base], Extra::None);
        again
    }

    fn store_exclusive(&mut self, order: Order, shape: Shape, new: &[Reg], base: Reg, again: Label) {
        let ops = [[Opcode::Stxr, Opcode::Stlxr], [Opcode::Stxp, Opcode::Stlxp]];
        let op = ops[new.len() - 1][usize::from(order.releases())];
        self.push(op, shape, &[STATUS], &[new, &[base]].concat(), Extra::None);
        self.refer(again);
        self.push(Opcode::Cbnz, Shape::W, &[], &[STATUS], Extra::None);
    }

    pub(super) fn read_modify_write(&mut self, op: AtomicOp, order: Order, shape: Shape, [old, value, base]: [Reg; 3]) {
        let again = self.load_exclusive(order, shape, &[old], base);
        let gpr = Shape::int(shape.bits());
        let mut apply = |op| self.push(op, gpr, &[NEW], &[old, value], Extra::None);
        match op {
            AtomicOp::Swap => {}
            AtomicOp::Add => apply(Opcode::Add),
            AtomicOp::Sub => apply(Opcode::Sub),
            AtomicOp::And => apply(Opcode::And),
            AtomicOp::Or => apply(Opcode::Orr),
            AtomicOp::Xor => apply(Opcode::Eor),
            AtomicOp::Nand => {
                apply(Opcode::And);
                self.push(Opcode::Mvn, gpr, &[NEW], &[NEW], Extra::None);
            }
            AtomicOp::SMax => self.keep_if(Cond::Gt, shape, old, value),
            AtomicOp::SMin => self.keep_if(Cond::Lt, shape, old, value),
            AtomicOp::UMax => self.keep_if(Cond::Hi, shape, old, value),
            AtomicOp::UMin => self.keep_if(Cond::Lo, shape, old, value),
        }
        self.store_exclusive(order, shape, &[if op == AtomicOp::Swap { value } else { NEW }], base, again);
    }

    fn keep_if(&mut self, cond: Cond, shape: Shape, mut old: Reg, value: Reg) {
        let (gpr, signed) = (Shape::int(shape.bits()), matches!(cond, Cond::Gt | Cond::Lt));
        if signed && shape != gpr {
            self.push(Opcode::Sbfx, gpr, &[NEW], &[old], Extra::Field(0, shape.bits() as u8));
            old = NEW;
        }
        self.push(Opcode::Cmp, gpr, &[], &[old, value], extension(shape, signed));
        self.push(Opcode::Csel, gpr, &[NEW], &[old, value], Extra::Cond(cond));
    }

    pub(super) fn compare_exchange(
        &mut self,
        order: Order,
        shape: Shape,
        [old, expected, new]: [&[Reg]; 3],
        base: Reg,
    ) {
        let again = self.load_exclusive(order, shape, old, base);
        self.push(Opcode::Cmp, Shape::int(shape.bits()), &[], &[old[0], expected[0]], extension(shape, false));
        if let (&[_, old_high], &[_, expected_high]) = (old, expected) {
            self.push(Opcode::Ccmp, shape, &[], &[old_high, expected_high], Extra::CondCompare(Cond::Eq, 0, None));
        }
        let (differs, done) = (self.new_label(), self.new_label());
        self.refer(differs);
        self.push(Opcode::BCond, shape, &[], &[], Extra::Cond(Cond::Ne));
        self.store_exclusive(order, shape, new, base, again);
        if old.len() == 2 {
            self.refer(done);
            self.push_bare(Opcode::B);
        }
        self.bind(differs);
        // A pair was read as one only if a store to it succeeds.
        if old.len() == 2 {
            self.store_exclusive(order, shape, old, base, again);
        }
        self.bind(done);
    }
}
