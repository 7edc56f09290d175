//! Remembers the prices of scratch functions. Inlining and unrolling leave many copies of one piece of code, and each
//! copy gives the same candidates. A price is the same whether it is recalled or worked out, so threads may share them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use riffle_ir::{Context, CostModel, Function, Op, Price, Type};
use rustc_hash::{FxHashMap, FxHasher};

type Known = FxHashMap<u64, Option<Price>>;

/// The prices that have been asked for in one module.
#[derive(Default)]
pub struct Prices(Mutex<Known>);

impl Prices {
    /// A cost model that asks `model` only what it has not been asked before.
    pub fn over<'a>(&'a self, model: &'a (impl CostModel + Hash + ?Sized)) -> impl CostModel {
        Remembering { model, prices: self }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Remembering<'a, M: ?Sized> {
    model: &'a M,
    prices: &'a Prices,
}

impl<M: CostModel + Hash + ?Sized> CostModel for Remembering<'_, M> {
    fn vector_bits(&self) -> u32 {
        self.model.vector_bits()
    }

    fn permute_bits(&self) -> u32 {
        self.model.permute_bits()
    }

    fn is_native(&self, op: Op, result: Type, operand: Type) -> bool {
        self.model.is_native(op, result, operand)
    }

    fn price(&self, scratch: &Function, cx: &Context) -> Option<Price> {
        let key = fingerprint(self.model, scratch);
        if let Some(&known) = self.prices.known().get(&key) {
            return known;
        }
        let price = self.model.price(scratch, cx);
        self.prices.known().insert(key, price);
        price
    }
}

/// A quick hash of each part, and a strong one of them all.
fn fingerprint(model: &(impl Hash + ?Sized), func: &Function) -> u64 {
    let mut whole = DefaultHasher::new();
    whole.write_u64(quick_hash((model, &func.signature.attrs)));
    for data in func.layout.iter().map(|&block| &func[block]) {
        whole.write_u64(quick_hash((&data.insts, &data.preds, &data.succs)));
    }
    for (value, inst) in func.values.iter().filter(|(_, inst)| !inst.is_gone()) {
        let common = (value, inst.op, inst.ty, inst.flags, &inst.args[..], inst.metadata);
        whole.write_u64(match inst.op {
            Op::Const(id) => quick_hash((common, &func[id])),
            Op::Shuffle(id) => quick_hash((common, &func[id])),
            op => quick_hash((common, op.call().map(|id| &func[id]))),
        });
    }
    whole.finish()
}

fn quick_hash(part: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    part.hash(&mut hasher);
    hasher.finish()
}
