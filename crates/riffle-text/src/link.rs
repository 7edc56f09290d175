//! Joins two modules as a linker would. Their tables of types, symbols and metadata have nothing in common, so they meet
//! as text: each name keeps one owner, the second module's numbers are moved past the first's, and the two are parsed as one.

use riffle_ir::{
    Constant, Context, Error, Global, GlobalKind, Linkage, Metadata, Module, NodeId, Operand, Symbol, Type,
};
use rustc_hash::FxHashSet;

use crate::print::{print_unexpanded, print_without_type_names};
use crate::{parse, type_name};

/// The strength of a definition that no other may replace.
const STRONG: u8 = 5;
/// Until the two are one array, this follows the name of the second module's `llvm.used` and the like.
const APPENDED: &str = ".appended";

pub fn link(mut first: Module, mut second: Module) -> Result<Module, Error> {
    share_settings(&mut first.cx, &mut second.cx)?;
    for own in second.cx.globals.keys() {
        let is_live = |global: &Global| !matches!(global.kind, GlobalKind::Removed);
        if let Some(other) = first.cx.symbol(&second.cx[own].name).filter(|&other| is_live(&first.cx[other]))
            && is_live(&second.cx[own])
        {
            resolve([&mut first.cx, &mut second.cx], [other, own])?;
        }
    }
    let mut text = print_unexpanded(&first);
    let [nodes, groups] =
        [b'!', b'#'].map(|sigil| numbers(&text, sigil).map(|(_, number)| number + 1).max().unwrap_or(0));
    let rest = renumbered(&renumbered(&print_without_type_names(&second), b'!', nodes), b'#', groups);
    // Both may declare one intrinsic or one comdat.
    let declared: FxHashSet<String> = text.lines().filter_map(shared_declaration).map(String::from).collect();
    for line in rest.lines().filter(|line| shared_declaration(line).is_none_or(|name| !declared.contains(name))) {
        text.extend([line, "\n"]);
    }
    // The caller has no text for a position to refer to.
    let mut module = parse(&text).map_err(|error| Error::new(error.message))?;
    merge_named_lists(&mut module.cx.metadata);
    append_arrays(&mut module.cx);
    Ok(module)
}

/// Leaves the first with the settings of both.
fn share_settings(first: &mut Context, second: &mut Context) -> Result<(), Error> {
    let machine = |triple: &str| {
        let architecture = triple.split('-').next().unwrap_or_default().replace("arm64", "aarch64");
        (
            architecture,
            ["android", "linux", "apple", "freebsd", "none"].iter().position(|system| triple.contains(system)),
        )
    };
    if let (Some(one), Some(other)) = (&first.triple, &second.triple)
        && machine(one) != machine(other)
    {
        return Err(Error::new(format!("a module for `{one}` cannot be linked with one for `{other}`")));
    }
    first.triple = first.triple.take().or(second.triple.take());
    first.data_layout = first.data_layout.take().or(second.data_layout.take());
    second.source_filename = None;
    Ok(())
}

/// Decides which of two globals keeps their name.
fn resolve(contexts: [&mut Context; 2], symbols: [Symbol; 2]) -> Result<(), Error> {
    let [first, second] = [0, 1].map(|side| &contexts[side][symbols[side]]);
    let name = first.name.clone();
    if let Some(side) = [first, second].iter().rposition(|global| global.linkage.is_local()) {
        let is_taken = |name: &str| contexts.iter().any(|cx| cx.symbol(name).is_some());
        let fresh = (1..).map(|number| format!("{name}.{number}")).find(|name| !is_taken(name));
        contexts[side][symbols[side]].name = fresh.unwrap_or_default().into();
        return Ok(());
    }
    if first.linkage == Linkage::Appending && second.linkage == Linkage::Appending {
        contexts[1][symbols[1]].name = format!("{name}{APPENDED}").into();
        return Ok(());
    }
    let [one, other] = [0, 1].map(|side| shape(contexts[side], symbols[side]));
    if one != other {
        return Err(Error::new(format!("`{name}` is {one} in one module, and {other} in the other")));
    }
    let strength = |global: &Global| match global.linkage {
        Linkage::ExternWeak => 0,
        _ if !global.is_defined() => 1,
        Linkage::AvailableExternally => 2,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => 3,
        Linkage::Weak | Linkage::WeakOdr | Linkage::Common => 4,
        _ => STRONG,
    };
    if strength(first).min(strength(second)) == STRONG {
        return Err(Error::new(format!("`{name}` is defined in both modules")));
    }
    let loser = usize::from(strength(first) >= strength(second));
    contexts[loser][symbols[loser]].kind = GlobalKind::Removed;
    Ok(())
}

/// What both modules must agree on.
fn shape(cx: &Context, symbol: Symbol) -> String {
    let symbol = if let GlobalKind::Alias { target, .. } = cx[symbol].kind { target } else { symbol };
    let Some(signature) = cx[symbol].signature() else { return "a variable".into() };
    let name = |ty: Type| if ty.is_aggregate() { "aggregate".into() } else { type_name(cx, ty) };
    let params: Vec<String> = signature.params.iter().map(|param| name(param.ty)).collect();
    format!("`{} ({})`", name(signature.result.ty), params.join(", "))
}

/// The place and the value of each number after a sigil, outside strings, in which the printer escapes every quote.
fn numbers(text: &str, sigil: u8) -> impl Iterator<Item = (std::ops::Range<usize>, u32)> {
    let mut is_quoted = false;
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        is_quoted ^= byte == b'"';
        if is_quoted || byte != sigil {
            return None;
        }
        let digits = at + 1..at + 1 + text[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
        Some((digits.clone(), text[digits].parse().ok()?))
    })
}

fn renumbered(text: &str, sigil: u8, by: u32) -> String {
    let (mut moved, mut done) = (String::with_capacity(text.len()), 0);
    for (digits, number) in numbers(text, sigil) {
        moved.extend([&text[done..digits.start], &number.saturating_add(by).to_string()]);
        done = digits.end;
    }
    moved + &text[done..]
}

/// The name that a line declares, if it is an intrinsic's or a comdat's.
fn shared_declaration(line: &str) -> Option<&str> {
    if line.starts_with('$') {
        return line.split(" = comdat").next();
    }
    line.strip_prefix("declare ")?.split_once("@llvm.")?.1.split('(').next()
}

fn append_arrays(cx: &mut Context) {
    for second in cx.globals.keys() {
        let name = cx[second].name.strip_suffix(APPENDED);
        let (Some(first), Linkage::Appending) = (name.and_then(|name| cx.symbol(name)), cx[second].linkage) else {
            continue;
        };
        if let GlobalKind::Variable { ty: more, initializer: Some(Constant::Elements(rest)), .. } =
            std::mem::replace(&mut cx[second].kind, GlobalKind::Removed)
            && let Some((element, _)) = cx.types.member(more, 0)
            && let GlobalKind::Variable { ty, initializer: Some(list), .. } = &mut cx.globals[first].kind
        {
            let own = if let Constant::Elements(own) = list { &own[..] } else { &[] };
            *ty = cx.types.array(element, (own.len() + rest.len()) as u64);
            *list = Constant::Elements([own, &rest].concat().into());
        }
    }
}

/// Of two flags with one name the higher stays, so no protection is lost.
fn merge_named_lists(metadata: &mut Metadata) {
    let mut merged: Vec<(Box<str>, Vec<NodeId>)> = Vec::new();
    for (name, mut nodes) in std::mem::take(&mut metadata.named) {
        if let Some(earlier) = merged.iter().position(|list| list.0 == name) {
            nodes.splice(..0, merged.remove(earlier).1);
        }
        if &*name == "llvm.module.flags" {
            let part = |flag: NodeId, index: usize| metadata.operands(flag).get(index);
            let key = |flag: NodeId| part(flag, 1).and_then(Operand::string);
            nodes.sort_by_key(|&flag| (key(flag), std::cmp::Reverse(part(flag, 2).and_then(Operand::int))));
            nodes.dedup_by_key(|flag| key(*flag));
        }
        merged.push((name, nodes));
    }
    metadata.named = merged;
}
