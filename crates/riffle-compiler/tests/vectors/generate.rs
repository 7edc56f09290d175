//! Random vector functions. Each is one expression, grown from its result's type downwards, so that every operation
//! meets every length and lane type, and the neighbours that selection fuses it with.

use std::fmt::Write;

use fastrand::Rng;
use riffle_ir::Type;

const LENGTHS: [u32; 18] = [1, 2, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 19, 32];
/// Widths such as 12 are left out: LLVM 22, which compiles the callers, loads vectors of them wrongly.
const WIDTHS: [u32; 20] = [1, 1, 8, 8, 8, 16, 16, 16, 16, 32, 32, 32, 32, 64, 64, 64, 7, 24, 48, 128];
const FLOATS: [Type; 6] = [Type::F16, Type::BF16, Type::F32, Type::F32, Type::F32, Type::F64];

const INTEGER_BINARY: &str = "add add add sub sub mul mul and or xor";
const INTEGER_CALLS: &str = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat";
const LIFTED_CALLS: &str = "sabd uabd shadd uhadd srhadd urhadd shsub uhsub smulh umulh sqdmulh sqrdmulh";
const FLOAT_UNARY: &str = "fabs sqrt floor ceil trunc round roundeven rint nearbyint";
const FLOAT_PREDICATES: &str = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true false";

pub struct Generator {
    rng: Rng,
    params: Vec<String>,
    body: String,
    values: Vec<(Type, String)>,
}

/// The text of one function. Half of them run in a loop, where selection chooses differently.
pub fn function(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), params: Vec::new(), body: String::new(), values: Vec::new() };
    let lanes = generator.pick(&LENGTHS);
    let (vector, depth) = (generator.any_lane().vector(lanes), generator.rng.u32(1..=3));
    let (ty, result) = match generator.rng.u8(..8) {
        2 if vector.is_int() && matches!(vector.lane_bits(), 16 | 32 | 64) => (vector.lane(), generator.sum(vector)),
        0 | 1 => (vector.lane(), generator.scalar_of(vector, depth)),
        _ => (vector, generator.operation(vector, depth)),
    };
    if generator.rng.u8(..4) == 0 && (ty.bits().is_multiple_of(8) || ty.is_vector()) {
        let pointer = generator.param(Type::PTR);
        writeln!(generator.body, "  store {ty} {result}, ptr {pointer}, align 1").unwrap();
    }
    let (head, tail) = if generator.rng.bool() {
        (
            "  br label %loop\nloop:\n  %i = phi i8 [0, %entry], [%next, %loop]\n",
            "  %next = add i8 %i, 1\n  %more = icmp ult i8 %next, %trips\n  br i1 %more, label %loop, label %exit\nexit:\n",
        )
    } else {
        ("", "")
    };
    generator.params.push("i8 %bound".into());
    let (params, body) = (generator.params.join(", "), generator.body);
    format!(
        "define {ty} @f{seed}({params}) {{\nentry:\n  %trips = and i8 %bound, 1\n{head}{body}{tail}  ret {ty} {result}\n}}\n"
    )
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn any_lane(&mut self) -> Type {
        if self.rng.u8(..4) == 0 { self.pick(&FLOATS) } else { Type::int(self.pick(&WIDTHS)) }
    }

    fn param(&mut self, ty: Type) -> String {
        let name = format!("%p{}", self.params.len());
        self.params.push(format!("{ty} {}{name}", if ty == Type::PTR { "noalias " } else { "" }));
        name
    }

    fn emit(&mut self, ty: Type, text: String) -> String {
        let name = format!("%v{}", self.values.len());
        writeln!(self.body, "  {name} = {text}").unwrap();
        self.values.push((ty, name.clone()));
        name
    }

    fn call(&mut self, ty: Type, name: &str, args: &[String]) -> String {
        self.emit(ty, format!("call {ty} @llvm.{name}({})", args.join(", ")))
    }

    /// A constant whose lanes `lane` makes: most often one for all.
    fn constant_with(&mut self, ty: Type, mut lane: impl FnMut(&mut Self) -> String) -> String {
        if !ty.is_vector() {
            return lane(self);
        }
        if self.rng.u8(..3) > 0 {
            return format!("splat ({} {})", ty.lane(), lane(self));
        }
        format!("<{}>", (0..ty.lanes()).map(|_| format!("{} {}", ty.lane(), lane(self))).collect::<Vec<_>>().join(", "))
    }

    fn number(&mut self, ty: Type) -> i128 {
        let power = 1i128 << self.rng.u32(..ty.lane_bits().min(127));
        let choices = [0, 1, -1, power, power - 1, power + 1, -power, self.rng.i128(-130..260), self.rng.i128(..)];
        ty.signed(self.pick(&choices) as u128 & ty.lane_mask())
    }

    fn constant(&mut self, ty: Type) -> String {
        self.constant_with(ty, |this| match ty.is_float() {
            true => this.word("0.0 -0.0 1.0 2.0 -1.5 0.25 16.0 0.125 100.0").into(),
            false => this.number(ty).to_string(),
        })
    }

    fn operand(&mut self, ty: Type, depth: u32) -> String {
        let known: Vec<String> =
            self.values.iter().filter(|value| value.0 == ty).map(|value| value.1.clone()).collect();
        match self.rng.u8(..10) {
            0 if !known.is_empty() => known[self.rng.usize(..known.len())].clone(),
            1 => self.constant(ty),
            2.. if depth > 1 && ty.is_vector() => self.operation(ty, depth - 1),
            2..5 if depth > 1 => {
                let vector = ty.vector(self.pick(&LENGTHS));
                self.scalar_of(vector, depth - 1)
            }
            2..5 if ty.is_vector() && ty.is_int() && ty.lane_bits() >= 16 && ty.lane_bits().is_power_of_two() => {
                let (narrow, op) =
                    (ty.with_int((ty.lane_bits() >> self.pick(&[1, 1, 1, 2])).max(8)), self.word("sext zext"));
                self.cast(op, narrow, ty, 0)
            }
            _ if self.rng.u8(..4) == 0 && ty.lane_bits().is_multiple_of(8)
                || self.params.len() > 8 && ty.is_vector() =>
            {
                let pointer = self.param(Type::PTR);
                self.emit(ty, format!("load {ty}, ptr {pointer}, align 1"))
            }
            _ => self.param(ty),
        }
    }

    fn typed(&mut self, ty: Type, depth: u32) -> String {
        format!("{ty} {}", self.operand(ty, depth))
    }

    fn operands<const N: usize>(&mut self, ty: Type, depth: u32) -> [String; N] {
        std::array::from_fn(|_| self.typed(ty, depth))
    }

    fn binary(&mut self, op: &str, ty: Type, operands: Type, depth: u32) -> String {
        let a = self.typed(operands, depth);
        let b = if self.rng.u8(..4) == 0 { self.constant(operands) } else { self.operand(operands, depth) };
        self.emit(ty, format!("{op} {a}, {b}"))
    }

    fn cast(&mut self, op: &str, from: Type, to: Type, depth: u32) -> String {
        let source = self.typed(from, depth);
        self.emit(to, format!("{op} {source} to {to}"))
    }

    /// A constant or a variable below `limit`.
    fn below(&mut self, ty: Type, limit: u32) -> String {
        if self.rng.u8(..3) > 0 {
            return self.constant_with(ty, |this| this.rng.u32(..limit).to_string());
        }
        let (any, mask) = (self.typed(ty, 0), (1u32 << limit.ilog2()) - 1);
        let mask = if ty.is_vector() { format!("splat ({} {mask})", ty.lane()) } else { mask.to_string() };
        self.emit(ty, format!("and {any}, {mask}"))
    }

    /// A total of extended lanes and of their products, perhaps by way of a partial sum.
    fn sum(&mut self, accumulator: Type) -> String {
        let ty = accumulator.vector(accumulator.lanes() * self.pick(&[1, 2, 4]));
        let narrow = ty.with_int((ty.lane_bits() >> self.rng.u8(1..4)).max(self.pick(&[1, 8, 8, 8])));
        let narrow = if narrow.lane_bits() < 8 { ty.with_int(1) } else { narrow };
        let mut total = None;
        for _ in 0..self.rng.u8(1..=3) {
            let [mut term, factor] = [(); 2].map(|()| {
                let op = self.word("sext zext");
                self.cast(op, narrow, ty, 1)
            });
            if self.rng.bool() {
                let factor = if self.rng.u8(..4) == 0 { self.constant(ty) } else { factor };
                term = self.emit(ty, format!("mul {ty} {term}, {factor}"));
            }
            total = Some(total.map_or(term.clone(), |total| self.emit(ty, format!("add {ty} {total}, {term}"))));
        }
        let mut total = format!("{ty} {}", total.unwrap());
        if self.rng.bool() {
            let start = self.typed(accumulator, 0);
            total = format!("{accumulator} {}", self.call(accumulator, "vector.partial.reduce.add", &[start, total]));
        }
        self.call(ty.lane(), "vector.reduce.add", &[total])
    }

    /// A lane or a reduction of a vector.
    fn scalar_of(&mut self, vector: Type, depth: u32) -> String {
        let (ty, source) = (vector.lane(), self.typed(vector, depth + 1));
        match self.rng.u8(..3) {
            0 => {
                let index = self.below(Type::I32, vector.lanes());
                self.emit(ty, format!("extractelement {source}, i32 {index}"))
            }
            _ if ty.is_int() => {
                let name = self.word("add add add mul and or xor smin smax umin umax");
                self.call(ty, &format!("vector.reduce.{name}"), &[source])
            }
            _ => match self.word("fadd fmul fminimum fmaximum") {
                name @ ("fadd" | "fmul") => {
                    let start = self.typed(ty, 0);
                    self.call(ty, &format!("vector.reduce.{name}"), &[start, source])
                }
                name => self.call(ty, &format!("vector.reduce.{name}"), &[source]),
            },
        }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> String {
        match self.rng.u8(..16) {
            0 => {
                let condition = if self.rng.u8(..4) == 0 { Type::I1 } else { ty.with_int(1) };
                let (condition, [a, b]) = (self.typed(condition, depth), self.operands(ty, depth));
                self.emit(ty, format!("select {condition}, {a}, {b}"))
            }
            1 => {
                let (mut vector, mut scalar) = (self.operand(ty, depth), self.typed(ty.lane(), depth));
                for _ in 0..self.rng.u32(1..=ty.lanes().min(5)) {
                    if self.rng.bool() {
                        scalar = self.typed(ty.lane(), 0);
                    }
                    let index = self.below(Type::I32, ty.lanes());
                    vector = self.emit(ty, format!("insertelement {ty} {vector}, {scalar}, i32 {index}"));
                }
                vector
            }
            2 | 3 => self.shuffle(ty, depth),
            4 => self.bitcast(ty, depth),
            5 if self.rng.bool() => {
                let x = self.typed(ty, depth);
                self.emit(ty, format!("freeze {x}"))
            }
            _ if ty.is_float() => self.float_operation(ty, depth),
            5..11 if ty.lane_bits() == 1 => self.comparison(ty, depth),
            _ => self.integer_operation(ty, depth),
        }
    }

    /// The shuffles that other instructions absorb: splats, halves, even or odd lanes, and concatenations.
    fn shuffle(&mut self, ty: Type, depth: u32) -> String {
        let (lanes, odd, any) = (ty.lanes(), self.rng.u32(..2), self.rng.u32(..ty.lanes()));
        let (source_lanes, start, step) = match self.rng.u8(..5) {
            0 => {
                let scalar = self.typed(ty.lane(), depth);
                let first = self.emit(ty, format!("insertelement {ty} zeroinitializer, {scalar}, i32 0"));
                return self
                    .emit(ty, format!("shufflevector {ty} {first}, {ty} poison, {} zeroinitializer", ty.with_int(32)));
            }
            1 => (lanes, any, 0),
            2 => (2 * lanes, odd * lanes, 1),
            3 => (lanes, odd, 2),
            _ => (lanes.div_ceil(2), 0, 1),
        };
        let [a, b] = self.operands(ty.vector(source_lanes), depth);
        let mask: Vec<String> = (0..lanes).map(|lane| format!("i32 {}", start + step * lane)).collect();
        self.emit(ty, format!("shufflevector {a}, {b}, {} <{}>", ty.with_int(32), mask.join(", ")))
    }

    /// Floats are no source, since the bits of a NaN are not defined.
    fn bitcast(&mut self, ty: Type, depth: u32) -> String {
        let widths: Vec<u32> =
            WIDTHS.into_iter().filter(|&bits| ty.bits().is_multiple_of(bits) && ty.bits() / bits <= 128).collect();
        let from = match widths.is_empty() || self.rng.u8(..3) == 0 && ty.bits() <= 128 {
            true => Type::int(ty.bits()),
            false => {
                let bits = self.pick(&widths);
                Type::int(bits).vector(ty.bits() / bits)
            }
        };
        self.cast("bitcast", from, ty, if from.is_vector() { depth } else { 0 })
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> String {
        let operands = ty.with_lane(self.any_lane());
        if operands.is_float() && self.rng.u8(..4) == 0 {
            let args = [self.typed(operands, 0), format!("i32 {}", self.rng.u32(..1024))];
            return self.call(ty, "is.fpclass", &args);
        }
        if operands.is_float() {
            let predicate = self.word(FLOAT_PREDICATES);
            return self.binary(&format!("fcmp {predicate}"), ty, operands, depth);
        }
        if self.rng.u8(..6) == 0 {
            let (name, [a, b]) = (self.word("sadd uadd ssub usub smul umul"), self.operands(operands, depth));
            let pair = format!("{{{operands}, {ty}}}");
            let both = self.emit(Type::VOID, format!("call {pair} @llvm.{name}.with.overflow({a}, {b})"));
            return self.emit(ty, format!("extractvalue {pair} {both}, 1"));
        }
        let predicate = self.word("eq ne slt sle sgt sge ult ule ugt uge");
        self.binary(&format!("icmp {predicate}"), ty, operands, depth)
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let (bits, other) = (ty.lane_bits(), ty.with_int(self.pick(&WIDTHS)));
        let (name, args) = match self.rng.u8(..26) {
            0..4 if other != ty => {
                let op = if other.lane_bits() > bits { "trunc" } else { self.word("sext zext") };
                return self.cast(op, other, ty, depth);
            }
            4 if matches!(bits, 8 | 16 | 32) => return self.cast("trunc", ty.with_int(2 * bits), ty, depth + 1),
            5..8 => {
                let (op, x, count) = (self.word("shl lshr ashr"), self.typed(ty, depth), self.below(ty, bits));
                return self.emit(ty, format!("{op} {x}, {count}"));
            }
            8 if bits > 1 => {
                let (op, x) = (self.word("udiv urem sdiv srem"), self.typed(ty, depth));
                let nonzero = |this: &mut Self| Some(this.number(ty)).filter(|&n| n != 0).unwrap_or(7).to_string();
                let divisor = if self.rng.u8(..3) > 0 { self.constant_with(ty, nonzero) } else { self.param(ty) };
                return self.emit(ty, format!("{op} {x}, {divisor}"));
            }
            9 => (self.word(INTEGER_CALLS).into(), self.operands::<2>(ty, depth).into()),
            10 | 11 if (8..=64).contains(&bits) => {
                (format!("riffle.{}", self.word(LIFTED_CALLS)), self.operands::<2>(ty, depth).into())
            }
            12 => (self.word("abs ctlz cttz").into(), vec![self.typed(ty, depth), "i1 false".into()]),
            13 => (
                if bits.is_multiple_of(16) {
                    self.word("bswap ctpop bitreverse")
                } else {
                    self.word("ctpop bitreverse")
                }
                .into(),
                vec![self.typed(ty, depth)],
            ),
            14 => (self.word("fshl fshr").into(), self.operands::<3>(ty, depth).into()),
            15 if (8..=64).contains(&bits) => {
                let name = self.word("sshl.sat ushl.sat riffle.srshr riffle.urshr");
                (name.into(), vec![self.typed(ty, depth), format!("{ty} {}", self.below(ty, bits))])
            }
            16 if other.lane_bits() > bits && other.lane_bits() <= 64 => {
                (format!("riffle.trunc.sat.{}", self.word("ss su us uu")), vec![self.typed(other, depth + 1)])
            }
            17 if bits > 1 => (self.word("scmp ucmp").into(), self.operands::<2>(other, depth).into()),
            18 => {
                let floats = ty.with_lane(self.pick(&FLOATS));
                (self.word("fptosi.sat fptoui.sat").into(), vec![self.typed(floats, depth)])
            }
            19 if (8..=64).contains(&bits) && ty.lanes() <= 8 => {
                let source = Type::int((bits >> self.rng.u8(..3)).max(8)).vector(ty.lanes() * self.pick(&[2, 3, 4, 8]));
                (self.word("riffle.spairwise.add riffle.upairwise.add").into(), vec![self.typed(source, depth)])
            }
            _ => {
                let op = self.word(INTEGER_BINARY);
                return self.binary(op, ty, ty, depth);
            }
        };
        self.call(ty, &name, &args)
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> String {
        let other = ty.with_lane(self.pick(&FLOATS));
        let (name, args): (_, Vec<String>) = match self.rng.u8(..12) {
            0 if other.lane_bits() != ty.lane_bits() => {
                return self.cast(
                    if other.lane_bits() < ty.lane_bits() { "fpext" } else { "fptrunc" },
                    other,
                    ty,
                    depth,
                );
            }
            1 | 2 => {
                let (op, integers) = (self.word("sitofp uitofp"), ty.with_int(self.pick(&WIDTHS)));
                return self.cast(op, integers, ty, depth);
            }
            3 => {
                let x = self.typed(ty, depth);
                return self.emit(ty, format!("fneg {x}"));
            }
            4 => (self.word(FLOAT_UNARY), vec![self.typed(ty, depth)]),
            5 => (self.word("minimum maximum minimumnum maximumnum"), self.operands::<2>(ty, depth).into()),
            6 => ("copysign", vec![self.typed(ty, depth), self.typed(ty, 0)]),
            7 => (self.word("fma fmuladd"), self.operands::<3>(ty, depth).into()),
            _ => {
                let op = self.word("fadd fsub fmul fmul fdiv");
                return self.binary(op, ty, ty, depth);
            }
        };
        self.call(ty, name, &args)
    }
}
