//! What the search weighs its choices by: each instruction's issue slots, and its share of the pipes that can run it.

use std::sync::OnceLock;

use super::goal::Goal;
use super::{Action, Permute, Price, Work};
use crate::cpu::Cpu;
use crate::isa::Class;

/// An issue slot outside a loop, where size counts for more, and in one.
const SLOT: [Price; 2] = [6, 2];
/// A cycle of one pipe that has no twin.
const CYCLE: Price = 6;

const CLASSES: [Class; 16] = {
    use Class::*;
    [
        VectorLogic,
        Blend,
        BlendWords,
        WidenFromMemory,
        HalfFromMemory,
        BlendByMask,
        VectorShift,
        Shuffle,
        Pack,
        Widen,
        Broadcast,
        BroadcastNarrow,
        Half,
        PermuteHalves,
        Permute,
        PermuteByIndex,
    ]
};

/// The prices on one core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prices {
    /// Of each of [`CLASSES`], on `xmm` and on `ymm` registers.
    classes: [[u8; 2]; CLASSES.len()],
    /// Whether constants are hoisted, and so cost only the register that they occupy.
    in_loop: bool,
}

impl Prices {
    pub fn of(cpu: Cpu, in_loop: bool) -> &'static Prices {
        static KNOWN: [[OnceLock<Prices>; 2]; Cpu::COUNT] = [const { [const { OnceLock::new() }; 2] }; _];
        KNOWN[cpu.index()][usize::from(in_loop)].get_or_init(|| {
            let price = |class: Class, is_wide: bool| {
                let timing = cpu.class_timing(class, is_wide);
                let uses = timing.pipes.iter().filter(|pipe| pipe.cycles > 0);
                let busiest = uses.map(|pipe| CYCLE * Price::from(pipe.cycles) / pipe.mask.count_ones()).max();
                (SLOT[usize::from(in_loop)] * Price::from(timing.micro_ops) + busiest.unwrap_or(0)) as u8
            };
            Prices { classes: CLASSES.map(|class| [false, true].map(|is_wide| price(class, is_wide))), in_loop }
        })
    }

    fn slot(&self) -> Price {
        SLOT[usize::from(self.in_loop)]
    }

    pub fn class(&self, class: Class, is_wide: bool) -> Price {
        let index = CLASSES.iter().position(|&known| known == class);
        index.map_or(0, |index| self.classes[index][usize::from(is_wide)].into())
    }

    /// `folds_load` says that its last operand is a load, which then needs no slot of its own.
    pub(super) fn step(&self, action: Action, folds_load: bool) -> Price {
        use Permute::*;
        let class = match action.work {
            Work::Load { .. } | Work::LoadRepeated { size: 4.., .. } => return self.load(),
            Work::LoadRepeated { .. } => return self.load() + self.class(Class::BroadcastNarrow, action.is_wide),
            Work::Or => Class::VectorLogic,
            Work::Permute(permute) => match permute {
                Keep { .. } | Low { .. } => Class::VectorLogic,
                Blend { lane: 4, .. } => Class::Blend,
                Blend { .. } => Class::BlendWords,
                InsertHalf if folds_load => Class::HalfFromMemory,
                Extend { .. } if folds_load => Class::WidenFromMemory,
                Select { .. } => Class::BlendByMask,
                Shift { lane: ..16, .. } => Class::VectorShift,
                Pack { .. } => Class::Pack,
                Extend { .. } => Class::Widen,
                Broadcast { .. } => Class::Broadcast,
                InsertHalf | ExtractHalf => Class::Half,
                Halves { .. } => Class::PermuteHalves,
                Qwords { .. } => Class::Permute,
                AnyDwords { .. } => Class::PermuteByIndex,
                _ => Class::Shuffle,
            },
        };
        self.class(class, action.is_wide) - if folds_load { self.slot() } else { 0 }
    }

    /// About the least for a goal that takes more than one instruction: a blend for each further source, and a permute.
    pub(super) fn least(&self, goal: &Goal) -> Price {
        let moving = if goal.crossing == 0 { Class::Shuffle } else { Class::Half };
        (goal.sources.len() as Price - 1).max(1) * self.class(Class::Blend, true) + self.class(moving, true)
    }

    /// A slot, and a little for a pipe that shuffles leave idle.
    pub(super) fn load(&self) -> Price {
        self.slot() + 1
    }

    pub(super) fn zeros(&self) -> Price {
        if self.in_loop { 1 } else { self.slot() }
    }

    /// Outside a loop it is a memory operand, if the instruction takes one there.
    pub(super) fn constant(&self, permute: Permute) -> Price {
        let needs_register = matches!(permute, Permute::Select { .. } | Permute::AnyDwords { .. });
        if self.in_loop || !needs_register { 1 } else { self.load() }
    }
}
