//! One backward pass that learns how each value is used, so that its definition can take the form that its users want,
//! or be left out if it has none.

use cranelift_entity::EntityRef;
use riffle_ir::{Block, Context, Function, Op, Sign, Type, Value};

use super::Lower;
use crate::lower::Select;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Wishes: u8 {
        /// Some user reads the value zero-extended.
        const ZERO = 1;
        /// Some user reads it sign-extended to 32 bits, or to 64.
        const SIGN_32 = 1 << 1;
        const SIGN_64 = 1 << 2;
        /// Some user needs it in a register, and not just in the flags.
        const REGISTER = 1 << 3;
        /// A pointer that is accessed at several offsets, so that an indexed mode would save nothing.
        const BASE = 1 << 4;
        /// A phi takes it.
        const CARRIED = 1 << 5;
        /// It has a user or an effect.
        const LIVE = 1 << 6;
        /// A vector that some user multiplies.
        const FACTOR = 1 << 7;

        const SIGN = Self::SIGN_32.bits() | Self::SIGN_64.bits();
    }
}

impl Wishes {
    /// The extension that suits the users best. Zeros come free with most instructions, so they win a tie.
    pub fn extension(self) -> Sign {
        if self.intersects(Wishes::SIGN) && !self.contains(Wishes::ZERO) { Sign::Signed } else { Sign::Unsigned }
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    count: u32,
    /// Equal for two instructions of one block with no write to memory between them.
    epoch: u32,
    wishes: Wishes,
}

#[derive(Default)]
pub struct Usage(Vec<Entry>);

impl Usage {
    pub fn of<I: Select>(func: &Function, cx: &Context, order: &[Block]) -> Usage {
        let mut entries = vec![Entry::default(); func.values.len()];
        let note = |entries: &mut [Entry], user: Value, weight: u32| {
            let inherited = entries[user.index()].wishes;
            for (position, &arg) in func[user].args.iter().enumerate() {
                let entry = &mut entries[arg.index()];
                entry.count += weight;
                entry.wishes |= wishes_of::<I>(func, user, position, inherited);
            }
        };
        // Only a phi can use a value that comes after it.
        order.iter().flat_map(|&block| func.phis(block)).for_each(|phi| note(&mut entries, phi, 1));
        let mut epoch = 0;
        for &block in order.iter().rev() {
            epoch += 1;
            for &value in func[block].insts.iter().rev() {
                let inst = &func[value];
                // A write belongs with what comes before it, so that a store may fold a load.
                epoch += u32::from(!inst.op.is_pure() && func.writes_memory(cx, value));
                entries[value.index()].epoch = epoch;
                let is_marker = matches!(inst.op, Op::Assume | Op::LifetimeStart | Op::LifetimeEnd | Op::VaEnd);
                if entries[value.index()].count > 0 || !is_marker && func.has_side_effects(cx, value) {
                    entries[value.index()].wishes |= Wishes::LIVE;
                    note(&mut entries, value, u32::from(inst.op != Op::Phi));
                }
            }
        }
        Usage(entries)
    }
}

/// What `user`, whose own users wish `inherited`, wishes of one operand.
fn wishes_of<I: Select>(func: &Function, user: Value, position: usize, inherited: Wishes) -> Wishes {
    let inst = &func[user];
    let extended = |sign, bits| match sign {
        Sign::Unsigned => Wishes::ZERO,
        Sign::Signed if bits > 32 => Wishes::SIGN_64,
        Sign::Signed => Wishes::SIGN_32,
    };
    let narrow = || func.ty(inst.args[position]).lane_bits() < 32;
    let passed_on = inherited & (Wishes::ZERO | Wishes::SIGN_32);
    let wishes = match (inst.op, position) {
        (Op::Branch, _) => return Wishes::empty(),
        (Op::Select, 0) if !inst.ty.is_vector() => return Wishes::empty(),
        // A comparison that a chain may take in must not disturb the flags before that.
        (Op::And | Op::Or, _) if inst.ty == Type::I1 && func[inst.args[position]].block == inst.block => {
            return Wishes::empty();
        }
        (Op::Ext(sign), _) => extended(sign, inst.ty.lane_bits()),
        (Op::ICmp(predicate), _) if narrow() => predicate.sign().map_or(Wishes::ZERO, |sign| extended(sign, 32)),
        (Op::Div(sign) | Op::Rem(sign) | Op::Min(sign) | Op::Max(sign) | Op::IntToFp(sign), _) if narrow() => {
            extended(sign, 32)
        }
        (Op::Abs, _) if narrow() => Wishes::SIGN_32,
        (Op::Switch, 0) => Wishes::ZERO,
        (Op::Mul, _) if inst.ty.is_vector() => Wishes::FACTOR,
        (Op::Phi, _) => passed_on | Wishes::CARRIED,
        (Op::Select | Op::Or | Op::Xor | Op::Freeze, _) => passed_on,
        (Op::PtrAdd(_), 0) if func.constant(inst.args[1]).is_some() => Wishes::BASE,
        (Op::Load(_), _) if !is_one_access::<I>(inst.ty) => Wishes::BASE,
        (Op::Store(_), 1) if !is_one_access::<I>(func.ty(inst.args[0])) => Wishes::BASE,
        _ => Wishes::empty(),
    };
    wishes | Wishes::REGISTER
}

fn is_one_access<I: Select>(ty: Type) -> bool {
    ty.bytes().is_power_of_two()
        && ty.bytes()
            <= if super::is_wide(ty) && !ty.is_vector() { 8 } else { I::REGISTERS.widest_vector.bytes().into() }
}

impl<I: Select> Lower<'_, I> {
    pub fn use_count(&self, value: Value) -> u32 {
        self.usage.0[value.index()].count
    }

    pub fn wishes(&self, value: Value) -> Wishes {
        self.usage.0[value.index()].wishes
    }

    /// Whether a load may be done at the current instruction instead: it is plain, in this block, and nothing has
    /// written to memory since.
    pub fn can_fold_load(&self, load: Value) -> bool {
        let epoch = |value: Value| self.usage.0[value.index()].epoch;
        matches!(self.func[load].op, Op::Load(_))
            && self.func[load].is_plain_access()
            && self.current.is_some_and(|current| epoch(current) == epoch(load))
    }

    /// The same, for a load that has no other user.
    pub fn is_own_load(&self, load: Value) -> bool {
        self.use_count(load) == 1 && self.can_fold_load(load)
    }

    /// Whether the only user of `value` is the return that ends its block.
    pub fn is_only_returned(&self, value: Value) -> bool {
        let func = self.func;
        let returned = || func.matches(func.terminator(func.block_of(value)?)?, Op::Return);
        self.use_count(value) == 1 && returned() == Some([value])
    }

    pub fn is_in_current_block(&self, value: Value) -> bool {
        self.current.is_some_and(|current| self.func[current].block == self.func[value].block)
    }

    /// Whether doing `value`'s work inside its user saves an instruction, and moves none into a loop.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.use_count(value) == 1 && self.is_in_current_block(value)
    }

    /// The operands of `value` if it is a foldable `op`.
    pub fn folded<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.is_foldable(value) { self.func.matches(value, op) } else { None }
    }
}
