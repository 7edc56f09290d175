//! Calls and their effects as text: `dot([1, 2, 3], f32[0.5; 3], 3)`.
//!
//! The parameter's type says how to read a number. A vector or an aggregate lists its lanes in any kind of bracket.
//! A pointer is `null`, a string, a buffer in square brackets, or `%0+8` for a place in argument 0's buffer.
//! An element of a buffer may be `random`, or `LOW..HIGH` for a random whole number from one to the other.

use fastrand::Rng;
use riffle_interp::{Datum, Int, Lane};
use riffle_ir::{Context, Kind, Module, Sign, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::{Buffer, Call, Effects, MAX_BUFFERS, Pointee, ROOM, lane_types, public_name, watched_variables};
use riffle_pipeline::Error;

/// Enough for any vector access that is written with its natural alignment.
pub(super) const BUFFER_ALIGN: u64 = 64;

const FLOAT_NAMES: [(&str, Type); 5] =
    [("f16", Type::F16), ("bf16", Type::BF16), ("f32", Type::F32), ("f64", Type::F64), ("f128", Type::F128)];

/// Evaluates `$body` with `$format` as the software float that has the format of `$ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format => $body; Half: Half, BFloat: BFloat, Float: Single, Fp128: Quad)
    };
    ($ty:expr, $format:ident => $body:expr; $($kind:ident: $name:ty),*) => {
        match $ty.kind() {
            $(Kind::$kind => {
                type $format = $name;
                $body
            })*
            _ => {
                type $format = Double;
                $body
            }
        }
    };
}

/// The float of type `ty` that is nearest to `value`.
pub(crate) fn float_bits(ty: Type, value: f64) -> u128 {
    match ty.kind() {
        Kind::Float if !value.is_nan() => return (value as f32).to_bits().into(),
        Kind::Double => return value.to_bits().into(),
        _ => {}
    }
    let value = Double::from_bits(value.to_bits().into());
    with_format!(ty, Format => FloatConvert::<Format>::convert(value, &mut false).value.to_bits())
}

pub(crate) fn float_value(ty: Type, bits: u128) -> f64 {
    let double: Double = with_format!(ty, Format => Format::from_bits(bits).convert(&mut false).value);
    f64::from_bits(double.to_bits() as u64)
}

/// Splits at the commas that are outside all brackets and quotes.
fn items(list: &str) -> Vec<&str> {
    let (mut depth, mut quoted) = (0i32, false);
    let separates = |letter: char| {
        quoted ^= letter == '"';
        if !quoted {
            depth += i32::from("([{<".contains(letter)) - i32::from(")]}>".contains(letter));
        }
        letter == ',' && depth == 0 && !quoted
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// The numbers in a list, whatever its brackets. `x; n` repeats `x`.
fn numbers(list: &str) -> Result<Vec<&str>, Error> {
    let mut numbers = Vec::new();
    for item in list.split(|letter| ",[]{}<>".contains(letter)).map(str::trim).filter(|item| !item.is_empty()) {
        let (number, count) = item.split_once(';').unwrap_or((item, "1"));
        let count = count.trim().parse().ok().filter(|&count: &usize| count <= ROOM as usize - numbers.len());
        numbers.extend(std::iter::repeat_n(
            number.trim(),
            count.ok_or_else(|| Error::new(format!("`{item}` has no count of a size that fits a buffer")))?,
        ));
    }
    Ok(numbers)
}

fn parse_lane(text: &str, ty: Type) -> Result<Lane, Error> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let magnitude = match digits {
        "poison" => return Ok(None),
        "true" => Some(1),
        "false" | "null" => Some(0),
        _ => digits.strip_prefix("0x").map_or(digits.parse(), |hex| u128::from_str_radix(hex, 16)).ok(),
    };
    let bits = if ty.is_float() && !text.starts_with("0x") {
        let exact = || {
            text.parse().ok().filter(|value: &f64| value.is_finite() && ty == Type::F128).and(text.parse::<Quad>().ok())
        };
        let single = || if ty == Type::F32 { Some(text.parse::<f32>().ok()?.to_bits().into()) } else { None };
        exact()
            .map(Quad::to_bits)
            .or_else(single)
            .or(text.parse().ok().map(|value| float_bits(ty, value)))
            .map(Int::from)
    } else {
        let number =
            magnitude.map(|magnitude| if negative { Int::ZERO - Int::from(magnitude) } else { magnitude.into() });
        let fits = |number: &Int| {
            [Sign::Signed, Sign::Unsigned].iter().any(|&sign| number.wrap(ty.bits()).read(ty.bits(), sign) == *number)
        };
        number.filter(fits).map(|number| number.wrap(ty.bits()))
    };
    bits.map(Some).ok_or_else(|| Error::new(format!("`{text}` is no value of type `{ty}`")))
}

/// An element of a buffer. A `random` float is between -1 and 1.
fn parse_element(text: &str, ty: Type, rng: &mut Rng) -> Result<u128, Error> {
    if text == "random" {
        return Ok(if ty.is_float() { float_bits(ty, 2.0 * rng.f64() - 1.0) } else { rng.u128(..) });
    }
    let Some((low, high)) = text.split_once("..") else {
        return Ok(parse_lane(text, ty)?.map_or(0, |bits| bits.low()));
    };
    let range = low.parse::<i128>().ok().zip(high.parse().ok()).map(|(low, high)| low..=high);
    let Some(range) = range.filter(|range| !range.is_empty()) else {
        return Err(Error::new(format!("`{text}` is no range of whole numbers, such as `0..255`")));
    };
    parse_lane(low, ty).and(parse_lane(high, ty))?;
    let number = rng.i128(range);
    Ok(if ty.is_float() { float_bits(ty, number as f64) } else { number as u128 })
}

fn show_lane(lane: &Lane, ty: Type, sign: Sign) -> String {
    let Some(bits) = lane else { return "poison".into() };
    match ty.kind() {
        Kind::Int if ty == Type::I1 => (bits.low() != 0).to_string(),
        Kind::Int => bits.read(ty.bits(), sign).to_string(),
        Kind::Ptr if bits.low() == 0 => "null".into(),
        _ if ty.is_ptr() || float_value(ty, bits.low()).is_nan() => format!("{:#x}", bits.low()),
        Kind::Fp128 => Quad::from_bits(bits.low()).to_string(),
        Kind::Double => format!("{:?}", float_value(ty, bits.low())),
        _ => format!("{:?}", float_value(ty, bits.low()) as f32),
    }
}

/// The type that is written before a buffer's bracket.
fn named_lane(name: &str) -> Result<Type, Error> {
    let float = FLOAT_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, ty)| ty);
    let bits = name
        .strip_prefix(['i', 'u'])
        .and_then(|bits| bits.parse().ok())
        .filter(|bits| [8, 16, 32, 64, 128].contains(bits));
    let other = bits.map(Type::int).or((name == "ptr").then_some(Type::PTR));
    float
        .or(other)
        .ok_or_else(|| Error::unknown("element type", name, ["i8", "u8", "i16", "i32", "i64", "f16", "f32", "f64"]))
}

/// The bytes of a buffer or a string, and their type. The same `seed` gives the same random elements.
fn parse_buffer(text: &str, usual: Option<Type>, seed: usize) -> Result<(Vec<u8>, Type), Error> {
    if let Some(string) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return Ok((string.bytes().chain([0]).collect(), Type::I8));
    }
    let Some((name, list)) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')) else {
        return Err(Error::new(format!(
            "`{text}` is no pointer: write a buffer such as `[1, 2, 3]`, a string or `null`"
        )));
    };
    let lane = match usual {
        Some(usual) if name.is_empty() => usual,
        None if name.is_empty() => {
            return Err(Error::new(format!("the type of `{text}` is not clear: write it as in `i32{text}`")));
        }
        _ => named_lane(name.trim())?,
    };
    let (mut bytes, mut rng) = (Vec::new(), Rng::with_seed(seed as u64));
    for number in numbers(list)? {
        bytes.extend_from_slice(&parse_element(number, lane, &mut rng)?.to_le_bytes()[..lane.bytes() as usize]);
    }
    if bytes.len() as u64 > ROOM - BUFFER_ALIGN {
        return Err(Error::new(format!("a buffer may have at most {} bytes", ROOM - BUFFER_ALIGN)));
    }
    Ok((bytes, lane))
}

impl Call {
    /// Reads a call of one of the module's functions.
    pub fn parse(text: &str, module: &Module) -> Result<Call, Error> {
        let (cx, malformed) =
            (&module.cx, || Error::new(format!("`{text}` is no call: write one as in `dot([1,2,3], [4,5,6], 3)`")));
        let text = text.trim_end().strip_suffix(')').ok_or_else(malformed)?;
        let named = |name: &str| module.functions.iter().find(|func| public_name(cx, func.symbol) == name);
        // A name may have parentheses, blanks and `@` of its own.
        let readings =
            |at: usize| [text[..at].trim().trim_start_matches('@'), &text[..at]].map(|name| (name, &text[at + 1..]));
        let mut splits = text.match_indices('(').flat_map(|(at, _)| readings(at));
        let known = splits.clone().find(|(name, _)| named(name).is_some());
        let (name, list) = known.or(splits.next()).ok_or_else(malformed)?;
        let func = named(name).ok_or_else(|| {
            Error::unknown("function", name, module.functions.iter().map(|func| public_name(cx, func.symbol)))
        })?;
        let items = items(list);
        if items.len() != func.params.len() || items.len() > MAX_BUFFERS {
            return Err(Error::new(format!("`{name}` takes {} arguments, not {}", func.params.len(), items.len())));
        }
        let mut call = Call { function: func.symbol, args: Vec::new(), buffers: Vec::new() };
        for ((item, &param), pointee) in items.into_iter().zip(&func.params).zip(Pointee::of_parameters(func, cx)) {
            let arg = if func.ty(param) == Type::PTR && item != "null" && !item.starts_with('%') {
                let (contents, offset) = item
                    .rsplit_once('+')
                    .and_then(|(contents, offset)| Some((contents, offset.parse().ok()?)))
                    .unwrap_or((item, 0u32));
                let (bytes, lane) = parse_buffer(contents.trim(), pointee.lane(), call.buffers.len())?;
                let buffer = Buffer::placed(call.buffers.len(), bytes, lane, BUFFER_ALIGN, true);
                let address = Datum::scalar(buffer.address + u64::from(offset));
                call.buffers.push(buffer);
                address
            } else {
                call.parse_value(item, func.ty(param), cx)?
            };
            call.args.push(arg);
        }
        Ok(call)
    }

    /// The address that `%N` or `%N+BYTES` stands for.
    fn parse_place(&self, text: &str) -> Option<u64> {
        let place = text.strip_prefix('%')?;
        let (argument, offset) = place.split_at(place.find(['+', '-']).unwrap_or(place.len()));
        let base = self.args.get(argument.trim().parse::<usize>().ok()?)?.bits(0)? as u64;
        base.checked_add_signed(if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? })
    }

    /// One number serves for every lane.
    fn parse_value(&self, text: &str, ty: Type, cx: &Context) -> Result<Datum, Error> {
        let (numbers, types) = (numbers(text)?, lane_types(cx, ty).collect::<Vec<_>>());
        if numbers.len() != types.len() && numbers.len() != 1 {
            return Err(Error::new(format!(
                "`{text}` has {} lanes, but `{}` has {}",
                numbers.len(),
                riffle_text::type_name(cx, ty),
                types.len()
            )));
        }
        let lane = |(ty, number)| {
            self.parse_place(number).map_or_else(|| parse_lane(number, ty), |address| Ok(Some(address.into())))
        };
        types.into_iter().zip(numbers.into_iter().cycle()).map(lane).collect()
    }

    /// Reads what the call should do: its result or `void`, then `%N = [...]` for each buffer that changes.
    pub fn parse_effects(&self, text: &str, cx: &Context) -> Result<Effects, Error> {
        let known = |bytes: &[u8]| bytes.iter().copied().map(Some).collect();
        let mut memory: Vec<Vec<_>> = self.buffers.iter().map(|buffer| known(&buffer.bytes)).collect();
        let items = items(text);
        for item in items.iter().skip(1) {
            let (place, contents) = item.split_once('=').unwrap_or_default();
            let index = self.buffers.iter().position(|buffer| Some(buffer.address) == self.parse_place(place.trim()));
            let index =
                index.ok_or_else(|| Error::new(format!("`{item}` does not start with a buffer, as in `%0 = `")))?;
            memory[index] = known(&parse_buffer(contents.trim(), Some(self.buffers[index].lane), index)?.0);
        }
        Ok(Effects { result: self.parse_value(items.first().unwrap_or(&""), self.result_type(cx), cx)?, memory })
    }

    /// The first argument that points into a buffer, and where it points.
    fn owner(&self, buffer: &Buffer) -> Option<(usize, u64)> {
        let points = |(index, arg): (usize, &Datum)| Some((index, u64::try_from(arg.bits(0)?).ok()?));
        self.args.iter().enumerate().filter_map(points).find(|&(_, address)| buffer.offset_of(address).is_some())
    }

    fn show_place(&self, address: u64) -> Option<String> {
        let (argument, base) = self.owner(self.buffers.iter().find(|buffer| buffer.offset_of(address).is_some())?)?;
        Some(if address == base {
            format!("%{argument}")
        } else {
            format!("%{argument}{:+}", address.wrapping_sub(base) as i64)
        })
    }

    pub(crate) fn show_value(&self, value: &Datum, ty: Type, cx: &Context) -> String {
        let place =
            |lane: &Lane, ty: Type| if ty.is_ptr() { self.show_place(lane.as_ref()?.low() as u64) } else { None };
        let lanes = value
            .0
            .iter()
            .zip(lane_types(cx, ty))
            .map(|(lane, ty)| place(lane, ty).unwrap_or_else(|| show_lane(lane, ty, Sign::Signed)));
        let list = lanes.collect::<Vec<_>>().join(", ");
        match ty.kind() {
            Kind::Void => "void".into(),
            Kind::Aggregate => format!("{{{list}}}"),
            _ if ty.is_vector() => format!("<{list}>"),
            _ => list,
        }
    }

    /// The name and lane type of entry `index` of `Effects::memory`.
    pub(crate) fn describe_memory(&self, index: usize, cx: &Context) -> (String, Type) {
        let Some(buffer) = self.buffers.get(index) else {
            let (symbol, _) = watched_variables(cx)[index - self.buffers.len()];
            return (format!("@{}", cx[symbol].name), Type::I8);
        };
        (self.show_place(buffer.address).unwrap_or_else(|| format!("{:#x}", buffer.address)), buffer.lane)
    }

    /// The call as [`Call::parse`] reads it. A pointer that does not start its buffer is followed by its offset.
    pub fn show(&self, cx: &Context) -> String {
        let params = cx[self.function].signature().map_or(&[][..], |signature| &signature.params);
        let argument = |(index, (arg, param)): (usize, (&Datum, &riffle_ir::Param))| {
            let owned = self.buffers.iter().find_map(|buffer| {
                Some((buffer, self.owner(buffer).filter(|owner| owner.0 == index && param.ty == Type::PTR)?.1))
            });
            let Some((buffer, address)) = owned else { return self.show_value(arg, param.ty, cx) };
            let name = FLOAT_NAMES
                .iter()
                .find(|entry| entry.1 == buffer.lane)
                .map_or(buffer.lane.to_string(), |entry| entry.0.into());
            let offset =
                if address == buffer.address { String::new() } else { format!("+{}", address - buffer.address) };
            format!(
                "{name}{}{offset}",
                show_memory(&buffer.bytes.iter().copied().map(Some).collect::<Vec<_>>(), buffer.lane)
            )
        };
        let arguments: Vec<String> = self.args.iter().zip(params).enumerate().map(argument).collect();
        format!("{}({})", public_name(cx, self.function), arguments.join(", "))
    }

    /// How the author of `text`, from which this call was read, thinks of the integers in its buffers: as unsigned if
    /// there is a type such as `u8`, or no negative number but one that is too large to be signed.
    pub fn sign_of(&self, text: &str) -> Sign {
        let arguments = text.split_once('(').map_or(Vec::new(), |(_, list)| items(list));
        let has_top_bit = |Buffer { bytes, lane, .. }: &Buffer| {
            lane.is_int() && bytes.chunks(lane.bytes() as usize).any(|bytes| bytes.last() >= Some(&0x80))
        };
        let is_named = arguments.iter().any(|argument| argument.starts_with('u'));
        if is_named || !text.contains('-') && self.buffers.iter().any(has_top_bit) {
            Sign::Unsigned
        } else {
            Sign::Signed
        }
    }

    /// The result, and then each buffer that changed, whose integers are read with `sign`.
    pub fn show_effects(&self, effects: &Effects, sign: Sign, cx: &Context) -> Vec<String> {
        let mut lines = vec![self.show_value(&effects.result, self.result_type(cx), cx)];
        for (index, (buffer, after)) in self.buffers.iter().zip(&effects.memory).enumerate() {
            if !after.iter().copied().eq(buffer.bytes.iter().copied().map(Some)) {
                lines.push(format!("{} = {}", self.describe_memory(index, cx).0, show_lanes(after, buffer.lane, sign)));
            }
        }
        lines
    }
}

/// The lane in some bytes of memory; poison if any of them is.
pub(crate) fn lane_at(bytes: &[Option<u8>]) -> Lane {
    Some(Int::from_bytes(&bytes.iter().copied().collect::<Option<Vec<u8>>>()?))
}

pub(crate) fn show_memory(bytes: &[Option<u8>], lane: Type) -> String {
    show_lanes(bytes, lane, Sign::Signed)
}

fn show_lanes(bytes: &[Option<u8>], lane: Type, sign: Sign) -> String {
    let lanes: Vec<String> =
        bytes.chunks(lane.bytes() as usize).map(|bytes| show_lane(&lane_at(bytes), lane, sign)).collect();
    format!("[{}]", lanes.join(", "))
}
