//! Inline assembly, as GCC does it: the operands go through the register allocator, and the template stays text.
//!
//! Each operand gets the cheapest place that its constraint offers: a constant, else a register, else memory. The
//! statement becomes one instruction whose registers have placements, and whose text has a hole for each register's
//! number. A clobber is one more result, which is written early and which nothing reads, so the allocator and the frame
//! need no rule for it.
//!
//! ```text
//! %sum = call i64 asm "add $0, $1, $2", "=r,r,rI,~{x19}"(i64 %a, i64 5)
//!
//! %x1, %x2 = assembly %x0     ; in [any, x19, any]: "add x{0}, x{2}, 5"
//! ```
//!
//! The labels of `asm goto` are local to the statement. Each leads to code that sets the exit, and the IR's `switch` on
//! that does the rest.

mod blank;
mod choice;
mod syntax;
mod template;

use riffle_ir::{AsmOperand, AsmRole, AsmSource, Assembly, CallId, Callee, Sign, Type, Value};

use self::choice::Choice;
pub use self::syntax::{Code, Syntax};
pub use self::template::{Spelling, Text};
use super::{Lower, Lowered, Parts, Place};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{self, Inst, Placement, Reg, RegClass, RegKind, RegSet, Role, Transfer};

/// The instruction for a statement, as it is put together. Its results come first, so an input's index is not known
/// until they all are.
#[derive(Default)]
struct Statement {
    regs: Vec<(Reg, Placement)>,
    result_count: usize,
    /// Registers that the allocator does not hand out, each with the operand that is copied to it before the template,
    /// or from it afterwards.
    relays: Vec<(Reg, usize)>,
}

impl Statement {
    fn add(&mut self, reg: Reg, placement: Placement) -> usize {
        self.regs.push((reg, placement));
        self.regs.len() - 1
    }
}

/// An operand, with its type and the indexes of the registers that the statement leaves its value in.
struct Operand<'a> {
    constraint: &'a AsmOperand,
    source: AsmSource,
    ty: Type,
    choice: Choice,
    results: std::ops::Range<usize>,
}

impl Operand<'_> {
    /// The type whose registers the template sees.
    fn carrier(&self) -> Type {
        match self.choice {
            Choice::Registers(class, _) => carrier_in(class, self.ty),
            Choice::Named(reg) => carrier_in(reg.class(), self.ty),
            _ => self.ty,
        }
    }
}

/// An integer of 128 bits has two general registers, but one vector register holds it, as it does a float of that size.
fn carrier_in(class: RegClass, ty: Type) -> Type {
    if class == RegClass::Vector && ty == Type::I128 { Type::F128 } else { ty }
}

impl<I: Select> Lower<'_, I> {
    pub fn lower_assembly(&mut self, call: Value, id: CallId) -> Lowered {
        let Callee::Asm(assembly) = &self.func[id].callee else { return Err(self.unsupported()) };
        let result_types = assembly.result_types(self.func.ty(call), &self.cx.types);
        if blank::is_only_a_barrier::<I>(assembly) {
            return self.lower_barrier(call, assembly, &result_types);
        }
        let mut operands = self.choose_places(call, assembly, &result_types)?;
        let mut statement = Statement::default();
        let mut spellings = Vec::new();
        for operand in &mut operands {
            spellings.push(self.add_output(operand, &mut statement)?);
        }
        let exit = (assembly.label_count() > 0).then(|| {
            let any = Placement::AnyOf(self.operand_registers(RegClass::Int));
            statement.add(self.new_reg(RegKind::Int), any)
        });
        self.add_clobbers(assembly, &mut statement)?;
        statement.result_count = statement.regs.len();
        for (number, operand) in operands.iter().enumerate() {
            if let Some(spelling) = self.add_input(call, assembly, number, operand, &mut statement)? {
                spellings[number] = spelling;
            }
        }
        for (number, operand) in operands.iter().enumerate() {
            if let Choice::Tied(output) = operand.choice {
                spellings[number] = spellings[output];
            }
        }
        let text = self.statement_text(assembly, &spellings, &statement, exit)?;
        self.push_statement(call, &statement, text)?;

        let mut results = self.take_outputs(call, &operands, &statement)?;
        results.extend(exit.map(|index| statement.regs[index].0));
        self.define(call, &results);
        Ok(())
    }

    /// The type of what an indirect operand points to; `void` if the call does not say.
    fn element_type(&self, call: Value, argument: usize) -> Type {
        let site = self.func[call].op.call().map(|id| &self.func[id].signature);
        site.and_then(|site| site.params[argument].attrs.element_type).unwrap_or(Type::VOID)
    }

    /// Gives an output in registers its results. Returns the spelling of any operand, as far as that is known yet.
    fn add_output(&mut self, operand: &mut Operand, statement: &mut Statement) -> Lowered<Spelling> {
        let early = operand.constraint.role == AsmRole::Output { early: true };
        let (class, placement) = match operand.choice {
            Choice::Spelled(spelling) => return Ok(spelling),
            Choice::Registers(class, set) if operand.constraint.is_output() => {
                (class, if early { Placement::Early(set) } else { Placement::AnyOf(set) })
            }
            Choice::Named(reg) if operand.constraint.is_output() => match self.is_allocatable(reg) {
                true => (reg.class(), if early { Placement::EarlyFixed(reg) } else { Placement::Fixed(reg) }),
                false => (RegClass::Int, Placement::AnyOf(self.operand_registers(RegClass::Int))),
            },
            _ => return Ok(Spelling::Flags),
        };
        let first = statement.regs.len();
        for kind in self.part_kinds(operand.carrier()) {
            statement.add(self.new_reg(kind_in(class, kind)), placement);
        }
        operand.results = first..statement.regs.len();
        Ok(self.register_spelling(operand, class, first, statement))
    }

    /// Whether the function will have a frame pointer is not known yet, so no operand may take that.
    fn operand_registers(&self, class: RegClass) -> RegSet {
        RegSet(self.target.allocatable(class).0 & !RegSet::EMPTY.with(I::REGISTERS.frame_pointer).0)
    }

    fn is_allocatable(&self, reg: Reg) -> bool {
        self.operand_registers(reg.class()).contains(reg)
    }

    /// A reserved register is relayed through the operand at `index`.
    fn register_spelling(
        &self,
        operand: &Operand,
        class: RegClass,
        index: usize,
        statement: &mut Statement,
    ) -> Spelling {
        match operand.choice {
            Choice::Named(reg) if !self.is_allocatable(reg) => {
                statement.relays.push((reg, index));
                Spelling::Reserved(reg)
            }
            _ => Spelling::Register(class, index, self.cx.types.size(operand.ty) as u32 * 8),
        }
    }

    fn add_clobbers(&mut self, assembly: &Assembly, statement: &mut Statement) -> Lowered {
        let named_operands = assembly.operands.iter().flat_map(|operand| I::codes(&operand.codes));
        // Writing the frame pointer is the frame's concern, even as an operand.
        let frame_pointer = named_operands
            .filter(|&code| code == Code::Named(I::REGISTERS.frame_pointer))
            .map(|_| I::REGISTERS.frame_pointer);
        for reg in assembly.clobbers.iter().filter_map(|name| I::register_named(name)).chain(frame_pointer) {
            if reg == I::REGISTERS.frame_pointer && self.has_dynamic_stack() {
                return Err(self.refuse(
                    "inline assembly cannot change the frame pointer here: the function's variable-sized objects need it",
                ));
            }
            if !self.is_allocatable(reg) && reg != I::REGISTERS.frame_pointer {
                continue;
            }
            match statement.regs.iter_mut().find(|(_, placement)| placement.fixed() == Some(reg)) {
                Some((_, placement)) => *placement = Placement::EarlyFixed(reg),
                None => _ = statement.add(self.new_reg(reg.kind()), Placement::EarlyFixed(reg)),
            }
        }
        Ok(())
    }

    /// Adds what the statement reads for an operand: an input, an address, or the input that is tied to an output.
    /// Returns the operand's spelling, if this decides it.
    fn add_input(
        &mut self,
        call: Value,
        assembly: &Assembly,
        number: usize,
        operand: &Operand,
        statement: &mut Statement,
    ) -> Lowered<Option<Spelling>> {
        let tied = self.tied_input(call, assembly, number);
        let argument = if let AsmSource::Argument(index) = operand.source { Some(index) } else { None };
        let (class, placement) = match (operand.choice, argument) {
            (Choice::Memory, Some(index)) => {
                let place = self.memory_operand(call, index, operand);
                if let Some(input) = tied {
                    self.store_tied_input(call, index, input, place)?;
                }
                let any = Placement::AnyOf(self.operand_registers(RegClass::Int));
                return Ok(Some(Spelling::Memory(statement.add(self.place_reg(place), any))));
            }
            _ if operand.constraint.is_output() => {
                let parts = tied.map_or_else(Parts::new, |input| {
                    let parts = self.input_parts(input);
                    self.regrouped(parts, self.func.ty(input), operand.carrier())
                });
                for (part, result) in parts.into_iter().zip(operand.results.clone()) {
                    let part = self.moved_to(statement.regs[result].0.class(), part)?;
                    let index = statement.add(part, Placement::TiedTo(result));
                    self.register_spelling(operand, part.class(), index, statement);
                }
                return Ok(None);
            }
            (Choice::Registers(class, set), _) => (class, Placement::AnyOf(set)),
            (Choice::Named(reg), _) if self.is_allocatable(reg) => (reg.class(), Placement::Fixed(reg)),
            (Choice::Named(_), _) => (RegClass::Int, Placement::AnyOf(self.operand_registers(RegClass::Int))),
            _ => return Ok(None),
        };
        let Some(value) = argument.map(|index| self.func[call].args[index]) else { return Ok(None) };
        let parts = if operand.constraint.is_indirect {
            let place = Place::of_reg(self.reg(value));
            self.load_value(operand.ty, place)
        } else {
            self.input_parts(value)
        };
        let first = statement.regs.len();
        for part in self.regrouped(parts, operand.ty, operand.carrier()) {
            statement.add(self.moved_to(class, part)?, placement);
        }
        Ok(Some(self.register_spelling(operand, class, first, statement)))
    }

    /// A template that names the `w` register of a byte expects to find no more than the byte there.
    fn input_parts(&mut self, value: Value) -> Parts {
        let ty = self.func.ty(value);
        if ty.is_int() && !ty.is_vector() && ty.bits() < 32 {
            Parts::from_slice(&[self.extend(value, Sign::Unsigned, I::Shape::int(32))])
        } else {
            self.parts(value)
        }
    }

    /// The input that is tied to the operand of this number.
    fn tied_input(&self, call: Value, assembly: &Assembly, number: usize) -> Option<Value> {
        assembly.sources().find_map(|(operand, source)| match source {
            AsmSource::Argument(index) if operand.role == AsmRole::Tied(number) => Some(self.func[call].args[index]),
            _ => None,
        })
    }

    /// Where an operand in memory is. A value that was passed directly is put on the stack.
    fn memory_operand(&mut self, call: Value, argument: usize, operand: &Operand) -> Place {
        let value = self.func[call].args[argument];
        if operand.constraint.is_indirect {
            return Place::of_reg(self.reg(value));
        }
        let types = &self.cx.types;
        let (place, parts) = (self.stack_place(types.size(operand.ty), types.align(operand.ty)), self.parts(value));
        self.store_value(operand.ty, &parts, place);
        place
    }

    /// Puts an input in the memory of the output that it is tied to, which the argument at `index` points to.
    fn store_tied_input(&mut self, call: Value, index: usize, input: Value, place: Place) -> Lowered {
        let (types, ty, output) = (&self.cx.types, self.func.ty(input), self.element_type(call, index));
        if output != Type::VOID && types.size(output) != types.size(ty) {
            return Err(self.refuse("an input of this inline assembly is tied to an output of another size"));
        }
        let parts = self.parts(input);
        self.store_value(ty, &parts, place);
        Ok(())
    }

    /// The parts of a value as those of another type of its size, if that has another number of them.
    fn regrouped(&mut self, parts: Parts, from: Type, to: Type) -> Parts {
        let types = &self.cx.types;
        if parts.len() == self.part_kinds(to).len() || types.size(from) != types.size(to) {
            return parts;
        }
        let place = self.stack_place(types.size(from), types.align(from).max(types.align(to)));
        self.store_value(from, &parts, place);
        self.load_value(to, place)
    }

    /// The same bits in a register of another class.
    fn moved_to(&mut self, class: RegClass, reg: Reg) -> Lowered<Reg> {
        if reg.class() == class {
            return Ok(reg);
        }
        if reg.kind().bytes() > 8 {
            return Err(
                self.refuse("a vector of over 64 bits does not fit the general register of this inline assembly")
            );
        }
        let moved = self.new_reg(kind_in(class, reg.kind()));
        self.push(Inst::copy(moved, reg));
        Ok(moved)
    }

    /// The template, between the copies for reserved registers and followed by the code for its labels.
    fn statement_text(
        &self,
        assembly: &Assembly,
        spellings: &[Spelling],
        statement: &Statement,
        exit: Option<usize>,
    ) -> Lowered<Text> {
        let mut text = Text { pieces: Vec::new(), is_apple: self.target.is_apple(), is_intel: false };
        let word = |index| Spelling::Register(RegClass::Int, index, 64);
        let (outputs, inputs): (Vec<(Reg, usize)>, Vec<_>) =
            statement.relays.iter().partition(|(_, index)| *index < statement.result_count);
        // A statement that names the stack pointer wants to see it, and the variable that stands for it has no value.
        for (reg, index) in inputs.into_iter().filter(|(reg, _)| ![Reg::SP, Reg::NONE].contains(reg)) {
            I::write_move(&mut text, Spelling::Reserved(reg), word(index));
            text.push("\n\t");
        }
        text.fill::<I>(assembly, spellings).map_err(|cause| self.refuse(cause))?;
        if let Some(exit) = exit {
            for label in 0..=assembly.label_count() {
                if label > 0 {
                    text.push(&format!("\n\t{}\t", I::JUMP));
                    text.label("done");
                    text.push("\n");
                    text.label(&format!("exit{label}"));
                    text.push(":");
                }
                text.push("\n\t");
                I::write_move(&mut text, word(exit), Spelling::Number(label as i64));
            }
            text.push("\n");
            text.label("done");
            text.push(":");
        }
        for (reg, index) in outputs {
            text.push("\n\t");
            I::write_move(&mut text, word(index), Spelling::Reserved(reg));
        }
        Ok(text)
    }

    fn push_statement(&mut self, call: Value, statement: &Statement, text: Text) -> Lowered {
        let places = statement.regs.iter().map(|&(_, placement)| placement).collect();
        let widest_output = statement.regs.iter().map(|(reg, _)| reg.kind().bytes().into()).max().unwrap_or(0);
        let mut transfer = Transfer { places, widest_output, ..Transfer::default() };
        let lowest = |_, left: RegSet| left.iter().next().unwrap_or(Reg::NONE);
        if statement.regs.len() > u8::MAX.into()
            || mir::place_operands(&transfer.places, statement.result_count, lowest).is_none()
        {
            return Err(self.refuse("this inline assembly needs more registers than there are, or one of them twice"));
        }
        let has_macros = self.cx.assembly.iter().any(|line| line.contains(".macro") || line.contains(".include"));
        let (size, line) = (text.size(has_macros), self.func[call].location.line);
        transfer.assembly = Some(Box::new(mir::Assembly { pieces: text.pieces, size, line }));
        let mut inst = Inst::bare(Role::Assembly);
        inst.def_count = statement.result_count as u8;
        inst.regs.extend(statement.regs.iter().map(|&(reg, _)| reg));
        inst.extra = I::Extra::transfer(self.mir.transfers.push(transfer));
        self.push(inst);
        Ok(())
    }

    /// Reads the outputs after the statement, and stores the indirect ones. Returns the parts of the others.
    fn take_outputs(&mut self, call: Value, operands: &[Operand], statement: &Statement) -> Lowered<Parts> {
        let mut returned = Parts::new();
        for operand in operands.iter().filter(|operand| operand.constraint.is_output()) {
            let mut parts = Parts::new();
            match operand.choice {
                Choice::Memory => continue,
                Choice::Flags(cond) => parts.push(I::read_flags(self, cond)),
                _ => {
                    for (index, kind) in operand.results.clone().zip(self.part_kinds(operand.carrier())) {
                        parts.push(self.moved_to(kind.class(), statement.regs[index].0)?);
                    }
                    parts = self.regrouped(parts, operand.carrier(), operand.ty);
                }
            }
            match operand.source {
                AsmSource::Argument(index) => {
                    let place = Place::of_reg(self.operand_reg(call, index));
                    self.store_value(operand.ty, &parts, place);
                }
                _ => returned.extend(parts),
            }
        }
        Ok(returned)
    }
}

/// The kind of register of a class that holds what one of `kind` does.
fn kind_in(class: RegClass, kind: RegKind) -> RegKind {
    match (class, kind) {
        (RegClass::Int, _) => RegKind::Int,
        (RegClass::Vector, RegKind::Int) => RegKind::Vector64,
        (RegClass::Vector, kind) => kind,
    }
}
