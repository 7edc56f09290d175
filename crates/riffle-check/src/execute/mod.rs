//! Calls one function on given arguments, in the interpreter or as machine code, and reports what it did.
//!
//! A buffer has the same address in both, so a pointer is an ordinary number that can be compared.

mod in_process;
mod native;
mod notation;
mod pointees;
mod thunks;
mod timing;

use riffle_interp::{Datum, Machine, Options, Stop};
use riffle_ir::{Context, Function, Global, GlobalKind, Symbol, Type};
use rustc_hash::FxHashSet;

pub use self::native::{Crash, Rig};
pub(crate) use self::notation::{float_bits, float_value, lane_at, show_memory};
pub(crate) use self::pointees::Pointee;
pub use self::timing::{Build, Timing};

/// Where the buffers live: an address that the systems and the interpreter both leave free.
const ARENA: u64 = 0x72_0000_0000;

/// Each buffer has a room of this size to itself, with unmapped memory on both sides.
const ROOM: u64 = 1 << 22;

/// The most buffers of one call.
pub(crate) const MAX_BUFFERS: usize = 256;

/// Larger variables are not compared after a call.
const MAX_WATCHED_BYTES: u64 = 1 << 20;

/// A function and its input.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function to call.
    pub function: Symbol,
    /// One for each parameter.
    pub args: Vec<Datum>,
    /// The memory that the arguments point to.
    pub buffers: Vec<Buffer>,
}

/// Memory that a caller provides.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// The address of the first byte.
    pub address: u64,
    /// The contents before the call.
    pub bytes: Vec<u8>,
    /// The type in which the contents are shown.
    pub lane: Type,
}

impl Buffer {
    /// Buffer number `index` of a call, as near to one end of its room as `align` allows.
    pub(crate) fn placed(index: usize, bytes: Vec<u8>, lane: Type, align: u64, at_end: bool) -> Buffer {
        let room = ARENA + (2 * index as u64 + 1) * ROOM;
        let address = if at_end { (room + ROOM - bytes.len().max(1) as u64) / align * align } else { room };
        Buffer { address, bytes, lane }
    }

    /// How far into the buffer `address` is, if it is inside or just past the end.
    pub(crate) fn offset_of(&self, address: u64) -> Option<u64> {
        address.checked_sub(self.address).filter(|&offset| offset <= self.bytes.len() as u64)
    }
}

/// What a call did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    /// Empty for `void`.
    pub result: Datum,
    /// The call's buffers afterwards, and then the module's exported variables. `None` is poison.
    pub memory: Vec<Vec<Option<u8>>>,
}

/// The variables that other objects could read after a call, and their sizes.
pub(crate) fn watched_variables(cx: &Context) -> Vec<(Symbol, u64)> {
    let watched = cx.globals.iter().filter_map(|(symbol, global)| match global.kind {
        GlobalKind::Variable { ty, initializer: Some(_), constant: false, .. } => Some((symbol, cx.types.size(ty))),
        _ => None,
    });
    let is_plain = |symbol: Symbol| {
        !cx[symbol].linkage.is_discardable()
            && cx[symbol].thread_local.is_none()
            && !cx[symbol].name.starts_with("llvm.")
    };
    watched.filter(|&(symbol, size)| is_plain(symbol) && size <= MAX_WATCHED_BYTES).collect()
}

/// `root`, and then every symbol that it mentions, directly or not.
pub(crate) fn reachable<'m>(root: Symbol, cx: &Context, body: impl Fn(Symbol) -> Option<&'m Function>) -> Vec<Symbol> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![root], FxHashSet::default());
    while let Some(symbol) = pending.pop() {
        if !seen.insert(symbol) {
            continue;
        }
        found.push(symbol);
        match (&cx[symbol].kind, body(symbol)) {
            (GlobalKind::Variable { initializer: Some(contents), .. }, _) => {
                contents.for_each_symbol(|named| pending.push(named))
            }
            (GlobalKind::Alias { target, .. }, _) => pending.push(*target),
            (_, Some(func)) => {
                let constants = func.value_ids().filter_map(|value| func.constant(value));
                constants.for_each(|constant| constant.for_each_symbol(|named| pending.push(named)));
            }
            _ => {}
        }
    }
    found
}

/// The symbol by which other objects reach a function: its own, or else an alias, as all of Zig's exports are.
pub(crate) fn exported_name(cx: &Context, function: Symbol) -> Option<&Global> {
    let is_alias =
        |global: &&Global| matches!(global.kind, GlobalKind::Alias { target, offset: 0, .. } if target == function);
    std::iter::once(&cx[function])
        .chain(cx.globals.values().filter(is_alias))
        .find(|global| !global.linkage.is_discardable())
}

/// The name that users know a function by.
pub(crate) fn public_name(cx: &Context, function: Symbol) -> &str {
    &exported_name(cx, function).unwrap_or(&cx[function]).name
}

impl Call {
    /// Makes the call in the interpreter, with these bodies. The machine is returned for a closer look.
    pub fn interpret<'m>(
        &self,
        cx: &'m Context,
        bodies: impl IntoIterator<Item = &'m Function>,
        options: Options,
    ) -> Result<(Effects, Machine<'m>), Stop> {
        let mut machine = Machine::with_functions(cx, bodies, options)?;
        self.buffers.iter().try_for_each(|buffer| machine.buffer_at(buffer.address, &buffer.bytes))?;
        let result = machine.call(self.function, &self.args)?;
        let buffers = self.buffers.iter().map(|buffer| (buffer.address, buffer.bytes.len() as u64));
        let variables = watched_variables(cx).into_iter().map(|(symbol, size)| (machine.address_of(symbol), size));
        let memory =
            buffers.chain(variables).map(|(address, size)| machine.bytes(address, size)).collect::<Result<_, _>>()?;
        Ok((Effects { result, memory }, machine))
    }

    pub(crate) fn result_type(&self, cx: &Context) -> Type {
        cx[self.function].signature().map_or(Type::VOID, |signature| signature.result.ty)
    }
}

/// The type of each lane of a value, in the order of a `Datum`.
pub(crate) fn lane_types(cx: &Context, ty: Type) -> impl Iterator<Item = Type> {
    cx.types.leaves(ty).flat_map(|(leaf, _)| std::iter::repeat_n(leaf.lane(), leaf.lanes() as usize))
}
