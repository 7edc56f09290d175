//! The verifier: what every pass may assume, and must leave true.
//!
//! It runs on all input, so that no pass has to distrust the IR, and after every pass in debug builds.
//! It also holds the input to the limits that keep time and memory in line with the size of the text.

mod operands;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::analysis::Dominators;
use crate::{Block, Callee, Constant, Context, Error, Function, Global, GlobalKind, Linkage, Module, Op, Type, Value};

/// The most bytes of one global variable.
pub const MAX_GLOBAL_BYTES: u64 = 1 << 32;

/// The most bytes of a struct or array that is a value, rather than a place in memory.
pub const MAX_AGGREGATE_BYTES: u64 = 1 << 14;

/// The longest chain of aliases, which also rules out a cycle.
const MAX_ALIAS_CHAIN: usize = 100;

/// Checks every global and every body.
pub fn verify_module(module: &Module) -> Result<(), Error> {
    verify_globals(&module.cx)?;
    module.functions.iter().try_for_each(|func| verify_function(func, &module.cx))
}

/// Checks what is outside the bodies.
pub fn verify_globals(cx: &Context) -> Result<(), Error> {
    cx.globals.values().try_for_each(|global| match global_fault(global, cx) {
        Some(fault) => Err(at_global(global, &fault)),
        None => Ok(()),
    })
}

fn at_global(global: &Global, fault: &str) -> Error {
    Error::new(format!("`@{}` {fault}", global.name)).at(global.line)
}

fn global_fault(global: &Global, cx: &Context) -> Option<String> {
    let aliased =
        |global: &&Global| if let GlobalKind::Alias { target, .. } = global.kind { Some(&cx[target]) } else { None };
    let is_oversized = |ty: Type| cx.types.size(ty) > MAX_AGGREGATE_BYTES;
    Some(match &global.kind {
        GlobalKind::Removed => return None,
        _ if global.name.is_empty() || global.name.contains('\0') => "has a name that no object file can hold".into(),
        _ if global.is_defined() && global.linkage == Linkage::ExternWeak => {
            "is `extern_weak`, so it cannot be defined".into()
        }
        _ if !global.is_defined() && !matches!(global.linkage, Linkage::External | Linkage::ExternWeak) => {
            "is only declared, so its linkage must be `external` or `extern_weak`".into()
        }
        GlobalKind::Variable { ty, initializer: Some(_), .. } if cx.types.size(*ty) > MAX_GLOBAL_BYTES => {
            format!("is larger than the limit of {MAX_GLOBAL_BYTES} bytes")
        }
        GlobalKind::Alias { .. }
            if !std::iter::successors(Some(global), aliased)
                .take(MAX_ALIAS_CHAIN)
                .last()
                .is_some_and(|last| last.is_defined() && aliased(&last).is_none()) =>
        {
            "must be an alias of something that this module defines".into()
        }
        GlobalKind::Function { .. } if global.thread_local.is_some() => {
            "is a function, so it cannot be thread-local".into()
        }
        GlobalKind::Function { signature, .. }
            if signature
                .params
                .iter()
                .chain([&signature.result])
                .any(|param| is_oversized(param.ty) && param.ty.is_aggregate()) =>
        {
            format!("passes an aggregate larger than the limit of {MAX_AGGREGATE_BYTES} bytes")
        }
        GlobalKind::Function { signature, .. } => format!("breaks a rule: {}", operands::passing(signature).err()?),
        _ => return None,
    })
}

/// Checks a body's control flow, types and dominance. It must be compact: no `Op::Nop` or `Op::Forward` in a block.
pub fn verify_function(func: &Function, cx: &Context) -> Result<(), Error> {
    let mut verifier = Verifier { func, cx, position: crate::table(func.values.len()) };
    verifier.layout()?;
    verifier.edges()?;
    verifier.instructions()
}

struct Verifier<'a> {
    func: &'a Function,
    cx: &'a Context,
    /// Where each instruction is in its block, from 1.
    position: SecondaryMap<Value, u32>,
}

impl Verifier<'_> {
    #[cold]
    fn fail(&self, value: Value, message: &str) -> Result<(), Error> {
        let location = self.func[value].location;
        let line = if location.line == 0 {
            self.cx.globals.get(self.func.symbol).map_or(0, |global| global.line)
        } else {
            location.line
        };
        Err(Error::new(message).at(line))
    }

    /// Reports a fault of a block at its last instruction.
    #[cold]
    fn fail_block(&self, block: Block, message: &str) -> Result<(), Error> {
        match self.func[block].insts.last() {
            Some(&last) => self.fail(last, message),
            None => Err(Error::new(format!("{block}: {message}"))),
        }
    }

    fn layout(&mut self) -> Result<(), Error> {
        let func = self.func;
        for &block in &func.layout {
            let insts = &func[block].insts;
            if func.terminator(block).is_none() {
                return self.fail_block(block, "a block must end in a terminator");
            }
            let mut leading = true;
            for (position, &value) in (1..).zip(insts) {
                let op = func[value].op;
                let fault = match op {
                    _ if self.position[value] != 0 => "an instruction is in two places",
                    _ if func.block_of(value) != Some(block) => "an instruction does not name the block that holds it",
                    Op::Param(_) | Op::Const(_) | Op::Nop | Op::Forward => {
                        "a block holds something that is no instruction"
                    }
                    Op::Phi | Op::LandingPad if !leading => {
                        "only phis may come before a phi or a `landingpad` in its block"
                    }
                    _ if op.is_terminator() && position as usize != insts.len() => "a terminator must end its block",
                    _ => {
                        (self.position[value], leading) = (position, op == Op::Phi);
                        continue;
                    }
                };
                return self.fail(value, fault);
            }
        }
        Ok(())
    }

    /// Checks that predecessors mirror successors, and that only unwinding reaches a landing pad.
    fn edges(&self) -> Result<(), Error> {
        let func = self.func;
        if let [only] = func.layout[..]
            && func[only].succs.is_empty()
            && func[only].preds.is_empty()
        {
            return Ok(());
        }
        let is_pad = |block: Block| {
            func[block].insts.iter().map(|&value| func[value].op).find(|&op| op != Op::Phi) == Some(Op::LandingPad)
        };
        let (mut exists, mut pads) = (EntitySet::with_capacity(func.blocks.len()), EntitySet::new());
        for &block in &func.layout {
            exists.insert(block);
            if is_pad(block) {
                pads.insert(block);
            }
        }
        // The predecessors that each block should have: how many, the last one counted, and a sum that mixes them.
        let mut expected = crate::table::<Block, (usize, Option<Block>, u64)>(func.blocks.len());
        let mix = |pred: Block| u64::from(pred.as_u32() + 1).pow(2);
        for &block in &func.layout {
            let invokes = func.terminator(block).is_some_and(|last| matches!(func[last].op, Op::Invoke(_)));
            for (index, &succ) in func[block].succs.iter().enumerate() {
                if !exists.contains(succ) || succ == func.entry() {
                    return self.fail_block(block, "a branch must go to a block of this function other than the entry");
                }
                if pads.contains(succ) != (invokes && index == 1) {
                    return self.fail_block(
                        block,
                        "an `invoke` must unwind to a `landingpad`, and nothing else may go to one",
                    );
                }
                let (count, last, sum) = &mut expected[succ];
                if last.replace(block) != Some(block) {
                    (*count, *sum) = (*count + 1, sum.wrapping_add(mix(block)));
                }
            }
        }
        let differs = |&&block: &&Block| {
            let (preds, (count, _, sum)) = (&func[block].preds, expected[block]);
            (count, sum) != (preds.len(), preds.iter().fold(0, |sum, &pred| mix(pred).wrapping_add(sum)))
        };
        func.layout.iter().find(differs).map_or(Ok(()), |&block| {
            self.fail_block(block, "the predecessors of a block must be the blocks that branch to it, each once")
        })
    }

    fn instructions(&self) -> Result<(), Error> {
        let func = self.func;
        let dominators = (func.layout.len() > 1).then(|| func.dominators());
        let mut types = smallvec::SmallVec::<[Type; 8]>::new();
        for value in func.insts() {
            let inst = &func[value];
            types.clear();
            for (index, &arg) in inst.args.iter().enumerate() {
                if let Err(fault) = self.availability(value, index, arg, dominators.as_deref()) {
                    return self.fail(value, fault);
                }
                types.push(func.ty(arg));
            }
            if let Err(rule) = operands::check(func, self.cx, inst, &types) {
                let types: Vec<String> = types.iter().take(8).map(Type::to_string).collect();
                let name: String = format!("{:?}", inst.op).chars().take_while(char::is_ascii_alphanumeric).collect();
                return self.fail(
                    value,
                    &format!("{rule}, but this {name} takes ({}) and gives {}", types.join(", "), inst.ty),
                );
            }
            if let Op::Asm(site) = inst.op
                && let Callee::Asm(assembly) = &func[site].callee
                && let Err(cause) = assembly.check(&func[site].signature, &self.cx.types)
            {
                return Err(Error::new(cause).at(inst.location.line));
            }
            if self.is_oversized(inst.ty) || types.iter().any(|&ty| self.is_oversized(ty)) {
                return self.fail(
                    value,
                    &format!(
                        "an aggregate value is larger than the limit of {MAX_AGGREGATE_BYTES} bytes: use `llvm.memcpy`"
                    ),
                );
            }
            if inst.op == Op::Switch && inst.args[1..].iter().collect::<FxHashSet<_>>().len() != inst.args.len() - 1 {
                return self.fail(value, "this `switch` has the same case twice");
            }
        }
        Ok(())
    }

    #[inline]
    fn is_oversized(&self, ty: Type) -> bool {
        ty.is_aggregate() && self.cx.types.size(ty) > MAX_AGGREGATE_BYTES
    }

    /// Whether operand `index` of `user` exists by the time that it is read.
    #[inline]
    fn availability(
        &self,
        user: Value,
        index: usize,
        arg: Value,
        dominators: Option<&Dominators>,
    ) -> Result<(), &'static str> {
        let func = self.func;
        match func[arg].op {
            Op::Param(_) => return Ok(()),
            Op::Const(id) => return self.constant(&func[id]),
            _ if self.position[arg] == 0 => return Err("an operand is an instruction that has been removed"),
            _ => {}
        }
        let (Some(home), Some(block)) = (func.block_of(arg), func.block_of(user)) else { return Ok(()) };
        let is_phi = func[user].op == Op::Phi;
        let Some(&reader) = (if is_phi { func[block].preds.get(index) } else { Some(&block) }) else { return Ok(()) };
        let available = match dominators {
            // An invoke's result exists only along its first edge.
            Some(dominators) if matches!(func[arg].op, Op::Invoke(_)) => {
                let normal = func[home].succs.first().copied().unwrap_or(home);
                let dominated = |block| !dominators.is_reachable(block) || dominators.dominates(normal, block);
                let only_way_in = || func[normal].preds.iter().all(|&pred| pred == home || dominated(pred));
                !dominators.is_reachable(reader)
                    || is_phi && (reader, block) == (home, normal)
                    || dominated(reader) && only_way_in()
            }
            _ if home == reader && (is_phi || self.position[arg] < self.position[user]) => true,
            Some(dominators) => {
                !dominators.is_reachable(reader)
                    || home != reader && dominators.is_reachable(home) && dominators.dominates(home, reader)
            }
            None => false,
        };
        if available { Ok(()) } else { Err("an operand's definition must come before this use on every path") }
    }

    fn constant(&self, constant: &Constant) -> Result<(), &'static str> {
        match constant {
            Constant::Address(symbol, _) if matches!(self.cx[*symbol].kind, GlobalKind::Removed) => {
                Err("an operand is a global that has been removed")
            }
            Constant::Difference(..) => Err("only an initializer may hold a difference of addresses"),
            _ => Ok(()),
        }
    }
}
