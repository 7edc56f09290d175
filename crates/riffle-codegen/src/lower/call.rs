//! Calls, and the pieces in which values go to and from the places that the convention assigns.

use riffle_ir::{Attr, Attributes, CallId, CallingConvention, Flags, Op, Sign, Signature, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::convention::{pieces_of, widest_register};
use super::extent::Extent;
use super::values::shape_of;
use super::vector::has_layout;
use super::{Arguments, Location, Lower, Lowered, Parts, Piece, Place};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::{Edge, Select};
use crate::mir::{Callee, Inst, Placement, Reg, RegClass, RegKind, Role, Slot, SlotKind, Symbol, Transfer};

/// The most stack that the arguments of one call may take.
const MAX_ARGUMENT_BYTES: u64 = 1 << 24;

/// Virtual registers, each with the physical one that it must be in.
pub type Fixed = SmallVec<[(Reg, Reg); 8]>;

#[derive(Clone, Copy)]
pub enum Destination {
    Direct(Symbol),
    Indirect(Reg),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Plain,
    Tail,
    /// With the current IR block's second successor as its landing pad.
    Invoke,
}

/// The extension that the convention promises of an integer narrower than 32 bits.
pub(super) fn promised_extension(ty: Type, attrs: &Attributes) -> Option<Sign> {
    match (attrs.has(Attr::SIGNEXT), attrs.has(Attr::ZEROEXT)) {
        _ if !ty.is_int() || ty.is_vector() || ty.bits() >= 32 => None,
        (true, _) => Some(Sign::Signed),
        (_, zero) => zero.then_some(Sign::Unsigned),
    }
}

impl<I: Select> Lower<'_, I> {
    /// Appends an instruction whose operands are in fixed registers, but for an indirect callee.
    pub fn transfer(
        &mut self,
        op: impl Into<I::Opcode>,
        defs: &[(Reg, Reg)],
        uses: &[(Reg, Reg)],
        callee: Option<Reg>,
        mut transfer: Transfer,
    ) {
        let mut inst = Inst::bare(op);
        inst.def_count = defs.len() as u8;
        inst.regs.extend(defs.iter().chain(uses).map(|&(own, _)| own).chain(callee));
        transfer.places.extend(defs.iter().chain(uses).map(|&(_, physical)| Placement::Fixed(physical)));
        inst.extra = I::Extra::transfer(self.mir.transfers.push(transfer));
        self.push(inst);
    }

    /// A new virtual register for a value that arrives in a physical one.
    pub fn receive(&mut self, kind: RegKind, physical: Reg, defs: &mut Fixed) -> Reg {
        let own = self.new_reg(kind);
        defs.push((own, physical));
        own
    }

    pub fn incoming_place(&mut self, offset: u64, size: u64) -> Place {
        Place::of_slot(self.mir.slots.push(Slot { size, align: 1, kind: SlotKind::Incoming(offset as i64) }))
    }

    pub(super) fn check_signature(&self, signature: &Signature) -> Lowered {
        if let CallingConvention::Other(name) = &signature.convention {
            return Err(self.refuse(format!("the calling convention `{name}` is not supported")));
        }
        let unnamed = signature.variadic.and_then(|named| signature.params.get(named as usize..)).unwrap_or_default();
        unnamed.iter().try_for_each(|param| self.target.check_unnamed(param.ty)).map_err(|cause| self.refuse(cause))?;
        let params = signature.params.iter().chain([&signature.result]);
        params.clone().filter(|param| param.ty.is_aggregate()).try_for_each(|param| self.check_aggregate(param.ty))?;
        if params.clone().any(|param| param.attrs.sret.is_some())
            && I::result(&self.cx.types, signature.result.ty).is_none()
        {
            return Err(self.refuse("a function with an `sret` parameter cannot also return a result in memory"));
        }
        let copied = params.filter_map(|param| param.attrs.byval).map(|ty| self.cx.types.size(ty));
        if copied.fold(0, u64::saturating_add) > MAX_ARGUMENT_BYTES {
            return Err(self.refuse(format!("the arguments of a call are limited to {MAX_ARGUMENT_BYTES} bytes")));
        }
        Ok(())
    }

    pub(super) fn note_promise(&mut self, ty: Type, attrs: &Attributes, reg: Reg) {
        if let Some(sign) = promised_extension(ty, attrs) {
            self.set_extent(reg, Extent::extended(ty.bits(), sign, I::Shape::int(32)));
        }
    }

    /// The parts of a value, from the registers of its pieces.
    pub(super) fn join_pieces(&mut self, ty: Type, mut regs: &[Reg]) -> Parts {
        let mut parts = Parts::new();
        for (leaf, _) in self.cx.types.leaves(ty) {
            let (own, rest) = regs.split_at(pieces_of::<I>(leaf).1 as usize);
            parts.extend(if has_layout(leaf) { I::vector_from_abi(self, leaf, own) } else { own.into() });
            regs = rest;
        }
        parts
    }

    /// The registers of a value's pieces. A `bool` is always passed as 0 or 1.
    pub(super) fn cut_into_pieces(&mut self, ty: Type, attrs: &Attributes, mut parts: &[Reg]) -> Parts {
        let mut regs = Parts::new();
        for (leaf, _) in self.cx.types.leaves(ty) {
            let (own, rest) = parts.split_at(self.part_kinds(leaf).len());
            match promised_extension(leaf, attrs).or((leaf == Type::I1).then_some(Sign::Unsigned)) {
                _ if has_layout(leaf) => regs.extend(I::vector_to_abi(self, leaf, own)),
                Some(sign) => regs.push(self.extend_reg(own[0], leaf.bits(), sign, I::Shape::int(32))),
                None => regs.extend_from_slice(own),
            }
            parts = rest;
        }
        regs
    }

    pub fn lower_call(&mut self, call: Value, id: CallId) -> Lowered {
        let (func, inst) = (self.func, &self.func[call]);
        let signature = &func[id].signature;
        self.check_signature(signature)?;
        let destination = match func.callee(call) {
            Some(symbol) if !self.bypasses_plt(symbol) => Destination::Direct(Symbol::Global(symbol.as_u32())),
            _ => Destination::Indirect(self.reg(inst.args[0])),
        };
        let manner = match inst.op {
            Op::Invoke(_) => Manner::Invoke,
            _ if self.may_jump_to(call, signature) => Manner::Tail,
            _ if inst.flags.contains(Flags::MUST_TAIL) => {
                return Err(self.refuse("this `musttail` call cannot be made a jump"));
            }
            _ => Manner::Plain,
        };
        let args: SmallVec<[Parts; 4]> = inst.args[1..].iter().map(|&arg| self.parts(arg)).collect();
        let returns_twice = func.call_has(self.cx, call, Attr::RETURNS_TWICE);
        let result = self.call(destination, signature, &args, manner, returns_twice);
        self.define(call, &result);
        if manner == Manner::Invoke {
            self.jump(func[self.current_block()].succs[0]);
        }
        Ok(())
    }

    /// Calls a routine of the C or compiler runtime.
    pub fn call_runtime(&mut self, name: &'static str, args: &[(Type, Parts)], result: Type) -> Parts {
        let signature = Signature::new(result, args.iter().map(|(ty, _)| *ty));
        let args: SmallVec<[Parts; 4]> = args.iter().map(|(_, parts)| parts.clone()).collect();
        let symbol = self.mir.runtime_symbol(name);
        let destination = if self.runtime_bypasses_plt() {
            Destination::Indirect(self.op_with(Role::GotAddress, I::Shape::int(64), &[], I::Extra::symbol(symbol, 0)))
        } else {
            Destination::Direct(symbol)
        };
        self.call(destination, &signature, &args, Manner::Plain, false)
    }

    fn call(
        &mut self,
        destination: Destination,
        signature: &Signature,
        args: &[Parts],
        manner: Manner,
        returns_twice: bool,
    ) -> Parts {
        self.sink.access = Default::default();
        let arguments = self.target.arguments(&self.cx.types, signature);
        let mut uses = self.pass_arguments(signature, &arguments, args, manner);
        if let (Some(physical), Some(_)) = (I::CONVENTION.vector_count, signature.variadic) {
            uses.push((self.int_constant(arguments.registers[RegClass::Vector as usize].into()), physical));
        }
        let (types, result) = (&self.cx.types, &signature.result);
        let pieces = I::result(types, result.ty);
        let (callee, address) = match destination {
            Destination::Direct(symbol) => (Callee::Direct(symbol), None),
            Destination::Indirect(address) => (Callee::Indirect, Some(address)),
        };
        let unwinds_to_pad = manner == Manner::Invoke;
        let transfer = Transfer {
            callee,
            clobbers: I::REGISTERS.call_clobbered,
            unwinds_to_pad,
            returns_twice,
            widest_input: widest_register(arguments.params.iter().flatten()),
            widest_output: widest_register(pieces.iter().flatten()),
            ..Transfer::default()
        };
        if manner == Manner::Tail {
            uses.extend(self.frame.result_address.map(|address| (address, I::CONVENTION.result_address)));
            self.check_canary();
            self.transfer(Role::TailCall, &[], &uses, address, transfer);
            return Parts::new();
        }

        let slot = pieces.is_none().then(|| {
            self.stack_place(
                types.size(result.ty),
                types.align(result.ty).min(I::REGISTERS.widest_vector.bytes().into()),
            )
        });
        if let Some(slot) = slot {
            uses.push((self.place_reg(slot), I::CONVENTION.result_address));
        }
        let (mut defs, mut regs) = (Fixed::new(), Parts::new());
        for Piece { ty, location } in pieces.into_iter().flatten() {
            if let Location::Register(physical) = location {
                regs.push(self.receive(shape_of::<I>(ty).kind(), physical, &mut defs));
            }
        }
        let pad = unwinds_to_pad.then(|| self.edge(self.func[self.current_block()].succs[1]));
        self.transfer(Role::Call, &defs, &uses, address, transfer);
        if let Some(pad) = pad {
            let normal = self.mir.new_block();
            self.terminate(Role::Jump, I::Shape::int(64), &[], I::Extra::NONE, &[Edge::plain(normal), pad]);
            self.switch_to(normal);
        }
        if let Some(slot) = slot {
            return self.load_value(result.ty, slot);
        }
        if let [only] = regs[..]
            && I::CONVENTION.extends_results
        {
            self.note_promise(result.ty, &result.attrs, only);
        }
        self.join_pieces(result.ty, &regs)
    }

    /// Stores the arguments that go on the stack, and returns the others.
    fn pass_arguments(
        &mut self,
        signature: &Signature,
        arguments: &Arguments,
        args: &[Parts],
        manner: Manner,
    ) -> Fixed {
        let mut uses = Fixed::new();
        let mut stores = SmallVec::<[(Type, Reg, u64); 4]>::new();
        for ((param, parts), pieces) in signature.params.iter().zip(args).zip(&arguments.params) {
            if let (Some(copied), Some(Location::Stack(offset))) =
                (param.attrs.byval, pieces.first().map(|piece| piece.location))
            {
                let to = self.outgoing_place().at(offset as i64);
                self.copy_bytes(to, Place::of_reg(parts[0]), self.cx.types.size(copied));
                continue;
            }
            for (reg, piece) in self.cut_into_pieces(param.ty, &param.attrs, parts).into_iter().zip(pieces) {
                match piece.location {
                    Location::Register(physical) => uses.push((reg, physical)),
                    Location::Stack(offset) => stores.push((piece.ty, reg, offset)),
                }
            }
        }
        // These come last, as copying a large `byval` argument is itself a call.
        let mut outgoing = None;
        for (ty, reg, offset) in stores {
            let size = ty.bytes().next_power_of_two();
            let place = match manner {
                Manner::Tail => self.incoming_place(offset, size.into()),
                _ => outgoing.get_or_insert_with(|| self.outgoing_place()).at(offset as i64),
            };
            match shape_of::<I>(ty) {
                shape if shape == I::Shape::int(32) && self.target.is_apple() => I::store_int(self, size, reg, place),
                shape => I::store(self, shape, reg, place),
            }
        }
        if manner != Manner::Tail {
            let frame = &mut self.mir.frame;
            frame.outgoing_bytes = frame.outgoing_bytes.max(arguments.stack_bytes.next_multiple_of(16) as u32);
            frame.outgoing_align = frame.outgoing_align.max(arguments.stack_align);
        }
        uses
    }

    /// The arguments of a call to the runtime that are all pointers or sizes.
    pub fn word_arguments<const N: usize>(words: [Reg; N]) -> [(Type, Parts); N] {
        words.map(|word| (Type::I64, smallvec![word]))
    }
}
