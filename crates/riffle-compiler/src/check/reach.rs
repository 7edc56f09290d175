//! The code that a call may run, and the freedoms that it gives the compiler.

use riffle_interp::{Machine, Options, Stop};
use riffle_ir::{Context, Flags, Function, MetadataKind, Op, Symbol, Type};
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
                // Two C libraries may round a function differently.
                None => reach.inexact |= cx[symbol].signature().is_some_and(|signature| signature.result.ty.is_float()),
            }
        }
        reach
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
            if inst.ty.is_float() && !self.floats.contains(&inst.ty.lane()) {
                self.floats.push(inst.ty.lane());
            }
        }
    }

    /// Runs the source, with the choices that these options make.
    pub fn run(&self, call: &Call, cx: &'h Context, choices: Options) -> Result<(Effects, Machine<'h>), Stop> {
        call.interpret(cx, self.bodies.iter().copied(), Options { steps: SOURCE_STEPS, ..choices })
    }
}
