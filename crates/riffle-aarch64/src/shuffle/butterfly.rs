//! Solves transposes, interleaves and de-interleaves of many registers as a butterfly network of `zip`, `uzp` and `trn`.

use riffle_codegen::shuffle::butterfly::{self, signature};

use super::ByteMap;
use super::permute::{BUTTERFLIES, Permute};

/// The stages of a transpose of sixteen registers, less the first.
const MAX_STAGES: usize = 3;

/// For each value of a stage, its permute and the places of its operands in the stage before.
pub type Stage = Vec<(Permute, [usize; 2])>;

/// A network of permutes.
pub struct Network {
    /// Values that one instruction makes from the sources.
    pub leaves: Vec<ByteMap>,
    /// The stages in the order that they run; the last makes the goals.
    pub stages: Vec<Stage>,
}

/// A network that makes `goals`, with leaves that `is_cheap` accepts.
pub fn network(goals: &[ByteMap], is_cheap: &impl Fn(&ByteMap) -> bool) -> Option<Network> {
    within(goals, MAX_STAGES, is_cheap)
}

fn within(goals: &[ByteMap], stages: usize, is_cheap: &impl Fn(&ByteMap) -> bool) -> Option<Network> {
    if goals.iter().all(|goal| signature(goal).count_ones() <= 2) {
        return goals.iter().all(is_cheap).then(|| Network { leaves: goals.to_vec(), stages: Vec::new() });
    }
    let stages = stages.checked_sub(1)?;
    let order = butterfly::order(goals);
    let mut kinds = [1, 2, 4, 8].into_iter().flat_map(|lane| BUTTERFLIES.map(|motion| (motion, lane)));
    kinds.find_map(|(motion, lane)| {
        let permute = |second| Permute { motion: motion(second), lane, size: 16 };
        [false, true].into_iter().find_map(|lone_second| {
            let (stage, operands) =
                butterfly::stage(goals, &order, |second, at| permute(second).byte(at), lone_second, 0)?;
            let mut network = within(&operands, stages, is_cheap)?;
            network.stages.push(stage.into_iter().map(|(second, places)| (permute(second), places)).collect());
            Some(network)
        })
    })
}
