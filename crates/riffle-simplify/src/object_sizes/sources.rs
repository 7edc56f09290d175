//! Where each pointer comes from, and how large the objects are.

use riffle_ir::analysis::alias::Region;
use riffle_ir::{Args, Attr, Constant, Context, Function, GlobalKind, IntPredicate, Op, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use crate::edit::{branch_of, constant_string, library_name};
use crate::memory::LazyAliases;

/// How many instructions may lie between `posix_memalign` and the load of its result.
const MAX_DISTANCE: usize = 128;

pub(super) enum Source {
    /// A place in an object whose size is the product of some integers.
    Object {
        factors: Args,
        offset: i64,
    },
    /// A `PtrAdd`.
    Step {
        base: Value,
        index: Value,
        scale: u32,
    },
    /// The same address under another name.
    Same(Value),
    /// A select or a phi.
    Choice(Args),
    Unknown,
}

impl Source {
    pub fn inputs(&self) -> &[Value] {
        match self {
            Source::Step { base, .. } | Source::Same(base) => std::slice::from_ref(base),
            Source::Choice(inputs) => inputs,
            Source::Object { .. } | Source::Unknown => &[],
        }
    }
}

pub(super) struct Graph {
    /// Each pointer comes after its inputs, but for those that a phi takes from a back edge.
    pub order: Vec<Value>,
    pub sources: FxHashMap<Value, Source>,
}

impl Graph {
    /// The pointers of these questions, and all that they are made from.
    pub fn behind(func: &mut Function, cx: &Context, questions: &[Value]) -> Graph {
        let mut pending: Vec<Value> = questions.iter().map(|&question| func[question].args[0]).collect();
        let (mut order, mut sources, mut aliases) = (Vec::new(), FxHashMap::default(), LazyAliases::default());
        while let Some(pointer) = pending.pop() {
            sources.entry(pointer).or_insert_with(|| {
                let source = source_of(func, cx, &mut aliases, pointer).unwrap_or(Source::Unknown);
                pending.extend(source.inputs());
                if func.block_of(pointer).is_none() {
                    order.push(pointer);
                }
                source
            });
        }
        for block in func.reverse_postorder() {
            order.extend(func[block].insts.iter().filter(|value| sources.contains_key(value)));
        }
        Graph { order, sources }
    }
}

fn is_number(func: &Function, value: Value) -> bool {
    let ty = func.ty(value);
    ty.is_int() && !ty.is_vector() && ty.bits() <= 64
}

fn source_of(func: &mut Function, cx: &Context, aliases: &mut LazyAliases, pointer: Value) -> Option<Source> {
    let args = func[pointer].args.clone();
    let fixed = |func: &mut Function, bytes: u64| Args::from_slice(&[func.int(Type::I64, bytes.into())]);
    let factors = match func[pointer].op {
        Op::PtrAdd(scale) if is_number(func, args[1]) => {
            return Some(Source::Step { base: args[0], index: args[1], scale });
        }
        Op::ThreadLocal => return Some(Source::Same(args[0])),
        Op::Select => return Some(Source::Choice(args[1..].into())),
        Op::Phi => return Some(Source::Choice(args)),
        Op::Const(id) => {
            let Constant::Address(symbol, offset) = func[id] else { return None };
            let (bytes, start) = place_of(cx, symbol)?;
            return Some(Source::Object { factors: fixed(func, bytes), offset: start.checked_add(offset)? });
        }
        Op::Param(index) => {
            let attrs = &func.signature.params.get(index as usize)?.attrs;
            let bytes = cx.types.size(attrs.byval.or(attrs.sret)?);
            fixed(func, bytes)
        }
        Op::Alloca(_) => args,
        Op::Load(_) => Args::from_slice(&[aligned_allocation(func, cx, aliases, pointer)?]),
        Op::Call(_) | Op::Invoke(_) => {
            if let Some(index) = (1..args.len()).find(|index| func.argument_has(cx, pointer, index - 1, Attr::RETURNED))
            {
                return Some(Source::Same(args[index]));
            }
            match duplicated_bytes(func, cx, pointer) {
                Some(bytes) => fixed(func, bytes),
                None => size_arguments(func, cx, pointer)?,
            }
        }
        _ => return None,
    };
    if factors.iter().all(|&factor| is_number(func, factor)) {
        Some(Source::Object { factors, offset: 0 })
    } else {
        None
    }
}

/// The size of the variable that a symbol names, and where in it the symbol is.
fn place_of(cx: &Context, mut symbol: Symbol) -> Option<(u64, i64)> {
    let mut start = 0i64;
    while !cx[symbol].is_interposable() {
        match cx[symbol].kind {
            GlobalKind::Variable { ty, initializer: Some(_), .. } => return Some((cx.types.size(ty), start)),
            GlobalKind::Alias { target, offset, .. } => (symbol, start) = (target, start.checked_add(offset)?),
            _ => break,
        }
    }
    None
}

/// The arguments whose product an allocation function allocates, by its `allocsize` or by its name.
fn size_arguments(func: &Function, cx: &Context, call: Value) -> Option<Args> {
    let site = &func[func[call].op.call()?].signature;
    let declared = func.callee(call).and_then(|callee| cx[callee].signature());
    let indices: Vec<u32> = match site.attrs.alloc_size.or_else(|| declared?.attrs.alloc_size) {
        Some((size, count)) => std::iter::once(size).chain(count).collect(),
        None => match library_name(func, cx, call)? {
            "malloc" | "valloc" => vec![0],
            "realloc" | "reallocf" | "aligned_alloc" | "memalign" => vec![1],
            "calloc" => vec![0, 1],
            "reallocarray" => vec![1, 2],
            _ => return None,
        },
    };
    indices.into_iter().map(|index| func[call].args[1..].get(index as usize).copied()).collect()
}

/// What `strdup` or `strndup` allocates for a constant string.
fn duplicated_bytes(func: &Function, cx: &Context, call: Value) -> Option<u64> {
    let (string, limit) = match (library_name(func, cx, call)?, &func[call].args[1..]) {
        ("strdup" | "__strdup", &[string]) => (string, u128::MAX),
        ("strndup" | "__strndup", &[string, limit]) => (string, func.bits(limit)?),
        _ => return None,
    };
    Some(limit.min(constant_string(func, cx, string)?.len() as u128 - 1) as u64 + 1)
}

/// The size asked of `posix_memalign`, if `load` reads its result on a path where it has succeeded.
fn aligned_allocation(func: &Function, cx: &Context, aliases: &mut LazyAliases, load: Value) -> Option<Value> {
    let region = Region { metadata: Default::default(), ..Region::of(func, cx, load)? };
    let mut block = func.block_of(load)?;
    let position = func[block].insts.iter().take(MAX_DISTANCE).position(|&value| value == load)?;
    let (mut before, mut zeros) = (&func[block].insts[..position], Vec::new());
    for _ in 0..MAX_DISTANCE {
        let Some((&value, rest)) = before.split_last() else {
            let [pred] = func[block].preds[..] else { return None };
            if let Some((condition, targets)) = branch_of(func, pred) {
                let holding = if block == targets[0] { IntPredicate::Eq } else { IntPredicate::Ne };
                if let Some([tested, zero]) = func.matches(condition, Op::ICmp(holding))
                    && func.bits(zero) == Some(0)
                {
                    zeros.push(tested);
                }
            }
            (block, before) = (pred, &func[pred].insts[..]);
            continue;
        };
        if let (Some("posix_memalign"), &[_, result, _, size]) = (library_name(func, cx, value), &func[value].args[..])
            && result == region.pointer
            && zeros.contains(&value)
        {
            return Some(size);
        }
        if func.writes_memory(cx, value) && aliases.get(func, cx).may_feed(func, cx, value, region) {
            return None;
        }
        before = rest;
    }
    None
}
