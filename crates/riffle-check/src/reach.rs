//! The code that a call may run, and the freedoms that it gives the compiler.

use riffle_interp::{Machine, Options, Stop};
use riffle_ir::{Context, Flags, Function, MetadataKind, Op, Signature, Symbol, Type};
use rustc_hash::FxHashMap;

use super::SOURCE_STEPS;
use crate::execute::{Call, Effects, reachable};

pub(super) struct Reach<'h> {
    pub bodies: Vec<&'h Function>,
    /// Whether floats may be regrouped or approximated, so that results need only be close.
    pub inexact: bool,
    /// Whether metadata promises that some accesses do not overlap.
    pub scoped: bool,
    /// The formats in which floats are computed.
    pub floats: Vec<Type>,
}

impl<'h> Reach<'h> {
    pub fn from(root: Symbol, cx: &Context, source: &'h FxHashMap<Symbol, Function>) -> Self {
        let mut reach = Reach { bodies: Vec::new(), inexact: false, scoped: false, floats: Vec::new() };
        for symbol in reachable(root, cx, |symbol| source.get(&symbol)) {
            match source.get(&symbol) {
                Some(func) => reach.add(func, cx),
                None => cx[symbol].signature().into_iter().for_each(|signature| reach.add_declaration(signature)),
            }
        }
        reach
    }

    /// Two C libraries may round a function differently.
    fn add_declaration(&mut self, signature: &Signature) {
        for param in signature.params.iter().chain([&signature.result]).filter(|param| param.ty.is_float()) {
            self.inexact = true;
            self.add_format(param.ty);
        }
    }

    fn add_format(&mut self, ty: Type) {
        if ty.is_float() && !self.floats.contains(&ty.lane()) {
            self.floats.push(ty.lane());
        }
    }

    fn add(&mut self, func: &'h Function, cx: &Context) {
        const FREEDOMS: Flags = Flags::FAST.difference(Flags::NNAN).difference(Flags::NINF);
        self.bodies.push(func);
        for inst in func.insts().map(|value| &func[value]) {
            let is_hinted = |hint| cx.metadata.loop_hint(inst.metadata, hint).is_some();
            self.inexact |= inst.flags.intersects(FREEDOMS) || matches!(inst.op, Op::Math(_));
            self.inexact |= is_hinted("llvm.loop.vectorize.enable") || is_hinted("llvm.loop.vectorize.width");
            self.scoped |= [MetadataKind::AliasScope, MetadataKind::AccessGroup]
                .iter()
                .any(|kind| cx.metadata.find(inst.metadata, kind).is_some());
            self.add_format(inst.ty);
        }
    }

    /// Runs the source, with the choices that these options make.
    pub fn run(&self, call: &Call, cx: &'h Context, choices: Options) -> Result<(Effects, Machine<'h>), Stop> {
        call.interpret(cx, self.bodies.iter().copied(), Options { steps: SOURCE_STEPS, ..choices })
    }
}
