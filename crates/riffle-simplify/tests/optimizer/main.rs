//! Each test simplifies a module and runs its function `f` before and after in the interpreter.

mod copies;
mod expressions;
mod folding;
mod growth;
mod programs;
mod rules;

use riffle_interp::{Cause, Datum, Machine};
use riffle_ir::{Align, Context, Function, Module, verify};
use riffle_simplify::{Options, simplify_module};

/// The bytes behind each pointer parameter.
const BUFFER: usize = 256;

/// The seeds of a property test. `RIFFLE_SEEDS=FIRST..END` asks for others.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("RIFFLE_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("RIFFLE_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn parse(text: &str) -> Module {
    let module = riffle_text::parse(text).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
    verify::verify_module(&module).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
    module
}

fn simplified(text: &str) -> Module {
    let verify_pass = |pass: &'static str, func: &Function, cx: &Context| {
        verify::verify_function(func, cx).unwrap_or_else(|error| panic!("after {pass}: {error:?}\n{text}"));
    };
    let mut module = parse(text);
    simplify_module(&mut module, &Options { after_pass: Some(&verify_pass), ..Options::default() });
    module
}

/// One module in the interpreter.
struct Subject<'m> {
    machine: Machine<'m>,
    func: &'m Function,
}

impl<'m> Subject<'m> {
    fn new(module: &'m Module) -> Self {
        let func = module.functions.iter().find(|func| &*module.cx[func.symbol].name == "f").expect("a function `f`");
        Subject { machine: Machine::new(module, Default::default()).unwrap(), func }
    }

    /// The result and the buffers' bytes. Integer parameters take `numbers` in turn, and pointers fresh buffers.
    fn run(&mut self, numbers: &[u64]) -> Result<(Datum, Vec<Option<u8>>), Cause> {
        let (mut numbers, mut buffers) = (numbers.iter().cycle(), Vec::new());
        let mut argument = |&param| match self.func.ty(param) {
            ty if ty.is_ptr() => {
                let contents: Vec<u8> =
                    (0..BUFFER).map(|index| (index * index * 7 + index + buffers.len()) as u8).collect();
                let address = self.machine.buffer(&contents, Align::of(16)).unwrap();
                buffers.push(address);
                Datum::scalar(address)
            }
            ty => Datum::of(ty, numbers.next().copied()),
        };
        let args: Vec<Datum> = self.func.params.iter().map(&mut argument).collect();
        let result = self.machine.run(self.func, &args).map_err(|stop| stop.cause)?;
        Ok((result, buffers.iter().flat_map(|&address| self.machine.bytes(address, BUFFER as u64).unwrap()).collect()))
    }
}

/// Checks that simplifying refines `f` on these inputs. Returns the new text, and how many inputs were defined.
fn check(text: &str, inputs: impl IntoIterator<Item = [u64; 2]>) -> (String, usize) {
    let (source, result) = (parse(text), simplified(text));
    let (mut before, mut after, mut defined) = (Subject::new(&source), Subject::new(&result), 0);
    let printed = riffle_text::print(&result);
    for input in inputs {
        let is_right = match (before.run(&input), after.run(&input)) {
            (Err(Cause::Undefined(_)), _) => continue,
            (Ok(old), Ok(new)) => {
                new.0.refines(&old.0, before.func.signature.result.ty, &source.cx.types)
                    && old.1.iter().zip(&new.1).all(|(old, new)| old.is_none() || old == new)
            }
            (old, new) => matches!((old, new), (Err(Cause::Trap), Err(Cause::Trap))),
        };
        assert!(is_right, "wrong for {input:?}:\n{text}\nbecame\n{printed}");
        defined += 1;
    }
    (printed, defined)
}
