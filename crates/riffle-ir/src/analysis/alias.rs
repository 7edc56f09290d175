//! Whether two accesses can touch the same bytes.
//!
//! Each pointer is traced to its origin. Distinct objects do not overlap, an object whose address never escapes
//! overlaps nothing from elsewhere, addresses a constant apart are compared by size, and metadata decides the rest.
//!
//! Types answer one question only: a read never sees what was written as another type. They do not say that the bytes
//! differ, since any store may give memory a new type. So in `*ints = 1; *floats = 2.0;` the stores keep their order,
//! and in `x = *ints; *floats = 2.0;` the load stays first. Each query therefore names the dependence that it is about,
//! and all that use types go through `reads_another_type`.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::affine::Affine;
use super::tbaa;
use crate::{
    Attachments, Attr, Block, Constant, Context, Function, GlobalKind, MemoryEffects, Op, Symbol, Value, table,
};

/// How often origins are traced again after a loop's phi turns out to have two. The last round trusts no loop.
const ROUNDS: usize = 3;
/// How many constant offsets are followed from a pointer to its object.
const MAX_CONSTANT_STEPS: usize = 8;

/// Some bytes from a pointer on. Without a size, any bytes of its object, before the pointer too.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub pointer: Value,
    pub size: Option<u64>,
    pub metadata: Attachments,
    pub is_written: bool,
}

impl Region {
    /// What a load or a store touches.
    pub fn of(func: &Function, cx: &Context, access: Value) -> Option<Region> {
        let inst = &func[access];
        let pointer = func.resolve(inst.address()?);
        let is_written = inst.ty == crate::Type::VOID;
        let ty = if is_written { func.ty(inst.args[0]) } else { inst.ty };
        Some(Region { pointer, size: Some(cx.types.store_size(ty)), metadata: inst.metadata, is_written })
    }
}

/// Where a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Global(Symbol),
    /// An `alloca`, a `noalias` or `byval` parameter, or the `noalias` result of a call.
    Local(Value),
    /// Any other parameter.
    Param(Value),
    /// Something that may point into any object whose address has escaped.
    Unknown(Value),
}

pub struct Aliases {
    pub affine: Affine,
    roots: SecondaryMap<Value, PackedOption<Value>>,
    escaped: EntitySet<Value>,
}

impl Aliases {
    /// `order` is the function's reverse postorder.
    pub fn new(func: &Function, cx: &Context, order: &[Block]) -> Aliases {
        let mut aliases =
            Aliases { affine: Affine::default(), roots: table(func.values.len()), escaped: EntitySet::new() };
        let (mut pointers, mut count) = (vec![Value::new(0); func.values.len() + 1], 0);
        for &block in order {
            for &value in &func[block].insts {
                pointers[count] = value;
                count += usize::from(func.ty(value).is_ptr());
            }
        }
        pointers.truncate(count);
        let mut mixed = EntitySet::new();
        for round in 1..=ROUNDS {
            if aliases.trace(func, &pointers, &mut mixed, round < ROUNDS) {
                break;
            }
        }
        // Only a local object gains by not escaping.
        let (mut is_local, mut has_others) = (vec![false; func.values.len()], false);
        for &pointer in func.params.iter().chain(&pointers) {
            is_local[pointer.index()] = is_local_object(func, aliases.root(func, pointer));
            has_others |= !matches!(func[pointer].op, Op::Alloca(_)) && is_local_object(func, pointer);
        }
        for &block in if is_local.contains(&true) { order } else { &[] } {
            for &value in func[block].insts.iter().filter(|&&value| func[value].any_arg(|arg| is_local[arg.index()])) {
                for (index, &arg) in func[value].args.iter().enumerate() {
                    if is_local[arg.index()] && aliases.captures(func, cx, value, index) {
                        aliases.escaped.insert(aliases.root(func, arg));
                    }
                }
            }
        }
        let returns_twice = |call: Value| {
            matches!(func[call].op, Op::Call(_) | Op::Invoke(_)) && func.call_has(cx, call, Attr::RETURNS_TWICE)
        };
        // After a `longjmp`, only the frame may have lost what was stored since the `setjmp`.
        if has_others && func.insts().any(returns_twice) {
            let outside =
                func.params.iter().chain(&pointers).filter(|&&pointer| !matches!(func[pointer].op, Op::Alloca(_)));
            outside.for_each(|&pointer| _ = aliases.escaped.insert(pointer));
        }
        aliases
    }

    /// Finds each pointer's root, hoping that back edges agree with the ways in. Returns whether they all did.
    fn trace(&mut self, func: &Function, pointers: &[Value], mixed: &mut EntitySet<Value>, hopeful: bool) -> bool {
        let mut hoped_for = Vec::new();
        pointers.iter().for_each(|&pointer| self.roots[pointer] = None.into());
        for &value in pointers {
            let inst = &func[value];
            let sources = match inst.op {
                Op::PtrAdd(_) | Op::PtrMask | Op::ThreadLocal => &inst.args[..1],
                Op::Select => &inst.args[1..],
                Op::Phi if !mixed.contains(value) => &inst.args[..],
                _ => &[],
            };
            let is_traced = |&source: &Value| func.block_of(source).is_none() || self.roots[source].is_some();
            if let [] | [_] = sources
                && inst.op != Op::Phi
            {
                let root =
                    sources.first().filter(|source| is_traced(source)).map_or(value, |&source| self.root(func, source));
                self.roots[value] = root.into();
                continue;
            }

            let waits = !sources.iter().all(is_traced);
            let mut roots = sources.iter().filter(|source| is_traced(source)).map(|&source| self.root(func, source));
            let root = roots.next().filter(|&first| roots.all(|other| other == first) && (hopeful || !waits));
            self.roots[value] = root.unwrap_or(value).into();
            if waits && root.is_some() {
                hoped_for.push(value);
            }
        }
        hoped_for.retain(|&phi| func[phi].args.iter().any(|&arg| self.root(func, arg) != self.root(func, phi)));
        hoped_for.iter().for_each(|&phi| _ = mixed.insert(phi));
        hoped_for.is_empty()
    }

    fn captures(&self, func: &Function, cx: &Context, user: Value, index: usize) -> bool {
        let inst = &func[user];
        match inst.op {
            Op::Load(_) | Op::GranuleLoad | Op::MaskedLoad(_) | Op::ICmp(_) | Op::Prefetch | Op::ObjectSize => false,
            Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) | Op::LifetimeStart | Op::LifetimeEnd => false,
            Op::Store(_) | Op::MaskedStore(_) => index == 0,
            Op::AtomicRmw(..) | Op::CmpXchg(..) => index != 0,
            Op::PtrAdd(_) | Op::PtrMask | Op::Select | Op::Phi => {
                inst.ty.is_vector() || self.root(func, user) != self.root(func, inst.args[index])
            }
            Op::Call(_) | Op::Invoke(_) => index == 0 || !func.argument_has(cx, user, index - 1, Attr::NOCAPTURE),
            Op::Foreign(_) => !func.argument_has(cx, user, index, Attr::NOCAPTURE),
            _ => true,
        }
    }

    /// The value that `pointer` is an offset from. It also follows offsets and copies made after this analysis.
    pub fn root(&self, func: &Function, mut pointer: Value) -> Value {
        loop {
            match self.roots[pointer].expand() {
                Some(root) => return root,
                None if matches!(func[pointer].op, Op::PtrAdd(_) | Op::Forward) && func.block_of(pointer).is_some() => {
                    let base = func[pointer].args[0];
                    // Unreachable code may add to itself.
                    if base >= pointer && func[pointer].op != Op::Forward {
                        return pointer;
                    }
                    pointer = base;
                }
                None => return pointer,
            }
        }
    }

    /// `None` for a pointer that is newer than this analysis, and so may be a copy of any other.
    pub fn origin(&self, func: &Function, cx: &Context, pointer: Value) -> Option<Origin> {
        let root = self.root(func, pointer);
        Some(match func[root].op {
            Op::Const(id) => match func[id] {
                Constant::Address(symbol, _) if !matches!(cx[symbol].kind, GlobalKind::Alias { .. }) => {
                    Origin::Global(symbol)
                }
                _ => Origin::Unknown(root),
            },
            Op::Param(index) => match func.signature.params.get(index as usize) {
                Some(_) if is_local_object(func, root) => Origin::Local(root),
                Some(_) => Origin::Param(root),
                None => return None,
            },
            _ if self.roots[root].is_none() => return None,
            Op::Forward => return None,
            _ if is_local_object(func, root) => Origin::Local(root),
            _ => Origin::Unknown(root),
        })
    }

    /// Whether only this function's own accesses, and calls that are given the pointer, can reach its object.
    pub fn is_private(&self, func: &Function, cx: &Context, pointer: Value) -> bool {
        matches!(self.origin(func, cx, pointer), Some(Origin::Local(root)) if !self.escaped.contains(root))
    }

    /// Whether the pointers can never point into the same object.
    pub fn are_distinct(&self, func: &Function, cx: &Context, a: Value, b: Value) -> bool {
        match self.origin(func, cx, a).zip(self.origin(func, cx, b)) {
            None => false,
            Some((a, b)) if a == b => false,
            Some((Origin::Local(local), Origin::Unknown(_)) | (Origin::Unknown(_), Origin::Local(local))) => {
                !self.escaped.contains(local)
            }
            Some((Origin::Local(_), _) | (_, Origin::Local(_)) | (Origin::Global(_), Origin::Global(_))) => true,
            Some(_) => false,
        }
    }

    /// Whether the regions may overlap at any offsets and in any iterations of a loop, whatever their types.
    pub fn may_share_bytes(&self, func: &Function, cx: &Context, a: Region, b: Region) -> bool {
        let by_scopes = || func.scopes_span_loops && tbaa::scopes_keep_apart(&cx.metadata, a.metadata, b.metadata);
        let spares = |stored: Region, other: Region| stored.is_written && self.is_constant(func, cx, other.pointer);
        !self.are_distinct(func, cx, a.pointer, b.pointer) && !by_scopes() && !spares(a, b) && !spares(b, a)
    }

    /// Whether a pointer leads into memory that nothing writes.
    fn is_constant(&self, func: &Function, cx: &Context, pointer: Value) -> bool {
        matches!(self.origin(func, cx, pointer), Some(Origin::Global(symbol)) if matches!(cx[symbol].kind, GlobalKind::Variable { constant: true, .. }))
    }

    /// Whether `later` may have to stay after `earlier`, at any offsets and in any iterations of a loop.
    pub fn may_ever_depend(&self, func: &Function, cx: &Context, earlier: Region, later: Region) -> bool {
        self.may_share_bytes(func, cx, earlier, later) && !reads_another_type(cx, earlier, later)
    }

    /// Whether the access `later` may read or overwrite what the instruction `earlier` writes.
    pub fn may_feed(&mut self, func: &Function, cx: &Context, earlier: Value, later: Region) -> bool {
        self.may_touch(func, cx, earlier, MemoryEffects::WRITE, later, |own| reads_another_type(cx, own, later))
    }

    /// Whether the instruction `later` may read what the access `earlier` leaves in memory.
    pub fn may_be_read_by(&mut self, func: &Function, cx: &Context, earlier: Region, later: Value) -> bool {
        self.may_touch(func, cx, later, MemoryEffects::READ, earlier, |own| reads_another_type(cx, earlier, own))
    }

    /// Whether the instruction `later` may write the bytes of the access `earlier`.
    pub fn may_be_overwritten_by(&mut self, func: &Function, cx: &Context, earlier: Region, later: Value) -> bool {
        self.may_touch(func, cx, later, MemoryEffects::WRITE, earlier, |_| false)
    }

    /// Whether the regions may overlap, with each value as it is at one moment: within one iteration of any loop.
    /// `is_excused` is asked about `a` only where the addresses leave that open.
    fn may_overlap(
        &mut self,
        func: &Function,
        cx: &Context,
        a: Region,
        b: Region,
        is_excused: impl Fn(Region) -> bool,
    ) -> bool {
        if self.are_distinct(func, cx, a.pointer, b.pointer) {
            return false;
        }
        if let (Some(a_size), Some(b_size)) = (a.size, b.size)
            && let Some(distance) = self.affine.of(func, b.pointer).distance_from(&self.affine.of(func, a.pointer))
        {
            return distance.unsigned_abs() < if distance < 0 { b_size } else { a_size };
        }
        !is_excused(a) && !tbaa::scopes_keep_apart(&cx.metadata, a.metadata, b.metadata)
    }

    /// Whether an instruction may do `effects`, which is `READ` or `WRITE`, to the region.
    fn may_touch(
        &mut self,
        func: &Function,
        cx: &Context,
        value: Value,
        effects: MemoryEffects,
        region: Region,
        is_excused: impl Fn(Region) -> bool,
    ) -> bool {
        let is_written = effects == MemoryEffects::WRITE;
        let mut effects = effects & func.memory_effects(cx, value);
        if self.is_constant(func, cx, region.pointer) {
            effects -= MemoryEffects::WRITE;
        }
        if effects.is_empty() {
            return false;
        }
        let inst = &func[value];
        let elsewhere = effects.intersects(MemoryEffects::READ_OTHER | MemoryEffects::WRITE_OTHER);
        let orders_everything = matches!(inst.op, Op::StackRestore)
            || inst.flags.contains(crate::Flags::VOLATILE) && inst.op.call().is_some();
        if orders_everything || elsewhere && !self.is_private(func, cx, region.pointer) {
            return true;
        }
        if let Some(own) = Region::of(func, cx, value) {
            return self.may_overlap(func, cx, own, region, is_excused);
        }
        let is_bulk = matches!(inst.op, Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_));
        let size = if is_bulk { func.bits(inst.args[2]).map(|length| length as u64) } else { None };
        let first = usize::from(matches!(inst.op, Op::Call(_) | Op::Invoke(_)));
        inst.args.iter().skip(first).enumerate().filter(|(_, arg)| func.ty(**arg).is_ptr()).any(|(index, &pointer)| {
            let reads =
                !(is_bulk && index == 0 || func.argument_has(cx, value, index, Attr::READNONE | Attr::WRITEONLY));
            let writes =
                !(is_bulk && index == 1 || func.argument_has(cx, value, index, Attr::READNONE | Attr::READONLY));
            (reads && effects.intersects(MemoryEffects::READ) || writes && effects.intersects(MemoryEffects::WRITE))
                && self.may_overlap(
                    func,
                    cx,
                    Region { pointer, size, metadata: inst.metadata, is_written },
                    region,
                    &is_excused,
                )
        })
    }
}

/// Whether `later` reads, as a type that `earlier` does not write.
fn reads_another_type(cx: &Context, earlier: Region, later: Region) -> bool {
    earlier.is_written && !later.is_written && tbaa::types_keep_apart(&cx.metadata, earlier.metadata, later.metadata)
}

fn is_local_object(func: &Function, root: Value) -> bool {
    match func[root].op {
        Op::Alloca(_) => true,
        Op::Param(index) => (func.signature.params.get(index as usize))
            .is_some_and(|param| param.attrs.has(Attr::NOALIAS) || param.attrs.byval.is_some()),
        Op::Call(id) | Op::Invoke(id) => func[id].signature.result.attrs.has(Attr::NOALIAS),
        _ => false,
    }
}

/// Whether `size` bytes at `pointer` can be read anywhere in the function without a fault. Only constant steps are
/// followed: terms that cancel in a linear sum may do so by flags, which hold only where the source uses the address.
pub fn is_dereferenceable(func: &Function, cx: &Context, pointer: Value, size: u64) -> bool {
    let (mut base, mut offset) = (func.resolve(pointer), 0i64);
    for _ in 0..MAX_CONSTANT_STEPS {
        let Op::PtrAdd(scale) = func[base].op else { break };
        // After a step backwards, an earlier one may have left the object and made poison.
        let Some(index @ 0..) = func.signed(func.resolve(func[base].args[1])) else { return false };
        (base, offset) = (func.resolve(func[base].args[0]), offset.saturating_add(index.saturating_mul(scale.into())));
    }
    let (start, bytes) = match func.constant(base) {
        Some(&Constant::Address(symbol, start)) => (start, variable_bytes(cx, symbol)),
        _ => (0, dereferenceable_bytes(func, cx, base)),
    };
    u64::try_from(start).is_ok_and(|start| start.saturating_add(offset as u64).saturating_add(size) <= bytes)
}

/// How many bytes of a global are known to be readable.
pub fn variable_bytes(cx: &Context, symbol: Symbol) -> u64 {
    match cx[symbol].kind {
        GlobalKind::Variable { ty, .. } if cx[symbol].linkage != crate::Linkage::ExternWeak => cx.types.size(ty),
        _ => 0,
    }
}

/// How many bytes from the start of an object on are known to be readable.
pub fn dereferenceable_bytes(func: &Function, cx: &Context, object: Value) -> u64 {
    match func[object].op {
        Op::Alloca(_) => func.bits(func[object].args[0]).unwrap_or(0) as u64,
        Op::Param(index) => func.signature.params.get(index as usize).map_or(0, |param| {
            param.attrs.byval.or(param.attrs.sret).map_or(param.attrs.dereferenceable, |ty| cx.types.size(ty))
        }),
        Op::Const(id) => match func[id] {
            Constant::Address(symbol, 0) => variable_bytes(cx, symbol),
            _ => 0,
        },
        _ => 0,
    }
}
