//! A symbolic checker, by abstract interpretation: proves an allocation right, knowing nothing of how it was found.
//!
//! The function is run on names instead of numbers: each register and slot holds the set of values that it is known to
//! equal. Paths meet by intersection until nothing changes. Every input must then be found in its register, and every
//! operand must obey its instruction's constraints.
//!
//! After `r1 = copy r0`, where r0 holds `%a`, both hold `%a`. If a call then clobbers both, a use of `%a` in r1 is an error.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::moves::{Move, Place};
use super::units::{reg_of, unit_of};
use super::{Allocation, FOLDED};
use crate::isa::{Effects, Isa};
use crate::mir::{self, Block, Function, Inst, Placement, Reg, RegClass, Role, Transfer};

type Names = SmallVec<[Reg; 2]>;
type Contents = BTreeMap<Place, Names>;

struct Checker<'a, I: Isa> {
    func: &'a Function<I>,
    allocation: &'a Allocation<I>,
    undefined: FxHashSet<Reg>,
    /// Each block's position in the layout, its first point and its first operand.
    positions: SecondaryMap<Block, (usize, u32, usize)>,
    edges: FxHashMap<(Block, Block), &'a [Move]>,
    entries: Vec<Option<Contents>>,
    /// The blocks to run again, by position.
    pending: BTreeSet<usize>,
}

pub fn check<I: Isa>(func: &Function<I>, allocation: &Allocation<I>) -> Result<(), String> {
    let mut checker = Checker {
        func,
        allocation,
        undefined: FxHashSet::default(),
        positions: SecondaryMap::new(),
        edges: allocation.edges.iter().map(|edge| ((edge.from, edge.to), &edge.steps[..])).collect(),
        entries: vec![None; func.layout.len()],
        pending: BTreeSet::from([0]),
    };
    let (mut point, mut operand) = (0, 0);
    for (position, &block) in func.layout.iter().enumerate() {
        checker.positions[block] = (position, point, operand);
        let insts = &func.blocks[block].insts;
        point += 2 * (insts.len() as u32 + 1);
        operand += insts.iter().map(|inst| inst.regs.len()).sum::<usize>();
        checker.undefined.extend(insts.iter().filter(|inst| inst.role() == Role::Undef).map(|inst| inst.regs[0]));
    }
    // Operands that read the same undefined value must find the same bits.
    let mut read = FxHashSet::default();
    for &reg in func.layout.iter().flat_map(|&block| &func.blocks[block].insts).flat_map(Inst::uses) {
        if checker.undefined.contains(&reg) && !read.insert(reg) {
            checker.undefined.remove(&reg);
        }
    }
    checker.entries[0] = Some(Contents::new());
    // Knowledge only shrinks, so a fault on any visit is a fault at the end.
    while let Some(position) = checker.pending.pop_first() {
        let block = func.layout[position];
        checker.run_block(block).map_err(|fault| format!("in {block}, {fault}"))?;
    }
    Ok(())
}

impl<I: Isa> Checker<'_, I> {
    fn run_block(&mut self, block: Block) -> Result<(), String> {
        let (data, allocation) = (&self.func.blocks[block], self.allocation);
        let (position, mut point, mut operand) = self.positions[block];
        let mut contents = self.entries[position].clone().unwrap_or_default();
        let mut edits =
            allocation.edits[allocation.edits.partition_point(|edit| edit.point < point)..].iter().peekable();
        let mut unwinding = None;
        for inst in &data.insts {
            point += 2;
            while let Some(edit) = edits.next_if(|edit| edit.point <= point) {
                self.run_move(&edit.step, &mut contents)?;
            }
            let regs = &allocation.operands[operand..][..inst.regs.len()];
            operand += regs.len();
            if !allocation.drops(inst) && inst.role() != Role::KeepAlive {
                self.run_inst(inst, regs, &mut contents).map_err(|fault| format!("{inst:?} as {regs:?}: {fault}"))?;
            }
            if self.func.transfer(inst).is_some_and(|call| call.unwinds_to_pad) {
                unwinding = Some(contents.clone());
            }
        }
        for (index, &succ) in data.succs.iter().enumerate() {
            let contents = if index == 1 { unwinding.as_ref().unwrap_or(&contents) } else { &contents };
            self.follow_edge(block, succ, contents.clone())?;
        }
        Ok(())
    }

    fn run_move(&self, step: &Move, contents: &mut Contents) -> Result<(), String> {
        let bytes = |reg: Reg| reg.kind().bytes();
        let fits = |place| match place {
            Place::Unit(unit) => reg_of(unit).class() == step.value.class(),
            Place::Slot(slot) => bytes(step.value) <= self.allocation.slots[slot as usize],
            Place::Remade => self.allocation.recipes.get(&step.value).is_some_and(Inst::is_rematerializable),
            Place::Anything => self.undefined.contains(&step.value),
            Place::Operand(_) => true,
        };
        let touches_register = [step.from, step.to]
            .iter()
            .any(|place| matches!(place, Place::Unit(_) | Place::Anything | Place::Operand(_)));
        if !(fits(step.from) && fits(step.to) && touches_register) {
            return Err(format!("no instruction does {step:?}"));
        }
        let mut names = match step.from {
            Place::Remade | Place::Anything => smallvec![step.value],
            from => contents.get(&from).cloned().unwrap_or_default(),
        };
        // A narrow move keeps the low half only; a phi that is wider than its argument asks for no more.
        names.retain(|name| *name == step.value || bytes(*name) <= bytes(step.value));
        contents.insert(step.to, names);
        Ok(())
    }

    fn run_inst(&self, inst: &Inst<I>, regs: &[Reg], contents: &mut Contents) -> Result<(), String> {
        let transfer = self.func.transfer(inst);
        check_constraints(inst, transfer, regs)?;
        let defs = inst.defs().len();
        for ((index, value), &reg) in
            (0..).zip(&inst.regs).zip(regs).skip(defs).filter(|((_, value), _)| value.is_virtual())
        {
            let folded = contents.remove(&Place::Operand(index));
            let names = if reg == FOLDED { folded.as_ref() } else { contents.get(&Place::Unit(unit_of(reg))) };
            if !self.undefined.contains(value) && !names.is_some_and(|names| names.contains(value)) {
                return Err(format!("{reg:?} holds {names:?}, not {value:?}; does its definition dominate this use?"));
            }
        }
        if let Some(Transfer { clobbers, .. }) = transfer {
            if clobbers.iter().any(|reg| reg.class() == RegClass::Vector) {
                let registers = contents.range_mut(..Place::Slot(0));
                registers.for_each(|(_, names)| names.retain(|name| name.kind().bytes() <= 8));
            }
            for reg in clobbers.iter() {
                contents.remove(&Place::Unit(unit_of(reg)));
            }
        }
        for scratch in I::REGISTERS.scratch.iter() {
            contents.remove(&Place::Unit(unit_of(scratch)));
        }
        for (&value, &reg) in inst.defs().iter().zip(regs).filter(|(value, _)| value.is_virtual()) {
            contents.insert(Place::Unit(unit_of(reg)), smallvec![value]);
        }
        Ok(())
    }

    fn follow_edge(&mut self, from: Block, to: Block, mut contents: Contents) -> Result<(), String> {
        let data = &self.func.blocks[to];
        for step in self.edges.get(&(from, to)).copied().unwrap_or_default() {
            if data.catches.is_some() && I::REGISTERS.exception.iter().any(|&reg| step.to == Place::Unit(unit_of(reg)))
            {
                return Err(format!("{step:?} overwrites the exception"));
            }
            self.run_move(step, &mut contents)?;
        }
        if !data.phis.is_empty()
            && let Some(index) = data.preds.iter().position(|&pred| pred == from)
        {
            let phis: FxHashSet<Reg> = data.phis.iter().map(|phi| phi.def).collect();
            let mut heirs = FxHashMap::<Reg, Names>::default();
            data.phis.iter().for_each(|phi| heirs.entry(phi.args[index]).or_default().push(phi.def));
            for names in contents.values_mut() {
                let inherited: Names = names.iter().filter_map(|name| heirs.get(name)).flatten().copied().collect();
                names.retain(|name| !phis.contains(name));
                names.extend(inherited);
            }
        }
        let position = self.positions[to].0;
        let mut changed = self.entries[position].is_none();
        self.entries[position].get_or_insert_with(|| contents.clone()).retain(|place, names| {
            let count = names.len();
            names.retain(|name| contents.get(place).is_some_and(|arriving| arriving.contains(name)));
            changed |= names.len() < count;
            !names.is_empty()
        });
        self.pending.extend(changed.then_some(position));
        Ok(())
    }
}

fn check_constraints<I: Isa>(inst: &Inst<I>, transfer: Option<&Transfer>, regs: &[Reg]) -> Result<(), &'static str> {
    let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
    let (defs, uses) = regs.split_at(inst.defs().len());
    let suits = |(&value, &reg): (&Reg, &Reg)| match value.is_virtual() {
        true => {
            reg == FOLDED || !reg.is_virtual() && reg.class() == value.class() && ![Reg::NONE, Reg::SP].contains(&reg)
        }
        false => reg == value,
    };
    require(inst.regs.iter().zip(regs).all(suits), "an operand is in the wrong file")?;
    require(
        (0..defs.len()).all(|at| defs[at] == Reg::NONE || !defs[..at].contains(&defs[at])),
        "two results share a register",
    )?;
    if let Some(transfer) = transfer {
        let is_placed = |(&place, &reg): (&Placement, &Reg)| match place {
            Placement::TiedTo(result) => reg == regs[result],
            _ => place.choices().contains(reg),
        };
        let is_overwritten = |(&place, &reg): (&Placement, &Reg)| {
            let early = transfer.places.iter().zip(defs);
            let mut early = early.filter(|(place, _)| matches!(place, Placement::Early(_) | Placement::EarlyFixed(_)));
            matches!(place, Placement::AnyOf(_)) && early.any(|(_, &def)| def == reg)
        };
        let operands = transfer.places.iter().zip(regs);
        require(!operands.clone().skip(defs.len()).any(is_overwritten), "a result overwrites an input")?;
        return require(operands.clone().all(is_placed), "an operand is not in a register that it may have");
    }
    require(!regs.iter().any(|&reg| I::REGISTERS.scratch.contains(reg)), "a scratch register is an operand")?;
    let constraints = inst.constraints();
    let at = |operand: u8| regs[operand as usize];
    let tied = match constraints.commuting.is_empty() {
        true => constraints.tied.iter().all(|&(def, used)| at(def) == at(used)),
        false => constraints.commuting.clone().any(|used| at(used) == defs[0]),
    };
    require(
        constraints.fixed.iter().all(|&(operand, fixed)| at(operand) == fixed),
        "an operand is not in its fixed register",
    )?;
    require(tied, "tied operands differ")?;
    let mut neighbours =
        constraints.tuples.iter().flat_map(|tuple| regs[tuple.start as usize..tuple.end as usize].windows(2));
    require(
        neighbours.all(|pair| (pair[0].number() + 1) % mir::FILE_SIZE == pair[1].number()),
        "a tuple is not consecutive",
    )?;
    require(
        constraints.confined.is_none_or(|(operand, set)| set.contains(at(operand))),
        "an operand is not among its choices",
    )?;
    let is_overwritten = |(index, reg): (u8, &Reg)| {
        let may_share =
            constraints.tied.iter().any(|tie| tie.1 == index) || constraints.fixed.iter().any(|fixed| fixed.0 == index);
        !may_share && defs.contains(reg)
    };
    require(
        !constraints.early_clobber || !(inst.def_count..).zip(uses).any(is_overwritten),
        "a result overwrites an input",
    )?;
    let is_stored =
        |base| inst.effects().contains(Effects::STORE) && uses.first() == Some(&base) && uses[1..].contains(&base);
    require(
        !I::updated_base(inst).is_some_and(|_| is_stored(defs[defs.len() - 1])),
        "a written-back base is also stored",
    )
}
