//! Guesses what each pointer parameter points to, from the loads and stores that go through it.
//!
//! One pass over the body follows pointers through offsets, phis, records and, for unoptimised code, stack slots.

use riffle_ir::{Context, Function, Inst, MetadataKind, NodeId, Op, Operand, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pointee {
    /// The lane types that are accessed, the first seen first.
    pub lanes: Vec<Type>,
    /// The largest alignment that an access claims.
    pub align: u64,
    /// The type-based alias tags of the accesses.
    pub tags: Vec<NodeId>,
    /// The scalars that are loaded at fixed offsets.
    fields: Vec<Field>,
    /// Whether a load promises that it finds only 0 or 1.
    pub has_flags: bool,
    is_compared: bool,
    /// Whether a call gets the pointer.
    is_passed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Field {
    pub offset: i64,
    pub ty: Type,
    pub is_flag: bool,
    /// For a pointer, the number of its own pointee.
    pub target: Option<usize>,
}

/// The number of a pointee, and the offset into it if that is fixed.
type Origin = (usize, Option<i64>);

/// The most fields that are noted for one pointee.
const MAX_FIELDS: usize = 32;

/// Notes a scalar load, and returns the pointee of what it loads.
fn add_field(pointees: &mut Vec<Pointee>, (index, offset): Origin, ty: Type, is_flag: bool) -> Option<usize> {
    let (offset, target) = (offset?, ty.is_ptr().then_some(pointees.len()));
    let fields = &mut pointees[index].fields;
    if let Some(known) = fields.iter().find(|field| field.offset == offset) {
        return known.target;
    }
    let is_scalar = !ty.is_vector() && !ty.is_aggregate() && ty.bits() <= 128;
    (is_scalar && fields.len() < MAX_FIELDS).then(|| fields.push(Field { offset, ty, is_flag, target }))?;
    pointees.extend(target.map(|_| Pointee::default()));
    target
}

/// The values that may be loads of a `bool`: those with its range, and those that are cut to one bit.
fn flag_loads(func: &Function, cx: &Context) -> FxHashSet<Value> {
    let flag = |value: Value| {
        let range = cx.metadata.find(func[value].metadata, &MetadataKind::Range);
        match func[value].op {
            Op::Trunc if func.ty(value) == Type::I1 => Some(func[value].args[0]),
            _ => cx.metadata.operands(range?).iter().map(Operand::int).eq([Some(0), Some(2)]).then_some(value),
        }
    };
    func.insts().filter_map(flag).collect()
}

impl Pointee {
    /// One for each parameter, which is empty if nothing is accessed through it, and then those of the fields.
    pub fn of_parameters(func: &Function, cx: &Context) -> Vec<Pointee> {
        let mut pointees = vec![Pointee::default(); func.params.len()];
        let params = func.params.iter().copied().zip(0..).filter(|&(param, _)| func.ty(param).is_ptr());
        let mut origins: FxHashMap<Value, Origin> = params.map(|(param, index)| (param, (index, Some(0)))).collect();
        let (mut slots, flags) = (FxHashMap::default(), flag_loads(func, cx));
        for value in func.reverse_postorder().into_iter().flat_map(|block| func[block].insts.iter().copied()) {
            let inst = &func[value];
            let mut pointers = inst.args.iter().filter_map(|arg| origins.get(arg).copied());
            let accessed = inst.address().and_then(|address| origins.get(&address).copied());
            let origin = match inst.op {
                Op::PtrAdd(scale) => {
                    let step = func.signed(inst.args[1]).and_then(|count| count.checked_mul(scale.into()));
                    pointers.next().map(|(index, offset)| (index, offset.and_then(|offset| offset.checked_add(step?))))
                }
                Op::Phi | Op::Select | Op::InsertValue(_) | Op::ExtractValue(_) => {
                    pointers.next().map(|(index, _)| (index, None))
                }
                Op::Load(_) => slots
                    .get(&inst.args[0])
                    .copied()
                    .or_else(|| Some((add_field(&mut pointees, accessed?, inst.ty, flags.contains(&value))?, Some(0)))),
                Op::Store(_) => {
                    slots.extend(origins.get(&inst.args[0]).map(|&stored| (inst.args[1], stored)));
                    None
                }
                Op::ICmp(_) | Op::PtrToInt => {
                    let is_null_test = inst.args.iter().any(|&arg| func.constant(arg).is_some());
                    pointers.for_each(|(index, _)| pointees[index].is_compared |= !is_null_test);
                    None
                }
                _ => {
                    pointers.for_each(|(index, _)| pointees[index].is_passed = true);
                    None
                }
            };
            origins.extend(origin.map(|origin| (value, origin)));
            if let Some((index, _)) = accessed {
                pointees[index].add_access(func, cx, inst);
                pointees[index].has_flags |= flags.contains(&value);
            }
        }
        pointees
    }

    fn add_access(&mut self, func: &Function, cx: &Context, inst: &Inst) {
        let accessed = if inst.ty == Type::VOID { func.ty(inst.args[0]) } else { inst.ty };
        cx.types.leaves(accessed).for_each(|(leaf, _)| add_once(&mut self.lanes, leaf.lane()));
        cx.metadata.find(inst.metadata, &MetadataKind::Tbaa).into_iter().for_each(|tag| add_once(&mut self.tags, tag));
        if let Op::Load(access) | Op::Store(access) = inst.op {
            self.align = self.align.max(access.align.bytes());
        }
    }

    /// None for an array of numbers.
    pub fn record_fields(&self) -> &[Field] {
        if self.lanes.len() > 1 || self.lanes == [Type::PTR] { &self.fields } else { &[] }
    }

    /// Whether the pointer only says where something else ends.
    pub fn is_bound(&self) -> bool {
        self.is_compared && !self.is_passed && self.lanes.is_empty()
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
