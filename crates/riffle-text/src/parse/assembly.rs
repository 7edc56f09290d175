//! Gives the tied operands of inline assembly one spelling: the bare number of an output that is a result.

use riffle_ir::{Access, Align, Flags, Op, Sign, Type, Value};

use super::body::Body;
use super::cursor::{Parsed, fault};

/// The output that an input must share its place with, in the first of its alternatives.
fn tied_output(code: &str) -> Option<usize> {
    code.split('|').next()?.trim_start_matches(['%', '&']).parse().ok()
}

impl Body<'_, '_, '_> {
    /// Returns the new constraints of the call at `start`. An input that is tied to an output in memory is stored there.
    pub(super) fn settle_ties(&mut self, constraints: &str, args: &[Value], start: usize) -> Parsed<Box<str>> {
        let mut codes: Vec<String> = constraints.split(',').map(String::from).collect();
        let mut unused = 0..args.len();
        let is_passed = |code: &String| !code.starts_with(['~', '=']) || code.contains('*');
        let arguments: Vec<_> = codes.iter().map(|code| is_passed(code).then(|| unused.next()).flatten()).collect();
        for (position, &input) in arguments.iter().enumerate() {
            let (Some(output), Some(input)) = (tied_output(&codes[position]), input) else { continue };
            if !codes.get(output).is_some_and(|code| code.starts_with('=')) {
                return fault(start, "an input of this inline assembly is tied to no output");
            }
            codes[position] = match arguments[output] {
                None => output.to_string(),
                Some(place) if self.has_room(place, self.func.ty(args[input])) => {
                    self.store_whole_bytes(args[input], args[place]);
                    "X".into()
                }
                Some(_) => {
                    return fault(start, "an input of this inline assembly is tied to an output of another type");
                }
            };
        }
        Ok(codes.join(",").into())
    }

    fn store_whole_bytes(&mut self, mut value: Value, place: Value) {
        let (ty, none) = (self.func.ty(value), Flags::empty());
        if ty.is_int() && !ty.is_vector() && !ty.bits().is_multiple_of(8) {
            value = self.emit(Op::Ext(Sign::Unsigned), Type::int(8 * ty.bytes()), &[value], none);
        }
        self.emit(Op::Store(Access::plain(Align::BYTE)), Type::VOID, &[value, place], none);
    }

    /// Whether an argument of the call points to a value of this size.
    fn has_room(&self, argument: usize, ty: Type) -> bool {
        let param = &self.worker.arguments[argument];
        let size = self.cx.types.size(ty);
        let fitting = [ty.to_string(), format!("i{}", size.saturating_mul(8)), format!("[{size} x i8]")]
            .map(|element| format!("elementtype({element})"));
        let mut stated = param.attrs.others.iter().filter(|other| other.starts_with("elementtype"));
        param.ty == Type::PTR && stated.all(|stated| fitting.iter().any(|fitting| **fitting == **stated))
    }
}
