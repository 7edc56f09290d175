//! What the tests of side exits may read, in a loop that can end before its count.
//!
//! The source reads nothing past its exit. But a load cannot fault if each aligned granule, a register wide, that it
//! touches holds an element that the source reads. So unless their memory is known to be readable, the tests read one
//! granule of each array in a step. All other loads wait until the step is sure to be whole.
//!
//! - A search of one array starts with the granule of its first element, and masks the lanes before that.
//! - If iterations may be repeated, a step over two arrays starts at each boundary of either, and so overlaps the last.
//! - Otherwise all the arrays must lie alike in their granules, which is tested.
//!
//! In the last two cases a scalar loop does the first iterations.

use riffle_ir::{Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};

use super::Missed;
use super::flatten::Flat;
use super::skeleton::Skeleton;
use super::step::{self, Pace, Stage};
use crate::body::{Lanes, Role, is_packable_in_memory};
use crate::emit::{Emitter, Reducer, Scratch, lane_numbers};
use crate::plan::{NodeKind, Plan, dedup};

pub(super) struct Granules {
    loads: Lanes,
    /// The iterations in a step.
    pub width: u32,
    pub approach: Approach,
}

/// How the first step comes to start at a boundary.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Approach {
    Masked,
    Alternating,
    Aligned,
}

/// Checks that a plan's side exits can be tested ahead of time. Returns how, if that needs granules.
pub(super) fn needed(flat: &Flat, plan: &Plan, can_repeat: bool) -> Result<Option<Granules>, Missed> {
    let body = &flat.body;
    let mut loads = Lanes::from_slice(&flat.side_exits);
    for (node, _) in plan.nodes.iter().zip(plan.feeding(&flat.side_exits)).filter(|(_, feeds)| *feeds) {
        let value = node.lanes[0];
        if body.role(value) == Role::Serial {
            return Err(Missed::SideExit("the test depends on the iteration before"));
        }
        if node.kind != NodeKind::Lanewise || !body.func.is_speculatable(value) && body.facts[value].source.is_none() {
            return Err(Missed::SideExit(
                "the test divides, calls or looks something up, which cannot be done ahead of time",
            ));
        }
        loads.extend(node.operands.iter().flat_map(|&operand| plan.demands[operand].lanes.iter().copied()));
    }
    if loads.iter().any(|&value| body.role(value) == Role::Serial) {
        return Err(Missed::SideExit("the test depends on the iteration before"));
    }
    loads.retain(|&mut value| body.is_load(value));
    dedup(&mut loads);
    // Neighbours are loaded together.
    let is_tested = |load: &&Value| loads.iter().any(|&other| body.place(other).0 == body.place(**load).0);
    if !body.may_leave || plan.loads.iter().filter(is_tested).all(|load| flat.readable.contains(load)) {
        return Ok(None);
    }
    if flat.side_exits.iter().any(|&exit| is_fed_from_after(flat, plan, exit)) {
        return Err(Missed::SideExit("the test depends on the iteration before"));
    }
    let size = body.func.ty(loads[0]).bytes();
    let is_in_sequence = |&load: &Value| {
        let ty = body.func.ty(load);
        (body.step(body.place(load).0).map(i64::unsigned_abs), ty.bytes()) == (Some(size.into()), size)
            && is_packable_in_memory(ty)
            && !ty.is_vector()
            && body.align(load).bytes() >= size.into()
            && flat.vouching.contains(&load)
    };
    if !loads.iter().all(is_in_sequence) {
        return Err(Missed::SideExit(
            "the test reads memory that may end there, and not as aligned elements of one size in a row",
        ));
    }
    let approach = match loads.len() {
        1 if flat.is_search() => Approach::Masked,
        2 if can_repeat => Approach::Alternating,
        _ => Approach::Aligned,
    };
    let lie_apart = |&a: &Value| loads.iter().any(|&b| a != b && body.place(a).0 == body.place(b).0);
    if approach == Approach::Aligned && loads.iter().any(lie_apart) {
        return Err(Missed::SideExit("the test reads neighbouring elements of memory that may end there"));
    }
    Ok(Some(Granules { loads, width: body.register_bytes / size, approach }))
}

/// Whether an exit tests what the iteration before loaded after that exit. A step's first iteration may then leave without
/// reading from the granule at all. The body's values are in the source's order.
fn is_fed_from_after(flat: &Flat, plan: &Plan, exit: Value) -> bool {
    let feeding = plan.nodes.iter().zip(plan.feeding(&[exit])).filter(|(_, feeds)| *feeds);
    let mut read = feeding.flat_map(|(node, _)| &node.operands).flat_map(|&operand| &plan.demands[operand].lanes);
    read.any(|&value| value > exit && flat.body.is_load(value))
}

/// How many elements of its granule come before the first that a load reads, in the order of the iterations.
fn skipped(emitter: &mut Emitter, load: Value) -> Value {
    let (body, (base, offset)) = (emitter.body, emitter.body.place(load));
    let start = emitter.invariant(body.func[base].args[0]);
    let mut b = emitter.setup();
    let address = b.offset(start, offset);
    let address = b.push(Op::PtrToInt, Type::I64, &[address]);
    // A load that follows a side exit may have no address in an iteration that takes it.
    let address = b.unary(Op::Freeze, address);
    let address = if body.step(base) < Some(0) { b.not(address) } else { address };
    let within = b.binary_int(Op::And, address, (body.register_bytes - 1).into());
    b.binary_int(Op::Shr(Sign::Unsigned), within, body.func.ty(load).bytes().ilog2().into())
}

/// How far this step is from the next: by turns, the two distances between the boundaries of two arrays.
pub(super) fn alternating_stride(emitter: &mut Emitter, loads: [Value; 2]) -> Value {
    let ([one, other], width) = (loads.map(|load| skipped(emitter, load)), emitter.width);
    let mut setup = emitter.setup();
    let (width, apart) = (setup.int(Type::I64, width.into()), setup.binary(Op::Sub, one, other));
    let apart = setup.unary(Op::Abs, apart);
    let (second, coincide) = (setup.binary(Op::Sub, width, apart), setup.icmp_int(IntPredicate::Eq, apart, 0));
    let first = setup.select(coincide, width, apart);
    let toggle = setup.binary(Op::Xor, first, second);
    let stride = emitter.phi(first);
    let next = emitter.builder().binary(Op::Xor, stride, toggle);
    emitter.scratch.func[stride].args.push(next);
    stride
}

/// The first iteration whose test holds, in the step that starts at `index`.
pub(super) fn first_lane(emitter: &mut Emitter, index: Value, tests: Value) -> Value {
    let bits = emitter.as_bits(tests);
    let mut b = emitter.builder();
    let lane = b.unary(Op::Cttz, bits);
    b.binary(Op::Add, index, lane)
}

impl Granules {
    pub fn pace(&self, is_counted: bool) -> Pace {
        let alternate = (self.approach == Approach::Alternating).then(|| [self.loads[0], self.loads[1]]);
        Pace::Granules { is_counted, alternate }
    }

    /// The code before the steps. Its results are whether the scalar loop must take over, the iteration at which it
    /// then does, that of the first step, and how many iterations must be done before that.
    pub fn opening(&self, source: &Function, flat: &Flat, plan: &Plan) -> Scratch {
        let mut emitter = Emitter::new(source, &flat.body, plan, self.width);
        let skips: Lanes = self.loads.iter().map(|&load| skipped(&mut emitter, load)).collect();
        let mut b = emitter.builder();
        let [zero, width] = [0, self.width].map(|number| b.int(Type::I64, number.into()));
        let (mut stops, mut stop) = (b.int(Type::I1, 0), zero);
        let (first, ahead) = match self.approach {
            Approach::Masked => {
                let first = b.binary(Op::Sub, width, skips[0]);
                (stops, stop) = self.search_first_granule(&mut emitter, flat, skips[0]);
                (first, zero)
            }
            Approach::Alternating => {
                let most_skipped = b.binary(Op::Max(Sign::Unsigned), skips[0], skips[1]);
                (b.binary(Op::Sub, width, most_skipped), width)
            }
            Approach::Aligned => {
                for &other in &skips[1..] {
                    let differs = b.icmp(IntPredicate::Ne, other, skips[0]);
                    stops = b.binary(Op::Or, stops, differs);
                }
                let first = b.binary(Op::Sub, zero, skips[0]);
                let first = b.binary_int(Op::And, first, (self.width - 1).into());
                (first, first)
            }
        };
        emitter.scratch.finish(emitter.block, &[stops, stop, first, ahead]);
        emitter.scratch
    }

    /// Whether an iteration in the first granule may leave, and one that is no later than the first that does.
    fn search_first_granule(&self, emitter: &mut Emitter, flat: &Flat, skipped: Value) -> (Value, Value) {
        let mut b = emitter.builder();
        let zero = b.int(Type::I64, 0);
        let index = b.binary(Op::Sub, zero, skipped);
        (emitter.index, emitter.steps_evenly, emitter.reads_granules) = (Some((index, index)), false, true);
        let each: Lanes = flat.side_exits.iter().map(|&test| step::leaves(emitter, test)).collect();
        let (mut b, bits) = (emitter.builder(), 8 * flat.body.register_bytes / self.width);
        let tests = each[1..].iter().fold(each[0], |all, &own| b.binary(Op::Or, all, own));
        let counting = lane_numbers(b.func, Type::int(bits).vector(self.width));
        let skipped = b.resize(skipped, bits, Sign::Unsigned);
        let skipped = b.splat(skipped, self.width);
        let is_real = b.icmp(IntPredicate::Ge(Sign::Unsigned), counting, skipped);
        let tests = b.binary(Op::And, tests, is_real);
        let found = Reducer { b, reduction: Reduction::Or, flags: Flags::empty() }.rows(&[tests], 1);
        (found, first_lane(emitter, index, tests))
    }
}

/// The code of a loop that reads granules.
pub(super) struct Approaching {
    pub approach: Approach,
    pub opening: Scratch,
    /// The scalar loop that leads up to the first step.
    pub prologue: Option<Stage>,
}

impl Approaching {
    /// Runs the steps over at most `count` iterations. With a prologue, those are at least two steps' worth.
    pub fn run(&self, skeleton: &mut Skeleton, steps: &Stage, count: Value) {
        let mut state = skeleton.start.clone();
        let [stops, stop, first, ahead] = skeleton.splice(&self.opening, &state, count)[..] else {
            unreachable!("an opening has four results")
        };
        state[0] = stop;
        skeleton.go_scalar_if(stops, &state);
        state[0] = skeleton.start[0];
        if let Some(prologue) = &self.prologue {
            state = skeleton.run_unless_at(&prologue.scratch, &state, ahead);
            let has_stopped = skeleton.b.icmp(IntPredicate::Ne, state[0], ahead);
            skeleton.go_scalar_if(has_stopped, &state);
        }
        state[0] = first;
        // A search may look past its count, within a granule.
        let limit = if self.approach == Approach::Masked {
            let is_done = skeleton.b.icmp(IntPredicate::Ge(Sign::Unsigned), first, count);
            skeleton.go_scalar_if(is_done, &state);
            count
        } else {
            skeleton.b.binary_int(Op::Add, count, 1 - i128::from(steps.shape.width))
        };
        let state = skeleton.splice(&steps.scratch, &state, limit);
        skeleton.go_scalar(state);
    }
}
