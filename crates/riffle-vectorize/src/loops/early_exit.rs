//! Decides whether a loop that leaves early becomes a `search`, and puts that in front of it.

use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Block, Function, WeighedPlan};

use super::carried::Carried;
use super::flatten::Flat;
use super::skeleton::Skeleton;
use super::{Exits, LoopVectorizer, Missed, is_steady, search};

impl LoopVectorizer<'_> {
    pub(super) fn search(
        &mut self,
        func: &mut Function,
        loops: &mut Loops,
        id: LoopId,
        mut flat: Flat,
        carried: &Carried,
        exits: &Exits,
    ) -> Result<String, Missed> {
        if loops[id].parent.is_some() && !exits.counted.iter().any(|test| is_steady(func, loops, id, test)) {
            return Err(Missed::EarlyExit("a scan of no fixed length inside another loop is likely to be short"));
        }

        // Only a load that comes before every uncounted exit is sure to be reached, and so to vouch for its granule.
        let is_reached = |block: Block| exits.uncounted.iter().all(|&exit| self.dominators.dominates(block, exit));
        if !flat.touches.iter().all(|touch| func.block_of(touch.original).is_some_and(is_reached)) {
            return Err(Missed::EarlyExit("it reads after a test that may leave"));
        }
        let mut search = search::emit(func, &mut flat, carried, !exits.counted.is_empty())?;
        [&mut search.opening, &mut search.scratch].into_iter().for_each(|scratch| scratch.improve(self.cx, self.model));
        let cost = search.scratch.price(self.cx, self.model).ok_or(Missed::Unpriced)?.body;
        let (header, latch, width) = (loops[id].header, loops[id].latches[0], search.width);
        self.weighed.push(WeighedPlan {
            width,
            cycles: cost.cycles(),
            instructions: cost.instructions,
            limit: cost.busiest,
            chosen: true,
        });

        let preheader = loops.ensure_preheader(func, id).ok_or(Missed::Shape)?;
        let mut skeleton = Skeleton::open(func, &flat, preheader, header, latch);
        let start = skeleton.start.clone();
        let passes = skeleton.build_passes(&exits.counted, &mut self.aliases.affine, false);
        // With more passes than a step has, both the first granule and the start of the second are really reached.
        let too_few = passes.map(|passes| skeleton.is_below(passes, 2 * width));
        skeleton.go_scalar_on_any(too_few.as_slice());
        skeleton.build_inputs();
        let limit = passes.map_or(start[0], |passes| skeleton.one_fewer(passes));
        let opening = skeleton.splice(&search.opening, &start, limit);
        skeleton.go_scalar_if(opening[0], &opening[1..2].into());
        let stop = skeleton.splice(&search.scratch, &opening[2..].into(), limit);
        skeleton.go_scalar(stop);
        skeleton.close();
        Ok(format!(
            "vectorized search, {width} iterations a step: {:.2} cycles an iteration",
            cost.cycles() / width as f32
        ))
    }
}
