//! Calls, and the operations that LLVM has as intrinsics.

use riffle_ir::{CallSite, Callee, Flags, MathFn, Op, Rounding, Type, Value};

use super::instructions::Line;
use super::names::{Quoted, Sigil};
use super::{Printer, put};
use crate::intrinsics::{self, CONSTRAINED, operation};
use crate::spelling::{binary, cast, float_predicate, tail};

/// An argument of an intrinsic.
enum Argument {
    Value(Value),
    /// A pointer with an `align` attribute.
    Aligned(Value, u64),
    Immediate(Type, u128),
    Metadata(&'static str),
}

impl Line<'_, '_> {
    pub fn call(&mut self) {
        let (func, inst) = (self.func, self.inst);
        let Some(site) = inst.op.call().map(|id| &func[id]) else { return };
        let (signature, invoke) = (&site.signature, matches!(inst.op, Op::Invoke(_)));
        self.word(if invoke {
            ""
        } else {
            tail::spell(inst.flags & (Flags::TAIL | Flags::MUST_TAIL | Flags::NO_TAIL))
        });
        let has_labels = super::assembly::label_count(func, inst) > 0;
        self.opcode(match inst.op {
            Op::Invoke(_) => "invoke",
            _ if has_labels => "callbr",
            _ => "call",
        });
        self.result(signature);
        self.out += " ";
        let fixed = signature.params.iter().take(signature.variadic.map_or(usize::MAX, |fixed| fixed as usize));
        let register = if let Op::Foreign(_) = inst.op { signature.attrs.string(CallSite::REGISTER) } else { None };
        let after_register = if signature.params.is_empty() { "" } else { ", " };
        let parameter_list = |this: &mut Printer<'_>| {
            this.out += "(";
            if register.is_some() {
                put!(this, "metadata{after_register}");
            }
            this.list(fixed, |this, param| this.ty(param.ty));
            this.close_parameters(signature.variadic);
        };
        let parameters = self.capture(parameter_list);
        self.word(if signature.variadic.is_some() { &parameters } else { "" });
        let mut args = inst.args.iter();
        match &site.callee {
            Callee::Pointer => args.next().into_iter().for_each(|&callee| self.operand(callee)),
            Callee::Intrinsic(name) => self.declare(name, inst.ty, &parameters),
            Callee::Asm(assembly) => {
                let (constraints, effects) =
                    (assembly.constraints(), if assembly.side_effects { "sideeffect " } else { "" });
                let dialect = if assembly.is_intel { "inteldialect " } else { "" };
                put!(
                    self,
                    "asm {effects}{dialect}{}, {}",
                    Quoted(assembly.template.as_bytes()),
                    Quoted(constraints.as_bytes())
                );
            }
        }
        self.out += "(";
        if let Some(name) = register {
            put!(self, "metadata !{{!{}}}{after_register}", Quoted(name.as_bytes()));
        }
        for (index, (&arg, param)) in args.zip(&signature.params).enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            self.param(param);
            self.out += " ";
            self.operand(arg);
        }
        self.out += ")";
        if !matches!(&site.callee, Callee::Intrinsic(name) if intrinsics::known_effects(name).is_some()) {
            self.attribute_group(&signature.attrs);
        }
        if invoke && let [normal, unwind] = &self.successors()[..] {
            put!(self, " to {normal} unwind {unwind}");
        } else if has_labels && let [onward, labels @ ..] = &self.successors()[..] {
            put!(self, " to {onward} [{}]", labels.join(", "));
        }
    }

    /// Prints an intrinsic's name, and notes its declaration.
    fn declare(&mut self, name: &str, result: Type, parameters: &str) {
        put!(self, "{}", Sigil('@', name));
        if !self.intrinsics.contains_key(name) {
            let result = self.capture(|this| this.ty(result));
            self.intrinsics.insert(name.to_owned(), format!("declare {result} {}{parameters}\n", Sigil('@', name)));
        }
    }

    /// The inverse of the parser's expansions. Where LLVM's versions differ, this is the form that all of them read.
    pub fn intrinsic_call(&mut self) {
        let inst = self.inst;
        let mut args: Vec<Argument> = inst.args.iter().copied().map(Argument::Value).collect();
        let flag = |flag| Argument::Immediate(Type::I1, inst.flags.contains(flag).into());
        match inst.op {
            Op::Abs | Op::Ctlz | Op::Cttz => args.push(flag(Flags::POISON_EDGE)),
            Op::IsFpClass(mask) => args.push(Argument::Immediate(Type::I32, mask.into())),
            Op::LifetimeStart | Op::LifetimeEnd => args.insert(0, Argument::Immediate(Type::I64, u64::MAX.into())),
            Op::MemCopy(align) | Op::MemMove(align) | Op::MemSet(align) => {
                for (arg, &value) in
                    args.iter_mut().zip(&inst.args).filter(|(_, value)| self.func.ty(**value) == Type::PTR)
                {
                    *arg = Argument::Aligned(value, align.bytes());
                }
                args.push(flag(Flags::VOLATILE));
            }
            Op::MaskedLoad(align) | Op::Gather(align) | Op::MaskedStore(align) | Op::Scatter(align) => {
                let after_pointer = args.len().min(1 + usize::from(inst.ty == Type::VOID));
                args.insert(after_pointer, Argument::Immediate(Type::I32, align.bytes().min(1 << 31).into()));
            }
            _ => {}
        }
        self.named_call(operation::spell(intrinsics::without_payload(inst.op)), &args);
    }

    pub fn constrained_call(&mut self) {
        let inst = self.inst;
        let mut args: Vec<Argument> = inst.args.iter().copied().map(Argument::Value).collect();
        let stem = match inst.op {
            Op::FCmp(predicate) => {
                args.push(Argument::Metadata(float_predicate::spell(predicate)));
                if inst.flags.contains(Flags::SIGNALING) { "fcmps" } else { "fcmp" }
            }
            op => [operation::spell(op), binary::spell(op), cast::spell(op)].into_iter().max().unwrap_or_default(),
        };
        let rounds = match inst.op {
            Op::Round(rounding) => matches!(rounding, Rounding::Rint | Rounding::NearbyInt),
            op => !matches!(
                op,
                Op::FCmp(_) | Op::FpExt | Op::FpToInt(_) | Op::FMin(_) | Op::FMax(_) | Op::Math(MathFn::Lround)
            ),
        };
        args.extend(rounds.then_some(Argument::Metadata("round.dynamic")));
        args.push(Argument::Metadata("fpexcept.strict"));
        self.named_call(&format!("{CONSTRAINED}{stem}"), &args);
    }

    /// The types that end an intrinsic's name.
    fn overloaded_types(&self) -> Vec<Type> {
        let inst = self.inst;
        let arg = |index: usize| inst.args.get(index).map_or(Type::VOID, |&arg| self.func.ty(arg));
        let first_member = self.cx.types.member(inst.ty, 0).map_or(inst.ty, |(member, _)| member);
        match inst.op {
            Op::Assume | Op::Trap | Op::Keep => vec![],
            Op::Reduce(reduction) => vec![arg(reduction.has_start().into())],
            Op::IsFpClass(_) | Op::IsConstant | Op::FCmp(_) => vec![arg(0)],
            Op::Math(MathFn::Frexp) => self.cx.types.leaves(inst.ty).map(|(member, _)| member).collect(),
            Op::Math(MathFn::Powi | MathFn::Ldexp) | Op::PtrMask | Op::PartialAdd => vec![inst.ty, arg(1)],
            Op::MemCopy(_) | Op::MemMove(_) => vec![arg(0), arg(1), arg(2)],
            Op::MemSet(_) => vec![arg(0), arg(2)],
            Op::MaskedStore(_) | Op::Scatter(_) => vec![arg(0), arg(1)],
            Op::Math(MathFn::Lrint | MathFn::Lround) | Op::ThreeWayCmp(_) | Op::ObjectSize => vec![inst.ty, arg(0)],
            Op::MaskedLoad(_) | Op::Gather(_) | Op::TruncSat(..) | Op::PairwiseAdd(_) => vec![inst.ty, arg(0)],
            op if op.is_cast() || matches!(op, Op::LookUp | Op::Row) => vec![inst.ty, arg(0)],
            _ if inst.ty == Type::VOID => vec![arg(0)],
            _ => vec![first_member],
        }
    }

    fn named_call(&mut self, stem: &str, args: &[Argument]) {
        let (func, ty, variadic) = (self.func, self.inst.ty, self.inst.op == Op::Keep);
        let name =
            self.overloaded_types().into_iter().fold(format!("llvm.{stem}"), |name, ty| name + "." + &mangled(ty));
        let argument_type = |this: &mut Printer<'_>, arg: &Argument| match *arg {
            Argument::Value(value) | Argument::Aligned(value, _) => this.ty(func.ty(value)),
            Argument::Immediate(ty, _) => this.ty(ty),
            Argument::Metadata(_) => this.out += "metadata",
        };
        let parameters = if variadic { "...".to_owned() } else { self.capture(|this| this.list(args, argument_type)) };
        self.opcode("call");
        self.ty(ty);
        self.out += if variadic { " (...) " } else { " " };
        self.declare(&name, ty, &format!("({parameters})"));
        self.out += "(";
        for (index, arg) in args.iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            argument_type(self, arg);
            self.out += " ";
            match *arg {
                Argument::Value(value) => self.operand(value),
                Argument::Aligned(value, bytes) => {
                    put!(self, "align {bytes} ");
                    self.operand(value);
                }
                Argument::Immediate(ty, bits) => self.scalar(ty, bits),
                Argument::Metadata(text) => put!(self, "!\"{text}\""),
            }
        }
        self.out += ")";
    }
}

/// A type as it appears in an intrinsic's name.
fn mangled(ty: Type) -> String {
    let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
    match ty.lane() {
        Type::PTR => format!("{lanes}p0"),
        Type::BF16 => format!("{lanes}bf16"),
        lane => format!("{lanes}{}{}", if lane.is_float() { 'f' } else { 'i' }, lane.lane_bits()),
    }
}
