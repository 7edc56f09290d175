//! Random functions through the allocator and its checker, and the cases where no move should be needed.

use fastrand::Rng;
use riffle_codegen::machine::cfg::Cfg;
use riffle_codegen::machine::frequency;
use riffle_codegen::regalloc::{apply, check, decide};
use smallvec::SmallVec;

use crate::Target;
use crate::mir::RegKind::{Int, Vector64, Vector128};
use crate::mir::*;

type Allocation = riffle_codegen::regalloc::Allocation<Target>;

const ALL: RegSet = reg::REGISTERS.allocatable;
const KINDS: [RegKind; 3] = [Int, Vector64, Vector128];
const AT_BASE: Extra = Extra::Mem(Address::Offset(0));

/// Builds a function block by block.
struct Builder {
    func: Function,
    block: Block,
}

impl Builder {
    fn new<const N: usize>(fixed: [Reg; N]) -> (Builder, [Reg; N]) {
        let mut func = Function::default();
        let block = func.new_block();
        func.layout.push(block);
        let params = fixed.map(|reg| func.new_reg(reg.kind()));
        let mut builder = Builder { func, block };
        builder.transfer(Opcode::Entry, &params, &[], &fixed);
        (builder, params)
    }

    fn push(&mut self, op: Opcode, shape: Shape, defs: &[Reg], uses: &[Reg], extra: Extra) {
        self.func.blocks[self.block].insts.push(Inst::new(op, shape, defs, uses, extra));
    }

    fn op(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Reg {
        let def = self.func.new_reg(shape.kind());
        self.push(op, shape, &[def], uses, extra);
        def
    }

    fn regs(&mut self, count: usize) -> Vec<Reg> {
        (0..count).map(|_| self.func.new_reg(Vector128)).collect()
    }

    fn transfer(&mut self, op: Opcode, defs: &[Reg], uses: &[Reg], fixed: &[Reg]) -> &mut Transfer {
        let clobbers = if op == Opcode::Call { reg::REGISTERS.call_clobbered } else { RegSet::default() };
        let id = self.func.transfers.push(Transfer {
            places: fixed.iter().copied().map(crate::mir::Placement::Fixed).collect(),
            clobbers,
            ..Transfer::default()
        });
        self.push(op, Shape::X, defs, uses, Extra::Transfer(id));
        &mut self.func.transfers[id]
    }

    fn branch(&mut self, condition: Option<Reg>, succs: &[Block]) {
        self.push(condition.map_or(Opcode::B, |_| Opcode::Cbnz), Shape::X, &[], condition.as_slice(), Extra::None);
        succs.iter().for_each(|&succ| self.func.add_edge(self.block, succ));
    }

    /// Allocates, checks, and returns the function as it was and the allocation.
    fn allocate(mut self, allocatable: RegSet) -> (Function, Allocation) {
        let cfg = Cfg::order(&mut self.func);
        frequency::estimate(&mut self.func, &cfg);
        let allocation = decide(&self.func, &cfg, allocatable);
        if let Err(fault) = check(&self.func, &allocation) {
            panic!("{fault}\n{:?}", self.func);
        }
        (self.func, allocation)
    }

    fn count_moves(self) -> usize {
        self.allocate(ALL).1.move_count()
    }
}

struct Generator {
    builder: Builder,
    rng: Rng,
    /// The values whose definitions dominate the place being written.
    scope: Vec<Reg>,
    /// How far back in `scope` inputs are taken from, which sets the pressure.
    reach: usize,
}

impl Generator {
    fn pick(&mut self, kind: RegKind) -> Reg {
        let recent = self.scope.iter().rev().filter(|reg| reg.kind() == kind);
        let found: Vec<Reg> = recent.take(self.reach).copied().collect();
        self.rng.choice(found).unwrap_or_else(|| self.builder.op(Opcode::Undef, Shape::of_kind(kind), &[], Extra::None))
    }

    fn picks(&mut self, kind: RegKind, count: usize) -> Vec<Reg> {
        (0..count).map(|_| self.pick(kind)).collect()
    }

    fn instruction(&mut self) {
        let (kind, length) = (KINDS[self.rng.usize(..3)], self.rng.usize(2..=4));
        let (base, mut vectors) = (self.pick(Int), self.picks(Vector128, length));
        let (one, three) = (vec![Vector128], self.picks(Vector128, 3));
        let step = Address::PostIndex(16 * length as i32);
        let (op, shape, defs, uses, extra) = match self.rng.u8(..16) {
            0 => (Opcode::MovImm, Shape::X, vec![Int], vec![], Extra::Imm(1 << self.rng.u8(..20) | 1)),
            1 => (Opcode::Movi, Shape::V2D, one, vec![], Extra::Imm(0)),
            2 => (Opcode::Undef, Shape::of_kind(kind), vec![kind], vec![], Extra::None),
            3 => (Opcode::Mla, Shape::V4S, one, three, Extra::None),
            4 => (Opcode::Mla, Shape::V8H, one, three, Extra::Lane(1)),
            5 => (Opcode::Bif, Shape::V16B, one, three, Extra::None),
            6 => (Opcode::Tbx, Shape::V16B, one, [&three[..1], &vectors, &three[1..2]].concat(), Extra::None),
            7 => (Opcode::Ld1, Shape::V4S, [vec![Vector128; length], vec![Int]].concat(), vec![base], Extra::Mem(step)),
            8 => (Opcode::St1, Shape::V4S, vec![], [vectors, vec![base]].concat(), AT_BASE),
            9 => {
                vectors.push(base);
                let op = [Opcode::Ld2, Opcode::Ld3, Opcode::Ld4][length - 2];
                (op, Shape::V4S, vec![Vector128; length], vectors, Extra::MemLane(Address::Offset(0), 1))
            }
            10 => (Opcode::Str, Shape::X, vec![Int], vec![self.pick(Int), base], Extra::Mem(step)),
            11 => (
                Opcode::AtomicRmw,
                Shape::X,
                vec![Int],
                self.picks(Int, 2),
                Extra::Atomic(AtomicOp::Add, Order::Relaxed),
            ),
            12 if self.rng.bool() => return self.call(false),
            _ => (
                Opcode::Add,
                [Shape::X, Shape::V2S, Shape::V4S][kind as usize],
                vec![kind],
                self.picks(kind, 2),
                Extra::None,
            ),
        };
        let defs: Vec<Reg> = defs.into_iter().map(|kind| self.builder.func.new_reg(kind)).collect();
        self.builder.push(op, shape, &defs, &uses, extra);
        self.scope.extend(defs);
    }

    fn call(&mut self, unwinds_to_pad: bool) {
        let mut fixed = vec![reg::x(0), reg::v(0)];
        let results = [Int, Vector64].map(|kind| self.builder.func.new_reg(kind));
        let mut args = Vec::new();
        for number in 0..self.rng.u8(..8) {
            let kind = KINDS[self.rng.usize(..3)];
            args.push(self.pick(kind));
            fixed.push(Reg::physical(kind.class(), number));
        }
        if self.rng.bool() {
            args.push(self.pick(Int));
        }
        self.builder.transfer(Opcode::Call, &results, &args, &fixed).unwinds_to_pad = unwinds_to_pad;
        if !unwinds_to_pad {
            self.scope.extend(results);
        }
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(..12) {
            match self.rng.u8(..16) {
                0 | 1 if depth > 0 => self.diamond(depth - 1),
                2 if depth > 0 => self.cycle(depth - 1),
                _ => self.instruction(),
            }
        }
    }

    fn add_phis(&mut self, block: Block) {
        for _ in 0..self.rng.usize(..self.reach) {
            let def = self.builder.func.new_reg(KINDS[self.rng.usize(..3)]);
            self.builder.func.blocks[block].phis.push(Phi { def, args: SmallVec::new() });
        }
    }

    fn feed_phis(&mut self, block: Block) {
        for index in 0..self.builder.func.blocks[block].phis.len() {
            let arg = self.pick(self.builder.func.blocks[block].phis[index].def.kind());
            self.builder.func.blocks[block].phis[index].args.push(arg);
        }
    }

    fn branch(&mut self, succs: &[Block]) {
        succs.iter().for_each(|&succ| self.feed_phis(succ));
        let condition = (succs.len() == 2).then(|| self.pick(Int));
        self.builder.branch(condition, succs);
    }

    fn enter(&mut self, block: Block) {
        self.builder.block = block;
        self.scope.extend(self.builder.func.blocks[block].phis.iter().map(|phi| phi.def));
    }

    /// Two arms, of which the second may be missing, may be a landing pad, or may make a cycle with two entries.
    fn diamond(&mut self, depth: u32) {
        let [left, right, join] = [(); 3].map(|()| self.builder.func.new_block());
        let form = self.rng.u8(..4);
        self.add_phis(join);
        self.add_phis(right);
        if form == 0 {
            self.feed_phis(right);
            self.call(true);
            self.builder.branch(None, &[left, right]);
            self.builder.func.blocks[right].catches = Some(Box::default());
        } else {
            self.branch(&[left, if form == 1 { join } else { right }]);
        }
        let outer = self.scope.len();
        for (arm, other) in [(left, right), (right, left)].into_iter().take(if form == 1 { 1 } else { 2 }) {
            self.enter(arm);
            if form == 0 && arm == right {
                let caught = [Int, Int].map(|kind| self.builder.func.new_reg(kind));
                self.builder.transfer(Opcode::LandingPad, &caught, &[], &[reg::x(0), reg::x(1)]);
                self.scope.extend(caught);
            }
            self.region(depth);
            self.branch(&[join, other][..if form == 2 { 2 } else { 1 }]);
            self.scope.truncate(outer);
        }
        self.enter(join);
    }

    fn cycle(&mut self, depth: u32) {
        let [header, exit] = [(); 2].map(|()| self.builder.func.new_block());
        self.add_phis(header);
        self.branch(&[header]);
        self.enter(header);
        self.region(depth);
        self.branch(&[header, exit]);
        self.enter(exit);
    }
}

fn random_function(seed: u64) -> Builder {
    let mut rng = Rng::with_seed(seed);
    let (builder, params) = Builder::new([reg::x(0), reg::x(1), reg::v(0), reg::v(1)]);
    let mut generator = Generator { builder, reach: [2, 6, 20, 60][rng.usize(..4)], rng, scope: params.to_vec() };
    (0..3).for_each(|_| generator.region(2));
    let results = [generator.pick(Int), generator.pick(Vector128)];
    generator.builder.transfer(Opcode::Return, &[], &results, &[reg::x(0), reg::v(0)]);
    generator.builder
}

#[test]
fn random_functions_pass_the_checker() {
    // The small set has just room for a call, and for tuples only if they wrap.
    let few = RegSet(0xf000_01ff << 32 | 0x18_03ff);
    for seed in 0..200 {
        let (mut func, allocation) = random_function(seed).allocate(if seed % 2 == 0 { few } else { ALL });
        apply(&mut func, allocation);
        for inst in func.blocks.values().flat_map(|data| &data.insts) {
            assert!(!inst.regs.iter().any(|reg| reg.is_virtual()), "seed {seed}: {inst:?}");
        }
    }
}

#[test]
fn the_checker_notices_a_lost_move() {
    let (mut builder, [a, b]) = Builder::new([reg::x(0), reg::x(1)]);
    builder.transfer(Opcode::Call, &[], &[b, a], &[reg::x(0), reg::x(1)]);
    builder.transfer(Opcode::Return, &[], &[a], &[reg::x(0)]);
    let (func, allocation) = builder.allocate(ALL);
    let faulty: Vec<Allocation> = (0..).map_while(|index| allocation.without_move(index)).collect();
    assert!(faulty.len() > 2 && faulty.iter().all(|allocation| check(&func, allocation).is_err()));
}

#[test]
fn a_tuple_wraps_from_v31_to_v0() {
    let (mut builder, [base, last, first]) = Builder::new([reg::x(0), reg::v(31), reg::v(0)]);
    builder.push(Opcode::St2, Shape::V4S, &[], &[last, first, base], AT_BASE);
    builder.transfer(Opcode::Return, &[], &[], &[]);
    assert_eq!(builder.count_moves(), 0);
}

#[test]
fn a_value_twice_in_a_tuple_is_copied_once() {
    let (mut builder, [base, value]) = Builder::new([reg::x(0), reg::v(0)]);
    builder.push(Opcode::St2, Shape::V4S, &[], &[value, value, base], AT_BASE);
    builder.transfer(Opcode::Return, &[], &[], &[]);
    assert_eq!(builder.count_moves(), 1);
}

#[test]
fn a_loop_that_fits_has_no_moves() {
    let (mut builder, [start, factor]) = Builder::new([reg::x(0), reg::v(1)]);
    let zero = builder.op(Opcode::Movi, Shape::V2D, &[], Extra::Imm(0));
    let [body, exit] = [(); 2].map(|()| builder.func.new_block());
    builder.branch(None, &[body]);
    builder.block = body;
    let (pointer, sum, loaded) = (builder.func.new_reg(Int), builder.regs(1)[0], builder.regs(3));
    builder.push(Opcode::Ld3, Shape::V8H, &loaded, &[pointer], AT_BASE);
    let next_sum = builder.op(Opcode::Mla, Shape::V8H, &[sum, loaded[0], factor], Extra::Lane(0));
    let chosen = builder.op(Opcode::Bsl, Shape::V16B, &[factor, loaded[2], loaded[1]], Extra::None);
    let others = [0, 1].map(|_| builder.op(Opcode::Add, Shape::V8H, &[chosen, factor], Extra::None));
    builder.push(Opcode::St3, Shape::V8H, &[], &[others[0], chosen, others[1], pointer], AT_BASE);
    let next = builder.op(Opcode::Add, Shape::X, &[pointer], Extra::Imm(48));
    builder.branch(Some(next), &[body, exit]);
    let phis = [(pointer, [start, next]), (sum, [zero, next_sum])];
    builder.func.blocks[body].phis = phis.map(|(def, args)| Phi { def, args: args.into() }).to_vec();
    builder.block = exit;
    builder.transfer(Opcode::Return, &[], &[next_sum], &[reg::v(0)]);
    assert_eq!(builder.count_moves(), 0);
}

#[test]
fn only_half_vectors_stay_in_registers_across_a_call() {
    for (shape, is_spilled) in [(Shape::V2S, false), (Shape::V4S, true)] {
        let (mut builder, [param]) = Builder::new([reg::v(0)]);
        let value = builder.op(Opcode::Add, shape, &[param, param], Extra::None);
        builder.transfer(Opcode::Call, &[], &[], &[]);
        builder.transfer(Opcode::Return, &[], &[value], &[reg::v(0)]);
        assert_eq!(builder.allocate(ALL).1.slot_count() > 0, is_spilled);
    }
}
