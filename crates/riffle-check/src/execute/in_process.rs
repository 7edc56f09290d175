//! Makes a call in this process: through the JIT on an AArch64 host, or in the interpreter.

use riffle_interp::Datum;
use riffle_ir::{Module, Type};

use super::notation::BUFFER_ALIGN;
use super::thunks::{add_thunk, carrier};
use super::{Call, Effects, lane_types};
use riffle_pipeline::{Error, Pipeline, Settings};

/// Moves each pointer among the lanes that is in one of these spans, given as start, length and new start.
fn relocate(value: &mut Datum, types: impl Iterator<Item = Type>, spans: &[(u64, u64, u64)]) {
    for bits in value.0.iter_mut().zip(types).filter(|(_, ty)| ty.is_ptr()).filter_map(|(lane, _)| lane.as_mut()) {
        let address = bits.low() as u64;
        if let Some((from, _, to)) = spans.iter().find(|&&(from, length, _)| (from..=from + length).contains(&address))
        {
            *bits = (address - from + to).into();
        }
    }
}

impl Call {
    /// Makes the call on any host, with the interpreter's usual limits.
    pub fn make_in_interpreter(&self, module: &Module) -> Result<Effects, Error> {
        Ok(self
            .interpret(&module.cx, &module.functions, Default::default())
            .map_err(|stop| Error::new(stop.cause.to_string()).at(stop.line))?
            .0)
    }

    /// Compiles `text`, of which `module` is the parse, and makes the call in this process.
    ///
    /// # Safety
    ///
    /// The IR must have defined behaviour for this call.
    #[expect(unsafe_code, reason = "code is called from here")]
    pub unsafe fn make_in_process(&self, settings: &Settings, text: &str, module: &Module) -> Result<Effects, Error> {
        let (cx, mut own) = (&module.cx, riffle_text::parse(text)?);
        let signature = own.cx[self.function].signature().cloned().unwrap_or_default();
        let thunk = add_thunk(&mut own, self.function, (*signature).clone());
        let name = own.cx[thunk].name.clone();
        let settings = settings.clone().for_this_process();
        let (image, _) = Pipeline::adopt(&settings, &mut own, None)?.load(&mut own, |_| None)?;
        let address = image.address(&name).ok_or_else(|| Error::new("the function was not loaded"))?;

        let mut copies: Vec<Vec<u8>> =
            self.buffers.iter().map(|buffer| vec![0; buffer.bytes.len() + BUFFER_ALIGN as usize]).collect();
        let (mut outward, mut starts) = (Vec::new(), Vec::new());
        for (copy, buffer) in copies.iter_mut().zip(&self.buffers) {
            let start = copy.as_ptr().align_offset(BUFFER_ALIGN as usize);
            copy[start..][..buffer.bytes.len()].copy_from_slice(&buffer.bytes);
            outward.push((
                buffer.address,
                buffer.bytes.len() as u64,
                copy[start..].as_mut_ptr().expose_provenance() as u64,
            ));
            starts.push(start);
        }
        let mut moved = self.clone();
        let params = cx[self.function].signature().map_or(&[][..], |signature| &signature.params);
        moved.args.iter_mut().zip(params).for_each(|(arg, param)| relocate(arg, lane_types(cx, param.ty), &outward));
        let (arguments, ty) = (moved.packed_arguments(cx), carrier(self.result_type(cx)));
        let mut result = vec![0; cx.types.store_size(ty) as usize];
        // SAFETY: every thunk has this signature, and the caller vouches for the function behind it.
        let thunk: extern "C" fn(*const u8, *mut u8) = unsafe { std::mem::transmute(address) };
        thunk(arguments.as_ptr(), result.as_mut_ptr());

        let mut result = Datum::from_bytes(ty, &cx.types, &result);
        relocate(
            &mut result,
            lane_types(cx, ty),
            &outward.iter().map(|&(from, length, to)| (to, length, from)).collect::<Vec<_>>(),
        );
        let contents = |index: usize| {
            copies[index][starts[index]..][..self.buffers[index].bytes.len()].iter().copied().map(Some).collect()
        };
        Ok(Effects { result, memory: (0..copies.len()).map(contents).collect() })
    }
}
