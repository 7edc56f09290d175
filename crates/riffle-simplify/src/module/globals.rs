//! Which globals mention which: for the order of inlining, and to find those that are unused or never written.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use riffle_ir::{Constant, Context, Function, GlobalKind, Linkage, Op, Symbol, Value};
use rustc_hash::FxHashMap;

pub struct References {
    /// What each global mentions, once for each mention.
    mentions: SecondaryMap<Symbol, Vec<Symbol>>,
    counts: SecondaryMap<Symbol, u32>,
}

impl References {
    pub fn new<'a>(cx: &Context, functions: impl IntoIterator<Item = &'a Function>) -> References {
        let mut mentions = riffle_ir::table::<Symbol, Vec<Symbol>>(cx.globals.len());
        for func in functions {
            let own = &mut mentions[func.symbol];
            own.extend(func.personality);
            if func.symbolic_constants().next().is_none() {
                continue;
            }
            let mut is_symbolic = vec![false; func.values.len()];
            func.symbolic_constants().for_each(|value| is_symbolic[value.index()] = true);
            func.insts().filter(|&value| func[value].any_arg(|arg| is_symbolic[arg.index()])).for_each(|value| {
                for constant in func[value].args.iter().filter_map(|&arg| func.constant(arg)) {
                    constant.for_each_symbol(|symbol| own.push(symbol));
                }
            });
        }
        let mut comdats = FxHashMap::default();
        for (symbol, global) in &cx.globals {
            match &global.kind {
                GlobalKind::Variable { initializer: Some(contents), .. } => {
                    contents.for_each_symbol(|other| mentions[symbol].push(other))
                }
                GlobalKind::Alias { target, .. } => mentions[symbol].push(*target),
                _ => {}
            }
            // The members of a comdat stay or go together.
            if let Some(other) = global.comdat.as_ref().and_then(|comdat| comdats.insert(&comdat.name, symbol)) {
                mentions[symbol].push(other);
                mentions[other].push(symbol);
            }
        }
        let mut references = References { mentions, counts: SecondaryMap::new() };
        for symbol in references.needed(cx).iter() {
            references.mentions[symbol].iter().for_each(|&other| references.counts[other] += 1);
        }
        references
    }

    /// How often the globals that are needed mention this one.
    pub fn count(&self, symbol: Symbol) -> u32 {
        self.counts[symbol]
    }

    fn roots(cx: &Context) -> impl Iterator<Item = Symbol> {
        let is_in_assembly = |name: &str| cx.assembly.iter().any(|line| line.contains(name));
        cx.globals
            .iter()
            .filter(move |(_, global)| {
                global.is_defined() && (!global.linkage.is_discardable() || is_in_assembly(&global.name))
            })
            .map(|(symbol, _)| symbol)
    }

    pub fn needed(&self, cx: &Context) -> EntitySet<Symbol> {
        let mut needed = EntitySet::with_capacity(cx.globals.len());
        let mut pending: Vec<Symbol> = Self::roots(cx).collect();
        while let Some(symbol) = pending.pop() {
            if needed.insert(symbol) {
                pending.extend(&self.mentions[symbol]);
            }
        }
        needed
    }

    /// For each needed global, one more than the levels of all that it mentions, cycles apart; 0 for the others.
    pub fn levels(&self, cx: &Context) -> SecondaryMap<Symbol, u32> {
        let (mut levels, mut seen) = (riffle_ir::table(cx.globals.len()), EntitySet::new());
        let mut stack = Vec::new();
        for root in Self::roots(cx) {
            stack.extend(seen.insert(root).then(|| (root, self.mentions[root].iter())));
            while let Some((symbol, rest)) = stack.last_mut() {
                if let Some(&next) = rest.find(|&&next| seen.insert(next)) {
                    stack.push((next, self.mentions[next].iter()));
                } else {
                    levels[*symbol] = 1 + self.mentions[*symbol].iter().map(|&other| levels[other]).max().unwrap_or(0);
                    stack.pop();
                }
            }
        }
        levels
    }
}

/// Marks as constant the local variables that are only ever loaded from.
pub fn find_constants(cx: &mut Context, functions: &[Function], references: &References) {
    let is_candidate = |symbol: Symbol| {
        let global = &cx[symbol];
        matches!(global.kind, GlobalKind::Variable { constant: false, externally_initialized: false, .. })
            && global.linkage.is_local()
            && global.section.is_none()
            && global.thread_local.is_none()
            && cx.assembly.is_empty()
    };
    let mut reads = SecondaryMap::<Symbol, u32>::new();
    for func in
        functions.iter().filter(|func| references.mentions[func.symbol].iter().any(|&symbol| is_candidate(symbol)))
    {
        if references.count(func.symbol) > 0 || !cx[func.symbol].linkage.is_discardable() {
            count_reads(func, &mut reads);
        }
    }
    let unwritten: Vec<Symbol> =
        cx.globals.keys().filter(|&symbol| is_candidate(symbol) && reads[symbol] == references.count(symbol)).collect();
    for symbol in unwritten {
        if let GlobalKind::Variable { constant, .. } = &mut cx[symbol].kind {
            *constant = true;
        }
    }
}

/// Counts the mentions of each global that lead only to reads.
fn count_reads(func: &Function, reads: &mut SecondaryMap<Symbol, u32>) {
    let uses = riffle_ir::analysis::Uses::new(func);
    let only_reads = |user: Value, pointer: Value| {
        let mut pending = vec![(user, pointer)];
        while let Some((user, pointer)) = pending.pop() {
            let inst = &func[user];
            match inst.op {
                Op::Load(_) if inst.is_plain_access() => {}
                Op::MemCopy(_) if inst.args[0] != pointer && inst.flags.is_empty() => {}
                Op::PtrAdd(_) if inst.args[0] == pointer => {
                    pending.extend(uses.of(user).iter().map(|&next| (next, user)));
                }
                _ => return false,
            }
        }
        true
    };
    for user in func.insts() {
        for &arg in &func[user].args {
            if let Some(&Constant::Address(symbol, _)) = func.constant(arg)
                && func.ty(arg).is_ptr()
                && only_reads(user, arg)
            {
                reads[symbol] += 1;
            }
        }
    }
}

/// Removes what nothing needs. A function whose body was only there to be inlined becomes a declaration.
pub fn remove_unused(cx: &mut Context, functions: &mut Vec<Function>) {
    let needed = References::new(cx, &*functions).needed(cx);
    functions.retain(|func| needed.contains(func.symbol));
    for (symbol, global) in &mut cx.globals {
        if !needed.contains(symbol) && global.is_defined() {
            global.kind = GlobalKind::Removed;
        } else if let (GlobalKind::Function { defined, .. }, Linkage::AvailableExternally) =
            (&mut global.kind, global.linkage)
        {
            (*defined, global.linkage, global.comdat, global.metadata) =
                (false, Linkage::External, None, Default::default());
        }
    }
}
