//! Calls a function of a module in the interpreter, with Rust's numbers and slices for arguments.

use std::fmt;

use riffle_interp::{Datum, Machine, Stop};
use riffle_ir::Align;

use self::sealed::Bits;
use crate::{Error, Module};

/// As `malloc` aligns.
const SLICE_ALIGN: u64 = 16;

/// What [`Module::interpret`] passes and returns: an integer, `f32`, `f64`, `bool`, or `()` for no result.
pub trait Scalar: Bits {}

mod sealed {
    pub trait Bits: Copy {
        /// As LLVM writes the type.
        const TYPE: &str;
        fn bits(self) -> u128;
        fn with_bits(bits: u128) -> Self;
    }
}

macro_rules! scalars {
    ($($($ty:ty),+ as $name:literal: $bits:expr, $with_bits:expr;)*) => {$($(
        impl Scalar for $ty {}

        impl Bits for $ty {
            const TYPE: &str = $name;

            fn bits(self) -> u128 {
                ($bits)(self)
            }

            fn with_bits(bits: u128) -> Self {
                ($with_bits)(bits)
            }
        }
    )+)*};
}

scalars! {
    () as "void": |()| 0, |_| ();
    bool as "i1": u128::from, |bits| bits != 0;
    i8, u8 as "i8": |value| value as u128 & u128::from(u8::MAX), |bits| bits as _;
    i16, u16 as "i16": |value| value as u128 & u128::from(u16::MAX), |bits| bits as _;
    i32, u32 as "i32": |value| value as u128 & u128::from(u32::MAX), |bits| bits as _;
    i64, u64 as "i64": |value| value as u128 & u128::from(u64::MAX), |bits| bits as _;
    i128 as "i128": i128::cast_unsigned, u128::cast_signed;
    u128 as "i128": |value| value, |bits| bits;
    f32 as "float": |value: f32| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64 as "double": |value: f64| value.to_bits().into(), |bits| f64::from_bits(bits as u64);
}

/// An argument for [`Module::interpret`], made with `into` from a [`Scalar`] or, for a pointer, from a slice of them.
pub struct Argument<'a>(Passed<'a>);

enum Passed<'a> {
    Value { ty: &'static str, bits: u128 },
    Slice { bytes: Vec<u8>, write_back: Option<WriteBack<'a>> },
}

type WriteBack<'a> = Box<dyn FnOnce(&[u8]) + 'a>;

fn bytes_of<T: Scalar>(slice: &[T]) -> Vec<u8> {
    slice.iter().flat_map(|item| item.bits().to_le_bytes().into_iter().take(size_of::<T>())).collect()
}

impl<T: Scalar> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        Argument(Passed::Value { ty: T::TYPE, bits: value.bits() })
    }
}

impl<'a, T: Scalar> From<&'a [T]> for Argument<'a> {
    fn from(slice: &'a [T]) -> Self {
        Argument(Passed::Slice { bytes: bytes_of(slice), write_back: None })
    }
}

impl<'a, T: Scalar> From<&'a mut [T]> for Argument<'a> {
    fn from(slice: &'a mut [T]) -> Self {
        let bytes = bytes_of(slice);
        let write_back = move |bytes: &[u8]| {
            for (item, bytes) in slice.iter_mut().zip(bytes.chunks(size_of::<T>().max(1))) {
                *item = T::with_bits(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)));
            }
        };
        Argument(Passed::Slice { bytes, write_back: Some(Box::new(write_back)) })
    }
}

impl Argument<'_> {
    fn ty(&self) -> &'static str {
        match self.0 {
            Passed::Value { ty, .. } => ty,
            Passed::Slice { .. } => "ptr",
        }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Argument({})", self.ty())
    }
}

impl Module {
    /// Calls a function without compiling it, on any host. Undefined behaviour, such as an access outside a slice, is
    /// an error, and so is a call of more than 10 million steps. After an error no slice has changed.
    ///
    /// ```
    /// let module = riffle::Module::parse(
    ///     "define i32 @swap(ptr %cell, i32 %new) {
    ///        %old = load i32, ptr %cell
    ///        store i32 %new, ptr %cell
    ///        ret i32 %old
    ///      }",
    /// )?;
    /// let mut cell = [1];
    /// let old: i32 = module.interpret("swap", [cell.as_mut_slice().into(), 2.into()])?;
    /// assert_eq!((old, cell), (1, [2]));
    /// # Ok::<(), riffle::Error>(())
    /// ```
    pub fn interpret<'a, R: Scalar>(
        &self,
        name: &str,
        args: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<R, Error> {
        let (ir, args) = (&self.ir, Vec::from_iter(args));
        riffle_ir::verify::verify_module(ir)?;
        let names = ir.functions.iter().map(|func| &*ir.cx[func.symbol].name);
        let position = names.clone().position(|known| known == name);
        let func = &ir.functions[position.ok_or_else(|| Error::unknown("function", name, names))?];
        let params: Vec<String> = func.signature.params.iter().map(|param| param.ty.to_string()).collect();
        let wanted = format!("{} ({})", func.signature.result.ty, params.join(", "));
        let given = format!("{} ({})", R::TYPE, Vec::from_iter(args.iter().map(Argument::ty)).join(", "));
        if wanted != given {
            return Err(Error::new(format!("`{name}` is `{wanted}`, and was called as `{given}`")));
        }

        let mut machine = Machine::new(ir, Default::default())?;
        let place = |arg: &Argument| match &arg.0 {
            Passed::Value { bits, .. } => Ok(*bits),
            Passed::Slice { bytes, .. } => machine.buffer(bytes, Align::of(SLICE_ALIGN)).map(u128::from),
        };
        let values = args.iter().map(place).collect::<Result<Vec<u128>, Stop>>()?;
        let data: Vec<Datum> = values.iter().map(|&bits| Datum::scalar(bits)).collect();
        let result = machine.call(func.symbol, &data)?;
        let result = if size_of::<R>() == 0 { Some(0) } else { result.bits(0) };
        let result = result.ok_or_else(|| Error::new(format!("`{name}` returns poison")))?;

        let mut changes = Vec::new();
        for (index, (arg, address)) in args.into_iter().zip(values).enumerate() {
            let Passed::Slice { bytes, write_back } = arg.0 else { continue };
            let now = machine.bytes(address as u64, bytes.len() as u64)?;
            // Any value serves for a byte of poison.
            let now: Vec<u8> = now.into_iter().zip(&bytes).map(|(now, &before)| now.unwrap_or(before)).collect();
            match write_back {
                Some(write_back) => changes.push((write_back, now)),
                None if now == bytes => {}
                None => return Err(Error::new(format!("`{name}` changes argument {index}, which is not `&mut`"))),
            }
        }
        changes.into_iter().for_each(|(write_back, bytes)| write_back(&bytes));
        Ok(R::with_bits(result))
    }
}
