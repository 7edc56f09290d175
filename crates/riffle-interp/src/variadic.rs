//! Variadic arguments. Clang's code reads a `va_list` by itself, so it has the layout of the module's target. It always
//! says that no argument is left in a register, and all of them lie in memory as they would on the stack.

use riffle_ir::{Align, Param, Type};

use crate::Outcome;
use crate::datum::Datum;
use crate::machine::Machine;
use crate::memory::Region;

struct Convention {
    list_bytes: u64,
    /// Where in the list the address of the next argument on the stack is.
    stack_field: u64,
    /// The list's first word, when the registers are used up. The rest is zero.
    first_word: u64,
    /// No argument on the stack is aligned to more.
    most_align: u64,
}

/// Apple's list is only its first field.
const AARCH64: Convention = Convention { list_bytes: 32, stack_field: 0, first_word: 0, most_align: 16 };
/// Two offsets count the bytes that have been read of six general and then eight vector registers.
const X86_64: Convention = Convention { list_bytes: 24, stack_field: 8, first_word: 48 | 176 << 32, most_align: 64 };

const SLOT_BYTES: u64 = 8;

impl Machine<'_> {
    fn convention(&self) -> &'static Convention {
        let is_x86 = |triple: &str| matches!(triple.split('-').next(), Some("x86_64" | "amd64"));
        if self.cx.triple.as_deref().is_some_and(is_x86) { &X86_64 } else { &AARCH64 }
    }

    /// Where an argument lies if it comes at or after `next`, and where its slot ends.
    fn slot(&self, param: &Param, next: u64) -> (u64, u64) {
        let round_up = |at: u64, align| at.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let (ty, stated) = param.attrs.byval.map_or((param.ty, None), |ty| (ty, param.attrs.align));
        let align = stated.map_or(self.cx.types.align(ty), Align::bytes);
        let start = round_up(next, align.clamp(SLOT_BYTES, self.convention().most_align));
        (start, round_up(start.saturating_add(self.cx.types.size(ty)), SLOT_BYTES))
    }

    /// Lays variadic arguments out in memory, and returns the address of the first.
    pub(crate) fn pass_variadic(&mut self, params: &[Param], args: &[Datum]) -> Outcome<u64> {
        if args.is_empty() {
            return Ok(0);
        }
        let size = params.iter().fold(0, |next, param| self.slot(param, next).1);
        let align = Align::of(self.convention().most_align);
        let start = self.memory.allocate(Region::Stack, size, align, self.options.arbitrary)?;
        let mut next = start;
        for (param, arg) in params.iter().zip(args) {
            let at;
            (at, next) = self.slot(param, next);
            match param.attrs.byval {
                Some(ty) => self.copy(at, arg.word(0)?, self.cx.types.size(ty), false)?,
                None => self.store_value(param.ty, at, arg)?,
            }
        }
        Ok(start)
    }

    /// The size of the list at this address, which is less than the convention's if its allocation ends sooner.
    fn list_bytes(&self, list: u64) -> u64 {
        let usual = self.convention().list_bytes;
        self.memory.extent(list).map_or(usual, |(_, end)| (end - list).min(usual))
    }

    pub(crate) fn start_list(&mut self, list: u64, arguments: u64) -> Outcome<()> {
        let Convention { stack_field, first_word, .. } = *self.convention();
        self.fill(list, &Datum::scalar(0), self.list_bytes(list))?;
        self.store_value(Type::I64, list, &Datum::scalar(first_word))?;
        self.store_value(Type::PTR, list + stack_field, &Datum::scalar(arguments))
    }

    pub(crate) fn copy_list(&mut self, to: u64, from: u64) -> Outcome<()> {
        self.copy(to, from, self.list_bytes(to).min(self.list_bytes(from)), true)
    }

    pub(crate) fn next_in_list(&mut self, list: u64, ty: Type) -> Outcome<Datum> {
        let field = list.wrapping_add(self.convention().stack_field);
        let (at, next) = self.slot(&ty.into(), self.load_value(Type::PTR, field)?.word(0)?);
        self.store_value(Type::PTR, field, &Datum::scalar(next))?;
        self.load_value(ty, at)
    }
}
