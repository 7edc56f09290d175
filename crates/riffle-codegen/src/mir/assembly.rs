//! Inline assembly as a machine instruction: its text, and the registers that its operands may be in.

use smallvec::{SmallVec, smallvec};

use super::{Reg, RegSet, Symbol};

/// A statement whose operands are the registers of its instruction. Its first results are its outputs. The others stand
/// for the registers that it clobbers, and nothing reads them.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub pieces: Vec<Piece>,
    pub size: AssemblySize,
    /// Where it is in the IR text.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// The register at this index of `Inst::regs`, in the view that the target knows by this letter.
    Register(usize, char),
    Symbol(Symbol),
    /// A number that no other copy of the statement has.
    Unique,
}

/// How much code an assembler makes of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AssemblySize {
    /// It has nothing but comments.
    #[default]
    Blank,
    /// At most the room of this many instructions.
    AtMost(u32),
    /// Only an assembler can tell.
    Unknown,
}

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Fixed(Reg),
    /// In one of these registers. A result may share its register with an input.
    AnyOf(RegSet),
    /// As `AnyOf`, for a result that is written while the inputs are still needed.
    Early(RegSet),
    /// As `Fixed`, for such a result.
    EarlyFixed(Reg),
    /// An input that is in the register of the result at this index.
    TiedTo(usize),
}

impl Placement {
    pub fn fixed(self) -> Option<Reg> {
        match self {
            Placement::Fixed(reg) | Placement::EarlyFixed(reg) => Some(reg),
            _ => None,
        }
    }

    /// The registers that will do; none for a tied input.
    pub fn choices(self) -> RegSet {
        match self {
            Placement::Fixed(reg) | Placement::EarlyFixed(reg) => RegSet::default().with(reg),
            Placement::AnyOf(set) | Placement::Early(set) => set,
            Placement::TiedTo(_) => RegSet::default(),
        }
    }
}

/// Gives each operand a register, or fails if they run out. The first `def_count` operands are results. `pick` chooses
/// among the registers that are left for the operand at an index, and is never offered an empty set.
///
/// A register has two uses, as an input's and as a result's. Operands with the fewest choices go first. The sets of
/// choices are nested, so those never take what a later one cannot do without.
pub fn place_operands(
    places: &[Placement],
    def_count: usize,
    mut pick: impl FnMut(usize, RegSet) -> Reg,
) -> Option<SmallVec<[Reg; 8]>> {
    let is_tied = |index: usize| places.contains(&Placement::TiedTo(index));
    let is_early = |index: usize| matches!(places[index], Placement::Early(_) | Placement::EarlyFixed(_));
    let mut order: SmallVec<[usize; 8]> = (0..places.len()).collect();
    order.retain(|index| !matches!(places[*index], Placement::TiedTo(_)));
    // Inputs choose before results, which then reuse the registers of those that die.
    order.sort_by_key(|&index| {
        (places[index].choices().0.count_ones(), !is_tied(index), !is_early(index), index < def_count)
    });

    let [mut inputs, mut results, mut early_results] = [0_u64; 3];
    let mut regs: SmallVec<[Reg; 8]> = smallvec![Reg::NONE; places.len()];
    for index in order {
        let (is_result, is_input) = (index < def_count, index >= def_count || is_tied(index));
        let mut taken = if is_result { results } else { 0 } | if is_input { inputs } else { 0 };
        // An input that names the register of an early result has asked to share it.
        if places[index].fixed().is_none() {
            taken |= if is_input { early_results } else { 0 } | if is_early(index) { inputs } else { 0 };
        }
        let left = RegSet(places[index].choices().0 & !taken);
        if left.0 == 0 {
            return None;
        }
        regs[index] = pick(index, left);
        let chosen = RegSet::default().with(regs[index]).0;
        inputs |= if is_input { chosen } else { 0 };
        results |= if is_result { chosen } else { 0 };
        early_results |= if is_early(index) { chosen } else { 0 };
    }
    for (index, place) in places.iter().enumerate() {
        if let Placement::TiedTo(result) = *place {
            regs[index] = regs[result];
        }
    }
    Some(regs)
}
