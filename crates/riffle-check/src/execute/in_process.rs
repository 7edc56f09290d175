//! Makes a call in this process: through the JIT, or in the interpreter.

use riffle_interp::Datum;
use riffle_ir::{Context, Module, Type};

use super::notation::BUFFER_ALIGN;
use super::thunks::{add_thunk, carrier};
use super::{Buffer, Call, Effects, lane_types};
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

/// The signature of every thunk.
pub(super) type Thunk = extern "C" fn(*const u8, *mut u8);

/// A call's arguments and buffers in this process's memory.
pub(super) struct Frame<'c> {
    call: &'c Call,
    cx: &'c Context,
    memory: Vec<u8>,
    /// Where each buffer is in `memory`.
    starts: Vec<usize>,
    arguments: Vec<u8>,
    result: Vec<u8>,
}

impl<'c> Frame<'c> {
    pub fn new(call: &'c Call, cx: &'c Context) -> Frame<'c> {
        const LINE: usize = BUFFER_ALIGN as usize;
        // An odd number of cache lines keeps buffers of one size from competing for the same sets.
        let room = |buffer: &Buffer| buffer.bytes.len().next_multiple_of(LINE) | LINE;
        let memory = vec![0; call.buffers.iter().map(room).sum::<usize>() + LINE];
        let mut next = memory.as_ptr().align_offset(LINE);
        let mut starts = Vec::new();
        for buffer in &call.buffers {
            starts.push(next);
            next += room(buffer);
        }
        let result = vec![0; cx.types.store_size(carrier(call.result_type(cx))) as usize];
        let mut frame = Frame { call, cx, memory, starts, arguments: Vec::new(), result };
        let (mut moved, spans) = (call.clone(), frame.spans());
        let params = cx[call.function].signature().map_or(&[][..], |signature| &signature.params);
        moved.args.iter_mut().zip(params).for_each(|(arg, param)| relocate(arg, lane_types(cx, param.ty), &spans));
        frame.arguments = moved.packed_arguments(cx);
        frame.fill();
        frame
    }

    /// Each buffer's address in the call, its length, and its address here.
    fn spans(&mut self) -> Vec<(u64, u64, u64)> {
        let base = self.memory.as_mut_ptr().expose_provenance();
        let span = |(buffer, start): (&Buffer, _)| (buffer.address, buffer.bytes.len() as u64, (base + start) as u64);
        self.call.buffers.iter().zip(&self.starts).map(span).collect()
    }

    /// Gives the buffers the contents that they have before the call.
    pub fn fill(&mut self) {
        for (buffer, &start) in self.call.buffers.iter().zip(&self.starts) {
            self.memory[start..][..buffer.bytes.len()].copy_from_slice(&buffer.bytes);
        }
    }

    #[inline]
    pub fn enter(&mut self, thunk: Thunk) {
        thunk(self.arguments.as_ptr(), self.result.as_mut_ptr());
    }

    pub fn effects(&mut self) -> Effects {
        let ty = carrier(self.call.result_type(self.cx));
        let mut result = Datum::from_bytes(ty, &self.cx.types, &self.result);
        let back: Vec<_> = self.spans().into_iter().map(|(from, length, to)| (to, length, from)).collect();
        relocate(&mut result, lane_types(self.cx, ty), &back);
        let contents = |(buffer, &start): (&Buffer, &usize)| {
            self.memory[start..][..buffer.bytes.len()].iter().copied().map(Some).collect()
        };
        Effects { result, memory: self.call.buffers.iter().zip(&self.starts).map(contents).collect() }
    }
}

impl Call {
    /// Makes the call on any host, with the interpreter's usual limits.
    pub fn make_in_interpreter(&self, module: &Module) -> Result<Effects, Error> {
        Ok(self.interpret(&module.cx, &module.functions, Default::default())?.0)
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
        // SAFETY: every thunk has this signature, and the caller vouches for the function behind it.
        let thunk: Thunk = unsafe { std::mem::transmute(address) };
        let mut frame = Frame::new(self, cx);
        frame.enter(thunk);
        Ok(frame.effects())
    }
}
