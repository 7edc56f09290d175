//! A function's body: its blocks, the names of its values, and its operands.
//!
//! A value that is used before its definition gets a placeholder, which the definition replaces. Phi operands are put
//! in the order of the predecessors at the end. A constant that needs code, such as the address of a thread-local,
//! is computed at the start of the entry block.

use std::ops::{Deref, DerefMut, Range};

use cranelift_entity::SecondaryMap;
use riffle_ir::{
    Attachments, Block, BlockData, Constant, Flags, Function, Inst, Location, NodeId, Op, Param, Type, Value,
};
use rustc_hash::FxHashMap;

use super::Parser;
use super::calls::Callees;
use super::constants::{Members, composite, is_expression_word};
use super::cursor::{Cursor, Name, Parsed, fault};
use super::globals::Definition;
use super::locals::{Local, Locals};
use super::metadata::AttachmentList;
use crate::spelling::GRANULE;

/// A body gets room for a value on each line and this many more, up to a limit, as lines may be blank.
const SPARE_VALUES: u32 = 6;
const MOST_RESERVED: u32 = 1 << 18;
/// Longer attachments are not looked up before they are read.
const LONGEST_RECALLED: usize = 96;

/// What one thread keeps from body to body.
pub(super) struct Worker<'a, 'm> {
    pub parser: Parser<'a, 'm>,
    pub callees: Callees<'a>,
    /// The arguments of the call being read.
    pub arguments: Vec<Param>,
    locals: Locals<'a>,
    /// Each phi with its offset and its part of `incoming`.
    pub phis: Vec<(Value, usize, Range<usize>)>,
    pub incoming: Vec<(Value, Block)>,
    /// The instructions of the block being read.
    insts: Vec<Value>,
    /// What the ends of lines, from their first attachment on, have turned out to mean.
    endings: FxHashMap<&'a [u8], Attachments>,
}

impl<'a, 'm> Worker<'a, 'm> {
    pub fn new(parser: Parser<'a, 'm>) -> Self {
        let (callees, arguments, locals, phis, incoming, insts, endings) = Default::default();
        Worker { parser, callees, arguments, locals, phis, incoming, insts, endings }
    }

    pub fn read_body(&mut self, definition: &Definition<'a>) -> Parsed<Function> {
        let expected = (definition.line_count + SPARE_VALUES).min(MOST_RESERVED);
        self.locals.clear(expected as usize);
        self.phis.clear();
        self.incoming.clear();
        self.insts.clear();
        self.parser.resume_at(definition.body);
        let mut func = Function::with_room(definition.symbol, definition.signature.clone(), expected as usize);
        func.personality = definition.personality;
        let (block, location) = (func.entry(), Location::default());
        let (prelude, scope_declarations) = Default::default();
        let mut body = Body {
            worker: self,
            func,
            block,
            location,
            prelude,
            in_constant: false,
            scope_declarations,
            awaited: 0,
            forwarded: false,
        };
        body.read(definition)?;
        Ok(body.func)
    }
}

/// The limit on the nesting of constants bounds the recursion.
fn has_difference(constant: &Constant) -> bool {
    match constant {
        Constant::Elements(elements) => elements.iter().any(has_difference),
        _ => matches!(constant, Constant::Difference(..)),
    }
}

pub(super) struct Body<'w, 'a, 'm> {
    pub worker: &'w mut Worker<'a, 'm>,
    pub func: Function,
    pub block: Block,
    location: Location,
    /// The instructions that compute constants.
    prelude: Vec<Value>,
    /// Whether new instructions go to the prelude.
    in_constant: bool,
    /// The position in the layout of each `llvm.experimental.noalias.scope.decl`.
    pub scope_declarations: Vec<usize>,
    /// How many names are used but not yet defined.
    awaited: usize,
    forwarded: bool,
}

impl<'a, 'm> Deref for Body<'_, 'a, 'm> {
    type Target = Parser<'a, 'm>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.worker.parser
    }
}

impl DerefMut for Body<'_, '_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.worker.parser
    }
}

impl<'a> Body<'_, 'a, '_> {
    fn read(&mut self, definition: &Definition<'a>) -> Parsed<()> {
        for (index, (name, offset)) in definition.params.iter().enumerate() {
            self.define(name.clone(), self.func.params[index], true, *offset)?;
        }
        self.expect(b'{')?;
        let (mut lines, mut is_entry) = (definition.lines, true);
        while is_entry || !self.eat(b'}') {
            if self.sees("uselistorder") {
                self.skip_line();
                continue;
            }
            self.start_block(std::mem::take(&mut is_entry))?;
            while self.worker.insts.last().is_none_or(|&last| !self.func[last].op.is_terminator()) {
                self.location.line = lines.at_nearby(self.offset());
                self.statement(lines.line_end())?;
            }
            self.func[self.block].insts = self.worker.insts.clone();
            self.worker.insts.clear();
        }
        self.finish()
    }

    fn start_block(&mut self, is_entry: bool) -> Parsed<()> {
        let start = self.offset();
        let label = self.label()?;
        let name = self.worker.locals.name_or_next(label);
        let slot = self.worker.locals.slot(&name);
        self.block = match *slot {
            Local::Unseen if is_entry => self.func.entry(),
            Local::Unseen => self.func.blocks.push(BlockData::default()),
            Local::AwaitedBlock(block, _) => {
                self.awaited -= 1;
                block
            }
            _ => return fault(start, format!("`%{name}` is already a name in this function")),
        };
        *slot = Local::Block(self.block);
        if !is_entry {
            self.func.layout.push(self.block);
        }
        if let Name::Text(text) = name {
            self.func.block_names.insert(self.block, &text);
        }
        Ok(())
    }

    /// An instruction with its name and attachments, or a debug record.
    fn statement(&mut self, line_end: usize) -> Parsed<()> {
        let start = self.offset();
        let name = match self.peek() {
            b'#' => return self.skip_token().and_then(|()| self.skip_group()),
            b'%' => {
                let name = self.name()?;
                self.expect(b'=')?;
                Some(name)
            }
            _ => None,
        };
        let (first_inst, first_value) = (self.worker.insts.len(), self.func.values.len());
        let result = self.instruction()?;
        if self.peek() == b',' {
            self.attachments(first_inst, line_end)?;
        }
        match result.filter(|&value| self.func.ty(value) != Type::VOID) {
            Some(value) => {
                let is_new = value.as_u32() as usize >= first_value && self.func[value].block.is_some();
                self.define(name, value, is_new, start)
            }
            None if name.is_some() => fault(start, "this instruction has no result to name"),
            None => Ok(()),
        }
    }

    /// Reads the attachments of the instructions from `first` on, which are one in the text.
    fn attachments(&mut self, first: usize, line_end: usize) -> Parsed<()> {
        let ending =
            self.rest().get(..line_end.wrapping_sub(self.offset())).filter(|rest| rest.len() <= LONGEST_RECALLED);
        if let Some(&known) = ending.and_then(|ending| self.worker.endings.get(ending)) {
            let mut after = self.cursor;
            after.resume_at(line_end);
            if after.peek() != b',' {
                self.worker.insts[first..].last().into_iter().for_each(|&last| self.func[last].metadata = known);
                self.cursor = after;
                return Ok(());
            }
        }
        let start = self.offset();
        let (mut list, mut debug, mut granule) = (AttachmentList::new(), None, false);
        while self.eat(b',') {
            match self.attachment()? {
                ("dbg", node) => debug = Some(node),
                (GRANULE, _) => granule = true,
                other => list.push(other),
            }
        }
        // A node that is written in place is a new one each time.
        let is_plain = debug.is_none() && !granule && list.iter().all(|(_, node)| node.as_u32() < NodeId::FIRST_ADDED);
        let metadata = self.attach(list);
        if let Some(ending) = ending.filter(|&ending| is_plain && ending == self.since(start).as_bytes()) {
            self.worker.endings.insert(ending, metadata);
        }
        for &value in &self.worker.insts[first..] {
            self.func[value].location.debug = debug.into();
        }
        if let Some(&last) = self.worker.insts[first..].last() {
            let inst = &mut self.func[last];
            inst.metadata = metadata;
            if granule && matches!(inst.op, Op::Load(_)) {
                inst.op = Op::GranuleLoad;
            }
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, name: Option<Name<'a>>, value: Value, is_new: bool, offset: usize) -> Parsed<()> {
        let name = self.worker.locals.name_or_next(name);
        match std::mem::replace(self.worker.locals.slot(&name), Local::Value(value)) {
            Local::Unseen => {}
            Local::AwaitedValue(placeholder, first_use) => {
                self.expect_type(&name, value, self.func.ty(placeholder), first_use as usize)?;
                if self.func.resolve(value) == placeholder {
                    return fault(offset, format!("`%{name}` is defined as itself"));
                }
                self.func.replace(placeholder, value);
                (self.awaited, self.forwarded) = (self.awaited - 1, true);
            }
            _ => return fault(offset, format!("`%{name}` is already a name in this function")),
        }
        if is_new && let Name::Text(text) = name {
            self.func.value_names.insert(value, &text);
        }
        Ok(())
    }

    #[inline]
    fn expect_type(&self, name: &Name<'_>, value: Value, ty: Type, offset: usize) -> Parsed<()> {
        match self.func.ty(value) {
            found if found == ty => Ok(()),
            found => fault(offset, format!("`%{name}` has the type {}, not {}", self.show(found), self.show(ty))),
        }
    }

    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let (block, list) = match self.in_constant {
            true => (self.func.entry(), &mut self.prelude),
            false => (self.block, &mut self.worker.insts),
        };
        let value = self.func.values.push(Inst {
            flags,
            block: block.into(),
            location: self.location,
            ..Inst::new(op, ty, args)
        });
        list.push(value);
        value
    }

    #[inline]
    pub fn typed_operand(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.operand(ty)
    }

    #[inline]
    pub fn operand(&mut self, ty: Type) -> Parsed<Value> {
        if self.peek() != b'%' || self.in_constant {
            return self.constant_operand(ty);
        }
        let (Worker { parser, locals, .. }, func) = (&mut *self.worker, &self.func);
        let known = parser.eat_numbered(|number| locals.value(number).filter(|&value| func.ty(value) == ty));
        known.map_or_else(|| self.named_operand(ty), Ok)
    }

    #[inline(never)]
    fn named_operand(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.offset();
        let name = self.name()?;
        let slot = self.worker.locals.slot(&name);
        match *slot {
            Local::Value(value) | Local::AwaitedValue(value, _) => {
                self.expect_type(&name, value, ty, start).map(|()| value)
            }
            Local::Unseen => {
                let placeholder = self.func.values.push(Inst::new(Op::Nop, ty, &[]));
                *slot = Local::AwaitedValue(placeholder, start as u32);
                self.awaited += 1;
                Ok(placeholder)
            }
            _ => fault(start, format!("`%{name}` is a block, not a value")),
        }
    }

    #[inline(never)]
    fn constant_operand(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.cursor;
        let problem = match self.constant(ty) {
            Ok(constant @ (Constant::Bits(_) | Constant::Poison | Constant::Undef)) => {
                return Ok(self.func.intern(ty, constant));
            }
            Ok(constant) if !self.needs_code(&constant) => return Ok(self.func.intern(ty, constant)),
            Ok(Constant::Address(symbol, 0)) if start.peek() == b'@' => {
                let address = self.func.intern(ty, Constant::Address(symbol, 0));
                return self.in_prelude(|this| Ok(this.emit(Op::ThreadLocal, ty, &[address], Flags::empty())));
            }
            Ok(_) => fault(start.offset(), "this constant is not supported as an operand"),
            Err(error) => Err(error),
        };
        self.cursor = start;
        let value = match (start.peek(), start.word()) {
            (b'[' | b'{' | b'<', _) => self.in_prelude(|this| this.computed_members(ty))?,
            (_, "splat") if ty.is_vector() => self.in_prelude(|this| this.computed_splat(ty))?,
            (_, word) if is_expression_word(word) => self.in_prelude(Self::constant_expression)?,
            _ => return problem,
        };
        if self.func.ty(value) != ty {
            return fault(start.offset(), format!("this constant does not have the type {}", self.show(ty)));
        }
        Ok(value)
    }

    /// A vector or aggregate in which some members need code. Those are inserted into a constant of the others.
    fn computed_members(&mut self, ty: Type) -> Parsed<Value> {
        let (mut members, mut elements, mut computed) = (Members::open(self, ty)?, Vec::new(), Vec::new());
        while let Some(member) = members.next(self)? {
            let value = self.constant_operand(member)?;
            let known = self.func.constant(value).cloned();
            if known.is_none() {
                computed.push((elements.len() as u32, value));
            }
            elements.push(known.unwrap_or(Constant::Poison));
        }
        let mut whole = self.func.intern(ty, composite(ty, elements));
        for (index, value) in computed {
            whole = if ty.is_vector() {
                let lane = self.func.int(Type::I64, index.into());
                self.emit(Op::InsertElement, ty, &[whole, value, lane], Flags::empty())
            } else {
                self.emit(Op::InsertValue(index), ty, &[whole, value], Flags::empty())
            };
        }
        Ok(whole)
    }

    fn computed_splat(&mut self, ty: Type) -> Parsed<Value> {
        self.take_word();
        self.expect(b'(')?;
        self.member_type(ty.lane())?;
        let lane = self.constant_operand(ty.lane())?;
        self.expect(b')')?;
        Ok(self.splat(lane, ty.lanes()))
    }

    fn needs_code(&self, constant: &Constant) -> bool {
        let mut thread_local = false;
        if self.scope.has_thread_locals {
            constant.for_each_symbol(|symbol| thread_local |= self.cx[symbol].thread_local.is_some());
        }
        thread_local || has_difference(constant)
    }

    fn in_prelude(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        self.reach(1)?;
        self.depth += 1;
        let outer = std::mem::replace(&mut self.in_constant, true);
        let result = read(self);
        self.in_constant = outer;
        self.depth -= 1;
        result
    }

    /// `%name`, which must be a block.
    pub fn block_operand(&mut self) -> Parsed<Block> {
        let start = self.offset();
        let name = self.name_after(b'%')?;
        let slot = self.worker.locals.slot(&name);
        match *slot {
            Local::Block(block) | Local::AwaitedBlock(block, _) => Ok(block),
            Local::Unseen => {
                let block = self.func.blocks.push(BlockData::default());
                *slot = Local::AwaitedBlock(block, start as u32);
                self.awaited += 1;
                Ok(block)
            }
            _ => fault(start, format!("`%{name}` is a value, not a block")),
        }
    }

    /// `label %name`, which becomes the current block's next successor.
    pub fn successor(&mut self) -> Parsed<()> {
        self.expect_word("label")?;
        let (from, to) = (self.block, self.block_operand()?);
        self.func[from].succs.push(to);
        if self.func[to].preds.last() != Some(&from) {
            self.func[to].preds.push(from);
        }
        Ok(())
    }

    fn finish(&mut self) -> Parsed<()> {
        if self.awaited > 0
            && let Some(offset) = self.worker.locals.first_undefined()
        {
            let name = Cursor::new(self.scope.text, offset).name()?;
            return fault(offset, format!("`%{name}` is not defined"));
        }
        self.label_blocks()?;
        self.order_phis()?;
        if !self.prelude.is_empty() {
            let entry = self.func.entry();
            self.func[entry].insts.splice(0..0, std::mem::take(&mut self.prelude));
        }
        if self.forwarded {
            self.func.compact();
        }
        self.func.scopes_span_loops = !self.declares_scope_in_loop();
        Ok(())
    }

    fn label_blocks(&mut self) -> Parsed<()> {
        let mut labels: Vec<_> = self.scope.labels.get(&self.func.symbol).into_iter().flatten().collect();
        labels.sort_by_key(|(_, label)| **label);
        for (name, &(label, offset)) in labels {
            let Local::Block(block) = *self.worker.locals.slot(name) else {
                return fault(offset, format!("that function has no block `%{name}`"));
            };
            self.func[block].label = Some(label);
        }
        Ok(())
    }

    fn order_phis(&mut self) -> Parsed<()> {
        if self.worker.phis.is_empty() {
            return Ok(());
        }
        // For each block, the last phi that named it and that phi's operand for it.
        let mut given: Vec<Option<(Value, Value)>> = vec![None; self.func.blocks.len()];
        for (phi, offset, range) in self.worker.phis.iter().cloned() {
            let mut distinct = 0;
            for &(value, pred) in &self.worker.incoming[range] {
                let value = self.func.resolve(value);
                match given[pred.as_u32() as usize].replace((phi, value)) {
                    Some((same, other))
                        if same == phi && other != value && self.func[value].block != self.func.entry().into() =>
                    {
                        return fault(offset, "this phi has two different values for one predecessor");
                    }
                    Some((same, _)) if same == phi => {}
                    _ => distinct += 1,
                }
            }
            let preds = self.func.block_of(phi).map_or(&[][..], |block| &self.func[block].preds);
            let operand =
                |pred: &Block| given[pred.as_u32() as usize].filter(|entry| entry.0 == phi).map(|entry| entry.1);
            match preds.iter().map(operand).collect() {
                Some(args) if distinct == preds.len() => self.func[phi].args = args,
                _ => {
                    return fault(
                        offset,
                        "a phi must have a value for each predecessor of its block, and for no other block",
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether an alias scope may be declared inside a loop, where it holds for one iteration only. A block can be in
    /// a loop only if some edge from it or from a later block goes to it or to an earlier one.
    fn declares_scope_in_loop(&self) -> bool {
        let func = &self.func;
        if self.scope_declarations.iter().all(|&index| index == 0) {
            return false;
        }
        let mut position = SecondaryMap::new();
        func.layout.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let mut lowest_target = vec![usize::MAX; func.layout.len() + 1];
        for (index, &block) in func.layout.iter().enumerate().rev() {
            lowest_target[index] =
                func[block].succs.iter().map(|&succ| position[succ]).fold(lowest_target[index + 1], usize::min);
        }
        self.scope_declarations.iter().any(|&index| lowest_target[index] <= index)
    }
}
