//! Small questions and edits that several passes share.

use riffle_ir::analysis::alias::{Region, is_dereferenceable};
use riffle_ir::{
    Access, Align, Attachments, Attributes, Block, Constant, Context, Function, MetadataKind, Node, NodeId, Op,
    Operand, Type, Value, fold,
};

/// The weights of a branch whose outcome the source predicts.
const LIKELY: [u128; 2] = [2000, 1];
/// The longest constant string that is read.
const MAX_STRING: u64 = 1024;

/// A pointer as another plus a constant number of bytes.
pub fn base_and_offset(func: &Function, pointer: Value) -> (Value, i64) {
    let pointer = func.resolve(pointer);
    let step =
        func.matches(pointer, Op::PtrAdd(1)).and_then(|[base, bytes]| Some((func.resolve(base), func.signed(bytes)?)));
    step.unwrap_or((pointer, 0))
}

/// Whether a load of `ty` from `pointer` cannot fault, wherever it stands.
pub fn is_readable(func: &Function, cx: &Context, pointer: Value, ty: Type) -> bool {
    is_dereferenceable(func, cx, pointer, cx.types.store_size(ty))
}

/// What a load finds `offset` bytes after a pointer into a constant.
pub fn constant_at(func: &Function, cx: &Context, pointer: Value, offset: u64, ty: Type) -> Option<Constant> {
    let &Constant::Address(symbol, start) = func.constant(pointer)? else { return None };
    let (whole, contents) = cx[symbol].constant_contents()?;
    fold::read(&cx.types, whole, contents, offset.wrapping_add_signed(start), ty)
}

/// Whether control never gets anywhere from this block.
pub fn is_dead_end(func: &Function, block: Block) -> bool {
    func[block].insts.first().is_some_and(|&first| func[first].op == Op::Unreachable)
}

/// Whether the block ends the program or throws, which is rare.
pub fn is_cold(func: &Function, block: Block) -> bool {
    ends_in(func, block, |op| matches!(op, Op::Unreachable | Op::Resume))
}

pub fn ends_in(func: &Function, block: Block, test: impl Fn(Op) -> bool) -> bool {
    func[block].insts.last().is_some_and(|&last| test(func[last].op))
}

/// The condition of the branch that ends a block, and its two different targets.
#[inline]
pub fn branch_of(func: &Function, block: Block) -> Option<(Value, [Block; 2])> {
    let [condition] = func.matches(func.terminator(block)?, Op::Branch)?;
    let targets = [func[block].succs[0], func[block].succs[1]];
    (targets[0] != targets[1]).then(|| (func.resolve(condition), targets))
}

/// Where a block's branch or switch goes if what it tests has these bits.
pub fn target_for(func: &Function, block: Block, terminator: Value, tested: u128) -> Block {
    let inst = &func[terminator];
    let edge = match inst.op {
        Op::Branch => usize::from(tested == 0),
        _ => (1..inst.args.len()).find(|&case| func.bits(inst.args[case]) == Some(tested)).unwrap_or(0),
    };
    func[block].succs[edge]
}

/// Whether `name` means the C library's function to a function with these attributes.
pub fn allows_builtin(attrs: &Attributes, name: &str) -> bool {
    let forbids = |key: &str| key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(name);
    !attrs.strings.iter().any(|(key, _)| forbids(key))
}

pub fn add_tuple(cx: &Context, operands: impl IntoIterator<Item = Operand>) -> NodeId {
    let operands = operands.into_iter().collect();
    cx.metadata.add(|_| Node::Tuple { distinct: false, operands })
}

/// The attachments with `node` in place of any other of its kind.
pub fn with_node(cx: &Context, attachments: Attachments, kind: MetadataKind, node: NodeId) -> Attachments {
    let mut list: Vec<_> = cx.metadata.attached(attachments).iter().filter(|(own, _)| *own != kind).cloned().collect();
    list.push((kind, node));
    cx.metadata.attach(&list)
}

pub fn without_scopes(cx: &Context, attachments: Attachments) -> Attachments {
    if !attachments.has_scopes() {
        return attachments;
    }
    cx.metadata.filter(attachments, |(kind, _)| !matches!(kind, MetadataKind::AliasScope | MetadataKind::NoAlias))
}

/// The result of a lane-wise instruction on scalars, if `operand` knows the bits of each operand by its index.
pub fn fold_bits(func: &Function, value: Value, operand: impl Fn(usize) -> Option<u128>) -> Option<u128> {
    let (inst, mut bits) = (&func[value], [0; 3]);
    for (index, bits) in bits.get_mut(..inst.args.len())?.iter_mut().enumerate() {
        *bits = operand(index)?;
    }
    let (from, operands, count) = (func.ty(inst.args[0]), bits.map(Constant::Bits), inst.args.len());
    let result = fold::lane(inst.op, inst.ty, from, &operands[..count])?;
    let may_differ =
        fold::denormals::may_differ(func, inst.op, (from, &operands.each_ref()[..count]), (inst.ty, &result));
    if may_differ { None } else { result.bits() }
}

/// Whether an instruction asks what the compiler knows, or is a call that it is asked to prove dead.
pub fn is_question(func: &Function, cx: &Context, value: Value) -> bool {
    let is_assertion = |attrs: &Attributes| attrs.strings.iter().any(|(key, _)| key.starts_with("dontcall-"));
    matches!(func[value].op, Op::IsConstant | Op::ObjectSize)
        || func
            .callee(value)
            .and_then(|callee| cx[callee].signature())
            .is_some_and(|callee| is_assertion(&callee.attrs))
}

/// The constant string at `pointer`, with its final zero.
pub fn constant_string(func: &Function, cx: &Context, pointer: Value) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for offset in 0..MAX_STRING {
        bytes.push(constant_at(func, cx, pointer, offset, Type::I8)?.bits()? as u8);
        if bytes.ends_with(&[0]) {
            return Some(bytes);
        }
    }
    None
}

/// The name of the C library's function that `call` means, if it may be taken for one.
pub fn library_name<'c>(func: &Function, cx: &'c Context, call: Value) -> Option<&'c str> {
    let callee = &cx[func.callee(call)?];
    let is_library = !callee.is_defined()
        && !func.call_has(cx, call, riffle_ir::Attr::NOBUILTIN)
        && allows_builtin(&func.signature.attrs, &callee.name);
    is_library.then_some(&callee.name)
}

/// What an access touches. Scopes are left out, as those of an inlined call hold only inside one of its loops.
pub fn unscoped_region(func: &Function, cx: &Context, access: Value) -> Option<Region> {
    Region::of(func, cx, access).map(|region| Region { metadata: without_scopes(cx, region.metadata), ..region })
}

/// Whether an instruction has metadata that only names a promise, such as `!noundef`.
pub fn is_marked(func: &Function, cx: &Context, value: Value, name: &str) -> bool {
    let attached = cx.metadata.attached(func[value].metadata);
    attached.iter().any(|(kind, _)| matches!(kind, MetadataKind::Other(own) if &**own == name))
}

/// Lets a plain load run where the source would not run it, and where its promises therefore need not hold.
pub fn speculate_load(func: &mut Function, load: Value) {
    func[load].metadata = Attachments::NONE;
    func[load].op = Op::Load(Access::plain(Align::BYTE));
}

/// Drops all of a load's metadata but its type for alias analysis.
pub fn keep_only_types(func: &mut Function, cx: &Context, load: Value) {
    func[load].metadata = cx.metadata.filter(func[load].metadata, |(kind, _)| *kind == MetadataKind::Tbaa);
}

/// Moves what a latch's terminator says about its loop to the block that is to be the latch.
pub fn move_loop_hints(func: &mut Function, cx: &Context, from: Block, to: Block) {
    let Some((from, to)) = func.terminator(from).zip(func.terminator(to)) else { return };
    for (kind, node) in cx.metadata.attached(func[from].metadata).iter().filter(|(kind, _)| *kind != MetadataKind::Prof)
    {
        func[to].metadata = with_node(cx, func[to].metadata, kind.clone(), *node);
    }
    func[from].metadata = cx.metadata.filter(func[from].metadata, |(kind, _)| *kind == MetadataKind::Prof);
}

pub fn weights(func: &Function, cx: &Context, branch: Value) -> Option<[u128; 2]> {
    let operands = cx.metadata.operands(cx.metadata.find(func[branch].metadata, &MetadataKind::Prof)?);
    let [.., then, otherwise] = operands else { return None };
    Some([then.int()?, otherwise.int()?])
}

fn set_weights(func: &mut Function, cx: &Context, branch: Value, weights: [u128; 2]) {
    let weights = weights.map(|weight| Operand::Constant(Type::I32, Constant::Bits(weight)));
    let node = add_tuple(cx, std::iter::once(Operand::String("branch_weights".into())).chain(weights));
    func[branch].metadata = with_node(cx, func[branch].metadata, MetadataKind::Prof, node);
}

pub fn drop_weights(func: &mut Function, cx: &Context, terminator: Value) {
    func[terminator].metadata = cx.metadata.filter(func[terminator].metadata, |(kind, _)| *kind != MetadataKind::Prof);
}

pub fn set_likely_target(func: &mut Function, cx: &Context, branch: Value, edge: usize) {
    set_weights(func, cx, branch, [LIKELY[edge], LIKELY[1 - edge]]);
}

pub fn swap_targets(func: &mut Function, cx: &Context, block: Block, branch: Value) {
    func[block].succs.swap(0, 1);
    if let Some([then, otherwise]) = weights(func, cx, branch) {
        set_weights(func, cx, branch, [otherwise, then]);
    }
}

/// Whether a block starts, after its phis, with a landing pad.
pub fn is_pad(func: &Function, block: Block) -> bool {
    let mut ops = func[block].insts.iter().map(|&value| func[value].op);
    ops.find(|op| !matches!(op, Op::Phi | Op::Nop | Op::Forward)) == Some(Op::LandingPad)
}
