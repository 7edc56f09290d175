//! Control: frames, calls and branches. The call stack is a list on the heap, so the host's stack stays shallow.

use std::ops::Range;

use riffle_ir::{
    Align, Attr, Attributes, Block, Callee, Constant, Context, Function, GlobalKind, Inst, MetadataKind, Module, Op,
    Signature, Symbol, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::datum::{Byte, lane_count};
use crate::memory::{Memory, Region, lay_out_globals};
use crate::pure::Expansion;
use crate::{Cause, Datum, Int, Lane, Options, Outcome, Stop, require};

/// What a call frame costs beyond its values.
const FRAME_OVERHEAD: u64 = 128;

/// A module's globals and the memory that its functions have used so far.
pub struct Machine<'m> {
    pub(crate) cx: &'m Context,
    pub(crate) options: Options,
    pub(crate) memory: Memory,
    /// The byte of the next `freeze` of poison.
    pub(crate) frozen_byte: u8,
    /// Whether any `freeze` has met poison.
    pub has_frozen_poison: bool,
    pub(crate) expansions: FxHashMap<(Op, Type, Type), Expansion>,
    addresses: Vec<u64>,
    globals: Range<u64>,
    /// Each function's symbol and body, by its address.
    functions: FxHashMap<u64, (Symbol, Option<&'m Function>)>,
    steps_left: u64,
    /// The blocks that have been branched to.
    reached: FxHashSet<(Symbol, Block)>,
}

struct Frame<'m> {
    func: &'m Function,
    values: Vec<Option<Datum>>,
    block: Block,
    /// The index in the block of the instruction that is running.
    position: usize,
    stack_mark: u64,
    varargs: u64,
    /// The memory that the values take.
    charged: u64,
}

enum Flow<'m> {
    Continue,
    Enter(Frame<'m>),
    Return(Datum),
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, options: Options) -> Result<Machine<'m>, Stop> {
        Machine::with_functions(&module.cx, &module.functions, options)
    }

    /// A machine that runs these bodies. Of two bodies for one symbol, the later counts.
    pub fn with_functions(
        cx: &'m Context,
        bodies: impl IntoIterator<Item = &'m Function>,
        options: Options,
    ) -> Result<Machine<'m>, Stop> {
        let (addresses, globals) = lay_out_globals(cx, options.arbitrary);
        let mut machine = Machine {
            cx,
            options,
            memory: Memory::new(options.memory, options.arbitrary),
            frozen_byte: options.arbitrary,
            has_frozen_poison: false,
            expansions: FxHashMap::default(),
            addresses,
            globals,
            functions: FxHashMap::with_capacity_and_hasher(cx.globals.len(), Default::default()),
            steps_left: options.steps,
            reached: FxHashSet::default(),
        };
        for (symbol, global) in &cx.globals {
            let address = machine.address_of(symbol);
            match &global.kind {
                _ if address == 0 => {}
                GlobalKind::Function { .. } => _ = machine.functions.insert(address, (symbol, None)),
                GlobalKind::Variable { ty, initializer: Some(contents), constant, .. } => {
                    machine.initialize(address, *ty, contents, *constant)?;
                }
                GlobalKind::Variable { .. } => machine.memory.declare(address, global.name.clone()),
                GlobalKind::Alias { .. } | GlobalKind::Removed => {}
            }
        }
        for body in bodies {
            machine.functions.insert(machine.address_of(body.symbol), (body.symbol, Some(body)));
        }
        Ok(machine)
    }

    pub fn address_of(&self, symbol: Symbol) -> u64 {
        self.addresses.get(symbol.as_u32() as usize).copied().unwrap_or_default()
    }

    /// Makes a buffer with these contents and exactly this alignment, and returns its address.
    pub fn buffer(&mut self, contents: &[u8], align: Align) -> Result<u64, Stop> {
        let address = self.memory.allocate(Region::Heap, contents.len() as u64, align, 0)?;
        self.fill_buffer(address, contents);
        Ok(address)
    }

    /// Makes a buffer at an address of the caller's choice, which must lie between 2³⁸ and 2⁴⁴, apart from others.
    pub fn buffer_at(&mut self, address: u64, contents: &[u8]) -> Result<(), Stop> {
        self.memory.allocate_at(address, contents.len() as u64, 0)?;
        self.fill_buffer(address, contents);
        Ok(())
    }

    fn fill_buffer(&mut self, address: u64, contents: &[u8]) {
        if let Some(buffer) = self.memory.allocation(address) {
            buffer.bytes.iter_mut().zip(contents).for_each(|(byte, &bits)| *byte = Byte::new(bits));
        }
    }

    /// The span of a buffer's addresses that have been read, written or promised to be dereferenceable.
    pub fn touched(&self, buffer: u64) -> Option<Range<u64>> {
        self.memory.touched(buffer).map(|(start, end)| start..end)
    }

    /// Whether a branch has led to this block.
    pub fn has_reached(&self, function: Symbol, block: Block) -> bool {
        self.reached.contains(&(function, block))
    }

    /// Whether an address is one that the machine chose, for a symbol, the heap or the stack.
    pub fn has_placed(&self, address: u64) -> bool {
        self.globals.contains(&address) || self.memory.has_placed(address)
    }

    /// The bytes at an address; `None` for one with any poison.
    pub fn bytes(&self, address: u64, size: u64) -> Result<Vec<Option<u8>>, Stop> {
        Ok(self.memory.peek(address, size)?.iter().map(|byte| (byte.poison == 0).then_some(byte.bits)).collect())
    }

    pub fn load(&self, ty: Type, address: u64) -> Result<Datum, Stop> {
        Ok(self.load_value(ty, address)?)
    }

    /// Calls a function of the module. Memory keeps what the call did, however it ends.
    pub fn call(&mut self, symbol: Symbol, args: &[Datum]) -> Result<Datum, Stop> {
        match self.functions.get(&self.address_of(symbol)) {
            Some(&(_, Some(body))) => self.run(body, args),
            _ => Err(self.no_body(symbol).into()),
        }
    }

    /// Calls a body, which need not be one of the module's.
    pub fn run(&mut self, func: &'m Function, args: &[Datum]) -> Result<Datum, Stop> {
        let fits = |(&param, arg): (&Value, &Datum)| lane_count(&self.cx.types, func.ty(param)) == arg.0.len();
        require(
            args.len() == func.params.len() && func.params.iter().zip(args).all(fits),
            "arguments of the wrong type",
        )?;
        self.steps_left = self.options.steps;
        let mut frames = vec![self.enter(func, &func.signature, args.to_vec())?];
        let result = self.run_frames(&mut frames).map_err(|cause| {
            let at = frames.last();
            let line =
                at.and_then(|at| at.func[at.block].insts.get(at.position).map(|&inst| at.func[inst].location.line));
            Stop { cause, function: at.map(|at| at.func.symbol), line: line.unwrap_or(0) }
        });
        frames.into_iter().rev().for_each(|frame| self.leave(&frame));
        result
    }

    fn initialize(&mut self, address: u64, ty: Type, contents: &Constant, constant: bool) -> Outcome<()> {
        self.memory.allocate_at(address, self.cx.types.size(ty), 0)?;
        if *contents != Constant::ZERO {
            self.for_each_leaf(ty, contents, |machine, ty, at, leaf| machine.store_value(ty, address + at, &leaf))?;
        }
        self.memory.allocation(address).into_iter().for_each(|variable| variable.writable = !constant);
        Ok(())
    }

    pub(crate) fn block_address(&self, function: Symbol, label: u32) -> u64 {
        self.address_of(function) + 1 + u64::from(label)
    }

    pub(crate) fn no_body(&self, symbol: Symbol) -> Cause {
        Cause::Unsupported(format!("@{}, which has no body", self.cx[symbol].name))
    }

    pub(crate) fn spend(&mut self, steps: u64) -> Outcome<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Cause::StepLimit)?;
        Ok(())
    }

    /// An upper bound on the memory that a value of `ty` takes.
    fn footprint(&self, ty: Type) -> u64 {
        let (size, lanes) = self.measure(ty);
        lanes.saturating_mul(size_of::<Lane>() as u64).saturating_add(size)
    }

    /// The bytes of a value, and an upper bound on its lanes.
    fn measure(&self, ty: Type) -> (u64, u64) {
        if ty.is_aggregate() { [self.cx.types.size(ty); 2].into() } else { (ty.bytes().into(), ty.lanes().into()) }
    }

    /// Checks that there is room and time to make a value of `ty`.
    pub(crate) fn charge_value(&mut self, ty: Type) -> Outcome<()> {
        if ty.is_aggregate() {
            let bytes = self.footprint(ty);
            self.memory.take(bytes)?;
            self.memory.give_back(bytes);
        }
        self.spend((self.measure(ty).0 / 8).max(ty.lanes().into()))
    }

    fn enter(&mut self, func: &'m Function, site: &Signature, mut args: Vec<Datum>) -> Outcome<Frame<'m>> {
        let stack_mark = self.memory.stack_mark();
        let agrees = site.params.iter().zip(&func.params).all(|(passed, &param)| passed.ty == func.ty(param));
        require(
            agrees && args.len() >= func.params.len() && site.result.ty == func.signature.result.ty,
            "a call of the wrong type",
        )?;
        let varargs = self.pass_variadic(
            site.params.get(func.params.len()..).unwrap_or_default(),
            &args.split_off(func.params.len()),
        )?;
        let charged = (func.values.len() * size_of::<Option<Datum>>()) as u64 + FRAME_OVERHEAD;
        self.spend(func.values.len() as u64 / 8)?;
        self.memory.take(charged)?;
        let values = vec![None; func.values.len()];
        let mut frame = Frame { func, values, block: func.entry(), position: 0, stack_mark, varargs, charged };
        for (index, (&param, mut arg)) in func.params.iter().zip(args).enumerate() {
            if let Some(declared) = func.signature.params.get(index) {
                arg = self.promised(arg, &declared.attrs)?;
                if let Some(ty) = declared.attrs.byval {
                    let (size, align) = (self.cx.types.size(ty), Align::of(self.cx.types.align(ty)));
                    let copy = self.memory.allocate(Region::Stack, size, declared.attrs.align.unwrap_or(align), 0)?;
                    self.copy(copy, arg.word(0)?, size, false)?;
                    arg = Datum::scalar(copy);
                }
            }
            self.define(&mut frame, param, arg)?;
        }
        Ok(frame)
    }

    fn leave(&mut self, frame: &Frame) {
        self.memory.release_stack(frame.stack_mark);
        self.memory.give_back(frame.charged);
    }

    /// Holds an argument or a result to its attributes.
    fn promised(&self, mut value: Datum, attrs: &Attributes) -> Outcome<Datum> {
        let keeps = |lane: &Int| {
            !(attrs.has(Attr::NONNULL) && *lane == Int::ZERO)
                && attrs.align.is_none_or(|align| lane.low().is_multiple_of(align.bytes().into()))
                && attrs.range.is_none_or(|(ty, low, high)| is_in_range(ty, lane, low, high))
        };
        value.0.iter_mut().for_each(|lane| _ = lane.take_if(|lane| !keeps(lane)));
        require(
            !attrs.has(Attr::NOUNDEF) || value.0.iter().all(Option::is_some),
            "poison where `noundef` is promised",
        )?;
        if attrs.dereferenceable > 0 {
            self.memory.read(value.word(0)?, attrs.dereferenceable)?;
        }
        Ok(value)
    }

    /// Holds a result to its `!range`, `!nonnull` and `!noundef`.
    fn hold_to_metadata(&self, inst: &Inst, result: &mut Datum) -> Outcome<()> {
        let mut must_be_defined = false;
        let mut poison_if =
            |breaks: &dyn Fn(&Int) -> bool| result.0.iter_mut().for_each(|lane| _ = lane.take_if(|lane| breaks(lane)));
        for (kind, node) in self.cx.metadata.attached(inst.metadata) {
            match kind {
                MetadataKind::Range => {
                    let bounds: Vec<u128> =
                        self.cx.metadata.operands(*node).iter().filter_map(|bound| bound.int()).collect();
                    let is_listed =
                        |lane: &Int| bounds.chunks_exact(2).any(|pair| is_in_range(inst.ty, lane, pair[0], pair[1]));
                    poison_if(&|lane| !bounds.is_empty() && !is_listed(lane));
                }
                MetadataKind::Other(name) if &**name == "nonnull" => poison_if(&|lane| *lane == Int::ZERO),
                MetadataKind::Other(name) => must_be_defined |= &**name == "noundef",
                _ => {}
            }
        }
        require(!must_be_defined || result.0.iter().all(Option::is_some), "poison where `noundef` is promised")
    }

    fn define(&mut self, frame: &mut Frame, value: Value, mut datum: Datum) -> Outcome<()> {
        let inst = &frame.func[value];
        self.hold_to_metadata(inst, &mut datum)?;
        if frame.values[value.as_u32() as usize].replace(datum).is_none() {
            let bytes = self.footprint(inst.ty);
            self.memory.take(bytes)?;
            frame.charged += bytes;
        }
        Ok(())
    }

    /// Makes sure that the frame holds `value`, which may be a constant.
    fn prepare(&mut self, frame: &mut Frame, value: Value) -> Outcome<()> {
        if frame.values[value.as_u32() as usize].is_none() {
            let constant = frame.func.constant(value).ok_or(Cause::Undefined("a use before its definition"))?;
            let datum = self.constant(frame.func.ty(value), constant)?;
            self.define(frame, value, datum)?;
        }
        Ok(())
    }

    fn run_frames(&mut self, frames: &mut Vec<Frame<'m>>) -> Outcome<Datum> {
        while let Some(frame) = frames.last_mut() {
            match self.step(frame)? {
                Flow::Continue => {}
                Flow::Enter(callee) => frames.push(callee),
                Flow::Return(result) => {
                    let result = self.promised(result, &frame.func.signature.result.attrs)?;
                    self.leave(frame);
                    frames.pop();
                    let Some(caller) = frames.last_mut() else { return Ok(result) };
                    self.finish(caller, result)?;
                }
            }
        }
        unreachable!("the last return ends the run")
    }

    /// Gives the running instruction its result, and moves on.
    fn finish(&mut self, frame: &mut Frame, mut result: Datum) -> Outcome<()> {
        let func = frame.func;
        let value = func[frame.block].insts[frame.position];
        if let Some(site) = func[value].op.call() {
            result = self.promised(result, &func[site].signature.result.attrs)?;
        }
        self.define(frame, value, result)?;
        frame.position += 1;
        if matches!(func[value].op, Op::Invoke(_)) { self.branch(frame, 0) } else { Ok(()) }
    }

    fn step(&mut self, frame: &mut Frame<'m>) -> Outcome<Flow<'m>> {
        let func = frame.func;
        let block = &func[frame.block];
        let value = *block.insts.get(frame.position).ok_or(Cause::Undefined("a block without a terminator"))?;
        let inst = &func[value];
        self.charge_value(inst.ty)?;
        self.spend((inst.args.len() + block.succs.len() * usize::from(inst.op.is_terminator())) as u64 / 8)?;
        inst.args.iter().try_for_each(|&arg| self.prepare(frame, arg))?;
        let mut args = SmallVec::<[&Datum; 4]>::new();
        for arg in &inst.args {
            args.push(frame.values[arg.as_u32() as usize].as_ref().expect("it has just been prepared"));
        }
        let successor = match inst.op {
            Op::Jump => 0,
            Op::Branch => 1 - args[0].word(0)? as usize,
            Op::Switch => args[0]
                .word(0)
                .map(|_| args[1..].iter().position(|case| *case == args[0]).map_or(0, |case| case + 1))?,
            Op::IndirectBranch => {
                let address = args[0].word(0)?;
                let named =
                    |&to: &Block| func[to].label.is_some_and(|label| self.block_address(func.symbol, label) == address);
                block.succs.iter().position(named).ok_or(Cause::Undefined("an indirect branch to no listed block"))?
            }
            Op::Return => return Ok(Flow::Return(args.first().copied().cloned().unwrap_or_default())),
            Op::Unreachable => return Err(Cause::Undefined("reaching `unreachable`")),
            op => {
                let result = match op.call().map(|site| &*func[site]) {
                    Some(site) => match &site.callee {
                        Callee::Pointer => {
                            let promised = args[1..].iter().zip(&site.signature.params);
                            let passed = promised.map(|(&arg, param)| self.promised(arg.clone(), &param.attrs));
                            let passed = passed.collect::<Outcome<Vec<_>>>()?;
                            match *self
                                .functions
                                .get(&args[0].word(0)?)
                                .ok_or(Cause::Undefined("a call of no function"))?
                            {
                                (_, Some(body)) => return self.enter(body, &site.signature, passed).map(Flow::Enter),
                                (symbol, None) => {
                                    let result = self.library_call(symbol, &site.signature, &passed)?;
                                    self.with_chosen_floats(inst.ty, inst.flags, result)
                                }
                            }
                        }
                        Callee::Intrinsic(name) => {
                            let result = self.intrinsic(name, &site.signature, &args)?;
                            self.with_chosen_floats(inst.ty, inst.flags, result)
                        }
                        Callee::Asm(assembly) => self.blank_assembly(assembly, &site.signature, &args)?,
                    },
                    None if op.is_pure() => self.pure(func, inst, &args)?,
                    None => self.access(func, inst, &args, frame.varargs)?,
                };
                drop(args);
                return self.finish(frame, result).map(|()| Flow::Continue);
            }
        };
        drop(args);
        self.branch(frame, successor).map(|()| Flow::Continue)
    }

    /// Moves to a successor. Its phis all read before any is written.
    fn branch(&mut self, frame: &mut Frame, successor: usize) -> Outcome<()> {
        let func = frame.func;
        let target = func[frame.block].succs[successor];
        let edge =
            func.pred_index(target, frame.block).ok_or(Cause::Undefined("an edge that its target does not list"))?;
        self.spend(edge as u64 / 32)?;
        self.reached.insert((func.symbol, target));
        let mut incoming = SmallVec::<[_; 4]>::new();
        for phi in func.phis(target) {
            let source = func[phi].args[edge];
            self.charge_value(func.ty(phi))?;
            self.prepare(frame, source)?;
            incoming.push((phi, frame.values[source.as_u32() as usize].clone().unwrap_or_default()));
        }
        (frame.block, frame.position) = (target, incoming.len());
        incoming.into_iter().try_for_each(|(phi, datum)| self.define(frame, phi, datum))
    }
}

/// Whether a lane lies from `low` up to but not including `high`, wrapping.
fn is_in_range(ty: Type, lane: &Int, low: u128, high: u128) -> bool {
    let past_low = |number: &Int| (number - Int::from(low)).wrap(ty.lane_bits());
    past_low(lane) < past_low(&high.into())
}
