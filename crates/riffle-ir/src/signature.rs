//! Signatures, call sites, and the attributes that they carry.

use std::ops::Deref;
use std::sync::Arc;

use bitflags::bitflags;

use crate::{Align, Assembly, Type};

bitflags! {
    /// The attributes without a value that some pass reads. Each is LLVM's of the same name.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Attr: u64 {
        const ZEROEXT = 1 << 0;
        const SIGNEXT = 1 << 1;
        const INREG = 1 << 2;
        const NEST = 1 << 3;
        const NOALIAS = 1 << 4;
        /// `nocapture` or `captures(none)`.
        const NOCAPTURE = 1 << 5;
        const NONNULL = 1 << 6;
        const NOUNDEF = 1 << 7;
        /// On a pointer parameter; a function's effects are in `Attributes::memory`.
        const READONLY = 1 << 8;
        const WRITEONLY = 1 << 9;
        const READNONE = 1 << 10;
        const RETURNED = 1 << 11;
        const WRITABLE = 1 << 12;
        const NULL_POINTER_IS_VALID = 1 << 13;
        const NONLAZYBIND = 1 << 14;
        const ALWAYSINLINE = 1 << 16;
        const INLINEHINT = 1 << 17;
        const NOINLINE = 1 << 18;
        const OPTNONE = 1 << 19;
        const OPTSIZE = 1 << 20;
        const MINSIZE = 1 << 21;
        const COLD = 1 << 22;
        const NORETURN = 1 << 23;
        const NOUNWIND = 1 << 24;
        const WILLRETURN = 1 << 25;
        const MUSTPROGRESS = 1 << 26;
        const NORECURSE = 1 << 27;
        const SPECULATABLE = 1 << 28;
        const NOBUILTIN = 1 << 29;
        const BUILTIN = 1 << 30;
        const RETURNS_TWICE = 1 << 31;
        const NODUPLICATE = 1 << 32;
        const NOIMPLICITFLOAT = 1 << 33;
        const NAKED = 1 << 34;
        const STRICTFP = 1 << 35;
        const UWTABLE = 1 << 36;
        const SSP = 1 << 37;
        const SSPSTRONG = 1 << 38;
        const SSPREQ = 1 << 39;
    }
}

bitflags! {
    /// What an instruction or a callee may do to memory: through its pointer arguments, or anywhere else.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct MemoryEffects: u8 {
        const READ_ARGS = 1;
        const WRITE_ARGS = 2;
        const READ_OTHER = 4;
        const WRITE_OTHER = 8;
        const READ = 1 | 4;
        const WRITE = 2 | 8;
    }
}

impl Default for MemoryEffects {
    fn default() -> Self {
        MemoryEffects::all()
    }
}

/// The attributes of a function, a call, a parameter or a result.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attributes {
    pub flags: Attr,
    pub memory: MemoryEffects,
    pub align: Option<Align>,
    pub align_stack: Option<Align>,
    pub dereferenceable: u64,
    pub byval: Option<Type>,
    pub sret: Option<Type>,
    /// What a pointer argument of inline assembly or of an intrinsic points to.
    pub element_type: Option<Type>,
    /// `range(T low, high)`: from `low` up to but not including `high`, wrapping.
    pub range: Option<(Type, u128, u128)>,
    /// `allocsize(size, count)`: the parameters whose product is the size of what a function allocates.
    pub alloc_size: Option<(u32, Option<u32>)>,
    /// A `captures(...)` that lets something of the pointer escape, as it is spelled.
    pub captures: Option<Box<str>>,
    /// `"key"="value"`; the value is empty if there is none.
    pub strings: Vec<(Box<str>, Box<str>)>,
    /// The text of the attributes that no pass reads, for the printer.
    pub others: Vec<Box<str>>,
}

static NO_ATTRIBUTES: Attributes = Attributes::NONE;

impl Default for Attributes {
    fn default() -> Attributes {
        Attributes::NONE
    }
}

impl Attributes {
    const NONE: Attributes = Attributes {
        flags: Attr::empty(),
        memory: MemoryEffects::all(),
        align: None,
        align_stack: None,
        dereferenceable: 0,
        byval: None,
        sret: None,
        element_type: None,
        range: None,
        alloc_size: None,
        captures: None,
        strings: Vec::new(),
        others: Vec::new(),
    };
    #[inline]
    pub fn has(&self, any_of: Attr) -> bool {
        self.flags.intersects(any_of)
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|(name, _)| &**name == key).map(|(_, value)| &**value)
    }
}

/// Shared [`Attributes`], cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attrs(Option<Arc<Attributes>>);

impl Attrs {
    pub fn make_mut(&mut self) -> &mut Attributes {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl From<Attributes> for Attrs {
    fn from(attributes: Attributes) -> Attrs {
        Attrs((attributes != Attributes::default()).then(|| Arc::new(attributes)))
    }
}

impl Deref for Attrs {
    type Target = Attributes;

    #[inline]
    fn deref(&self) -> &Attributes {
        self.0.as_deref().unwrap_or(&NO_ATTRIBUTES)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum CallingConvention {
    #[default]
    C,
    Fast,
    Cold,
    /// Any other, as spelled in the text.
    Other(Box<str>),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Param {
    pub ty: Type,
    pub attrs: Attrs,
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Param { ty, attrs: Attrs::default() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Signature {
    pub result: Param,
    /// At a call site, one for each argument, the variadic ones too.
    pub params: Vec<Param>,
    /// If the function is variadic, the number of its fixed parameters.
    pub variadic: Option<u32>,
    pub convention: CallingConvention,
    pub attrs: Attrs,
}

impl Signature {
    pub fn new(result: Type, params: impl IntoIterator<Item = Type>) -> Signature {
        Signature { result: result.into(), params: params.into_iter().map(Param::from).collect(), ..Self::default() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Callee {
    /// The instruction's first operand.
    Pointer,
    /// The full name, such as `llvm.aarch64.neon.ld2.v4i32.p0`. The call site's attributes state its effects.
    Intrinsic(Box<str>),
    Asm(Box<Assembly>),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct CallSite {
    pub callee: Callee,
    pub signature: Signature,
}

impl CallSite {
    /// The string attribute that holds the name which `llvm.read_register` and its relatives take as metadata.
    pub const REGISTER: &str = "riffle-register";
}
