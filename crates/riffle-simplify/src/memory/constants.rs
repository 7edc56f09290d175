//! Reads a constant itself, in place of a copy on the stack that is never changed.
//!
//! ```text
//! %masks = alloca 20                          %p = getelementptr i32, @masks, %i
//! memcpy %masks, @masks, 20             =>    %m = load i32, %p
//! %m = load i32, %masks + 4 * %i
//! ```
//!
//! A load that runs before the copy gave `undef`, for which the constant's bytes may stand.

use riffle_ir::analysis::Uses;
use riffle_ir::analysis::alias::is_dereferenceable;
use riffle_ir::{Align, Constant, Context, Flags, Function, Op, Value};

/// The function must be compact, and stays so.
pub fn run(func: &mut Function, cx: &Context) -> bool {
    if !func[func.entry()].insts.iter().any(|&value| matches!(func[value].op, Op::Alloca(_))) {
        return false;
    }
    let copies: Vec<_> = func.insts().filter_map(|copy| Some((copy, source_alignment(func, cx, copy)?))).collect();
    let Some(uses) = (!copies.is_empty()).then(|| Uses::new(func)) else { return false };
    let only_read = copies.into_iter().filter_map(|(copy, align)| Some((copy, align, readers(func, &uses, copy)?)));
    let only_read: Vec<_> = only_read.collect();
    for (copy, align, users) in &only_read {
        let (object, constant) = (func[*copy].args[0], func[*copy].args[1]);
        for &user in users {
            match &mut func[user].op {
                Op::Load(access) => access.align = access.align.min(*align),
                _ => func.remove(user),
            }
        }
        func.replace(object, constant);
    }
    func.compact();
    !only_read.is_empty()
}

/// How a constant is aligned, if `copy` fills a whole stack object from it.
fn source_alignment(func: &Function, cx: &Context, copy: Value) -> Option<Align> {
    let (Op::MemCopy(_), &[object, source, length]) = (func[copy].op, &func[copy].args[..]) else { return None };
    let (Op::Alloca(_), &Constant::Address(symbol, offset)) = (func[object].op, func.constant(source)?) else {
        return None;
    };
    let size = u64::try_from(func.bits(length)?).ok()?;
    let is_whole = func.bits(func[object].args[0]) == Some(size.into()) && is_dereferenceable(func, cx, source, size);
    (is_whole && cx[symbol].constant_contents().is_some() && !func[copy].flags.contains(Flags::VOLATILE))
        .then(|| cx[symbol].align.map_or(Align::BYTE, |align| align.at_offset(offset)))
}

/// The loads of the object that `copy` fills, its lifetime markers and `copy` itself, if nothing else uses it.
fn readers(func: &Function, uses: &Uses, copy: Value) -> Option<Vec<Value>> {
    let (mut users, mut pending) = (Vec::new(), vec![func[copy].args[0]]);
    while let Some(pointer) = pending.pop() {
        for &user in uses.of(pointer) {
            match func[user].op {
                Op::PtrAdd(_) => pending.push(user),
                Op::Load(_) if func[user].is_plain_access() => users.push(user),
                Op::LifetimeStart | Op::LifetimeEnd => users.push(user),
                _ if user == copy => users.push(user),
                _ => return None,
            }
        }
    }
    Some(users)
}
