//! How many iterations of a nest's loop may run side by side.
//!
//! Within a lane, accesses keep their order. So only a dependence between different iterations of that loop matters,
//! whatever its direction in the others. Two accesses to one array get the GCD test: if all that the other loops add
//! are whole rows, only lanes that meet in a column can collide. Where the pitch of the rows is known only at run time,
//! it must be no less than their length. Different arrays must lie apart over the whole nest.

use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::alias::{Aliases, Region};
use riffle_ir::analysis::evolution::{Count, Evolution, Span, Sweep};
use riffle_ir::analysis::polynomial::{Polynomial, is_pointer};
use riffle_ir::versions::Assumptions;
use riffle_ir::{Attachments, Value};

use super::nest::{Access, Nest, Spread};
use super::tiles::Tile;

/// No step is wider.
pub(super) const MAX_WIDTH: u32 = 64;
/// The most lanes that are carried round a lone loop.
pub(super) const MAX_CARRIED: i64 = 16;
/// Bounds the work, which grows with the square of the accesses.
const MAX_PAIRS: usize = 512;
/// No stride, offset or number of rows that is reasoned with is larger, so that no product of two overflows.
const MAX_CONSTANT: u64 = 1 << 30;

pub(super) struct Dependences {
    /// Lanes that are fewer than this apart never meet.
    pub max_width: u32,
    pub assumed: Assumptions,
    /// Whether no load can read what a store writes, so that doing an iteration twice changes nothing.
    pub can_repeat: bool,
    /// The stores that only the last iteration of their inner loop needs to make, by their places in the nest's list.
    pub sunk: Vec<usize>,
    /// In a lone loop, a load of just what the step before has stored, if a step has `max_width` lanes.
    pub reload: Option<Reload>,
    /// The loads that no loop but that of the lanes moves, and that no store meets, with where they first read.
    pub hoisted: Vec<(Value, Polynomial)>,
}

pub(super) struct Reload {
    pub load: Value,
    pub stored: Value,
    /// Where the loop first loads.
    pub start: Polynomial,
}

/// Where an access is in each iteration, where it is at all, and what those answers rest on.
#[derive(Default)]
struct Place {
    evolution: Option<Evolution>,
    span: Option<Span>,
    assumed: Assumptions,
}

pub(super) fn analyze(nest: &Nest, tile: Option<&Tile>, aliases: &Aliases) -> Option<Dependences> {
    let (func, cx, accesses) = (nest.func, nest.cx, &nest.accesses);
    let mut found = Dependences {
        max_width: MAX_WIDTH,
        assumed: nest.assumed.clone(),
        can_repeat: true,
        sunk: Vec::new(),
        reload: None,
        hoisted: Vec::new(),
    };
    if let Some(tile) = tile {
        found.assumed.extend(tile.assumed.clone());
    }
    let stores = || accesses.iter().enumerate().filter(|(_, access)| access.is_store);
    if stores().count() * accesses.len() > MAX_PAIRS {
        return None;
    }
    let mut affine = Affine::default();
    let places: Vec<Place> =
        accesses.iter().map(|access| Place::of(nest, &mut affine, access).unwrap_or_default()).collect();
    let passes = nest.evolver(&mut affine, nest.lanes.id).last_iteration(nest.lanes.id);
    // Scopes say nothing here: they hold only within one run of an innermost loop.
    let region = |access: &Access| Some(Region { metadata: Attachments::NONE, ..Region::of(func, cx, access.inst)? });
    let mut is_met = vec![false; accesses.len()];
    for (index, store) in stores() {
        let mut is_alone = true;
        for (other_index, other) in accesses.iter().enumerate() {
            // The lanes of one store are written in order, or each in a row of its own.
            let is_crosswise = tile.is_some_and(|tile| tile.crosswise.contains(&store.inst));
            let is_in_order = other_index == index && (store.home == nest.whole.id || is_crosswise);
            if is_in_order || !aliases.may_share_bytes(func, cx, region(store)?, region(other)?) {
                continue;
            }
            let (own, theirs) = (&places[index], &places[other_index]);
            let sizes = [store, other].map(|access| i64::from(access.ty.bytes()));
            [own, theirs].into_iter().for_each(|place| found.assumed.extend(place.assumed.clone()));
            let start = |place: &Place| {
                place.evolution.as_ref().map(|own| &own.start).or(place.span.as_ref().map(|span| &span.start)).cloned()
            };
            if (start(own)? - &start(theirs)?).terms.iter().any(|(product, _)| is_pointer(func, product)) {
                found.assumed.keep_apart((own.span.as_ref()?, sizes[0]), (theirs.span.as_ref()?, sizes[1]));
            } else if tile.is_some() && (is_crosswise || !other.is_store) {
                // A tile reorders its accesses, and may be done in part twice.
                return None;
            } else {
                found.limit_within(
                    nest,
                    [own.evolution.as_ref()?, theirs.evolution.as_ref()?],
                    sizes,
                    passes.as_ref(),
                )?;
                found.can_repeat &= other.is_store;
                is_met[other_index] = true;
                is_alone &= other_index == index || other.home != store.home;
            }
        }
        let stays = places[index].evolution.as_ref().is_some_and(|own| own.step(store.home).as_constant() == Some(0));
        if store.home != nest.lanes.id && stays && is_alone && nest.loops()[store.home].blocks.len() == 1 {
            found.assumed.extend(places[index].assumed.clone());
            found.sunk.push(index);
        }
    }
    for ((load, place), is_met) in accesses.iter().zip(&places).zip(is_met) {
        let Some(Evolution { start, steps }) = &place.evolution else { continue };
        let is_next = |(id, step): &(LoopId, Polynomial)| {
            *id == nest.lanes.id && step.as_constant() == Some(load.ty.bytes().into())
        };
        let is_repeated = steps.is_empty() || nest.is_interchanged() || load.home != nest.whole.id;
        let has_form = steps.is_empty() == (nest.spread(load.inst) == Spread::Uniform);
        if !load.is_store && has_form && !is_met && is_repeated && steps.iter().all(is_next) && nest.is_unconditional()
        {
            found.assumed.extend(place.assumed.clone());
            found.hoisted.push((load.inst, start.clone()));
        }
    }
    if let ([_], [(index, store)]) = (&nest.blocks[..], &stores().collect::<Vec<_>>()[..]) {
        let size = i64::from(store.ty.bytes());
        let mut earlier = places[*index].evolution.clone()?;
        earlier.start = earlier.start.offset(-size * i64::from(found.max_width));
        let is_reload = |(load, place): &(&Access, &Place)| {
            load.ty == store.ty && load.stride == Some(size.into()) && place.evolution.as_ref() == Some(&earlier)
        };
        let load = accesses.iter().zip(&places).find(is_reload)?.0.inst;
        found.reload = Some(Reload { load, stored: func[store.inst].args[0], start: earlier.start });
    }
    (found.max_width > 1).then_some(found)
}

impl Place {
    fn of(nest: &Nest, affine: &mut Affine, access: &Access) -> Option<Place> {
        let (pointer, mut evolver) = (nest.func[access.inst].address()?, nest.evolver(affine, access.home));
        let mut place =
            Place { evolution: evolver.of(pointer), span: evolver.reach(pointer), assumed: Assumptions::default() };
        place.assumed.keep_in_range(evolver.take_assumed()?);
        Some(place)
    }
}

impl Dependences {
    /// For a store and another access to one array. `passes` is the number of the last lane.
    fn limit_within(
        &mut self,
        nest: &Nest,
        [store, other]: [&Evolution; 2],
        [stored, accessed]: [i64; 2],
        passes: Option<&Count>,
    ) -> Option<()> {
        let is_small = |constant: i64| constant.unsigned_abs() <= MAX_CONSTANT;
        let (lanes, distance) = (nest.lanes.id, other.start.clone() - &store.start);
        let (stride, offset) = (store.step(lanes).as_constant()?, distance.constant);
        if other.step(lanes).as_constant() != Some(stride) || !is_small(stride) || !is_small(offset) {
            return None;
        }
        let steps = store.steps.iter().chain(&other.steps).filter(|(id, _)| *id != lanes).map(|(_, step)| step.clone());
        let moves: Vec<Polynomial> = steps.chain([distance.offset(-offset)]).collect();
        let row = match moves.iter().map(Polynomial::as_constant).collect::<Option<Vec<i64>>>() {
            Some(steps) if steps.iter().all(|&step| is_small(step)) => steps.into_iter().fold(0, gcd),
            Some(_) => return None,
            None => {
                let divides_all =
                    |pitch: &&Polynomial| moves.iter().all(|amount| quotient(amount, pitch).is_some_and(is_small));
                let sweeps = [stride, -stride].map(|step| Some(Sweep { step: step.into(), count: passes?.clone() }));
                let gaps = Span {
                    start: moves.iter().find(divides_all)?.clone(),
                    sweeps: sweeps.into_iter().collect::<Option<_>>()?,
                };
                let slack = offset.abs() + stored.max(accessed) - 1;
                self.assumed.avoid(gaps, -slack, slack);
                0
            }
        };
        let collides = |apart: i64| {
            let gap = offset + apart * stride;
            if row == 0 {
                -accessed < gap && gap < stored
            } else {
                (gap + accessed - 1).rem_euclid(row) < accessed + stored - 1
            }
        };
        if let Some(apart) = (1..self.max_width).find(|&apart| collides(apart.into()) || collides(-i64::from(apart))) {
            self.max_width = apart;
        }
        Some(())
    }
}

/// The whole number by which `unit`, which is no constant, must be multiplied to give `amount`.
fn quotient(amount: &Polynomial, unit: &Polynomial) -> Option<i64> {
    let (product, coefficient) = unit.terms.first()?;
    let factor = amount.coefficient(product).checked_div(*coefficient)?;
    (unit.times(factor) == *amount).then_some(factor)
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}
