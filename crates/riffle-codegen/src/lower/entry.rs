//! The function's entry and returns: its parameters and its result, in the places that the convention assigns.

use riffle_ir::{Op, Value};

use super::convention::widest_register;
use super::values::shape_of;
use super::vector::has_layout;
use super::{Fixed, Location, Lower, Lowered, Parts, Piece, Pieces, Place};
use crate::isa::Shape as _;
use crate::lower::Select;
use crate::mir::{Reg, RegKind, Role, Transfer};

impl<I: Select> Lower<'_, I> {
    pub fn enter_function(&mut self) -> Lowered {
        let (func, signature) = (self.func, &*self.func.signature);
        self.check_signature(signature)?;
        self.read_frame_attributes()?;
        let (arguments, mut defs) = (self.target.arguments(&self.cx.types, signature), Fixed::new());
        let params = &arguments.params;
        for piece in params.iter().flatten() {
            if let Location::Register(physical) = piece.location {
                self.receive(shape_of::<I>(piece.ty).kind(), physical, &mut defs);
            }
        }
        let mut arrived = defs.clone().into_iter().map(|(own, _)| own);
        if I::result(&self.cx.types, signature.result.ty).is_none() {
            self.frame.result_address = Some(self.receive(RegKind::Int, I::CONVENTION.result_address, &mut defs));
        }
        self.frame.incoming_bytes = arguments.stack_bytes;
        let reads_unnamed = signature.variadic.is_some() && func.insts().any(|value| func[value].op == Op::VaStart);
        let unnamed = if reads_unnamed { I::receive_unnamed(self, &arguments) } else { Fixed::new() };
        defs.extend_from_slice(&unnamed);
        let widest_output = widest_register(params.iter().flatten());
        self.transfer(Role::Entry, &defs, &[], None, Transfer { widest_output, ..Transfer::default() });
        I::save_unnamed(self, &unnamed);

        for ((&value, param), pieces) in func.params.iter().zip(&signature.params).zip(params) {
            self.trace(value);
            let mut regs = Parts::new();
            for &Piece { ty, location } in pieces {
                let Location::Stack(offset) = location else {
                    regs.extend(arrived.next());
                    self.note_promise(ty, &param.attrs, regs[regs.len() - 1]);
                    continue;
                };
                let size = param.attrs.byval.map_or(ty.bytes().into(), |copied| self.cx.types.size(copied));
                let place = self.incoming_place(offset, size);
                regs.push(match shape_of::<I>(ty) {
                    _ if param.attrs.byval.is_some() => self.place_reg(place),
                    shape if shape.kind() == RegKind::Int => I::load_int(self, ty.bytes().next_power_of_two(), place),
                    shape => I::load(self, shape, place),
                });
            }
            if has_layout(param.ty) {
                I::receive_vector(self, value, &regs);
            } else {
                let parts = self.join_pieces(param.ty, &regs);
                self.define(value, &parts);
            }
        }
        // The inputs of a scratch function are in whatever registers suit them.
        for &input in &func.params[signature.params.len()..] {
            let parts: Parts =
                self.part_kinds(func.ty(input)).into_iter().map(|kind| self.opaque_input(kind)).collect();
            self.define(input, &parts);
        }
        self.place_canary();
        Ok(())
    }

    fn opaque_input(&mut self, kind: RegKind) -> Reg {
        let seed = self.undef(kind);
        self.opaque(kind, seed)
    }

    pub fn lower_return(&mut self, value: Value) {
        let (result, mut uses) = (&self.func.signature.result, Fixed::new());
        if let Some(&returned) = self.func[value].args.first() {
            let parts = self.parts(returned);
            if let Some(address) = self.frame.result_address {
                self.store_value(result.ty, &parts, Place::of_reg(address));
            } else {
                let regs = if has_layout(result.ty) {
                    I::pass_vector(self, returned)
                } else {
                    self.cut_into_pieces(result.ty, &result.attrs, &parts)
                };
                uses.extend(regs.into_iter().zip(result_registers(I::result(&self.cx.types, result.ty))));
            }
        }
        if let Some(physical) = I::CONVENTION.returned_address
            && uses.iter().all(|&(_, taken)| taken != physical)
        {
            let address = self.frame.result_address.or_else(|| self.own_sret().map(|param| self.reg(param)));
            uses.extend(address.map(|address| (address, physical)));
        }
        self.check_canary();
        let widest_input = widest_register(I::result(&self.cx.types, result.ty).iter().flatten());
        self.transfer(Role::Return, &[], &uses, None, Transfer { widest_input, ..Transfer::default() });
    }

    pub(super) fn own_sret(&self) -> Option<Value> {
        let position = self.func.signature.params.iter().position(|param| param.attrs.sret.is_some())?;
        Some(self.func.params[position])
    }
}

fn result_registers(pieces: Option<Pieces>) -> impl Iterator<Item = Reg> {
    pieces.into_iter().flatten().filter_map(|piece| match piece.location {
        Location::Register(reg) => Some(reg),
        Location::Stack(_) => None,
    })
}
