//! Guesses what each pointer parameter points to, from the loads and stores that go through it.
//!
//! One pass over the body follows pointers through offsets, phis and, for unoptimised code, stack slots.

use riffle_ir::{Context, Function, MetadataKind, NodeId, Op, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pointee {
    /// The lane types that are accessed, the first seen first.
    pub lanes: Vec<Type>,
    /// The largest alignment that an access claims.
    pub align: u64,
    /// The type-based alias tags of the accesses.
    pub tags: Vec<NodeId>,
}

impl Pointee {
    /// One for each parameter; that of a parameter that is not accessed through is empty.
    pub fn of_parameters(func: &Function, cx: &Context) -> Vec<Pointee> {
        let mut pointees = vec![Pointee::default(); func.params.len()];
        let mut origins: FxHashMap<Value, usize> =
            func.params.iter().copied().zip(0..).filter(|&(param, _)| func.ty(param).is_ptr()).collect();
        let mut slots = FxHashMap::default();
        for value in func.reverse_postorder().into_iter().flat_map(|block| func[block].insts.iter().copied()) {
            let inst = &func[value];
            let origin = match inst.op {
                Op::PtrAdd(_) | Op::Phi | Op::Select | Op::InsertValue(_) | Op::ExtractValue(_) => {
                    inst.args.iter().find_map(|arg| origins.get(arg)).copied()
                }
                Op::Load(_) => slots.get(&inst.args[0]).copied(),
                Op::Store(_) => {
                    slots.extend(origins.get(&inst.args[0]).map(|&stored| (inst.args[1], stored)));
                    None
                }
                _ => None,
            };
            origins.extend(origin.map(|origin| (value, origin)));
            if let Some(&origin) = inst.address().and_then(|address| origins.get(&address)) {
                let accessed = if inst.ty == Type::VOID { func.ty(inst.args[0]) } else { inst.ty };
                let pointee = &mut pointees[origin];
                cx.types.leaves(accessed).for_each(|(leaf, _)| add_once(&mut pointee.lanes, leaf.lane()));
                cx.metadata
                    .find(inst.metadata, &MetadataKind::Tbaa)
                    .into_iter()
                    .for_each(|tag| add_once(&mut pointee.tags, tag));
                if let Op::Load(access) | Op::Store(access) = inst.op {
                    pointee.align = pointee.align.max(access.align.bytes());
                }
            }
        }
        pointees
    }

    /// The type in which to fill and show the memory: the first that is accessed, in whole bytes.
    pub fn lane(&self) -> Option<Type> {
        let lane = *self.lanes.first()?;
        Some(if lane.bits() >= 8 && lane.bits() <= 128 && lane.bits().is_power_of_two() { lane } else { Type::I8 })
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
