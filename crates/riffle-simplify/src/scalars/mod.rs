//! Scalar replacement of aggregates: stack objects whose address never escapes become values. It needs every access to
//! be at a constant offset.
//!
//! ```text
//! %pair = alloca 8            =>    ret %x
//! store i32 %x, %pair + 4
//! %y = load i32, %pair + 4
//! ret %y
//! ```
//!
//! One walk finds the bytes that each access touches. Each object is then cut into slots, and a second walk rewrites
//! its loads, stores, copies and fills as reads and writes of slots, which `Ssa` joins across blocks.

mod pieces;
mod rewrite;
mod slots;

use cranelift_entity::SecondaryMap;
use riffle_ir::analysis::Dominators;
use riffle_ir::{Context, Flags, Function, Op, Type, Value, table};
use smallvec::SmallVec;

use self::slots::{Touch, Use};

/// A pointer that was kept in a variable comes to light when that variable is replaced. This many levels are followed.
const ROUNDS: usize = 4;
/// A function with more objects is not screened first: it is fresh from a front end.
const MAX_SCREENED: usize = 16;
/// An aggregate that is loaded or stored whole may have this many scalars.
const MAX_LEAVES: usize = 64;

struct Object {
    size: u32,
    escapes: bool,
    /// The other objects that its address is stored in.
    kept_in: SmallVec<[u32; 2]>,
    touches: SmallVec<[Touch; 2]>,
    /// Its part of the list of all slots.
    slots: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
struct Pointer {
    object: u32,
    offset: i32,
}

struct Objects {
    list: Vec<Object>,
    pointers: SecondaryMap<Value, Option<Pointer>>,
    /// The copies from one object to another: destination, source and length.
    copies: Vec<(Pointer, Pointer, u32)>,
}

/// Returns whether any object was replaced. Every block must be reachable.
pub fn run(func: &mut Function, cx: &Context) -> bool {
    if !has_candidates(func) {
        return false;
    }
    let dominators = func.dominators();
    for round in 0..ROUNDS {
        let mut objects = Objects::find(func, cx, &dominators);
        if objects.list.iter().all(|object| object.escapes) {
            return round > 0;
        }
        let slots = slots::cut(&mut objects);
        if objects.list.iter().all(|object| object.escapes) {
            return round > 0;
        }
        rewrite::run(func, cx, &dominators, &objects, &slots);
        if !objects.list.iter().flat_map(|object| &object.kept_in).any(|&keeper| !objects.list[keeper as usize].escapes)
        {
            break;
        }
    }
    true
}

/// Whether some object is not plainly handed to a call or indexed by a variable.
fn has_candidates(func: &Function) -> bool {
    let is_object = |value: Value| matches!(func[value].op, Op::Alloca(_));
    let mut left = func[func.entry()].insts.iter().filter(|&&value| is_object(value)).count();
    if left == 0 || left > MAX_SCREENED {
        return left > 0;
    }
    let mut lost = SmallVec::<[Value; MAX_SCREENED]>::new();
    func.insts().all(|value| {
        let args = match func[value].op {
            Op::Call(_) | Op::Invoke(_) | Op::Phi | Op::VaStart => &func[value].args[..],
            Op::PtrAdd(_) if func.constant(func[value].args[1]).is_none() => &func[value].args[..1],
            _ => return true,
        };
        for &arg in args {
            if is_object(arg) && func.block_of(arg) == Some(func.entry()) && !lost.contains(&arg) {
                lost.push(arg);
                left -= 1;
            }
        }
        left > 0
    })
}

impl Objects {
    fn find(func: &Function, cx: &Context, dominators: &Dominators) -> Objects {
        let count = func[func.entry()].insts.iter().filter(|&&value| matches!(func[value].op, Op::Alloca(_))).count();
        let mut objects =
            Objects { list: Vec::with_capacity(count), pointers: table(func.values.len()), copies: Vec::new() };
        let mut phis = Vec::new();
        for &block in dominators.preorder() {
            for &value in &func[block].insts {
                match func[value].op {
                    Op::Alloca(_) if block == func.entry() => objects.add(func, value),
                    Op::Phi => phis.push(value),
                    _ if !func[value].any_arg(|arg| objects.pointers[arg].is_some()) => {}
                    _ => {
                        for (index, &arg) in func[value].args.iter().enumerate() {
                            if let Some(pointer) = objects.pointers[arg]
                                && objects.record(func, cx, value, index, pointer).is_none()
                            {
                                objects.list[pointer.object as usize].escapes = true;
                            }
                        }
                    }
                }
            }
        }
        for pointer in phis.iter().flat_map(|&phi| &func[phi].args).filter_map(|&arg| objects.pointers[arg]) {
            objects.list[pointer.object as usize].escapes = true;
        }
        objects
    }

    fn add(&mut self, func: &Function, alloca: Value) {
        if let Some(size) = func.bits(func[alloca].args[0]).and_then(|size| i32::try_from(size).ok()) {
            self.pointers[alloca] = Some(Pointer { object: self.list.len() as u32, offset: 0 });
            self.list.push(Object {
                size: size as u32,
                escapes: false,
                kept_in: SmallVec::new(),
                touches: SmallVec::new(),
                slots: 0..0,
            });
        }
    }

    /// Notes what `user` does with its operand number `index`; `None` if the object must stay in memory.
    fn record(&mut self, func: &Function, cx: &Context, user: Value, index: usize, pointer: Pointer) -> Option<()> {
        let inst = &func[user];
        let object = &mut self.list[pointer.object as usize];
        let length = || u32::try_from(func.bits(inst.args[2])?).ok();
        match (inst.op, index) {
            _ if inst.flags.contains(Flags::VOLATILE) => None,
            (Op::Load(_), 0) if inst.flags.contains(Flags::BYTEWISE) => {
                object.touch(pointer.offset, inst.ty.bytes(), Use::Load(inst.ty))?;
                object.touch(pointer.offset, inst.ty.bytes(), Use::CopyOut)
            }
            (Op::Load(_), 0) => object.touch_all(cx, pointer.offset, inst.ty, Use::Load),
            (Op::Store(_), 1) => object.touch_all(cx, pointer.offset, func.ty(inst.args[0]), Use::Store),
            (Op::Store(_), 0) => {
                object.kept_in.extend(self.pointers[inst.args[1]].map(|keeper| keeper.object));
                None
            }
            (Op::LifetimeStart | Op::LifetimeEnd, 0) => (pointer.offset == 0).then_some(()),
            (Op::PtrAdd(scale), 0) if inst.ty == Type::PTR => {
                let offset =
                    func.signed(inst.args[1])?.checked_mul(scale.into())?.checked_add(pointer.offset.into())?;
                self.pointers[user] = Some(Pointer { offset: offset.try_into().ok()?, ..pointer });
                Some(())
            }
            (Op::MemSet(_), 0) => {
                func.bits(inst.args[1]).and_then(|_| object.touch(pointer.offset, length()?, Use::Overwrite))
            }
            (Op::MemCopy(_) | Op::MemMove(_), 0) => object.touch(pointer.offset, length()?, Use::Overwrite),
            (Op::MemCopy(_) | Op::MemMove(_), 1) => {
                object.touch(pointer.offset, length()?, Use::CopyOut)?;
                self.copies.extend(self.pointers[inst.args[0]].zip(length()).map(|(to, length)| (to, pointer, length)));
                Some(())
            }
            _ => None,
        }
    }
}

impl Object {
    fn touch_all(&mut self, cx: &Context, offset: i32, ty: Type, kind: fn(Type) -> Use) -> Option<()> {
        if !ty.is_aggregate() {
            return self.touch(offset, ty.bytes(), kind(ty));
        }
        cx.types.leaves(ty).enumerate().try_for_each(|(count, (leaf, within))| {
            let offset = offset.checked_add(within.try_into().ok()?)?;
            if count < MAX_LEAVES { self.touch(offset, leaf.bytes(), kind(leaf)) } else { None }
        })
    }

    fn touch(&mut self, offset: i32, length: u32, kind: Use) -> Option<()> {
        let start = u32::try_from(offset).ok()?;
        let touch = Touch { start, end: start.checked_add(length).filter(|&end| end <= self.size)?, kind };
        if !self.escapes && !self.touches.iter().rev().take(2).any(|&recent| recent == touch) {
            self.touches.push(touch);
        }
        Some(())
    }
}
