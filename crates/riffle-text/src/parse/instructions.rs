//! Every instruction but calls. One in the text may become several, or none.

use riffle_ir::{Access, Align, Args, Constant, Flags, Op, Ordering, Sign, Type, Value, mask, protector};
use smallvec::SmallVec;

use super::body::Body;
use super::calls::CallKind;
use super::constants::{IndexWalk, Step};
use super::cursor::{Parsed, fault};
use crate::spelling::{binary, cast, flag, flags_allowed, float_predicate, int_predicate, listed, ordering, rmw, tail};

const NO_FLAGS: Flags = Flags::empty();

impl Body<'_, '_, '_> {
    /// Reads an instruction from its opcode on, and returns its result if it has one.
    pub fn instruction(&mut self) -> Parsed<Option<Value>> {
        let start = self.cursor;
        let word = self.take_word();
        let value = match word {
            "load" => self.load()?,
            "store" => self.store()?,
            "br" => self.branch()?,
            "call" => return self.call(CallKind::Call, NO_FLAGS),
            "invoke" => return self.call(CallKind::Invoke, NO_FLAGS),
            "alloca" => self.alloca()?,
            "phi" => self.phi()?,
            "ret" => {
                let ty = self.result_type()?;
                let result = if ty == Type::VOID { None } else { Some(self.operand(ty)?) };
                self.emit(Op::Return, Type::VOID, result.as_slice(), NO_FLAGS)
            }
            "switch" => self.switch()?,
            "indirectbr" => self.indirect_branch()?,
            "unreachable" => self.emit(Op::Unreachable, Type::VOID, &[], NO_FLAGS),
            "extractvalue" | "insertvalue" => self.member_access(word == "insertvalue")?,
            "landingpad" => self.landing_pad()?,
            "va_arg" => {
                let list = self.typed_operand()?;
                self.expect(b',')?;
                let ty = self.ty()?;
                self.emit(Op::VaArg, ty, &[list], NO_FLAGS)
            }
            "atomicrmw" => self.atomic_rmw()?,
            "cmpxchg" => self.compare_exchange()?,
            "fence" => {
                let (ordering, flags) = self.ordering()?;
                self.emit(Op::Fence(ordering), Type::VOID, &[], flags)
            }
            _ => match self.computation(word, false)? {
                Some(value) => value,
                None => return self.other_instruction(word, start),
            },
        };
        Ok(Some(value))
    }

    fn other_instruction(&mut self, word: &str, start: super::Cursor<'_>) -> Parsed<Option<Value>> {
        if let Some(flags) = tail::parse(word) {
            self.expect_word("call")?;
            return self.call(CallKind::Call, flags);
        }
        match word {
            "callbr" => self.call(CallKind::WithLabels, NO_FLAGS),
            "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => {
                start.fail("Windows exception handling is not supported")
            }
            _ if start.peek() == b'}' || self.peek() == b':' => {
                start.fail("the block before this has no terminator, such as `br` or `ret`")
            }
            _ => start.expected(format_args!("an instruction")),
        }
    }

    /// A constant expression that has to be computed.
    pub fn constant_expression(&mut self) -> Parsed<Value> {
        let start = self.cursor;
        let word = self.take_word();
        let Some(value) = self.computation(word, true)? else { return start.expected(format_args!("a constant")) };
        self.expect(b')')?;
        Ok(value)
    }

    /// The operations that are also constant expressions, in which every operand has a type and all are in parentheses.
    #[inline]
    fn computation(&mut self, word: &str, constant: bool) -> Parsed<Option<Value>> {
        let start = self.offset();
        let flags = self.flags();
        let op = match word {
            "getelementptr" => return self.element_address(flags, constant).map(Some),
            "icmp" => Op::ICmp(self.keyword(int_predicate::parse, "an integer predicate")?),
            "fcmp" => Op::FCmp(self.keyword(float_predicate::parse, "a float predicate")?),
            "shufflevector" => return self.open(constant).and_then(|()| self.shuffle()).map(Some),
            _ => match binary::parse(word).or_else(|| cast::parse(word)).or_else(|| listed::parse(word)) {
                Some(op) => op,
                None => return Ok(None),
            },
        };
        self.open(constant)?;
        let mut args = Args::new();
        args.push(self.typed_operand()?);
        let first = self.func.ty(args[0]);
        let ty = match op {
            _ if op.is_cast() => {
                self.expect_word("to")?;
                self.ty()?
            }
            Op::Freeze | Op::FNeg => first,
            Op::Resume => Type::VOID,
            Op::ExtractElement => {
                args.push(self.next_operand()?);
                first.lane()
            }
            Op::Select | Op::InsertElement => {
                args.extend([self.next_operand()?, self.next_operand()?]);
                self.func.ty(args[usize::from(op == Op::Select)])
            }
            _ => {
                self.expect(b',')?;
                args.push(if constant { self.typed_operand()? } else { self.operand(first)? });
                if matches!(op, Op::ICmp(_) | Op::FCmp(_)) { first.with_int(1) } else { first }
            }
        };
        if op == Op::Bitcast && ty.is_ptr() && ty == first {
            return Ok(Some(args[0]));
        }
        let flags = self.allowed(flags, op, ty, start)?;
        Ok(Some(self.emit(op, ty, &args, flags)))
    }

    fn open(&mut self, constant: bool) -> Parsed<()> {
        if constant { self.skip_expression_flags().and_then(|()| self.expect(b'(')) } else { Ok(()) }
    }

    fn keyword<T>(&mut self, meaning: fn(&str) -> Option<T>, what: &str) -> Parsed<T> {
        self.eat_with(meaning).map_or_else(|| self.expected(format_args!("{what}")), Ok)
    }

    #[inline]
    pub fn flags(&mut self) -> Flags {
        let mut flags = NO_FLAGS;
        while self.peek_second() > b'9'
            && let Some(flag) = self.eat_with(flag::parse)
        {
            flags |= flag;
        }
        flags
    }

    /// Fast-math flags where they mean nothing are dropped, since LLVM's versions disagree on where that is.
    #[inline]
    pub fn allowed(&self, flags: Flags, op: Op, ty: Type, offset: usize) -> Parsed<Flags> {
        if flags.is_empty() {
            return Ok(flags);
        }
        let allowed = flags_allowed(op, ty.kind());
        if !(allowed | Flags::FAST).contains(flags) {
            return fault(offset, "this instruction cannot have this flag");
        }
        Ok(flags & allowed)
    }

    fn next_operand(&mut self) -> Parsed<Value> {
        if self.rest().starts_with(b", ptr %") && self.eat_exactly(", ptr ") {
            return self.operand(Type::PTR);
        }
        self.expect(b',')?;
        self.typed_operand()
    }

    fn shuffle(&mut self) -> Parsed<Value> {
        let operands = [self.typed_operand()?, self.next_operand()?];
        self.expect(b',')?;
        let start = self.offset();
        let (mask_type, lanes) = self.typed_constant()?;
        let source = self.func.ty(operands[0]);
        let lane = |index| match lanes.element(index as usize) {
            Constant::Bits(lane) if lane < 2 * u128::from(source.lanes()) => Some(lane as i32),
            other => other.is_undefined().then_some(mask::POISON),
        };
        let lanes: Option<mask::Lanes> = (0..mask_type.lanes()).map(lane).collect();
        match lanes {
            Some(lanes) if source.is_vector() && mask_type.is_vector() && mask_type.lane() == Type::I32 => {
                Ok(self.emit_shuffle(operands, &lanes))
            }
            _ => fault(start, "a mask must be a vector of `i32`, each poison or a lane of the two vectors before it"),
        }
    }

    pub fn emit_shuffle(&mut self, operands: [Value; 2], lanes: &[i32]) -> Value {
        let op = Op::Shuffle(self.func.intern_mask(lanes));
        self.emit(op, self.func.ty(operands[0]).vector(lanes.len() as u32), &operands, NO_FLAGS)
    }

    /// `getelementptr`: a `PtrAdd` for each variable index, and one for each run of constant ones.
    fn element_address(&mut self, flags: Flags, constant: bool) -> Parsed<Value> {
        let flags = self.allowed(flags, Op::PtrAdd(1), Type::PTR, self.offset())?;
        self.open(constant)?;
        let mut walk = IndexWalk::new(self.stored_type()?);
        let start = self.offset();
        let mut pointer = self.next_operand()?;
        if !self.func.ty(pointer).is_ptr() {
            return fault(start, "`getelementptr` needs a pointer");
        }
        let (mut bytes, mut first) = (0i64, true);
        while self.eat_operand_comma() {
            self.eat_word("inrange");
            let start = self.offset();
            let index = self.typed_operand()?;
            let (index_type, known) = (self.func.ty(index), self.func.signed(index));
            if !index_type.is_int() {
                return fault(start, "an index must be an integer");
            }
            // A vector index makes the result a vector, and a lone index is kept as it was written.
            let widens = index_type.is_vector() && !self.func.ty(pointer).is_vector();
            let alone = std::mem::take(&mut first) && !{ self.cursor }.eat_operand_comma();
            match (walk.step(self, known, start)?, known) {
                (Step::Field(offset), _) if widens => {
                    let offset = self.func.int(index_type.with_int(64), offset.into());
                    pointer = self.offset_by(pointer, std::mem::take(&mut bytes), flags);
                    pointer = self.emit_ptr_add(pointer, offset, 1, flags);
                }
                (Step::Field(offset), _) => bytes = bytes.wrapping_add(offset as i64),
                (Step::Scaled(size), Some(count)) if !widens && !alone => {
                    bytes = bytes.wrapping_add(count.wrapping_mul(size as i64))
                }
                (Step::Scaled(size), _) => {
                    pointer = self.offset_by(pointer, std::mem::take(&mut bytes), flags);
                    pointer = self.emit_ptr_add(pointer, index, size, flags);
                }
            }
        }
        Ok(self.offset_by(pointer, bytes, flags))
    }

    fn offset_by(&mut self, pointer: Value, bytes: i64, flags: Flags) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.func.int(Type::I64, bytes.into());
        self.emit_ptr_add(pointer, bytes, 1, flags)
    }

    pub fn emit_ptr_add(&mut self, pointer: Value, index: Value, size: u64, flags: Flags) -> Value {
        let (index, scale) = match u32::try_from(size) {
            Ok(scale @ 1..) => (index, scale),
            _ => (self.emit_scaled(index, Sign::Signed, size), 1),
        };
        let shape = if self.func.ty(index).is_vector() { index } else { pointer };
        self.emit(Op::PtrAdd(scale), self.func.ty(shape).with_lane(Type::PTR), &[pointer, index], flags)
    }

    /// `count` as an `i64`, times `size`.
    fn emit_scaled(&mut self, mut count: Value, sign: Sign, size: u64) -> Value {
        let ty = self.func.ty(count).with_int(64);
        match self.func.ty(count).lane_bits() {
            64 => {}
            bits => count = self.emit(if bits < 64 { Op::Ext(sign) } else { Op::Trunc }, ty, &[count], NO_FLAGS),
        }
        let factor = self.func.int(ty, size.into());
        if size == 1 { count } else { self.emit(Op::Mul, ty, &[count, factor], NO_FLAGS) }
    }

    fn alloca(&mut self) -> Parsed<Value> {
        let ty = self.stored_type()?;
        let size = self.cx.types.size(ty);
        let (mut count, mut align) = (None, Align::of(self.cx.types.align(ty)));
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if self.sees("addrspace") {
                self.skip_address_space()?;
            } else {
                count = Some(self.typed_operand()?);
            }
        }
        let bytes = match count.map_or(Ok(1), |count| self.func.bits(count).ok_or(count)) {
            Ok(count) => self.func.int(Type::I64, count.saturating_mul(size.into()).min(u64::MAX.into()) as i128),
            Err(count) => self.emit_scaled(count, Sign::Unsigned, size),
        };
        let is_single = count.is_none_or(|count| self.func.bits(count) == Some(1));
        let flags = if is_single { protector::alloca_flags(self.cx, &self.func.signature.attrs, ty) } else { NO_FLAGS };
        Ok(self.emit(Op::Alloca(align), Type::PTR, &[bytes], flags))
    }

    /// An ordering, and the flag of any `syncscope` before it.
    fn ordering(&mut self) -> Parsed<(Ordering, Flags)> {
        let single = self.eat_word("syncscope") && self.parenthesized(super::Cursor::raw_string)? == "singlethread";
        Ok((self.keyword(ordering::parse, "an atomic ordering")?, if single { Flags::SINGLE_THREAD } else { NO_FLAGS }))
    }

    /// What follows the operands of an access of a `ty`.
    #[inline]
    fn access(&mut self, ty: Type, atomic: bool) -> Parsed<(Access, Flags)> {
        let (ordering, flags) = if atomic { self.ordering()? } else { (Ordering::NotAtomic, NO_FLAGS) };
        Ok((Access { align: self.access_alignment(ty)?, ordering }, flags))
    }

    #[inline]
    fn access_alignment(&mut self, ty: Type) -> Parsed<Align> {
        if self.eat_exactly(", align ") || self.eat_comma_word("align") {
            self.alignment()
        } else {
            Ok(Align::of(self.cx.types.align(ty)))
        }
    }

    #[inline]
    fn volatile(&mut self) -> Flags {
        if self.eat_word("volatile") { Flags::VOLATILE } else { NO_FLAGS }
    }

    fn load(&mut self) -> Parsed<Value> {
        let (atomic, volatile, ty) = (self.eat_word("atomic"), self.volatile(), self.ty()?);
        let pointer = self.next_operand()?;
        let (access, scope) = self.access(ty, atomic)?;
        Ok(self.emit(Op::Load(access), ty, &[pointer], volatile | scope))
    }

    fn store(&mut self) -> Parsed<Value> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.volatile());
        let args = [self.typed_operand()?, self.next_operand()?];
        let (access, scope) = self.access(self.func.ty(args[0]), atomic)?;
        Ok(self.emit(Op::Store(access), Type::VOID, &args, volatile | scope))
    }

    fn atomic_rmw(&mut self) -> Parsed<Value> {
        let (volatile, operation) =
            (self.volatile(), self.keyword(rmw::parse, "an atomic operation that Riffle supports")?);
        let args = [self.typed_operand()?, self.next_operand()?];
        let ty = self.func.ty(args[1]);
        let (access, scope) = self.access(ty, true)?;
        Ok(self.emit(Op::AtomicRmw(operation, access), ty, &args, volatile | scope))
    }

    fn compare_exchange(&mut self) -> Parsed<Value> {
        let flags = self.flags() & (Flags::WEAK | Flags::VOLATILE);
        let args = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        let ty = self.func.ty(args[1]);
        let ((ordering, scope), (failure, _)) = (self.ordering()?, self.ordering()?);
        let access = Access { align: self.access_alignment(ty)?, ordering };
        Ok(self.emit(Op::CmpXchg(access, failure), self.cx.types.tuple(&[ty, Type::I1]), &args, flags | scope))
    }

    fn phi(&mut self) -> Parsed<Value> {
        let start = self.offset();
        let (flags, ty) = (self.flags(), self.ty()?);
        let first = self.worker.incoming.len();
        while self.eat(b'[') {
            let value = self.operand(ty)?;
            self.expect(b',')?;
            let block = self.block_operand()?;
            self.expect(b']')?;
            self.worker.incoming.push((value, block));
            self.eat_operand_comma();
        }
        let phi = self.emit(Op::Phi, ty, &[], self.allowed(flags, Op::Phi, ty, start)?);
        self.worker.phis.push((phi, start, first..self.worker.incoming.len()));
        Ok(phi)
    }

    fn branch(&mut self) -> Parsed<Value> {
        if self.sees("label") {
            self.successor()?;
            return Ok(self.emit(Op::Jump, Type::VOID, &[], NO_FLAGS));
        }
        let condition = self.typed_operand()?;
        self.next_successor()?;
        self.next_successor()?;
        Ok(self.emit(Op::Branch, Type::VOID, &[condition], NO_FLAGS))
    }

    fn next_successor(&mut self) -> Parsed<()> {
        self.expect(b',')?;
        self.successor()
    }

    fn switch(&mut self) -> Parsed<Value> {
        let mut args = vec![self.typed_operand()?];
        self.next_successor()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            args.push(self.typed_operand()?);
            self.next_successor()?;
        }
        Ok(self.emit(Op::Switch, Type::VOID, &args, NO_FLAGS))
    }

    fn indirect_branch(&mut self) -> Parsed<Value> {
        let address = self.typed_operand()?;
        self.expect(b',')?;
        self.expect(b'[')?;
        let mut first = true;
        while self.next_item(&mut first, b']')? {
            self.successor()?;
        }
        Ok(self.emit(Op::IndirectBranch, Type::VOID, &[address], NO_FLAGS))
    }

    /// `extractvalue` or `insertvalue`, a level at a time.
    fn member_access(&mut self, insert: bool) -> Parsed<Value> {
        let mut current = self.typed_operand()?;
        let inserted = if insert { Some(self.next_operand()?) } else { None };
        let mut path = SmallVec::<[(Value, u32); 4]>::new();
        self.expect(b',')?;
        loop {
            let (start, index) = (self.offset(), self.number::<u32>()?);
            let Some((member, _)) = self.cx.types.member(self.func.ty(current), index.into()) else {
                return fault(start, format!("{} has no member {index}", self.show(self.func.ty(current))));
            };
            path.push((current, index));
            let more = self.eat_operand_comma();
            current = match inserted {
                Some(inserted) if !more => inserted,
                _ => self.emit(Op::ExtractValue(index), member, &[current], NO_FLAGS),
            };
            if !more {
                break;
            }
        }
        if !insert {
            return Ok(current);
        }
        for &(outer, index) in path.iter().rev() {
            current = self.emit(Op::InsertValue(index), self.func.ty(outer), &[outer, current], NO_FLAGS);
        }
        Ok(current)
    }

    fn landing_pad(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        let flags = if self.eat_word("cleanup") { Flags::CLEANUP } else { NO_FLAGS };
        let mut clauses = Args::new();
        while self.eat_word("catch") || self.eat_word("filter") {
            clauses.push(self.typed_operand()?);
        }
        Ok(self.emit(Op::LandingPad, ty, &clauses, flags))
    }
}
